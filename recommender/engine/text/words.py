"""Splits a text into words, in any script."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from recommender.engine.text.markup import plain_text

BREAK = "."  # stands for whatever ends a phrase

_MAX_LENGTH = 10_000  # characters without markup; the rest is not read

_UNITS = (
    r"[mk]?g|gr|(?:kilo)?gram(?:s|m|mes?)?|(?:fl\.? ?)?oz|ounces?|lbs?|pounds?|[mcd]?l|lit(?:er|re)s?|[mck]?m"
    r"|inch(?:es)?|ft|feet|zoll|pouces?|x|pcs?|pieces?|pièces?|packs?|pk|count|ct|stück|stk|er"
)
_NUMBER = rf"\d++(?:[.,/x×]\d++)*+(?:[ -]?(?:{_UNITS}))?(?![a-zà-ÿ\d])(?:[個枚本袋点缶]入?り?)?"
_HAN = "\u3400-\u9fff々"
_HIRAGANA = "\u3041-\u3096"
_KATAKANA = "\u30a1-\u30faー"
_HANGUL = "\uac00-\ud7a3"
_SOUTHEAST_ASIAN = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"  # Thai, Lao, Burmese and Khmer
_MARKS = "\u0300-\u036f\u0900-\u0963\u0980-\u0dff"  # vowel signs, which are no letters to `re`
# These scripts join words without spaces, but a change of script is nearly always a change of word.
_UNSPACED_SCRIPTS = (_HAN, _KATAKANA, _HIRAGANA, _HANGUL, _SOUTHEAST_ASIAN)
_UNSPACED_RUN = "|".join(f"[{script}]+" for script in _UNSPACED_SCRIPTS)
_LETTERS = rf"(?:[^\W_{''.join(_UNSPACED_SCRIPTS)}]|[{_MARKS}])+"
_INITIALS = r"[a-z]{1,2}(?:[&+][a-z]{1,2})+\b|[a-z](?:\.[a-z])+\b"  # "h&m", "l.a"
_WORD = rf"{_UNSPACED_RUN}|{_INITIALS}|{_LETTERS}(?:(?<=n)'t)?"
_TOKEN = re.compile(rf"(?P<number>{_NUMBER})|(?P<word>{_WORD})|(?<!\w)-|[^\s'-]")
_JAPANESE_GRAMMAR = re.compile(
    rf"(?<=[^\s{_HIRAGANA}、。])[のをはがにとでもやいな]|を|です|ます|でした|ました"
)
_SYLLABIC = re.compile(f"[{_HAN}{_HIRAGANA}{_KATAKANA}{_HANGUL}]")
_UNSPACED_ALPHABETIC = re.compile(f"[{_SOUTHEAST_ASIAN}]")


class Token(NamedTuple):
    text: str  # in lower case; `BREAK` for punctuation
    is_number: bool  # a number, with its unit if it has one: "14", "5oz"


def tokenize(text: str) -> Iterator[Token]:
    """Yields the words, numbers and punctuation of a text, which may hold markup."""
    text = unicodedata.normalize("NFKC", plain_text(text)[:_MAX_LENGTH].replace("™", " "))
    text = text.lower().replace("’", "'")
    if not text.isascii():
        text = _JAPANESE_GRAMMAR.sub(BREAK, text)
    for number, word in _TOKEN.findall(text):
        if number:
            yield Token(number.replace(" ", "").replace("-", ""), is_number=True)
        else:
            yield Token(word or BREAK, is_number=False)


def tokens(text: str) -> list[str]:
    """Returns the words, with `BREAK` in place of punctuation, numbers and quantities ("5 oz")."""
    return [BREAK if token.is_number else token.text for token in tokenize(text)]


def words(text: str) -> list[str]:
    """Returns the words alone, with those of unspaced scripts cut into pieces."""
    found = []
    for token in tokens(text):
        if token != BREAK:
            found += pieces(token)
    return found


def pieces(word: str) -> list[str]:
    """Returns a run of an unspaced script as overlapping n-grams, and any other word whole."""
    if _SYLLABIC.match(word):
        return character_ngrams(word, 2)
    if _UNSPACED_ALPHABETIC.match(word):
        return character_ngrams(word, 3)
    return [word]


def character_ngrams(word: str, length: int) -> list[str]:
    """Returns every run of `length` characters, or the word itself if it is shorter."""
    return [word[start : start + length] for start in range(max(len(word) - length, 0) + 1)]
