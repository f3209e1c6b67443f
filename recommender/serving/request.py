"""Stage 1, request: what list is wanted and for whom, in the shop's own keys."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from django.db.models import Model

from recommender.catalog import as_list, get_catalog
from recommender.core import config_cache
from recommender.core.algorithm_config import AlgorithmConfig
from recommender.core.db import batched
from recommender.core.products import by_sku_or_primary_key, key_of, parent_key, products_have_parents
from recommender.engine.filters import NO_FILTER, ProductFilter
from recommender.engine.terms import Purpose
from recommender.models import Placement
from recommender.serving.errors import InvalidRequestError
from recommender.serving.shopper import Shopper
from recommender.serving.stock import fee_keys
from recommender.serving.where import product_filter_of

MAX_CONTEXT = 500
MAX_EXCLUDED = 1000


@dataclass(frozen=True, eq=False)
class ListRequest:
    """A request for one list. The tag, `recommend`, the API, exports and Preview all make these."""

    placement: Placement
    shopper: Shopper
    count: int
    context: tuple[str, ...] = ()  # parent keys of the page's product or of the cart
    product_filter: ProductFilter = NO_FILTER  # from `category` and `where`
    exclude: frozenset[str] = frozenset()  # parent keys
    template: str = ""  # for a widget
    algorithm_config: AlgorithmConfig | None = None  # instead of the placement's own
    depth: int = 0  # how many candidates to rank, which the retrieve stage decides

    @classmethod
    def of(
        cls,
        placement: str,
        shopper: Shopper,
        *,
        context: Sequence[str] = (),
        count: Any = None,
        category: Any = "",
        where: Any = None,
        exclude: Iterable[str] = (),
        template: str = "",
    ) -> Self:
        """Checks a caller's options, and fills in the placement's defaults."""
        known = placements()
        if placement not in known:
            raise InvalidRequestError(
                f"There is no placement {placement!r}. Choose from: {', '.join(known)}."
            )
        count = parse_count(count)
        if count is None:
            count = known[placement].count
        if not 0 <= count <= Placement.MAX_COUNT:
            raise InvalidRequestError(f"The count is {count}, and must be from 0 to {Placement.MAX_COUNT}.")
        fees = fee_keys()  # a cart may hold its postage
        return cls(
            known[placement],
            shopper,
            count,
            tuple(key for key in context[:MAX_CONTEXT] if key not in fees),
            product_filter_of(category, where),
            frozenset(exclude),
            template,
        )

    @cached_property
    def purpose(self) -> Purpose:
        return Purpose(self.placement.purpose)

    @property
    def is_enabled(self) -> bool:
        return self.placement.enabled and config_cache.preferences().widgets_on

    @property
    def config_keys(self) -> list[str]:
        """The keys of the algorithm configs whose models may serve this list, the preferred one first."""
        if not self.placement.is_learnt:
            return []
        if self.algorithm_config:
            return [self.algorithm_config.key]
        return [key for key in (self.placement.config.key, self.placement.stand_in) if key]


@config_cache.cached
def placements() -> dict[str, Placement]:
    """Returns every placement by its slug."""
    return {placement.slug: placement for placement in Placement.objects.all()}


def parse_count(value: Any) -> int | None:
    """Returns None if no count is given. A template's missing variable arrives as ""."""
    if value in (None, ""):
        return None
    return int(value)


def context_keys(*arguments: Any) -> list[str]:
    """Returns distinct parent keys. Each argument is a product or a variant, a key or SKU, or several."""
    products = []
    for argument in arguments:
        products += [product for product in as_list(argument) if product or product == 0]
    products = products[:MAX_CONTEXT]

    # A cart that is kept in the session holds primary keys or SKUs, which may be those of variants.
    catalog = get_catalog()
    instances = {}
    if products_have_parents(catalog) or catalog.variants is not None:
        instances = by_sku_or_primary_key(product for product in products if not isinstance(product, Model))

    keys = []
    for product in products:
        if isinstance(product, Model):
            keys.append(parent_key(product))
        elif product in instances:
            keys.append(parent_key(instances[product]))
        elif catalog.variants is None:  # with variants, this may be the SKU of one that has been deleted
            keys.append(key_of(product))
    return list(dict.fromkeys(keys))


def excluded_keys(exclude: Any) -> list[str]:
    """Returns the parent keys of what `context_keys` takes, or of an earlier list's recommendations."""
    products = [getattr(one, "product", one) if isinstance(one, tuple) else one for one in as_list(exclude)]
    if len(products) > MAX_EXCLUDED:
        raise InvalidRequestError(f"`exclude` takes no more than {MAX_EXCLUDED} products.")
    keys = []
    for batch in batched(products, MAX_CONTEXT):
        keys += context_keys(batch)
    return keys
