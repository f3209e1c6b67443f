"""Which sex each product is for, where its gender attribute or its department says so.

A men's jacket and a women's one may have the same words, and a young shop's orders cannot tell them apart.
"""

import re
from collections.abc import Sequence

import numpy as np

from recommender.engine.data import Ints, Mask, Product
from recommender.engine.filters import value_key, values_of

ANYONE, MALE, FEMALE = range(3)

_ATTRIBUTE_NAME = re.compile(r"(?<![a-z])(gender|sex|geschlecht|geslacht|sex[eo]|genre|g[eé]nero|genere)$")
_MALE = "male men mens man menswear boy boys herren männlich jungen heren homme hommes hombre uomo"
_FEMALE = """female women womens woman womenswear ladies girl girls damen weiblich mädchen dames femme femmes
    mujer donna"""
_SEX_BY_WORD = dict.fromkeys(_MALE.split(), MALE) | dict.fromkeys(_FEMALE.split(), FEMALE)


def sexes_of(products: Sequence[Product]) -> Ints:
    """Returns (products,): `MALE`, `FEMALE`, or `ANYONE` for a product that names both or neither."""
    names = {name for product in products for name in product.attributes}
    gender_names = [name for name in names if _ATTRIBUTE_NAME.search(name.casefold())]
    sexes = np.full(len(products), ANYONE, np.uint8)
    for position, product in enumerate(products):
        values = [value for name in gender_names for value in values_of(product, name)]
        words = [re.sub("['’]", "", value_key(value)) for value in values or product.categories[:1]]
        named = {_SEX_BY_WORD.get(word, ANYONE) for word in words}
        if len(named) == 1:
            sexes[position] = named.pop()
    return sexes


def suits(sexes: Ints, chosen: Ints) -> Mask:
    """Returns which of `sexes` go with the `chosen` ones. All do, unless those are of one sex only."""
    named = chosen[chosen != ANYONE]
    if not len(named):
        return np.ones(len(sexes), bool)
    return (sexes == ANYONE) | np.isin(sexes, named)
