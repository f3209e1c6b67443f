"""From customers' keys back to their users."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError

from recommender.identity.visitors import VISITOR_PREFIX, customer_key


def accounts_of(people: Iterable[str]) -> dict[str, Any]:
    """Returns the users by key, for keys that end in a unique field, such as the primary key or username."""
    model = get_user_model()
    customers = {person for person in people if not person.startswith(VISITOR_PREFIX)}
    accounts: dict[str, Any] = {}
    other_fields = [field for field in model._meta.fields if field.unique and not field.primary_key]
    for field in (model._meta.pk, *other_fields):
        values = []
        for customer in customers - accounts.keys():
            with suppress(ValidationError):
                value = field.to_python(customer.rpartition(":")[2])
                field.run_validators(value)
                values.append(value)
        for user in model._default_manager.filter(**{f"{field.name}__in": values}):
            key = customer_key(user)
            if key in customers:
                accounts[key] = user
    return accounts


def account_of(person: str) -> Any:
    return accounts_of([person]).get(person)
