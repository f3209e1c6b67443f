"""Suggestions that need no model."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from recommender.catalog import get_catalog
from recommender.core import caching
from recommender.core.db import db_timeout
from recommender.core.errors import log_errors
from recommender.core.products import parent_key
from recommender.engine.terms import Kind, Purpose, Reason, Suggestion
from recommender.models import Event, Listing
from recommender.serving.asks import Ask
from recommender.serving.shoppers import Shopper
from recommender.serving.stock import Stock

_RECENT_EVENTS = 500
_POPULAR_KEY = "recommender:popular"
_POPULAR_SECONDS = 10
# How far a search for available products goes, in ever longer steps.
_CATALOG_STEPS = (0, 40, 400, 2000, 6000)


def suggestions(keys: Iterable[str], reason: Reason) -> list[Suggestion]:
    return [Suggestion(key, 0.0, reason) for key in keys]


def own_products(ask: Ask, shopper: Shopper) -> list[Suggestion]:
    """The latest views first or, until a model knows when purchases fall due, the oldest purchases."""
    if ask.purpose is Purpose.RECENTLY_VIEWED:
        return suggestions(shopper.history.latest(Kind.VIEW), Reason.OWN)
    return suggestions(reversed(shopper.history.latest(Kind.PURCHASE)), Reason.OWN)


def recently_popular() -> list[Suggestion]:
    """With no model every list asks for these, so a busy shop's workers share them through the cache."""
    keys = caching.with_timeout(lambda cache: cache.get(_POPULAR_KEY), None)
    return suggestions(_count_popular() if keys is None else keys, Reason.TRENDING)


def _count_popular() -> list[str]:
    newest = []
    with log_errors("count the newest events"), db_timeout():
        newest = list(Event.objects.order_by("-pk").values_list("person", "product")[:_RECENT_EVENTS])
    people = Counter(product for _, product in dict.fromkeys(newest))
    # What one person alone has touched is not popular, and would tell others what they did.
    keys = [key for key, count in people.most_common(100) if count > 1]
    if len(newest) == _RECENT_EVENTS:
        caching.with_timeout(lambda cache: cache.set(_POPULAR_KEY, keys, _POPULAR_SECONDS), None)
    return keys


def from_catalog(ask: Ask, stock: Stock) -> Iterator[list[Suggestion]]:
    """Any products, the highest keys first, which in most shops are the newest."""
    catalog, steps = get_catalog(), list(_CATALOG_STEPS)
    if ask.category:
        with db_timeout():
            in_category = Listing.keys_in("", ask.category, 200)
        yield suggestions(in_category, Reason.CATALOGUE)
        # A small category never fills its list, and each product that is tried has to be described.
        steps = steps[: 2 if in_category else 3]
    everything = catalog.queryset.all().prefetch_related(None).order_by("-pk").values_list("pk", flat=True)
    for start, end in pairwise(steps):
        keys = [str(key) for key in everything[start:end]]
        stock.check(keys)
        parents = (key for key in keys if (product := stock.product(key)) and parent_key(product) == key)
        yield suggestions(parents, Reason.CATALOGUE)
        if len(keys) < end - start:
            return
