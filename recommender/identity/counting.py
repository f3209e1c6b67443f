"""Whose activity counts in training, other people's lists, reports and A/B tests.

Staff never count. A guest counts once their browser has sent our cookie back, and then with all that
they did before. A client that keeps no cookies is a new guest with every request, and never counts.
A person's own lists do not ask here: they use all of that person's history.
"""

from typing import TypeVar

from django.contrib.auth import get_user_model
from django.db.models import Exists, Model, OuterRef, Q, QuerySet
from django.utils import timezone

from recommender.core import config_cache
from recommender.engine.terms import Kind
from recommender.identity import cookies
from recommender.identity.visitors import COOKIE_ID_SUFFIX, VISITOR_PREFIX, Visit, customer_key
from recommender.models import Click, ConfirmedVisitor, Enrolment, Event, Rating, ServedPage

Rows = TypeVar("Rows", bound=QuerySet)


def counted(rows: Rows, *, cached: bool = False) -> Rows:
    """Narrows rows that have a column `person` to those that count.

    With `cached`, for a shopper's request, the list of staff may be as old as the last model refresh.
    """
    staff = _cached_staff_keys() if cached else staff_keys()
    return rows.filter(needs_no_confirmation(rows.model)).exclude(person__in=staff)


def needs_no_confirmation(model: type[Model]) -> Q:
    """Returns a filter that leaves out the rows which wait for a guest's cookie to come back."""
    has_cookie_id = Q(person__startswith=VISITOR_PREFIX, person__endswith=COOKIE_ID_SUFFIX)
    is_confirmed = Exists(ConfirmedVisitor.objects.filter(person=OuterRef("person")))
    condition = ~has_cookie_id | Q(is_confirmed)
    if model is Event:
        condition |= Q(kind=Kind.PURCHASE.value)  # the shop has taken the order, whatever client placed it
    return condition


def unused_confirmations() -> QuerySet[ConfirmedVisitor]:
    """Returns those of guests who have no rows left. One who returns is confirmed again at the renewal."""
    unused = ConfirmedVisitor.objects.filter(time__lt=timezone.now() - cookies.RENEW_AFTER)
    for model in (Event, Rating, ServedPage, Click, Enrolment):
        unused = unused.filter(~Exists(model.objects.filter(person=OuterRef("person"))))
    return unused


def is_staff(person: str, visit: Visit | None) -> bool:
    """Whether a key is a staff member's. It asks the request's user if it can, and else a cached list."""
    if visit and visit.customer == person:
        user = getattr(visit.request, "user", None)
        return getattr(user, "is_staff", False)
    return person in _cached_staff_keys()


def staff_keys() -> frozenset[str]:
    """Returns the keys of all staff members, from the shop's user table."""
    users = get_user_model()
    if not any(field.name == "is_staff" for field in users._meta.concrete_fields):
        return frozenset()
    return frozenset(customer_key(user) for user in users._default_manager.filter(is_staff=True))


_cached_staff_keys = config_cache.cached(staff_keys)
