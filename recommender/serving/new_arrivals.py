"""The candidates of `new-arrivals`: the newest products, ordered by the visitor's categories and brands.

A new product has few events or none, so this needs no model.
"""

from collections import Counter
from collections.abc import Hashable
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from recommender.core import config_cache
from recommender.core.db import db_timeout
from recommender.core.errors import log_errors
from recommender.engine.terms import NEUTRAL_RATING, Kind, Reason, Suggestion
from recommender.models import StoredProduct
from recommender.serving.request import ListRequest
from recommender.serving.shopper import Shopper

_WINDOW = timedelta(days=90)  # back from the latest arrival, so a shop that seldom adds any has a list too
_HALF_LIFE = timedelta(days=30)
_MAX_ARRIVALS = 1000
_CACHE_SECONDS = 300
_RECENT_PRODUCTS = 50  # of the history
_MAX_BOOST = 8  # a perfect match at the end of the window ties with an unrelated product of today

Labels = frozenset[Hashable]


class _Arrival(NamedTuple):
    stored_product: StoredProduct
    labels: Labels
    freshness: float  # 1 for the latest arrival
    reason: Reason


def new_arrivals(request: ListRequest) -> list[Suggestion]:
    """Returns all the new products that pass the request's filter, the best first."""
    with log_errors("find the new arrivals"):
        arrivals = _arrivals()
        if request.product_filter:
            arrivals = [one for one in arrivals if request.product_filter.accepts(one.stored_product)]
        interests = _interests(request.shopper) if arrivals else Counter()
        affinities = [sum(interests.get(label, 0) for label in one.labels) for one in arrivals]
        strongest = max(affinities, default=0) or 1

        suggestions = []
        for arrival, affinity in zip(arrivals, affinities, strict=True):
            boost = 1 + (_MAX_BOOST - 1) * affinity / strongest
            suggestions.append(
                Suggestion(arrival.stored_product.key, boost * arrival.freshness, arrival.reason)
            )
        return sorted(suggestions, key=lambda suggestion: -suggestion.score)
    return []


def has_dated_products() -> bool:
    with log_errors("find the new arrivals"):
        return bool(_arrivals())
    return False


@config_cache.memoize(1, seconds=_CACHE_SECONDS)
def _arrivals() -> list[_Arrival]:
    """Returns the newest products."""
    now = timezone.now()
    dated = _newest_stored_products(now)
    if not dated:
        return []
    latest = dated[0][0]
    arrivals = []
    for added, stored_product in dated:
        if latest - added <= _WINDOW:
            freshness = 0.5 ** ((latest - added) / _HALF_LIFE)
            reason = Reason.NEW if now - added <= _WINDOW else Reason.CATALOGUE
            arrivals.append(_Arrival(stored_product, _labels(stored_product), freshness, reason))
    return arrivals


def _newest_stored_products(now: datetime) -> list[tuple[datetime, StoredProduct]]:
    """Returns stored products by the shop's own date, or else by when we first saw them, the newest first."""
    stored_products = StoredProduct.objects.filter(listed=True, parent="").defer(
        "title", "text", "filter_lines"
    )
    by_shop = stored_products.filter(added_by_shop__lte=now).order_by("-added_by_shop")
    by_us = stored_products.filter(added_by_shop=None, added__isnull=False).order_by("-added")
    with db_timeout():
        found = [*by_shop[:_MAX_ARRIVALS], *by_us[:_MAX_ARRIVALS]]
    dated = [
        (stored_product.added_by_shop or stored_product.added or now, stored_product)
        for stored_product in found
    ]
    dated.sort(key=lambda pair: (pair[0], pair[1].key), reverse=True)
    return dated[:_MAX_ARRIVALS]


def _interests(shopper: Shopper) -> Counter[Hashable]:
    """Counts the labels of the products that the visitor was last interested in."""
    history = shopper.history
    disliked = {key for key, rating in history.ratings.items() if rating <= NEUTRAL_RATING}
    regretted = disliked | history.withdrawn
    latest_first = dict.fromkeys(reversed(history.product))
    keys = [key for key in latest_first if key not in regretted][:_RECENT_PRODUCTS]
    interests: Counter[Hashable] = Counter()
    if not keys:
        return interests
    with log_errors("read a visitor's categories"), db_timeout():
        for stored_product in StoredProduct.objects.filter(key__in=keys).only(
            "brand", "category_lines", "also_in"
        ):
            weight = 1 if history.strongest_kind(stored_product.key) == Kind.VIEW else 3
            interests.update(dict.fromkeys(_labels(stored_product), weight))
    return interests


def _labels(stored_product: StoredProduct) -> Labels:
    """Returns a product's brand, and each of its category paths with all of that path's ancestors."""
    labels: set[Hashable] = {stored_product.brand} if stored_product.brand else set()
    for path in (stored_product.categories, *stored_product.also_in):
        for depth in range(1, len(path) + 1):
            labels.add(tuple(path[:depth]))
    return frozenset(labels)
