"""A small index of the catalogue's words, which serving can search with numpy alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recommender.engine.arrays.csr import CSRArrays
from recommender.engine.data import Floats, Ints, Product
from recommender.engine.text.terms import product_terms, split_qualifier, term_hashes
from recommender.engine.text.words import words

_MAX_POSTINGS = 200
_MIN_COSINE = 0.1  # below it, two products do not count as alike
_TITLE_BITS = 256
_NEAR_COPY_OVERLAP = 0.5  # the share of two titles' words that near-copies have in common


@dataclass(frozen=True, eq=False)
class TextIndex:
    """An inverted index of TF-IDF vectors. A common term keeps only the products in which it weighs most."""

    terms: NDArray[np.uint32]  # (terms,) sorted hashes
    idf: Floats  # (terms,)
    postings: CSRArrays  # (terms, products)

    @classmethod
    def of(cls, products: Sequence[Product]) -> Self:
        # Imported here, as it loads scikit-learn, which serving does without.
        from recommender.engine.text.tf_idf import TfIdf, keep_largest

        tf_idf = TfIdf.of(map(product_terms, products))
        postings = keep_largest(tf_idf.vectors.T.tocsr(), _MAX_POSTINGS)
        return cls(tf_idf.terms, tf_idf.idf, CSRArrays.of(postings))

    def like(self, product: Product, count: int) -> tuple[Ints, Floats]:
        """Returns the indexed products that are most like this one, best first, and their cosines."""
        terms = product_terms(product)
        hashes = np.array(term_hashes(terms), np.uint32)
        rows = self.terms.searchsorted(hashes)
        is_known = rows < self.terms.searchsorted(hashes, side="right")
        rows = rows[is_known]
        weight = np.fromiter(terms.values(), np.float32)[is_known] * self.idf[rows]
        weight /= np.linalg.norm(weight) or 1

        entries, lengths = self.postings.entries(rows)
        products, slot = np.unique(self.postings.column[entries], return_inverse=True)
        cosine = np.bincount(slot, self.postings.value[entries] * np.repeat(weight, lengths))
        best = np.argsort(-cosine, kind="stable")[:count]
        best = best[cosine[best] >= _MIN_COSINE]
        return products[best], cosine[best].astype(np.float32)


def title_bits(products: Sequence[Product]) -> NDArray[np.uint64]:
    """Returns each title as a bit set, with a bit for each word, in the shape (products, 4)."""
    packed = b"".join(
        _bits(_name_words(product)).to_bytes(_TITLE_BITS // 8, "little") for product in products
    )
    return np.frombuffer(packed, np.uint64).reshape(len(products), _TITLE_BITS // 64)


def _name_words(product: Product) -> list[str]:
    """Returns the title's words without its colour and its brand, which quite different products share."""
    name, _ = split_qualifier(product.title)
    name_words = words(name)
    brand_words = words(product.brand)
    own_words = [word for word in name_words if word not in brand_words]
    return own_words if len(own_words) > 1 else name_words


def _bits(name_words: list[str]) -> int:
    """Hashes each word to a bit. If that is taken, a second hash keeps two words from counting as one."""
    bits = 0
    for term in sorted(set(term_hashes(name_words))):
        first, second = 1 << term % _TITLE_BITS, 1 << (term >> 16) % _TITLE_BITS
        bits |= second if bits & first else first
    return bits


def near_copies(titles: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Returns which pairs of titles share at least two words and half of their words, as colours do."""
    bits = np.unpackbits(titles.view(np.uint8), axis=1).astype(np.float32)
    shared = bits @ bits.T
    needed = shared.diagonal() * (_NEAR_COPY_OVERLAP / 2)
    return shared >= np.maximum(needed + needed[:, None], 2)
