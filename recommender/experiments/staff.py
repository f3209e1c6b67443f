"""The shop's own people, whom no test counts."""

from django.contrib.auth import get_user_model

from recommender.core import config_cache
from recommender.identity.visitors import Visit, customer_key


def is_staff(person: str, visit: Visit | None) -> bool:
    if visit and visit.customer == person:
        return getattr(getattr(visit.request, "user", None), "is_staff", False)
    return person in _known_staff()


def staff_keys() -> frozenset[str]:
    users = get_user_model()
    if not any(field.name == "is_staff" for field in users._meta.concrete_fields):
        return frozenset()
    return frozenset(map(customer_key, users._default_manager.filter(is_staff=True)))


_known_staff = config_cache.cached(staff_keys)
