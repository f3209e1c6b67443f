"""From customers' keys back to their users."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError

from recommender.identity.visitors import VISITOR_PREFIX, customer_key


def accounts_of(people: Iterable[str]) -> dict[str, Any]:
    """The users of the keys that end in their primary key, as the default one does."""
    model, ids = get_user_model(), []
    customers = {person for person in people if not person.startswith(VISITOR_PREFIX)}
    for customer in customers:
        with suppress(ValidationError):
            ids.append(model._meta.pk.clean(customer.rpartition(":")[2], None))
    users = model._default_manager.filter(pk__in=ids)
    return {key: user for user in users if (key := customer_key(user)) in customers}


def account_of(person: str) -> Any:
    return accounts_of([person]).get(person)
