"""Which attributes the shop's products have, and which of them anyone may see."""

from recommender.catalog import as_list, get_catalog
from recommender.core.db import db_timeout
from recommender.core.errors import log_errors
from recommender.core.runtime import worker
from recommender.engine.filters import BUILT_IN_ATTRIBUTES
from recommender.models import StoredProduct

_SAMPLE_SIZE = 500
_MEMORY_SECONDS = 300


def is_public_attribute(name: str) -> bool:
    # A server runs no system checks. If the shop wrote "cost_band" for a list, "cost" must stay private.
    return name in BUILT_IN_ATTRIBUTES or name in as_list(get_catalog().public_attributes)


def is_known_attribute(name: str) -> bool:
    return is_public_attribute(name) or (name.isprintable() and _any_product_has(name))


@worker.memoize(1000, seconds=_MEMORY_SECONDS)
def _any_product_has(name: str) -> bool:
    with db_timeout():
        if StoredProduct.has_attribute(name):
            return True
    # Our copy of the catalogue lacks an attribute that was added since the last training.
    catalog = get_catalog()
    for product in catalog.queryset.order_by("-pk")[:_SAMPLE_SIZE]:
        with log_errors(f"describe product {product.pk}"):
            if name in catalog.describe(product).attributes:
                return True
    return False
