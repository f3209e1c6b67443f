"""Ids, kinds of event and placeholders, as files spell them."""

import re
import unicodedata

from recommender.engine.terms import Kind
from recommender.importing.errors import Cause, RowError
from recommender.importing.lines import RETURN
from recommender.importing.tables import plain
from recommender.models.base import KEY_LENGTH

_EVENTS = {
    Kind.VIEW: "view views viewed pageview productview productviewed viewitem viewproduct click clicked pv",
    Kind.WISHLIST: "wishlist wishlisted wish addtowishlist addedtowishlist favourite favorite fav",
    Kind.CART: "cart basket addtocart addedtocart addtobasket cartadd",
    Kind.PURCHASE: "purchase purchases purchased buy bought order ordered sale sold transaction invoice",
    Kind.RATING: "rating rate rated review reviewed",
    RETURN: "return returned refund refunded cancel cancelled canceled cancellation credit creditnote",
}
_KINDS = {word: int(kind) for kind, words in _EVENTS.items() for word in words.split()}
_NOTHING = {"", "-", "–", "—", "null", "none", "nan", "na", "n/a", "#n/a", "\\n", "<na>", "nat", "undefined"}
_NOTHING |= {"(not set)", "(none)", "(null)", "(blank)", "(empty)", "(other)", "n.a.", "nil"}
_NOBODY = _NOTHING | {
    "0",
    "0.0",
    "-1",
    "?",
    "unknown",
    "(unknown)",
    "anonymous",
    "anon",
    "walk-in",
    "walk in",
}
_NOBODY |= {"guest", "(guest)", "guest user", "guest customer", "not logged in", "walk-in customer"}
_NOBODY |= {"gast", "invité", "invitado", "ospite", "00000000-0000-0000-0000-000000000000"}
_NO = {"no", "n", "false", "f", "nein", "non"}
_ZEROS = re.compile("0+")  # as in 0.00 and 0000-00-00
_YES = {"yes", "y", "true", "t", "x", "ja", "oui", "si", "refunded", "returned"}
_GUARDED = re.compile(r"""="(.*)"|'([\d=+@-].*)|(\d+)\.0""")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")


def event_of(text: str) -> int | None:
    return _KINDS.get(plain(text))


def is_blank(text: str) -> bool:
    return text.strip().lower() in _NOTHING


def is_nobody(text: str) -> bool:
    """Whether a customer's or an order's id is only a placeholder."""
    return text.strip().lower() in _NOBODY


def is_no(text: str) -> bool:
    return is_blank(text) or plain(text) in _NO or bool(_ZEROS.fullmatch(plain(text)))


def is_yes(text: str) -> bool:
    return plain(text) in _YES


def clean(text: str) -> str:
    """Text as it was typed, whichever system stored it."""
    return unicodedata.normalize("NFC", text.replace("\0", "").replace("\r\n", "\n")).strip()


def bare(text: str) -> str:
    """An id without what spreadsheets and data frames add to it: ="007", '007 and 17850.0."""
    text = clean(text)
    guarded = _GUARDED.fullmatch(text)
    return guarded[guarded.lastindex or 0] if guarded else text


def id_of(text: str) -> str:
    """A customer's or an order's id, or "" for none."""
    key = text if text.isalnum() and text.isascii() else bare(text).replace("\N{NO-BREAK SPACE}", " ")
    if len(key) > KEY_LENGTH or ("+" in key and _ROUNDED.fullmatch(key)):
        raise RowError(Cause.BAD_ID, text)
    return "" if key.lower() in _NOBODY else key
