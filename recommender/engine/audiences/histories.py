"""Everyone's history at one moment, summed up by product and by customer."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import TopKNeighbours, spans
from recommender.engine.data import Events, Floats, Ints, Mask
from recommender.engine.interactions import Interactions
from recommender.engine.terms import DAY

# Half-lives, in horizons. A horizon is the time that the model learns to look ahead.
_SHORT, _MEDIUM, _LONG = 0.5, 2, 8
_BROWSING_WEIGHT = 0.3  # against a purchase
_NEIGHBOURS = 40
_PRODUCTS_PER_CUSTOMER = 50  # that count for neighbours, as the cost grows with its square


class PairStat(IntEnum):
    """The days on which a customer did something with a product, each decayed by its age."""

    BOUGHT_LATELY = 0
    BOUGHT = 1
    BROWSED_LATELY = 2


class CustomerStat(IntEnum):
    """Each is a logarithm. A line is one product on one day, and a visit is a day with a purchase."""

    LINES_SHORT = 0
    LINES_MEDIUM = 1
    LINES_LONG = 2
    VISITS_SHORT = 3
    VISITS_MEDIUM = 4
    VISITS_LONG = 5
    SINCE_LAST = 6
    SINCE_FIRST = 7
    LINES_PER_PRODUCT = 8


@dataclass(frozen=True, eq=False)
class Histories:
    """The pairs of a product and a customer are a sparse matrix in CSR form, with a row for each product."""

    bounds: Ints  # (products + 1,): where each product's pairs begin
    customer: Ints  # (pairs,)
    pair_stats: Floats  # (PairStat, pairs)
    customer_stats: Floats  # (CustomerStat, customers)
    is_candidate: Mask  # (customers,): whether they may be in an audience
    neighbours: TopKNeighbours  # the products that the same customers like

    @classmethod
    def of(cls, events: Events, products: int, is_named: Mask, now: float, horizon: float) -> Self:
        """Sums up the events. The customers who are not `is_named` count only for products' neighbours."""
        events = events[_once_a_day(events)]
        age = (now - events.time) / horizon
        pairs, pair_stats = _pair_stats(events, age)
        product_counts = np.bincount(pairs.customer, minlength=len(is_named))
        customer_stats = _customer_stats(events, age, product_counts)
        del events, age  # finding neighbours needs the room
        neighbours = _neighbours(pairs, interest(pair_stats), products)

        kept = np.flatnonzero(is_named[pairs.customer])
        kept = kept[np.argsort(pairs.product[kept], kind="stable")]
        return cls(
            bounds=pairs.product[kept].searchsorted(np.arange(products + 1)),
            customer=pairs.customer[kept],
            pair_stats=pair_stats[:, kept].astype(np.float16, order="C"),
            customer_stats=customer_stats,
            is_candidate=is_named & (product_counts > 0),
            neighbours=neighbours,
        )

    def totals(self, products: Ints, weights: Floats | float = 1.0) -> Floats:
        """Returns (PairStat, customers): each customer's weighted sum over these products."""
        sizes = self.bounds[products + 1] - self.bounds[products]
        pairs = spans(self.bounds[products], sizes)
        pair_weights = np.repeat(np.broadcast_to(weights, len(products)), sizes)
        customers = self.customer[pairs]
        totals = np.empty((len(PairStat), len(self.is_candidate)), np.float32)
        for stat in PairStat:
            totals[stat] = np.bincount(
                customers, self.pair_stats[stat][pairs] * pair_weights, totals.shape[1]
            )
        return totals


def interest(pair_stats: Floats) -> Floats:
    """Returns purchases and browsing as one figure, for each column of (PairStat, n)."""
    return pair_stats[PairStat.BOUGHT] + _BROWSING_WEIGHT * pair_stats[PairStat.BROWSED_LATELY]


def day_of(events: Events) -> Ints:
    return (events.time // DAY).astype(np.int64)


def _decay(age: Floats, half_life: float) -> Floats:
    return np.exp2(-age / half_life)


def _once_a_day(events: Events) -> Mask:
    """Selects one purchase and one other event for each customer, day and product that they like."""
    pair = events.customer_product_pairs()
    day_and_outcome = (2 * day_of(events) + events.is_outcome).astype(np.int32)
    order = np.lexsort((day_and_outcome, pair))
    is_first = np.empty(len(events), bool)
    is_new_pair = np.diff(pair[order], prepend=-1) != 0
    is_first[order] = is_new_pair | (np.diff(day_and_outcome[order], prepend=-1) != 0)
    return is_first & events.shows_interest


def _pair_stats(events: Events, age: Floats) -> tuple[Interactions, Floats]:
    """Returns the pairs of a customer and a product, and their statistics in the shape (PairStat, pairs)."""
    pairs, pair = Interactions.with_rows(events)
    stats = np.zeros((len(PairStat), len(pairs)), np.float32)
    bought = events.is_outcome
    stats[PairStat.BOUGHT_LATELY] = np.bincount(pair, bought * _decay(age, _MEDIUM), len(pairs))
    stats[PairStat.BOUGHT] = np.bincount(pair, bought * _decay(age, _LONG), len(pairs))
    stats[PairStat.BROWSED_LATELY] = np.bincount(pair, ~bought * _decay(age, _MEDIUM), len(pairs))
    return pairs, stats


def _customer_stats(events: Events, age: Floats, product_counts: Ints) -> Floats:
    size = len(product_counts)
    line_weight = np.where(events.is_outcome, 1, _BROWSING_WEIGHT)
    outcomes = np.flatnonzero(events.is_outcome)
    customer_days = (events.customer[outcomes].astype(np.int64) << 32) + day_of(events)[outcomes]
    visits = outcomes[np.unique(customer_days, return_index=True)[1]]

    stats = np.zeros((len(CustomerStat), size))
    for number, half_life in enumerate((_SHORT, _MEDIUM, _LONG)):
        weight = _decay(age, half_life)
        stats[CustomerStat.LINES_SHORT + number] = np.bincount(events.customer, weight * line_weight, size)
        stats[CustomerStat.VISITS_SHORT + number] = np.bincount(events.customer[visits], weight[visits], size)
    stats[CustomerStat.SINCE_LAST] = age.max(initial=0)
    np.minimum.at(stats[CustomerStat.SINCE_LAST], events.customer, age)
    np.maximum.at(stats[CustomerStat.SINCE_FIRST], events.customer, age)
    lines = np.bincount(events.customer, minlength=size)
    stats[CustomerStat.LINES_PER_PRODUCT] = (1 + lines) / (1 + product_counts)
    return np.log(0.1 + stats).astype(np.float16)


def _neighbours(pairs: Interactions, weights: Floats, products: int) -> TopKNeighbours:
    """Returns the cosines between products' customers, with shrinkage. A long history weighs less."""
    # Imported here, as it loads SciPy, which serving does without.
    from recommender.engine.text.tf_idf import keep_largest

    values = np.sqrt(weights) / (1 + np.bincount(pairs.customer, weights)[pairs.customer]) ** 0.25
    matrix = keep_largest(pairs.matrix(values, products), _PRODUCTS_PER_CUSTOMER)
    norms = np.sqrt(1 + np.bincount(matrix.indices, matrix.data**2, products))
    matrix.data /= norms[matrix.indices]
    return TopKNeighbours.of_product(matrix.T, matrix, _NEIGHBOURS)
