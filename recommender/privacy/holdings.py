"""Where a person's data is."""

from typing import Any, NamedTuple, Self

from django.apps import apps
from django.contrib.auth import get_user_model
from django.db.models import Model, Q, QuerySet

from recommender.identity.accounts import account_of
from recommender.identity.visitors import customer_key
from recommender.models import Event, Rating, VisitorLink


class Person(NamedTuple):
    key: str
    address: str = ""  # shop exports name customers by e-mail address, in lower case

    @classmethod
    def of(cls, person: Any) -> Self:
        """Takes a user or a key, and asks none of our tables."""
        if not (key := customer_key(person)):
            raise ValueError("Name a customer or a visitor.")  # the empty key is that of all nameless orders
        user = account_of(key) if isinstance(person, str) else person
        return cls(key, str(getattr(user, _address_field(), "") or "").lower())

    def all_keys(self) -> list[str]:
        is_own = self.address not in ("", self.key) and not self._shares_history()
        return with_visitors([self.key, self.address] if is_own else [self.key])

    def _shares_history(self) -> bool:
        """Our own tables are asked first, as that of the users has no index for this."""
        if not any(model.objects.filter(person=self.address).exists() for model in (Event, Rating)):
            return False
        users = get_user_model()._default_manager.filter(**{f"{_address_field()}__iexact": self.address})
        return any(customer_key(user) != self.key for user in users[:2])


def _address_field() -> str:
    model = get_user_model()
    name = model.get_email_field_name()
    return name if any(field.name == name for field in model._meta.fields) else ""


def with_visitors(names: list[str]) -> list[str]:
    """Adds the keys under which they visited as a guest."""
    return [*names, *VisitorLink.objects.filter(person__in=names).values_list("visitor", flat=True)]


def rows_of(keys: list[str]) -> dict[type[Model], QuerySet]:
    """From each of our tables that has a column `person`."""
    found = {
        model: model._base_manager.filter(person__in=keys)
        for model in apps.get_app_config("recommender").get_models()
        if not model._meta.proxy and any(field.name == "person" for field in model._meta.concrete_fields)
    }
    return found | {VisitorLink: VisitorLink.objects.filter(Q(person__in=keys) | Q(visitor__in=keys))}
