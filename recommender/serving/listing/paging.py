"""Keeps a listing's order from one page to the next.

The order is stored, since computing it again would not do: the history grows, models are refreshed, and a
busy worker falls back. It is in the database, since Django's cache may be private to each worker.
Everyone who is not tracked shares one order of each listing.
"""

from datetime import timedelta
from functools import partial

from django.db.models import Model
from django.utils import timezone

from recommender.core.db import db_timeout, epoch
from recommender.core.errors import log_errors
from recommender.models import SavedRanking
from recommender.serving.listing.request import ListingRequest
from recommender.serving.ranking import Ranker
from recommender.tracking import outbox

_VISIT_GAP = timedelta(minutes=30)
_TOUCH_INTERVAL = timedelta(minutes=5)
_MAX_CHANGE = 0.1  # the share of a listing's products that may come or go between two pages
_MAX_COMPARED = 5


def find_order(request: ListingRequest, *, is_first_page: bool) -> SavedRanking | None:
    """Returns the order in which the shopper last saw this listing, if there is one."""
    with log_errors("read a listing's order"), db_timeout():
        own = SavedRanking.objects.filter(person=request.list_request.shopper.person).order_by("-time")
        same = own.filter(listing=request.fingerprint).first()
        if same is not None or is_first_page:
            return same

        # A product has been added or has sold out since the page before.
        size = len(request.products)
        margin = max(1, round(size * _MAX_CHANGE))
        listed = set(request.products)
        alike = own.filter(relevance=request.relevance, size__range=(size - margin, size + margin))
        for order in alike[:_MAX_COMPARED]:
            gone = len(set(order.products) - listed)
            if gone <= max(1, len(order.products) * _MAX_CHANGE):
                return order
    return None


def is_outdated(order: SavedRanking, request: ListingRequest, ranker: Ranker, first_page: set[str]) -> bool:
    """Whether a request for the first page should get a new order."""
    if order.time < timezone.now() - _VISIT_GAP:
        return True
    if ranker.model is not None and ranker.model.version.pk != order.model_version:
        return True
    if order.is_paged:
        return False

    # Someone who comes back from one of the page's own products must find the page as they left it.
    history = request.list_request.shopper.history
    made = epoch(order.made)
    events = zip(history.product, history.time, strict=True)
    return any(time > made and key not in first_page for key, time in events)


def save_order(order: SavedRanking, replacing: SavedRanking | None) -> None:
    outbox.post(partial(_write, order, replacing))


def keep_order(order: SavedRanking, *, is_first_page: bool) -> None:
    """Notes that an order is still in use."""
    is_paged = order.is_paged or not is_first_page
    if is_paged != order.is_paged or order.time < timezone.now() - _TOUCH_INTERVAL:
        outbox.post(partial(_touch, order, is_paged))


def _write(order: SavedRanking, replacing: SavedRanking | None) -> list[Model]:
    """Writes at once. An order is of no use later, so it is not handed on to wait in the backlog."""
    order.pk = replacing.pk if replacing else None
    with db_timeout():
        order.save()
    return []


def _touch(order: SavedRanking, is_paged: bool) -> list[Model]:
    with db_timeout():
        SavedRanking.objects.filter(pk=order.pk).update(time=timezone.now(), is_paged=is_paged)
    return []
