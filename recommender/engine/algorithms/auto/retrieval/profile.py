"""One person's history, aggregated by product."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.event_clock import SESSION_GAP
from recommender.engine.data import Floats, History, Ints, Mask
from recommender.engine.terms import Kind

# Three ways to weigh a person's products, from the fastest decay to the slowest.
WEIGHTINGS = 3
LATEST, RECENT, LONG_TERM = range(WEIGHTINGS)

USER_FEATURES = 4


class UserItemFeature(IntEnum):
    """What a person has done with a product. Those up to `INTEREST` are sums over its events."""

    SESSIONS = 0
    OUTCOMES = 1  # purchases and good ratings
    RECENT_INTENT = 2  # carts and wish lists
    VERY_RECENT_EVENTS = 3
    RECENT_EVENTS = 4
    RECENT_SESSIONS = 5
    LONG_TERM_SESSIONS = 6
    LONG_TERM_OUTCOMES = 7
    LAST_FEW_SESSIONS = 8
    INTEREST = 9
    INVERSE_AGE = 10
    INVERSE_SESSIONS_AGO = 11
    SHARE_OF_SESSIONS = 12  # since the first session with the product
    GAP_OVER_AGE = 13  # the usual gap between its sessions, over the time since the last
    INVERSE_OUTCOME_AGE = 14
    QUANTITY = 15
    SHARE_OF_FAVOURITE = 16  # its sessions, over those of the person's most visited product


_KIND_WEIGHTS = np.array([{Kind.VIEW: 0.5, Kind.WISHLIST: 0.8}.get(kind, 1.0) for kind in Kind])
_IS_INTENT = np.array([kind in (Kind.WISHLIST, Kind.CART) for kind in Kind])
_DECAY_RATES = np.array([[-4.0], [-1.0], [-0.2]])  # per horizon: very recent, recent and long-term
_MAX_AGE = 15  # horizons, after which nothing decays further
_MIN_AGE = 1e-3  # keeps inverse ages finite


@dataclass(frozen=True, eq=False)
class UserProfile:
    product: Ints  # (products,) distinct and sorted
    recency_weights: Floats  # (weightings, products); each row sums to one
    item_features: Floats  # (UserItemFeature, products)
    user_features: list[float]  # products, sessions, sessions per product, products of the last sessions

    @classmethod
    def of(cls, history: History, now: float, horizon: float) -> Self:
        """Aggregates a history. Ages are in horizons: the seconds that the ranker learnt to look ahead."""
        if not len(history):
            no_weights = np.zeros((WEIGHTINGS, 0), np.float32)
            return cls(history.product, no_weights, np.zeros((len(UserItemFeature), 0)), [0] * USER_FEATURES)
        events = _EventsByProduct(history, now, horizon)
        features = _item_features(events)

        events_ago = len(history) - events.row[events.last]
        weights = np.empty((WEIGHTINGS, len(events.first)), np.float32)
        weights[LATEST] = events_ago**-3.0
        weights[RECENT] = events_ago**-0.7 * np.sqrt(features[UserItemFeature.INVERSE_SESSIONS_AGO])
        weights[LONG_TERM] = features[UserItemFeature.INTEREST] ** 0.7

        product_count = len(events.first)
        totals = features[: UserItemFeature.INTEREST].sum(1).tolist()
        user_features = [
            product_count,
            events.session_count,
            totals[UserItemFeature.SESSIONS] / product_count,
            totals[UserItemFeature.LAST_FEW_SESSIONS],
        ]
        weights /= weights.sum(1, keepdims=True)
        return cls(events.product[events.first], weights, features, user_features)


class _EventsByProduct:
    """A history sorted by product, then by time. `first` and `last` bound each product's events."""

    def __init__(self, history: History, now: float, horizon: float) -> None:
        session = np.zeros(len(history))
        np.add.accumulate(history.time[1:] - history.time[:-1] > SESSION_GAP, dtype=float, out=session[1:])
        self.session_count = session[-1] + 1

        self.row = history.product.argsort(kind="stable")
        self.product = history.product[self.row]
        self.kind = history.kind[self.row]
        self.quantity = history.quantity[self.row]
        self.is_outcome = history.is_outcome[self.row]
        self.age = np.maximum(now - history.time[self.row], 0) / horizon
        self.sessions_ago = self.session_count - session[self.row]

        is_boundary = np.ones(len(history) + 1, bool)
        np.not_equal(self.product[1:], self.product[:-1], out=is_boundary[1:-1])
        self.first = is_boundary[:-1].nonzero()[0]
        self.last = is_boundary[1:].nonzero()[0]
        self.is_first_in_session: Mask = is_boundary[:-1]
        self.is_first_in_session[1:] |= self.sessions_ago[1:] != self.sessions_ago[:-1]


def _item_features(events: _EventsByProduct) -> Floats:
    """Returns an array of shape (UserItemFeature, products)."""
    first, last, feature = events.first, events.last, UserItemFeature
    summed = _summed_features(events)
    features = np.empty((len(feature), len(first)), np.float32)
    features[: len(summed)] = summed

    age = events.age + _MIN_AGE
    sessions, long_term = features[feature.SESSIONS], features[feature.LONG_TERM_SESSIONS]
    latest_age = age[last]
    features[feature.INVERSE_AGE] = 1 / latest_age
    features[feature.INVERSE_SESSIONS_AGO] = 1 / events.sessions_ago[last]
    features[feature.SHARE_OF_SESSIONS] = sessions / events.sessions_ago[first]
    features[feature.GAP_OVER_AGE] = (age[first] - latest_age) / (sessions * latest_age)
    features[feature.INVERSE_OUTCOME_AGE] = np.maximum.reduceat(events.is_outcome / age, first)
    features[feature.QUANTITY] = events.quantity[last]
    features[feature.SHARE_OF_FAVOURITE] = long_term / long_term.max()
    return features


def _summed_features(events: _EventsByProduct) -> Floats:
    """Returns the features that are time-decayed counts, with a column for each product."""
    feature, is_session = UserItemFeature, events.is_first_in_session
    very_recent, recent, long_term = np.exp(_DECAY_RATES * np.minimum(events.age, _MAX_AGE))
    by_event = np.empty((feature.INTEREST + 1, len(events.row)))
    by_event[feature.SESSIONS] = is_session
    by_event[feature.OUTCOMES] = events.is_outcome
    by_event[feature.RECENT_INTENT] = _IS_INTENT.take(events.kind) * recent
    by_event[feature.VERY_RECENT_EVENTS] = very_recent
    by_event[feature.RECENT_EVENTS] = recent
    by_event[feature.RECENT_SESSIONS] = recent * is_session
    by_event[feature.LONG_TERM_SESSIONS] = long_term * is_session
    by_event[feature.LONG_TERM_OUTCOMES] = long_term * events.is_outcome
    by_event[feature.LAST_FEW_SESSIONS] = 0.75 ** np.minimum(events.sessions_ago, 50) * is_session
    by_event[feature.INTEREST] = _KIND_WEIGHTS.take(events.kind) * (long_term + 1 / events.sessions_ago)
    return np.add.reduceat(by_event, events.first, axis=1)
