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

_MAX_SEGMENTS = 8
_MAX_GROUPS = 12
_MEMBERS_PER_CLUSTER = 10  # a small shop gets fewer clusters, so that each has about this many
_SHOWN = 8  # products, brands and keywords of each cluster
_TYPICAL_PRODUCTS = 300  # whose brands and names describe a cluster

WeightedProducts = list[tuple[Product, float]]


@dataclass(frozen=True, eq=False)
class Summary:
    members: Ints  # customers or products
    products: list[Product]  # the most typical first, as in the other lists
    brands: list[str]
    keywords: list[str]


@limit_threads()
def summarise(data: Dataset) -> tuple[list[Summary], list[Summary]]:
    """Returns customer segments and product groups, the largest first. Some event must show interest."""
    size = len(data.products)
    customers = distinct(data.events.customer)
    segments = Segments.of(
        data, _cluster_count(len(customers), _MAX_SEGMENTS), _cluster_count(size, _MAX_GROUPS)
    )
    segment_of = segments.of_customers(data)
    group_of = segments.encoder.group
    likes = Interactions.of(data.events).liked
    like_counts = np.bincount(likes.product, minlength=size) + 1.0

    customer_clusters = []
    for segment in np.unique(segment_of[customers]):
        likes_here = np.bincount(likes.product[segment_of[likes.customer] == segment], minlength=size)
        # A typical product has many likes in the segment, and a large share of its likes there.
        typicality = likes_here**2 / like_counts
        customer_clusters.append((customers[segment_of[customers] == segment], typicality))

    product_clusters = []
    for group in np.unique(group_of):
        in_group = group_of == group
        product_clusters.append((np.flatnonzero(in_group), like_counts * in_group))
    return _summaries(customer_clusters, data), _summaries(product_clusters, data)


def _cluster_count(member_count: int, limit: int) -> int:
    return int(np.clip(member_count // _MEMBERS_PER_CLUSTER, 1, limit))


def _summaries(clusters: Sequence[tuple[Ints, Floats]], data: Dataset) -> list[Summary]:
    """Describes clusters, each given as its members and the (products,) typicality of each product."""

    @cache
    def title_words(title: str) -> list[str]:
        words = " ".join(keywords([title], data.language)).split()
        return list(dict.fromkeys(words))

    clusters = sorted(clusters, key=lambda cluster: -len(cluster[0]))
    typical = [_typical_products(typicality, data) for _, typicality in clusters]
    brands = _distinctive_labels(typical, lambda product: filter(None, [product.brand]))
    words = _distinctive_labels(typical, lambda product: title_words(product.title))

    summaries = []
    for number, (members, _) in enumerate(clusters):
        products = [product for product, _ in typical[number][:_SHOWN]]
        summaries.append(Summary(members, products, brands[number], words[number]))
    return summaries


def _typical_products(typicality: Floats, data: Dataset) -> WeightedProducts:
    best = np.argsort(-typicality, kind="stable")[:_TYPICAL_PRODUCTS]
    return [(data.products[product], typicality[product]) for product in best if typicality[product]]


def _distinctive_labels(
    clusters: list[WeightedProducts], labels_of: Callable[[Product], Iterable[str]]
) -> list[list[str]]:
    """Returns, for each cluster, the labels that have a large share in it and a small one in the others."""
    shares_by_cluster = []
    summed_shares: dict[str, float] = defaultdict(float)
    for products in clusters:
        total = sum(weight for _, weight in products)
        shares: dict[str, float] = defaultdict(float)
        for product, weight in products:
            for label in labels_of(product):
                shares[label] += weight / total
                summed_shares[label] += weight / total
        shares_by_cluster.append(shares)

    labels = []
    for shares in shares_by_cluster:
        scores = {label: share**2 / summed_shares[label] for label, share in shares.items()}
        labels.append(sorted(scores, key=scores.__getitem__, reverse=True)[:_SHOWN])
    return labels
