"""A request for one list, and the placement that it names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from django.db.models import Manager, Model

from recommender.catalog import Catalog, get_catalog
from recommender.core import config_cache
from recommender.core.algorithm_config import AlgorithmConfig
from recommender.core.products import by_key, key_of, parent_key
from recommender.engine.terms import Purpose
from recommender.models import Placement

MAX_CONTEXT = 500


class InvalidAskError(ValueError):
    pass


@dataclass(frozen=True, eq=False)
class Ask:
    placement: Placement
    context: tuple[str, ...]  # parent keys of the page's product or of the cart
    count: int
    category: str = ""
    recipe: AlgorithmConfig | None = None  # instead of the placement's own

    @classmethod
    def of(cls, slug: str, context: Sequence[str] = (), count: Any = None, category: object = "") -> Self:
        known = placements()
        if slug not in known:
            raise InvalidAskError(f"There is no placement {slug!r}. Choose from: {', '.join(known)}.")
        placement = known[slug]
        wanted = placement.count if (given := count_of(count)) is None else given
        if not 0 <= wanted <= Placement.MAX_COUNT:
            raise InvalidAskError(f"The count is {wanted}, and must be from 0 to {Placement.MAX_COUNT}.")
        return cls(placement, tuple(context[:MAX_CONTEXT]), wanted, str(category or ""))

    @cached_property
    def purpose(self) -> Purpose:
        return Purpose(self.placement.purpose)

    @property
    def is_on(self) -> bool:
        return self.placement.enabled and config_cache.preferences().widgets_on

    @property
    def recipe_keys(self) -> list[str]:
        """Whose model serves: the first of these that has one."""
        if self.recipe:
            return [self.recipe.key]
        return [key for key in (self.placement.recipe.key, self.placement.stand_in) if key]


@config_cache.cached
def placements() -> dict[str, Placement]:
    return {placement.slug: placement for placement in Placement.objects.all()}


def count_of(value: Any) -> int | None:
    """None where none is given. A template's missing variable arrives as ""."""
    return None if value in (None, "") else int(value)


def context_keys(*groups: Any) -> list[str]:
    """Each is a product, a primary key or several, or else is missing."""
    products = [one for group in groups for one in _members(group) if one or one == 0][:MAX_CONTEXT]
    # A cart that is kept in the session holds keys, which may be those of variants.
    keys = [key_of(one) for one in products if not isinstance(one, Model)]
    found = by_key(keys) if keys and type(get_catalog()).parent is not Catalog.parent else {}

    def key(one: Any) -> str:
        product = one if isinstance(one, Model) else found.get(key_of(one))
        return key_of(one) if product is None else parent_key(product)

    return list(dict.fromkeys(map(key, products)))


def _members(group: Any) -> Iterable[Any]:
    if isinstance(group, Manager):
        return group.all()
    return [group] if isinstance(group, Model | str) or not isinstance(group, Iterable) else group
