"""Which products a list may hold, by category and by attribute. Importing this loads no numpy.

`ProductFilter.accepts` tests one product. `items.filter_index` gives the same answer for a whole catalogue.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Protocol, Self

SEPARATOR = " > "
ROOT = "> "  # begins a path that must start at the top of the tree
BUILT_IN_ATTRIBUTES = ("brand", "price")

Value = str | int | float | bool
Attributes = Mapping[str, Value | list[Value]]


class Described(Protocol):
    """A product's description: a live `Item`, a `StoredProduct` or the engine's `Product`."""

    @property
    def brand(self) -> str: ...
    @property
    def price(self) -> Decimal | float | None: ...
    @property
    def categories(self) -> Sequence[str]: ...
    @property
    def also_in(self) -> Sequence[Sequence[str]]: ...
    @property
    def attributes(self) -> Attributes: ...


def value_key(value: Value) -> str:
    """Returns the form in which values are compared. Letter case and spacing are ignored, and 9.0 is "9"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return " ".join(str(value).casefold().split())


def as_number(value: object) -> float | None:
    """Returns a finite number, also one that is written as text, or else None."""
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def values_of(product: Described, name: str) -> list[Value]:
    """Returns a product's values of an attribute. Its brand and its price count as attributes."""
    if name == "brand" and product.brand:
        return [product.brand]
    if name == "price" and product.price is not None:
        return [float(product.price)]
    values = product.attributes.get(name, [])
    return values if isinstance(values, list) else [values]


def numbers_of(product: Described, name: str) -> list[float]:
    numbers = map(as_number, values_of(product, name))
    return [number for number in numbers if number is not None]


def all_values(product: Described) -> Iterator[tuple[str, Value]]:
    """Yields each attribute's name with each of its values."""
    for name in dict.fromkeys([*BUILT_IN_ATTRIBUTES, *product.attributes]):
        for value in values_of(product, name):
            yield name, value


def category_keys(product: Described) -> set[str]:
    """Returns every name and path that finds a product.

    For Men > Shoes these are "men", "shoes", "men > shoes", "> men" and "> men > shoes".
    """
    keys = set()
    for path in (product.categories, *product.also_in):
        if not path:
            continue
        names = value_key(SEPARATOR.join(path)).split(SEPARATOR)
        for end in range(1, len(names) + 1):
            keys.add(ROOT + SEPARATOR.join(names[:end]))
            keys.update(SEPARATOR.join(names[start:end]) for start in range(end))
    return keys


@dataclass(frozen=True)
class OneOf:
    """The product has one of these values."""

    name: str
    keys: frozenset[str]  # by `value_key`

    def accepts(self, product: Described) -> bool:
        return not self.keys.isdisjoint(map(value_key, values_of(product, self.name)))


@dataclass(frozen=True)
class Between:
    """The product has a number in this range, which includes both ends."""

    name: str
    low: float = -math.inf
    high: float = math.inf

    def accepts(self, product: Described) -> bool:
        return any(self.low <= number <= self.high for number in numbers_of(product, self.name))


@dataclass(frozen=True)
class InCategory:
    """The product is in one of these categories, or below it."""

    keys: frozenset[str]  # names or paths, by `value_key`

    @classmethod
    def of(cls, *categories: str) -> Self:
        """Reads "Men>Shoes" as a path, and also as a name, since a name may hold that sign."""
        as_paths = [category.replace(">", SEPARATOR) for category in categories]
        return cls(frozenset(map(value_key, [*categories, *as_paths])))

    def accepts(self, product: Described) -> bool:
        return not self.keys.isdisjoint(category_keys(product))


Condition = OneOf | Between | InCategory


@dataclass(frozen=True)
class ProductFilter:
    """Conditions that a product must all meet. It is false if there are none."""

    conditions: tuple[Condition, ...] = ()
    # Whether the conditions hold for all the shop's lists. Those that were chosen for one list also say
    # that whatever passes suits that list, as a category of accessories does for a cart.
    is_shop_wide: bool = False

    def __bool__(self) -> bool:
        return bool(self.conditions)

    def __and__(self, other: Self) -> Self:
        is_shop_wide = not self.is_chosen_for_list and not other.is_chosen_for_list
        return type(self)(self.conditions + other.conditions, is_shop_wide)

    @property
    def is_chosen_for_list(self) -> bool:
        return bool(self.conditions) and not self.is_shop_wide

    def accepts(self, product: Described) -> bool:
        return all(condition.accepts(product) for condition in self.conditions)


NO_FILTER = ProductFilter()
