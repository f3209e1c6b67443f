"""Products as TF-IDF vectors of their RAKE keywords, as the keyword methods define them."""

from collections import Counter, defaultdict
from functools import lru_cache

from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Dataset, Product
from recommender.engine.text.keywords import keywords
from recommender.engine.text.languages import language_of
from recommender.engine.text.tf_idf import TfIdf
from recommender.engine.text.words import pieces

_TITLE_WEIGHT = 2  # against the description, where there is one
_DESCRIPTION_WORDS = 60
_REVIEW_WORDS = 100
_REVIEWS = 20  # the newest of each product


def product_vectors(data: Dataset) -> Sparse:
    """Returns a unit row for each product, or a zero row where no word tells it from the others."""
    reviews = defaultdict(list)
    for review in sorted(data.reviews, key=lambda review: review.time):
        reviews[review.product].append(review.text)
    documents = (
        _keyword_counts(product, reviews.get(position, [])[-_REVIEWS:], data.language)
        for position, product in enumerate(data.products)
    )
    return TfIdf.of(documents).vectors


def _keyword_counts(product: Product, reviews: list[str], language: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    if product.text:
        counts.update(_keyword_stems((product.text,), language, _DESCRIPTION_WORDS))
    if reviews:
        counts.update(_keyword_stems(tuple(reviews), language, _REVIEW_WORDS))
    title_weight = _TITLE_WEIGHT if counts else 1
    counts.update(_keyword_stems((product.title,), language, _DESCRIPTION_WORDS) * title_weight)
    counts.update(f"category:{category.casefold()}" for category in product.categories)
    if product.brand:
        counts[f"brand:{product.brand.casefold()}"] += 1
    return counts


@lru_cache(30_000)  # a training run reads the same catalogue for each of its fits
def _keyword_stems(texts: tuple[str, ...], language: str, max_words: int) -> tuple[str, ...]:
    """Returns the stems of the words in the best key phrases."""
    stem = language_of(language).stem
    stems = []
    for word in " ".join(keywords(texts, language)).split()[:max_words]:
        stems += pieces(stem(word))
    return tuple(stems)
