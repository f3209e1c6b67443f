"""Where a person's data is."""

from typing import Any

from django.apps import apps
from django.db.models import Model, Q, QuerySet

from recommender.models import VisitorLink
from recommender.visitors import customer_key


def keys_of(person: Any) -> list[str]:
    """The key of a user, or a key as it is, and then those under which they visited as a guest."""
    if not (key := customer_key(person)):
        raise ValueError("Name a customer or a visitor.")  # the empty key is that of all nameless orders
    return [key, *VisitorLink.objects.filter(person=key).order_by("pk").values_list("visitor", flat=True)]


def rows_of(keys: list[str]) -> dict[type[Model], QuerySet]:
    """From each of our tables that has a column `person`."""
    found = {
        model: model._base_manager.filter(person__in=keys)
        for model in apps.get_app_config("recommender").get_models()
        if not model._meta.proxy and any(field.name == "person" for field in model._meta.concrete_fields)
    }
    return found | {VisitorLink: VisitorLink.objects.filter(Q(person__in=keys) | Q(visitor__in=keys))}
