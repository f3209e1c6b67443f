"""Keeps one person's list out of a cached template fragment that others will be shown."""

from typing import Any

from recommender.core.django_internals import VaryOn, enclosing_fragment_caches
from recommender.identity.visitors import customer_key


def is_in_shared_fragment(customer: Any) -> bool:
    """Whether what is being rendered for a customer (a user, a key or None) will be cached for others."""
    for arguments in enclosing_fragment_caches():
        if not customer_key(customer):
            return True
        if not any(_identifies(argument, customer) for argument in arguments):
            return True
    return False


def _identifies(argument: VaryOn, customer: Any) -> bool:
    """Whether the argument is the customer or a unique field of theirs.

    Comparing values would not do, since `product.pk` may happen to equal `user.pk`.
    """
    if isinstance(customer, str):
        return bool(argument.value == customer)
    if argument.owner == customer:
        return argument.attribute in ("pk", "get_username", *_unique_fields(customer))
    return bool(argument.value == customer)


def _unique_fields(customer: Any) -> list[str]:
    if not hasattr(customer, "_meta"):
        return []
    return [field.attname for field in customer._meta.concrete_fields if field.unique]
