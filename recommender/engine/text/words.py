"""Splits a text into words, in any script."""

import html
import re
import unicodedata

BREAK = "."  # stands for whatever ends a phrase
LONGEST_TEXT = 10_000  # characters, markup included; the rest is not read

_MARKUP = re.compile(r"<(script|style)\b.*?(?:</\1>|$)|</?[a-z!][^<>]*>", re.DOTALL)
_INLINE_MARKUP = re.compile(r"</?(?:a|b|em|i|span|strong|u)\b[^<>]*>")
_UNITS = (
    r"[mk]?g|gr|(?:kilo)?gram(?:s|m|mes?)?|(?:fl\.? ?)?oz|ounces?|lbs?|pounds?|[mcd]?l|lit(?:er|re)s?|[mck]?m"
    r"|inch(?:es)?|ft|feet|zoll|pouces?|x|pcs?|pieces?|pièces?|packs?|pk|count|ct|stück|stk|er"
)
_NUMBER = r"\d+(?:[.,/x×]\d+)*"
_QUANTITY = rf"{_NUMBER}(?:[ -]?(?:{_UNITS}))?(?![a-zà-ÿ\d])(?:[個枚本袋点缶]入?り?)?"
_HAN, _HIRAGANA, _KATAKANA = "\u3400-\u9fff々", "\u3041-\u3096", "\u30a1-\u30faー"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0980-\u0eff"  # vowel signs, which are no letters to `re`
_LETTERS = rf"(?:[^\W_{_HAN}{_HIRAGANA}{_KATAKANA}]|[{_MARKS}])+"
# Japanese has no spaces, but a change of script is nearly always a change of word.
_TOKEN = re.compile(
    rf"{_QUANTITY}|([{_HAN}]+|[{_KATAKANA}]+|[{_HIRAGANA}]+|{_LETTERS}(?:(?<=n)'t)?)|(?<!\w)-|[^\s'-]"
)
_UNSPACED = re.compile(f"[{_HAN}{_HIRAGANA}{_KATAKANA}]")
_GRAMMAR = re.compile(rf"(?<=[^\s{_HIRAGANA}、。])[のをはがにとでもやいな]|を|です|ます|でした|ました")


def tokens(text: str) -> list[str]:
    """Lower-case words, with `BREAK` in place of punctuation, markup, numbers and quantities ("5 oz")."""
    text = _MARKUP.sub(BREAK, _INLINE_MARKUP.sub("", text[:LONGEST_TEXT].lower()))
    text = unicodedata.normalize("NFKC", html.unescape(text)).lower().replace("’", "'")
    if not text.isascii():
        text = _GRAMMAR.sub(BREAK, text)
    return [word or BREAK for word in _TOKEN.findall(text)]


def words(text: str) -> list[str]:
    """The words alone, with those of unspaced scripts cut into pieces."""
    return [piece for token in tokens(text) if token != BREAK for piece in pieces(token)]


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED.match(word))


def pieces(word: str) -> list[str]:
    """Chinese and Japanese compounds as overlapping pairs of characters, so that their parts match."""
    if len(word) > 2 and is_unspaced(word):
        return [word[start : start + 2] for start in range(len(word) - 1)]
    return [word]
