"""The shop's own people, whom no test counts."""

from django.contrib.auth import get_user_model
from django.http import HttpRequest

from recommender import live
from recommender.visitors import customer_key


def is_staff(person: str, request: HttpRequest | None) -> bool:
    """A staff account that calls the API on a customer's behalf does not make that customer staff."""
    user = getattr(request, "user", None)
    if user is not None and customer_key(user) == person:
        return getattr(user, "is_staff", False)
    return person in _known_staff()


def staff_keys() -> frozenset[str]:
    users = get_user_model()
    if not any(field.name == "is_staff" for field in users._meta.concrete_fields):
        return frozenset()
    return frozenset(map(customer_key, users._default_manager.filter(is_staff=True)))


_known_staff = live.cached(staff_keys)
