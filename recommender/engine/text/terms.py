"""The weighted terms by which products are compared: words, word pairs, parts of words, and labels."""

import re
from collections.abc import Callable, Collection, Iterable
from zlib import crc32

from recommender.engine.data import Product
from recommender.engine.text.words import BREAK, Token, character_ngrams, pieces, tokenize

Terms = dict[str, float]

# A title tends to begin with its brand or range, and to end with what the product is.
_POSITION_DECAY = 0.25
_LAST_WORD_WEIGHT = 1.25
_NUMBER_WEIGHT = 0.5  # most are sizes and counts; a model number gets a term of its own
_PAIR_WEIGHT = 0.5
_QUALIFIER_WEIGHT = 0.5
_NGRAM_WEIGHT = 0.6  # of all a word's n-grams together
_NGRAM_LENGTH = 4
_MODEL_WEIGHT = 1.0
_LABEL_WEIGHT = 0.7
_DESCRIPTION_WEIGHT = 0.35
_DESCRIPTION_TERMS = 60
_VERSION = re.compile(r"\d+[acers]?")  # "14", "8a"; most other letters are units
_QUALIFIER = re.compile(r"(?:\s[-–—|]\s|,\s|\s\()([^\W\d]+(?:[ /][^\W\d]+)?)\)?\s*$")


def product_terms(
    product: Product, stop_words: Collection[str] = (), stem: Callable[[str], str] = str
) -> Terms:
    """Returns the terms of a product's description, title, categories, brand and attributes, with weights."""
    terms = _description_terms(product.text, stop_words, stem)
    name, qualifier = split_qualifier(product.title)
    for term, weight in _title_terms(qualifier, stop_words, stem).items():
        terms[term] = weight * _QUALIFIER_WEIGHT
    terms |= _title_terms(name, stop_words, stem)
    for category in product.categories:
        terms[f"category:{category.casefold()}"] = _LABEL_WEIGHT
    if product.brand:
        terms[f"brand:{product.brand.casefold()}"] = _LABEL_WEIGHT
    # Lists are left out, since most hold the sizes or colours that happen to be in stock.
    labels = [
        f"{name}={value.casefold()}" for name, value in product.attributes.items() if isinstance(value, str)
    ]
    if labels:
        _add_parts(terms, labels, _LABEL_WEIGHT)
    model = model_number(product.title, stop_words)
    if model:
        terms[f"model:{model}"] = _MODEL_WEIGHT
    return terms


def split_qualifier(title: str) -> tuple[str, str]:
    """Splits off a word or two that are set apart at the end, usually a colour: "Slim Jeans - Navy"."""
    match = _QUALIFIER.search(title)
    if match is None or len(title[: match.start()].split()) < 2:
        return title, ""
    return title[: match.start()], match[1]


def model_number(title: str, stop_words: Collection[str] = ()) -> str:
    """Returns the first model that a title names, such as "nimbus 14" or "s23", or "" for none.

    A number after a stop word ("set of 3") or with a unit ("5 oz") is no model.
    """
    previous = ""
    for token in tokenize(title):
        if previous and _VERSION.fullmatch(token.text):
            return f"{previous} {token.text}"
        if token.text[0].isalpha() and any(map(str.isdigit, token.text)):
            return token.text
        is_name = not token.is_number and token.text != BREAK and token.text not in stop_words
        previous = token.text if is_name else ""
    return ""


def term_hashes(terms: Iterable[str]) -> list[int]:
    """Returns a 32-bit number for each term, which is the same in every process."""
    return [crc32(term.encode()) for term in terms]


def _title_terms(title: str, stop_words: Collection[str], stem: Callable[[str], str]) -> Terms:
    content = _content_tokens(title, stop_words)
    terms: Terms = {}
    previous = ""
    for position, token in enumerate(content, 1):
        weight = position**-_POSITION_DECAY
        if token.is_number:
            weight *= _NUMBER_WEIGHT
        elif position == len(content):
            weight *= _LAST_WORD_WEIGHT
        root = stem(token.text)
        _add_parts(terms, pieces(root), weight)
        if previous:
            terms.setdefault(f"{previous} {root}", weight * _PAIR_WEIGHT)
        if token.text.isalpha() and len(token.text) >= _NGRAM_LENGTH:
            # Through these, a compound such as "Winterjacke" matches "Jacke" and "Regenjacke".
            ngrams = [f"part:{ngram}" for ngram in character_ngrams(token.text, _NGRAM_LENGTH)]
            _add_parts(terms, ngrams, weight * _NGRAM_WEIGHT)
        previous = root
    return terms


def _add_parts(terms: Terms, parts: list[str], weight: float) -> None:
    """Adds the parts of one word, which together have the Euclidean length `weight`."""
    part_weight = weight / len(parts) ** 0.5
    for part in parts:
        terms.setdefault(part, part_weight)


def _description_terms(text: str, stop_words: Collection[str], stem: Callable[[str], str]) -> Terms:
    terms: Terms = {}
    for token in _content_tokens(text, stop_words):
        if len(terms) >= _DESCRIPTION_TERMS:
            break
        terms |= dict.fromkeys(pieces(stem(token.text)), _DESCRIPTION_WEIGHT)
    return terms


def _content_tokens(text: str, stop_words: Collection[str]) -> list[Token]:
    return [token for token in tokenize(text) if token.text != BREAK and token.text not in stop_words]
