"""Learns which values of attributes do not go together, such as "men" and "women", from the shop's events.

It compares how often two values meet among one customer's products with how often they would by chance.
Only an attribute to which customers clearly keep is used. Until there are enough events, the sexes are kept
apart.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.retrieval.candidates import Candidates
from recommender.engine.data import Dataset, Events, Floats, Ints, Mask
from recommender.engine.filters import value_key, values_of
from recommender.engine.items.sexes import ANYONE, FEMALE, MALE, sexes_of
from recommender.engine.terms import Purpose

_NEWEST_EVENTS = 1_000_000
_MAX_ATTRIBUTES = 50  # those that the most products have
_MAX_CLASSES = 255  # the commonest sets of values of one attribute
_MIN_EXPECTED = 20  # pairs that would differ by chance; fewer prove nothing
_MAX_SHARE_OF_CHANCE = 1 / 3  # an attribute is used if pairs differ in it less often than this
_PRIOR_PAIRS = 10  # pulls each two values towards the attribute's overall odds
_MIN_ODDS = 0.01
_OTHER_SEX_ODDS = 0.02  # until the shop's events can tell


@dataclass(frozen=True, eq=False)
class Compatibility:
    """One attribute. A class is a set of values that some products have, and class 0 goes with everything."""

    product_class: Ints  # (products + 1,); the last stands for the products that a refresh has added
    odds: Floats  # (classes, classes), at most 1

    @classmethod
    def fit(cls, classes: "_Classes", pairs: Ints) -> Self | None:
        """Returns None unless the pairs, of shape (2, pairs), seldom differ in this attribute."""
        first, second = classes.of_product[pairs]
        size = len(classes.differ)
        observed = np.bincount(first.astype(np.intp) * size + second, minlength=size**2).reshape(size, size)
        observed = (observed + observed.T) / 2
        observed[0] = 0
        observed[:, 0] = 0
        totals = observed.sum(0)
        expected = np.outer(totals, totals) / max(totals.sum(), 1)

        differ = classes.differ
        if expected[differ].sum() < _MIN_EXPECTED:
            return None
        share_of_chance = (observed[differ].sum() + 1) / expected[differ].sum()
        if share_of_chance > _MAX_SHARE_OF_CHANCE:
            return None
        lift = (observed + _PRIOR_PAIRS * share_of_chance) / (expected + _PRIOR_PAIRS)
        lift_of_agreeing = observed[~differ].sum() / expected[~differ].sum()
        odds = np.where(differ, np.clip(lift / lift_of_agreeing, _MIN_ODDS, 1), 1)
        return cls(classes.of_product, odds.astype(np.float32))

    @classmethod
    def of_sexes(cls, sexes: Ints) -> Self:
        """Returns the prior belief that products for men and for women do not go together."""
        odds = np.ones((3, 3), np.float32)
        odds[MALE, FEMALE] = odds[FEMALE, MALE] = _OTHER_SEX_ODDS
        return cls(np.append(sexes, np.uint8(ANYONE)), odds)

    def mean_odds(self, candidates: Candidates) -> Floats:
        """Returns (candidates,): the odds beside each seed, averaged by the seeds' weights."""
        seeds = candidates.seeds
        seed_classes = self.product_class.take(seeds.product)
        odds_by_class = seeds.weight @ self.odds[seed_classes] / max(seeds.weight.sum(), 1e-20)
        return odds_by_class.take(self.product_class.take(candidates.product, mode="clip"))


def log_odds(attributes: Sequence[Compatibility], candidates: Candidates) -> Floats:
    """Returns what to add to each candidate's score. Attributes are correlated, so only the worst counts."""
    odds = np.min([attribute.mean_odds(candidates) for attribute in attributes], axis=0)
    return np.log(np.maximum(odds, _MIN_ODDS))


def fit_compatibility(data: Dataset) -> dict[str, list[Compatibility]]:
    """Returns the attributes that matter, by purpose."""
    usage = Counter(name for product in data.products for name in product.attributes)
    sexes = sexes_of(data.products)
    has_both_sexes = MALE in sexes and FEMALE in sexes
    if not usage and not has_both_sexes:
        return {}
    pairs_by_purpose = _pairs_by_purpose(data.events[-_NEWEST_EVENTS:])
    fitted = defaultdict(list)
    for name, _ in usage.most_common(_MAX_ATTRIBUTES):
        classes = _Classes([frozenset(map(value_key, values_of(product, name))) for product in data.products])
        for purpose, pairs in pairs_by_purpose.items():
            compatibility = Compatibility.fit(classes, pairs)
            if compatibility is not None:
                fitted[purpose.value].append(compatibility)
    if has_both_sexes:
        for purpose, pairs in pairs_by_purpose.items():
            compatibility = _fit_sexes(sexes, pairs)
            if compatibility is not None:
                fitted[purpose.value].append(compatibility)
    return dict(fitted)


def _fit_sexes(sexes: Ints, pairs: Ints) -> Compatibility | None:
    """Returns what the pairs say of the sexes, or the prior while they are too few to say anything."""
    named = sexes[pairs]
    named = named[:, (named != ANYONE).all(0)]
    differing_by_chance = (
        np.count_nonzero(named == MALE) * np.count_nonzero(named == FEMALE) / max(named.size, 1)
    )
    if differing_by_chance < _MIN_EXPECTED:
        return Compatibility.of_sexes(sexes)
    return Compatibility.fit(_Classes([frozenset({sex} - {ANYONE}) for sex in sexes.tolist()]), pairs)


class _Classes:
    """Numbers the sets of values that products have of one attribute, from 1."""

    def __init__(self, value_sets: Sequence[frozenset[Hashable]]) -> None:
        commonest = [values for values, _ in Counter(filter(None, value_sets)).most_common(_MAX_CLASSES)]
        numbers = {values: number for number, values in enumerate(commonest, 1)}
        self.of_product = np.array([*(numbers.get(values, 0) for values in value_sets), 0], np.uint8)

        # (classes, classes): whether two share no value
        self.differ: Mask = np.zeros((len(commonest) + 1, len(commonest) + 1), bool)
        for number, values in enumerate(commonest, 1):
            self.differ[number, 1:] = [values.isdisjoint(other) for other in commonest]


def _pairs_by_purpose(events: Events) -> dict[Purpose, Ints]:
    """Returns the pairs of products that show what suits each kind of list.

    People compare one type of product in a row, but order different types together, and change type between
    visits. So substitutes learn from consecutive events, complements from orders, and the rest from any two.
    """
    events = events[events.shows_interest]
    shuffled = events[np.random.default_rng(0).permutation(len(events))]
    ordered = shuffled[shuffled.order >= 0]
    any_two = _neighbouring_pairs(shuffled.customer, shuffled.product)
    return {
        Purpose.SIMILAR: _neighbouring_pairs(events.customer, events.product),
        Purpose.COMPLEMENTS: _neighbouring_pairs(ordered.order, ordered.product),
        Purpose.FOR_YOU: any_two,
        Purpose.DISCOVER: any_two,
    }


def _neighbouring_pairs(group: Ints, product: Ints) -> Ints:
    """Returns (2, pairs): each product of a group with the next. A repeat within a group is left out."""
    _, first_rows = np.unique((group.astype(np.int64) << 32) + product, return_index=True)
    rows = np.sort(first_rows)
    rows = rows[np.argsort(group[rows], kind="stable")]
    is_same_group = group[rows[:-1]] == group[rows[1:]]
    return np.stack([product[rows[:-1]], product[rows[1:]]])[:, is_same_group]
