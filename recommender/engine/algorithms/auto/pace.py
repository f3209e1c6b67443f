"""Time as the shop feels it: counted in events, so that a busy day and a quiet year weigh alike."""

import numpy as np

from recommender.engine.data import Events, Floats, Ints, Mask
from recommender.engine.terms import DAY, HOUR, Kind

VISIT = HOUR / 2  # a longer pause begins another visit

_TICKS_A_DAY = 100  # from one customer


def ticks(events: Events) -> Floats:
    """The times of the events that move the clock, so that no one customer can make it race."""
    day = np.unique(events.time // DAY, return_inverse=True)[1]
    sitting = np.unique(events.customer * (day.max(initial=0) + 1) + day, return_inverse=True)[1]
    rows = np.unique(sitting * (events.product.max(initial=0) + 1) + events.product, return_index=True)[1]
    place = np.arange(len(rows)) - np.searchsorted(sitting[rows], sitting[rows])
    return np.sort(events.time[rows[place < _TICKS_A_DAY]])


def ages(time: Floats, clock: Floats) -> Ints:
    """For each time, how many of the clock's sorted times are later."""
    return len(clock) - np.searchsorted(clock, time, side="right")


def visit_starts(owner: Ints, time: Floats) -> Mask:
    """Which events begin a visit. They are sorted by their owner, then by time."""
    return (np.diff(owner, prepend=-1) != 0) | (np.diff(time, prepend=0) > VISIT)


def baskets(events: Events) -> Ints:
    """Numbers each order, and each visit's purchases that name none; -1 for other events.

    Where a shop has no orders at all, whole visits stand for them.
    """
    order = np.argsort(events.customer, kind="stable")
    visit = np.empty(len(events), np.int64)
    visit[order] = visit_starts(events.customer[order], events.time[order]).cumsum()
    if (last := events.order.max(initial=-1)) < 0:
        return visit
    return np.where((events.order < 0) & (events.kind == Kind.PURCHASE), last + visit, events.order)
