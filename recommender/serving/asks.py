"""A request for one list, and the placement that it names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from django.db.models import Model

from recommender import live
from recommender.engine.terms import Purpose
from recommender.models import Placement
from recommender.products import key_of, parent_key
from recommender.recipes import Recipe

MAX_CONTEXT = 500


class InvalidAskError(ValueError):
    pass


@dataclass(frozen=True, eq=False)
class Ask:
    placement: Placement
    context: tuple[str, ...]  # parent keys of the page's product or of the cart
    count: int
    category: str = ""
    recipe: Recipe | None = None  # instead of the placement's own

    @classmethod
    def of(cls, slug: str, context: Sequence[str] = (), count: Any = None, category: object = "") -> Self:
        known = placements()
        if slug not in known:
            raise InvalidAskError(f"There is no placement {slug!r}. Choose from: {', '.join(known)}.")
        placement = known[slug]
        wanted = placement.count if count in (None, "") else int(count)
        if not 0 <= wanted <= Placement.MAX_COUNT:
            raise InvalidAskError(f"The count is {wanted}, and must be from 0 to {Placement.MAX_COUNT}.")
        return cls(placement, tuple(context[:MAX_CONTEXT]), wanted, str(category or ""))

    @cached_property
    def purpose(self) -> Purpose:
        return Purpose(self.placement.purpose)

    @property
    def is_on(self) -> bool:
        return self.placement.enabled and live.preferences().widgets_on

    @property
    def recipe_keys(self) -> list[str]:
        """Whose model serves: the first of these that has one."""
        if self.recipe:
            return [self.recipe.key]
        return [key for key in (self.placement.recipe.key, self.placement.stand_in) if key]


@live.cached
def placements() -> dict[str, Placement]:
    return {placement.slug: placement for placement in Placement.objects.all()}


def context_keys(products: Iterable[Any] | Model | None) -> list[str]:
    """Takes products or their primary keys. A template's missing variable arrives as ""."""
    products = [products] if isinstance(products, Model) else products or ()
    keys = (parent_key(one) if isinstance(one, Model) else key_of(one) for one in products if one or one == 0)
    return list(dict.fromkeys(keys))
