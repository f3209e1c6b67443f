"""From a customer's key back to their user."""

from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError

from recommender.visitors import VISITOR_PREFIX, customer_key


def account_of(person: str) -> Any:
    """The user of a key that ends in their primary key, as the default one does. None for any other."""
    if not person or person.startswith(VISITOR_PREFIX):
        return None
    try:
        user = get_user_model()._default_manager.filter(pk=person.rpartition(":")[2]).first()
    except (ValueError, ValidationError):
        return None
    return user if customer_key(user) == person else None
