"""Chooses the rows that training reads, where all of them would not fit in the shop's memory limit.

The sample is the newest rows of each kind. The kinds share the room equally, so that a flood of views cannot
push out the purchases. The database does the counting, so no row is read only to be dropped.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf

from django.core.exceptions import ImproperlyConfigured
from django.db.models import Count, Q, QuerySet

from recommender.conf import conf
from recommender.engine.terms import Kind
from recommender.identity.counting import counted
from recommender.models import Event, Rating
from recommender.models.events import is_kind
from recommender.training.watermarks import NewRows

# What a full training with `auto` needs at its peak, in bytes. docs/benchmarks.md compares it with real runs.
_MEGABYTE = 2**20
_FIXED_BYTES = 520 * _MEGABYTE  # the libraries, and the examples of one ranker
_BYTES_PER_EVENT = 140
_BYTES_PER_CUSTOMER = 450
_BYTES_PER_PRODUCT = 3000
_GRAPH_BYTES_PER_PRODUCT = 8000
_MAX_GRAPH_BYTES = 500 * _MEGABYTE  # a larger catalogue has fewer edges for each product

_MIN_EVENTS = 1000
_SHRINKAGE = 0.95  # a smaller sample has more customers for each event, so each try aims below the limit


@dataclass(frozen=True)
class Sample:
    """Filters for the events and ratings that are read. By default that is all of them."""

    events: Q = field(default_factory=Q)
    ratings: Q = field(default_factory=Q)
    share: float = 1.0  # of the rows
    max_rows: float = inf  # that could ever fit in the limit


def megabytes_needed(events: int, customers: int, products: int) -> float:
    """Estimates the peak memory of a full training."""
    catalogue = products * _BYTES_PER_PRODUCT + min(products * _GRAPH_BYTES_PER_PRODUCT, _MAX_GRAPH_BYTES)
    history = events * _BYTES_PER_EVENT + customers * _BYTES_PER_CUSTOMER
    return (_FIXED_BYTES + catalogue + history) / _MEGABYTE


def choose_sample(new_events: NewRows, new_ratings: NewRows, products: int) -> Sample:
    """Returns a sample of these rows that fits in `RECOMMENDER_TRAINING_MEMORY_MB`."""
    if conf.training_memory_mb is None:
        return Sample()
    room = _bytes_for_history(conf.training_memory_mb, products)
    max_rows = room // _BYTES_PER_EVENT
    id_count = sum(rows.after.last_id - rows.before.last_id for rows in (new_events, new_ratings))
    if id_count * (_BYTES_PER_EVENT + _BYTES_PER_CUSTOMER) <= room:
        return Sample(max_rows=max_rows)  # as in most refreshes, with no query

    history = _History(new_events, new_ratings)
    size = min(history.size, max_rows)
    while True:
        events, ratings = history.newest(size)
        needed = size * _BYTES_PER_EVENT + history.count_customers(events, ratings) * _BYTES_PER_CUSTOMER
        if needed <= room:
            return Sample(events, ratings, size / history.size if history.size else 1.0, max_rows)
        size = int(size * _SHRINKAGE * room / needed)


def _bytes_for_history(limit: float, products: int) -> int:
    least = megabytes_needed(_MIN_EVENTS, _MIN_EVENTS, products)
    if not isinstance(limit, int | float) or not least <= limit < inf:
        raise ImproperlyConfigured(
            f"RECOMMENDER_TRAINING_MEMORY_MB is {limit!r}. "
            f"With {products:,} products it must be a number of at least {int(least) + 1}, or None."
        )
    return int((limit - megabytes_needed(0, 0, products)) * _MEGABYTE)


class _History:
    """The rows that a sample is taken from, and their number by kind."""

    def __init__(self, new_events: NewRows, new_ratings: NewRows) -> None:
        self.events = counted(Event.objects.filter(_id_range(new_events)))
        self.ratings = counted(Rating.objects.filter(_id_range(new_ratings)))
        self.counts = dict(self.events.order_by().values_list("kind").annotate(Count("pk")))
        self.counts[Kind.RATING.value] = self.ratings.count()
        self.size = sum(self.counts.values())

    def newest(self, size: int) -> tuple[Q, Q]:
        """Returns the filters of events and of ratings that leave `size` rows together."""
        events, ratings = Q(), Q()
        for kind, quota in _equal_shares(self.counts, size).items():
            if quota == self.counts[kind]:
                continue
            if kind == Kind.RATING:
                ratings = ~_all_but_newest(self.ratings, quota)
            else:
                events &= ~Q(is_kind(kind), _all_but_newest(self.events.filter(kind=kind), quota))
        return events, ratings

    def count_customers(self, events: Q, ratings: Q) -> int:
        """Counts the customers whom these filters leave. A nameless order is a customer of its own."""
        people = self.events.filter(events).values("person")
        raters = self.ratings.filter(ratings).values("person")
        nameless_orders = self.events.filter(events, person="").values("order").distinct()
        return people.union(raters).count() + nameless_orders.count()


def _id_range(rows: NewRows) -> Q:
    return Q(pk__gt=rows.before.last_id, pk__lte=rows.after.last_id)


def _equal_shares(counts: Mapping[int, int], total: int) -> dict[int, int]:
    """Shares `total` equally among the kinds. What one kind cannot use goes to the others."""
    shares: dict[int, int] = {}
    for kind in sorted(counts, key=counts.__getitem__):
        shares[kind] = min(counts[kind], total // (len(counts) - len(shares)))
        total -= shares[kind]
    return shares


def _all_but_newest(rows: QuerySet, count: int) -> Q:
    """Returns a filter for all but the newest `count` rows. Ids break ties, as a file may have one date."""
    newest_of_rest = rows.order_by("-time", "-pk").values_list("time", "pk")[count:].first()
    if newest_of_rest is None:  # they were deleted meanwhile
        return Q(pk__in=[])
    time, pk = newest_of_rest
    return Q(time__lt=time) | Q(time=time, pk__lte=pk)
