"""Describes a shop's customer segments and product groups in terms that its owner knows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from recommender.engine.arrays.top_k import distinct
from recommender.engine.data import Dataset, Floats, Ints, Product
from recommender.engine.interactions import Interactions
from recommender.engine.segments.customers import Segments
from recommender.engine.text.keywords import keywords
from recommender.engine.threads import limit_threads

_MOST_SEGMENTS, _MOST_GROUPS = 8, 12
_MEMBERS = 10  # a small shop gets no more clusters than it can fill with about this many
_SHOWN = 8
_READ = 300  # the most typical products, whose brands and names describe a cluster


@dataclass(frozen=True, eq=False)
class Summary:
    members: Ints  # customers or products
    products: list[Product]  # the most typical first, as in the other lists
    brands: list[str]
    keywords: list[str]


@limit_threads()
def summarise(data: Dataset) -> tuple[list[Summary], list[Summary]]:
    """Customer segments and product groups, the largest first. Some event must show interest."""
    size, customers = len(data.products), distinct(data.events.customer)
    segments = Segments.of(data, _count(len(customers), _MOST_SEGMENTS), _count(size, _MOST_GROUPS))
    segment, group = segments.of_customers(data), segments.profiler.group
    likes = Interactions.of(data.events).liked
    fans = np.bincount(likes.product, minlength=size) + 1.0
    of_customers = [
        # How many here like a product, times how much of its following they are.
        (customers[segment[customers] == one], np.bincount(liked, minlength=size) ** 2 / fans)
        for one in np.unique(segment[customers])
        for liked in [likes.product[segment[likes.customer] == one]]
    ]
    of_products = [(np.flatnonzero(group == one), fans * (group == one)) for one in np.unique(group)]
    return _summaries(of_customers, data), _summaries(of_products, data)


def _count(members: int, most: int) -> int:
    return int(np.clip(members // _MEMBERS, 1, most))


def _summaries(clusters: Sequence[tuple[Ints, Floats]], data: Dataset) -> list[Summary]:
    """Each cluster comes as its members, and how typical of it each product is."""

    @cache
    def words(title: str) -> list[str]:
        return list(dict.fromkeys(" ".join(keywords([title], data.language)).split()))

    clusters = sorted(clusters, key=lambda cluster: -len(cluster[0]))
    typical = [
        [
            (data.products[one], weight[one])
            for one in np.argsort(-weight, kind="stable")[:_READ]
            if weight[one]
        ]
        for _, weight in clusters
    ]
    brands = _distinctive(typical, lambda product: filter(None, [product.brand]))
    terms = _distinctive(typical, lambda product: words(product.title))
    return [
        Summary(members, [product for product, _ in products[:_SHOWN]], *labels)
        for (members, _), products, *labels in zip(clusters, typical, brands, terms, strict=True)
    ]


def _distinctive(
    clusters: list[list[tuple[Product, float]]], labels_of: Callable[[Product], Iterable[str]]
) -> list[list[str]]:
    """The labels that weigh much in each cluster and little in the others."""
    shares: list[dict[str, float]] = []
    overall: dict[str, float] = defaultdict(float)
    for products in clusters:
        total = sum(weight for _, weight in products)
        shares.append(defaultdict(float))
        for product, weight in products:
            for label in labels_of(product):
                shares[-1][label] += weight / total
                overall[label] += weight / total
    return [
        sorted(share, key=lambda label: -(share[label] ** 2) / overall[label])[:_SHOWN] for share in shares
    ]
