"""Where a person's data is."""

from typing import Any

from django.apps import apps
from django.contrib.auth import get_user_model
from django.db.models import Model, Q, QuerySet

from recommender.accounts import account_of
from recommender.models import VisitorLink
from recommender.visitors import customer_key


def person_key(person: Any) -> str:
    """The key of a user, or a key as it is."""
    if not (key := customer_key(person)):
        raise ValueError("Name a customer or a visitor.")  # the empty key is that of all nameless orders
    return key


def names_of(person: Any) -> list[str]:
    """Their key, and the e-mail address by which an import may know them, unless another user shares it."""
    key = person_key(person)
    user = account_of(key) if isinstance(person, str) else person
    model = get_user_model()
    field = model.get_email_field_name()
    if not (address := getattr(user, field, "")) or not any(one.name == field for one in model._meta.fields):
        return [key]
    is_shared = model._default_manager.filter(**{f"{field}__iexact": address}).exclude(pk=user.pk).exists()
    return [key] if is_shared else list(dict.fromkeys([key, address.lower()]))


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
