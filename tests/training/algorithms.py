from dataclasses import dataclass, replace

from recommender.engine.algorithms.base import silent
from recommender.engine.algorithms.item_cf import ItemCF


@dataclass(frozen=True, kw_only=True)
class Failing(ItemCF):
    def fit(self, data, progress=silent):
        raise MemoryError("No room")


@dataclass(frozen=True, kw_only=True)
class Fickle(ItemCF):
    """While `is_confused`, it learns from events whose products are mixed up."""

    is_confused = False

    def fit(self, data, progress=silent):
        if self.is_confused:
            mixed = (data.events.product + data.events.customer) % len(data.products)
            data = replace(data, events=replace(data.events, product=mixed.astype(data.events.product.dtype)))
        return super().fit(data, progress)
