"""Measures time in events instead of days, and groups events into sessions and baskets.

With ages counted in events, the same half-lives suit a busy shop and a quiet one.
"""

import numpy as np

from recommender.engine.arrays.top_k import distinct
from recommender.engine.data import Events, Floats, Ints, Mask
from recommender.engine.terms import DAY, HOUR, Kind

SESSION_GAP = HOUR / 2  # a longer pause starts another session

_MAX_DAILY_EVENTS = 100  # of one customer


def event_clock(events: Events) -> Floats:
    """Returns the sorted times of the events that count as the passing of time.

    A customer counts once for a product on a day, and for a limited number of products, so that one
    person cannot make everyone else's events look old.
    """
    product_count = events.product.max(initial=0) + 1
    keys, rows = np.unique(_customer_days(events) * product_count + events.product, return_index=True)
    customer_day = keys // product_count
    place_in_day = np.arange(len(rows)) - np.searchsorted(customer_day, customer_day)
    return np.sort(events.time[rows[place_in_day < _MAX_DAILY_EVENTS]])


def _customer_days(events: Events) -> Ints:
    """Returns a number for each event, equal for those of one customer on one day."""
    day = events.time // DAY
    days = distinct(day.astype(np.int64))
    return events.customer.astype(np.int64) * len(days) + days.searchsorted(day)


def events_since(time: Floats, clock: Floats) -> Ints:
    """Returns, for each time, how many of the clock's times are later."""
    return len(clock) - np.searchsorted(clock, time, side="right")


def session_starts(owner: Ints, time: Floats) -> Mask:
    """Returns which events start a session. The events must be sorted by owner, then by time."""
    return (np.diff(owner, prepend=-1) != 0) | (np.diff(time, prepend=0) > SESSION_GAP)


def basket_ids(events: Events) -> Ints:
    """Returns the basket of each event, or -1 for an event outside any.

    A basket is an order, or those purchases of one session that name no order. In a shop with no orders
    at all, each session is a basket.
    """
    by_customer = np.argsort(events.customer, kind="stable")
    session = np.empty(len(events), np.int64)
    session[by_customer] = session_starts(events.customer[by_customer], events.time[by_customer]).cumsum()
    last_order = events.order.max(initial=-1)
    if last_order < 0:
        return session
    lacks_order = (events.order < 0) & (events.kind == Kind.PURCHASE)
    return np.where(lacks_order, last_order + session, events.order)
