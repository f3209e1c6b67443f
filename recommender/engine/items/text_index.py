"""A small index of the catalogue's words, which serving can search with numpy alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from recommender.engine.arrays.top_k import spans
from recommender.engine.data import Floats, Ints, Product
from recommender.engine.text.words import words

_TEXT_LENGTH = 300
_TEXT_WEIGHT = 0.4
_POSTINGS = 200
_ALIKE = 0.1  # the least cosine that counts as a resemblance
_TITLE_BITS = 256
_COPY = 0.5  # the share of two titles' words that near-copies have in common


@dataclass(frozen=True, eq=False)
class TextIndex:
    terms: NDArray[np.uint32]  # sorted hashes
    rarity: Floats  # by term
    bounds: Ints  # where each term's postings begin
    product: Ints  # by posting
    weight: Floats  # by posting: the term's part in the product's unit TF-IDF vector

    @classmethod
    def of(cls, products: Sequence[Product]) -> Self:
        """A common term keeps only the products in which it weighs most."""
        described = [_terms(product) for product in products]
        product = np.repeat(np.arange(len(products), dtype=np.int32), list(map(len, described)))
        hashes = np.fromiter(chain.from_iterable(described), np.uint32)
        terms, term, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        rarity = np.log((len(products) + 1) / counts).astype(np.float32)
        weight = np.fromiter(chain.from_iterable(map(dict.values, described)), np.float32) * rarity[term]
        weight /= np.sqrt(np.bincount(product, weight**2))[product]
        order = np.lexsort((-weight, term))
        kept = order[np.arange(len(order)) - (counts.cumsum() - counts)[term[order]] < _POSTINGS]
        bounds = np.concatenate([[0], np.minimum(counts, _POSTINGS).cumsum()])
        return cls(terms, rarity, bounds, product[kept], weight[kept])

    def like(self, product: Product, count: int) -> tuple[Ints, Floats]:
        """The products that resemble a description most, best first, with their cosines."""
        described = _terms(product)
        hashes = np.fromiter(described, np.uint32)
        found = self.terms.searchsorted(hashes)
        known = found < self.terms.searchsorted(hashes, side="right")
        found = found[known]
        weight = np.fromiter(described.values(), np.float32)[known] * self.rarity[found]
        starts = self.bounds[found]
        lengths = self.bounds[found + 1] - starts
        postings = spans(starts, lengths)
        products, slot = np.unique(self.product[postings], return_inverse=True)
        weight /= np.linalg.norm(weight)
        cosine = np.bincount(slot, self.weight[postings] * np.repeat(weight, lengths))
        best = np.argsort(-cosine, kind="stable")[:count]
        best = best[cosine[best] >= _ALIKE]
        return products[best], cosine[best].astype(np.float32)


def _terms(product: Product) -> dict[int, float]:
    """The hashes of a product's words, brand and categories, with their weights."""
    groups = [f"/{name}" for name in (product.brand, *product.categories) if name]
    named = _hashes([*words(product.title), *groups])
    return dict.fromkeys(_hashes(words(product.text[:_TEXT_LENGTH])), _TEXT_WEIGHT) | dict.fromkeys(
        named, 1.0
    )


def title_bits(products: Sequence[Product]) -> NDArray[np.uint64]:
    """Each title as a set of bits, one for each word."""
    packed = b"".join(_bits(product.title).to_bytes(_TITLE_BITS // 8, "little") for product in products)
    return np.frombuffer(packed, np.uint64).reshape(len(products), _TITLE_BITS // 64)


def _bits(title: str) -> int:
    """A word whose bit is taken gets its second choice, or two shared words would count as one."""
    bits = 0
    for term in sorted(set(_hashes(words(title)))):
        first, second = 1 << term % _TITLE_BITS, 1 << (term >> 16) % _TITLE_BITS
        bits |= second if bits & first else first
    return bits


def near_copies(titles: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Which pairs of titles share two words or more, and at least half of them: one thing in two colours."""
    bits = np.unpackbits(titles.view(np.uint8), axis=1).astype(np.float32)
    shared = bits @ bits.T
    needed = shared.diagonal() * (_COPY / 2)
    return shared >= np.maximum(needed + needed[:, None], 2)


def _hashes(terms: Iterable[str]) -> list[int]:
    return [crc32(term.encode()) for term in terms]
