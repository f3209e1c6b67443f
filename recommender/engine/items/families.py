"""Which products share a model, a range or a brand: all that relates products before anyone has ordered."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import places_in_groups
from recommender.engine.data import Ints, Product
from recommender.engine.items.groups import Groups
from recommender.engine.text.terms import model_number
from recommender.engine.text.words import BREAK, tokenize

_MIN_LEADING_SHARE = 0.8  # of the titles with a word, those that begin with it if it names a range
_MAX_FAMILY_SHARE = 0.5  # a name that most of the catalogue has, such as the shop's own, relates nothing
_SMALL_FAMILY = 10
_OPENING_WORDS = 3
# Titles begin with these as they do with a range's name.
_DESCRIPTIVE_WORDS = """assorted baby beige big black blue boys brown classic cream dark girls gold gray green
    grey ivory kids large light medium men mens mini new orange pack pair pink purple red set silver small
    white women womens yellow"""


class Relation(IntEnum):
    """The closest name that two products share."""

    NONE = 0
    BRAND = 1
    RANGE = 2
    MODEL = 3


@dataclass(frozen=True, eq=False)
class Families:
    models: Groups
    ranges: Groups
    brands: Groups
    openings: Groups  # by the title's first words, which one product's colours and patterns share

    @classmethod
    def of(cls, products: Sequence[Product], stop_words: Collection[str], kinds: Groups) -> Self:
        models = [model_number(product.title, stop_words) for product in products]
        brands = [product.brand.casefold() for product in products]
        titles = [_words(product.title) for product in products]
        openings = [
            " ".join(words[:_OPENING_WORDS]) if len(words) > _OPENING_WORDS else "" for words in titles
        ]
        groupings = []
        for names in (models, _range_names(titles, stop_words), brands, openings):
            numbers = Groups.numbers_of(_without_common(names))
            # A family lists one product of each kind before a second of any.
            turn = places_in_groups(numbers.astype(np.int64) * len(products) + kinds.number)
            groupings.append(Groups.of(numbers, turn))
        return cls(*groupings)

    def closeness(self, context: Ints, products: Ints) -> Ints:
        """Returns (context, products): the `Relation` of each two.

        Colours of one product have none, and nor have products for different models.
        """
        same_model = self.models.same(context, products)
        both_name_a_model = (self.models.number[context, None] >= 0) & (self.models.number[products] >= 0)
        closeness = self.brands.same(context, products) * Relation.BRAND.value
        closeness[self.ranges.same(context, products)] = Relation.RANGE.value
        closeness[both_name_a_model | self.openings.same(context, products)] = Relation.NONE.value
        closeness[same_model] = Relation.MODEL.value
        return closeness

    def relatives(self, product: int, count: int) -> Ints:
        """Returns up to `count` members of each of a product's families, the closest family first."""
        groupings = (self.models, self.ranges, self.brands)
        return np.concatenate([groups.members_of(groups.number[product])[:count] for groups in groupings])


def _words(title: str) -> list[str]:
    return [token.text for token in tokenize(title) if token.text != BREAK]


def _range_names(titles: list[list[str]], stop_words: Collection[str]) -> list[str]:
    """Returns each title's first word if it seems to name a range, as in "Alder Sofa", and else ""."""
    first_words = []
    titles_with: Counter[str] = Counter()
    for words in titles:
        titles_with.update(set(words))
        first_words.append(words[0] if len(words) > 1 else "")

    ranges = set()
    no_names = {*stop_words, *_DESCRIPTIVE_WORDS.split()}
    for word, leading in Counter(first_words).items():
        is_name = word.isalpha() and word not in no_names
        if is_name and leading >= _MIN_LEADING_SHARE * titles_with[word]:
            ranges.add(word)
    return [word if word in ranges else "" for word in first_words]


def _without_common(names: list[str]) -> list[str]:
    counts = Counter(names)
    limit = max(_MAX_FAMILY_SHARE * len(names), _SMALL_FAMILY)
    return [name if counts[name] <= limit else "" for name in names]
