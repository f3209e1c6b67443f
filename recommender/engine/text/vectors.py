"""Products as TF-IDF vectors of their keywords."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from recommender.engine.arrays.top_k import Sparse, TopKNeighbours
from recommender.engine.data import Dataset, Product
from recommender.engine.text.keywords import keywords
from recommender.engine.text.languages import language_of
from recommender.engine.text.words import pieces

_TITLE_WEIGHT = 2  # against the description, where there is one
_DESCRIPTION_WORDS = 60
_REVIEW_WORDS = 100
_REVIEWS = 20  # the newest of each product
_WORK = 500_000_000  # multiplications that one table of neighbours may take


def product_vectors(data: Dataset) -> Sparse:
    """A row of length one for each product, or of zeros where no word tells it from the others."""
    reviews = defaultdict(list)
    for review in sorted(data.reviews, key=lambda review: review.time):
        reviews[review.product].append(review.text)
    return tf_idf(
        [
            _terms(product, reviews.get(position, [])[-_REVIEWS:], data.language)
            for position, product in enumerate(data.products)
        ]
    )


def tf_idf(documents: Sequence[Sequence[str]]) -> Sparse:
    """Each term's count times log(documents / documents that have it), with rows scaled to length one."""
    columns: dict[str, int] = {}
    column = [columns.setdefault(term, len(columns)) for term in chain.from_iterable(documents)]
    bounds = np.cumsum([0, *map(len, documents)])
    shape = len(documents), len(columns) + 1
    matrix = sparse.csr_matrix((np.ones(len(column), np.float32), column, bounds), shape)
    matrix.sum_duplicates()
    matrix.data *= np.log(len(documents) / np.bincount(matrix.indices)[matrix.indices])
    matrix.eliminate_zeros()
    return normalize(matrix)


def text_neighbours(vectors: Sparse, width: int) -> TopKNeighbours:
    """Each product's nearest by cosine. Exact, unless common words would make that quadratic."""
    return TopKNeighbours.of_product(vectors, _within_budget(vectors.T.tocsr()), width)


def _within_budget(by_term: Sparse) -> Sparse:
    """Keeps, for each of the commonest terms, only the products in which it weighs most."""
    counts = np.diff(by_term.indptr).astype(np.int64)
    most = int(counts.max())
    while most > 100 and counts @ np.minimum(counts, most) > _WORK:
        most = most * 3 // 4
    for term in np.flatnonzero(counts > most):
        weights = by_term.data[by_term.indptr[term] : by_term.indptr[term + 1]]
        weights[np.argpartition(-weights, most)[most:]] = 0
    by_term.eliminate_zeros()
    return by_term


def _terms(product: Product, reviews: list[str], language: str) -> list[str]:
    title = _roots((product.title,), language, _DESCRIPTION_WORDS)
    described = _roots((product.text,), language, _DESCRIPTION_WORDS) if product.text else ()
    reviewed = _roots(tuple(reviews), language, _REVIEW_WORDS) if reviews else ()
    labels = [f"category:{category.casefold()}" for category in product.categories]
    labels += [f"brand:{product.brand.casefold()}"] if product.brand else []
    return [*title * (_TITLE_WEIGHT if described or reviewed else 1), *described, *reviewed, *labels]


@lru_cache(30_000)  # a training run reads the same catalogue for each of its fits
def _roots(texts: tuple[str, ...], language: str, most: int) -> tuple[str, ...]:
    """The roots of the words in the best key phrases."""
    root = language_of(language).root
    words: Iterator[str] = chain.from_iterable(map(str.split, keywords(texts, language)))
    return tuple(piece for word in islice(words, most) for piece in pieces(root(word)))
