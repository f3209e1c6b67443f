"""K-means on products: by the keywords of their names, who likes them, and their price."""

from dataclasses import replace

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from recommender.engine.arrays.centroids import Centroids
from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.interactions import Interactions
from recommender.engine.text.vectors import product_vectors

_DIMENSIONS = 24
_PRICE_WEIGHT = 0.2  # of one standard deviation, beside two embeddings of length one


def product_groups(data: Dataset, price_level: Floats, count: int) -> Ints:
    """Returns (products,): the group of each product."""
    liked_by = normalize(Interactions.of(data.events).liked.matrix(1.0, len(data.products))).T
    parts = [
        _svd_embedding(name_vectors(data)),
        _svd_embedding(normalize(liked_by)),
        _PRICE_WEIGHT * price_level[:, None],
    ]
    points = np.hstack(parts)
    return Centroids.by_kmeans(points, count).nearest(points)


def name_vectors(data: Dataset) -> Sparse:
    """Returns (products, terms): keyword vectors of the names, brands and categories alone."""
    # Descriptions would take twenty times as long to read, in every training run.
    products = [replace(product, text="") for product in data.products]
    return product_vectors(replace(data, products=products, reviews=()))


def _svd_embedding(rows: Sparse) -> Floats:
    """Returns the rows reduced by a truncated SVD, each scaled to length one."""
    if not rows.nnz:  # no product has a keyword, for example
        return np.zeros((rows.shape[0], 0), np.float32)
    left, singular_values, _ = randomized_svd(rows, min(_DIMENSIONS, *rows.shape), n_iter=3, random_state=0)
    return normalize(left * singular_values)
