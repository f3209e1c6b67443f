"""TF-IDF vectors of weighted terms, and their nearest neighbours."""

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from recommender.engine.arrays.top_k import Sparse, TopKNeighbours
from recommender.engine.data import Floats
from recommender.engine.text.terms import term_hashes

_MAX_MULTIPLICATIONS = 500_000_000
_MIN_POSTINGS = 100


@dataclass(frozen=True, eq=False)
class TfIdf:
    """Each term's weight times log(documents / documents that have it), with rows of unit length.

    A row is zero where the document has only terms that every document has.
    """

    vectors: Sparse  # (documents, terms)
    terms: NDArray[np.uint32]  # (terms,) sorted hashes
    idf: Floats  # (terms,)

    @classmethod
    def of(cls, documents: Iterable[Mapping[str, float]]) -> Self:
        # Hashes in flat arrays take a tenth of the memory of a vocabulary of strings.
        hashes, weights, bounds = array("I"), array("f"), [0]
        for document in documents:
            hashes.extend(term_hashes(document))
            weights.extend(document.values())
            bounds.append(len(hashes))
        terms, column = np.unique(np.asarray(hashes, np.uint32), return_inverse=True)
        entries = np.asarray(weights, np.float32), column, bounds
        matrix = sparse.csr_matrix(entries, (len(bounds) - 1, len(terms)))
        if not len(terms):
            return cls(matrix, terms, np.empty(0, np.float32))

        matrix.sum_duplicates()
        transformer = TfidfTransformer(smooth_idf=False).fit(matrix)
        # scikit-learn adds 1, with which a sentence in every description would make all products alike.
        transformer.idf_ = transformer.idf_ - 1
        vectors = transformer.transform(matrix, copy=False)
        vectors.eliminate_zeros()
        return cls(vectors, terms, transformer.idf_.astype(np.float32))


def text_neighbours(
    vectors: Sparse, width: int, max_multiplications: int = _MAX_MULTIPLICATIONS
) -> TopKNeighbours:
    """Returns each row's nearest rows by cosine. Exact, unless common terms would take too long."""
    by_term = vectors.T.tocsr()
    counts = np.diff(by_term.indptr).astype(np.int64)
    limit = int(counts.max(initial=0))
    while limit > _MIN_POSTINGS and counts @ np.minimum(counts, limit) > max_multiplications:
        limit = limit * 3 // 4
    return TopKNeighbours.of_product(vectors, keep_largest(by_term, limit), width)


def keep_largest(matrix: Sparse, count: int) -> Sparse:
    """Removes all but the `count` largest entries of each row, in place, and returns the matrix."""
    for row in np.flatnonzero(np.diff(matrix.indptr) > count):
        weights = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        weights[np.argpartition(-weights, count)[count:]] = 0
    matrix.eliminate_zeros()
    return matrix
