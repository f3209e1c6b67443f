"""Finds the shop's users, by their customer keys or by their e-mail addresses."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db.models.functions import Lower

from recommender.core.db import batched
from recommender.identity.visitors import VISITOR_PREFIX, customer_key

_PAGE_SIZE = 10_000


def accounts_of(keys: Iterable[str]) -> dict[str, Any]:
    """Returns the users by key. A key is recognised if it ends in a unique field, as "user:42" does."""
    model = get_user_model()
    customers = {key for key in keys if not key.startswith(VISITOR_PREFIX)}
    other_fields = [field for field in model._meta.fields if field.unique and not field.primary_key]
    accounts: dict[str, Any] = {}
    for field in (model._meta.pk, *other_fields):
        values = []
        for key in customers - accounts.keys():
            with suppress(ValidationError):
                value = field.to_python(key.rpartition(":")[2])
                field.run_validators(value)
                values.append(value)
        for user in model._default_manager.filter(**{f"{field.name}__in": values}):
            key = customer_key(user)
            if key in customers:
                accounts[key] = user
    return accounts


def account_of(key: str) -> Any:
    """Returns the user who has this key, or None."""
    return accounts_of([key]).get(key)


def address_of(user: Any) -> str:
    """Returns a user's e-mail address as it is spelled, or "" if they have none."""
    return str(getattr(user, _address_field(), "") or "").strip()


def accounts_with_addresses(addresses: Iterable[str]) -> list[Any]:
    """Returns the users who have one of these addresses, in any letter case.

    Like Django's password reset, this reads the whole table of users unless the shop has an index for it.
    """
    field = _address_field()
    if not field:
        return []
    users = get_user_model()._default_manager.alias(recommender_address=Lower(field))
    found: list[Any] = []
    for batch in batched(addresses):
        # SQLite lowers only ASCII letters, so the spelling that was given is tried as well.
        spellings = {address.lower() for address in batch} | set(batch)
        found += users.filter(recommender_address__in=spellings) | users.filter(**{f"{field}__in": batch})
    return found


def all_account_addresses() -> Iterator[str]:
    """Yields the address of every user, reading them a page at a time."""
    field = _address_field()
    if not field:
        return
    users = get_user_model()._default_manager.order_by("pk").values_list("pk", field)
    page = list(users[:_PAGE_SIZE])
    while page:
        yield from (address for _, address in page if address)
        last_pk = page[-1][0]
        page = list(users.filter(pk__gt=last_pk)[:_PAGE_SIZE])


def _address_field() -> str:
    """Returns the name of the user model's e-mail column, or "" if it has none."""
    model = get_user_model()
    name = model.get_email_field_name()
    return name if any(field.name == name for field in model._meta.fields) else ""
