"""What is popular, counted from the newest events. It serves until a trending model has been trained."""

from collections import defaultdict

from django.db.models import Subquery
from django.utils import timezone

from recommender.core import caching
from recommender.core.db import Epoch, db_timeout, epoch
from recommender.core.errors import log_errors
from recommender.engine.terms import POPULAR_WITHIN, SELLING_WITHIN, SEVERAL, Reason, Suggestion
from recommender.identity.counting import counted
from recommender.models import Event
from recommender.models.events import HAS_NET_QUANTITY

_RECENT_EVENTS = 500
_SEARCHED_EVENTS = 10_000
_COUNT = 100
_CACHE_KEY = "recommender:popular-products"
_CACHE_SECONDS = 10


def recently_popular() -> list[Suggestion]:
    """With no model every list asks for these, so a busy shop's workers share them through the cache."""
    ranking = caching.with_timeout(lambda cache: cache.get(_CACHE_KEY), None)
    if ranking is None:
        events = _newest_events()
        ranking = _ranked(events)
        if len(events) == _RECENT_EVENTS:
            caching.with_timeout(lambda cache: cache.set(_CACHE_KEY, ranking, _CACHE_SECONDS), None)
    return [Suggestion(key, 0.0, Reason(reason)) for key, reason in ranking]


def _newest_events() -> list[tuple[str, str, float]]:
    """Returns the person, the product and the Unix time of each."""
    with log_errors("count the newest events"), db_timeout():
        # A crawler may have written most of the table, so the search for events that count has an end.
        last_id = Subquery(Event.objects.order_by("-pk").values("pk")[:1])
        events = Event.objects.filter(HAS_NET_QUANTITY, pk__gt=last_id - _SEARCHED_EVENTS)
        newest = counted(events, cached=True).order_by("-pk")
        return list(newest.values_list("person", "product", Epoch("time"))[:_RECENT_EVENTS])
    return []


def _ranked(events: list[tuple[str, str, float]]) -> list[tuple[str, int]]:
    """Returns product keys with their `Reason`: first what is popular now, then what once was."""
    latest: dict[str, dict[str, float]] = defaultdict(dict)  # by product, then by person
    for person, product, time in events:
        latest[product][person] = max(float(time), latest[product].get(person, 0.0))

    now = epoch(timezone.now())
    popular, others = [], []
    for product in sorted(latest, key=lambda product: -len(latest[product])):
        ages = sorted(now - time for time in latest[product].values())
        if len(ages) >= SEVERAL and ages[SEVERAL - 1] < POPULAR_WITHIN and ages[0] < SELLING_WITHIN:
            popular.append((product, Reason.TRENDING.value))
        elif len(ages) > 1:  # what one person alone has touched would tell others what they did
            others.append((product, Reason.CATALOGUE.value))
    return [*popular, *others][:_COUNT]
