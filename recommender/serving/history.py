"""Stage 2, history: reads a person's newest events and ratings, and what they were shown, in one query.

It loads numpy, so it is imported with the first list and not at start-up.
"""

from collections import defaultdict

from recommender.core.db import our_connection, read_with_timeout
from recommender.engine.data import Floats
from recommender.engine.exclusions import withdrawn_products
from recommender.engine.terms import LONGEST_HISTORY, Kind
from recommender.serving.exposure import fatigue_levels
from recommender.serving.history_cache import NEWEST_EVENTS, CachedEvents, history_cache
from recommender.serving.history_sql import CHECKSUM, EDITS, history_sql
from recommender.serving.history_table import AMOUNT, KIND, PK, PRODUCT, ProductNumbers, merged
from recommender.serving.stock import fee_keys
from recommender.serving.stored_history import StoredHistory

_EVENT_KINDS = frozenset(kind.value for kind in Kind if kind is not Kind.RATING)

RowsByKind = dict[int, list[tuple]]


def read_history(person: str) -> StoredHistory:
    """Returns the newest events and ratings only, so that a long history costs little more."""
    cached, others = _read_events(person)
    events, numbers = cached.table, cached.numbers
    ratings = numbers.table_of(others[Kind.RATING])
    history_cache().keep(person, cached)  # from here on, another thread may add to `numbers`

    is_cut_short = max(len(events[PK]), len(ratings[PK])) >= LONGEST_HISTORY
    withdrawn: frozenset[str] = frozenset()
    is_kept = events[AMOUNT] > 0
    if not is_kept.all():
        withdrawn = _withdrawn(events, numbers)
        events = events[:, is_kept]
    # Nobody chose a fee, so it says nothing about taste.
    fees = [key for key in fee_keys() if key in numbers.by_key]
    if fees:
        events = events[:, ~numbers.are_among(events[PRODUCT], fees)]

    table = merged(events, ratings)
    fatigue = fatigue_levels(others, opened=numbers.keys_of(table[PRODUCT]))
    return StoredHistory(table, numbers, withdrawn, is_cut_short, fatigue)


def _withdrawn(events: Floats, numbers: ProductNumbers) -> frozenset[str]:
    """Looks only at the products that have an event which was taken back."""
    taken_back = numbers.keys_of(events[PRODUCT, events[AMOUNT] <= 0])
    events = events[:, numbers.are_among(events[PRODUCT], taken_back)]
    kinds, amounts = events[KIND].astype(int).tolist(), events[AMOUNT].tolist()
    return frozenset(withdrawn_products(zip(numbers.keys_of(events[PRODUCT]), kinds, amounts, strict=True)))


def _read_events(person: str) -> tuple[CachedEvents, RowsByKind]:
    """Returns the person's events, and the query's other rows.

    It takes the events out of the cache, so only this thread adds to their `numbers` until they are kept.
    """
    cached = history_cache().take(person)
    if cached is not None:
        newest, others = _query(person, NEWEST_EVENTS)
        cached = cached.ending_with(newest)
        (checksum,), (edits,) = others[CHECKSUM], others[EDITS]
        if cached.matches(event_count=checksum[PK], id_sum=checksum[AMOUNT], edits=edits[AMOUNT]):
            return cached, others

    events, others = _query(person, LONGEST_HISTORY)
    (edits,) = others[EDITS]
    numbers = ProductNumbers()
    return CachedEvents(numbers.table_of(events), numbers, edits[AMOUNT]), others


def _query(person: str, event_count: int) -> tuple[list[tuple], RowsByKind]:
    sql = history_sql(our_connection().vendor, event_count)
    events = []
    others = defaultdict(list)
    for row in read_with_timeout(sql, [person] * sql.count("%s")):
        if row[KIND] in _EVENT_KINDS:
            events.append(row)
        else:
            others[row[KIND]].append(row)
    return events, others
