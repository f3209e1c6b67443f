"""Currency codes and prices as text. Babel is imported on first use, which keeps it out of start-up."""

import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache

from django.utils.translation import to_locale

_DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD")
_PESOS = ("MXN", "ARS", "CLP", "COP", "UYU")
_CROWNS = ("SEK", "NOK", "DKK", "ISK")
_RUPEES = ("INR", "PKR", "LKR", "NPR")

# Signs and short names, with the currencies that use each. The first is meant unless the shop uses another.
_SHORT_NAMES = {
    "$": _DOLLARS + _PESOS,
    "dollar": _DOLLARS,
    "peso": (*_PESOS, "PHP"),
    "£": ("GBP", "EGP", "GIP"),
    "pound": ("GBP", "EGP", "GIP"),
    "¥": ("JPY", "CNY"),
    "kr": _CROWNS,
    "rs": _RUPEES,
    "rupee": _RUPEES,
    "sterling": ("GBP",),
    "pound sterling": ("GBP",),
    "pounds sterling": ("GBP",),
    "us$": ("USD",),
    "c$": ("CAD",),
    "yen": ("JPY",),
    "円": ("JPY",),
    "yuan": ("CNY",),
    "rmb": ("CNY",),
    "元": ("CNY",),
    "won": ("KRW",),
    "franc": ("CHF",),
    "fr": ("CHF",),
    "zł": ("PLN",),
    "kč": ("CZK",),
    "ft": ("HUF",),
    "₽": ("RUB",),
    "₺": ("TRY",),
    "₴": ("UAH",),
    "฿": ("THB",),
}


@lru_cache(maxsize=1000)
def currency_code(text: str, shop_currency: str = "") -> str:
    """Returns the ISO 4217 code for a code, a sign or an English name, or "" if it is none of these."""
    name = _normalize(text)
    codes = currencies_using(text)
    if codes:
        return shop_currency.upper() if shop_currency.upper() in codes else codes[0]
    if re.fullmatch("[a-z]{3}", name):
        return name.upper()
    return _codes_by_english_name().get(name, "") if name else ""


def currencies_using(sign: str) -> tuple[str, ...]:
    """Returns the codes that a sign or a short name may stand for, the commonest first."""
    name = _normalize(sign)
    return _SHORT_NAMES.get(name) or _SHORT_NAMES.get(name.removesuffix("s"), ())


def _normalize(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip(" .").lower()


@cache
def _codes_by_english_name() -> dict[str, str]:
    """Maps signs and full names, such as "€", "a$" and "canadian dollars", to codes."""
    from babel.numbers import get_currency_name, get_currency_symbol, list_currencies

    codes = {}
    for code in sorted(list_currencies("en")):
        codes[_normalize(get_currency_symbol(code, "en"))] = code
        for count in (1, 2):
            codes[_normalize(get_currency_name(code, count, "en"))] = code
    return codes


@lru_cache(maxsize=10_000)
def format_price(price: Decimal, currency: str, language: str) -> str:
    """Returns a price as a Django language writes it, such as "€1,234.50" or "1.234,50 €"."""
    from babel import numbers

    locale = _babel_locale(language)
    code = currency_code(currency)
    if not code:  # none, or one of the shop's own, such as loyalty points
        return f"{numbers.format_decimal(price, '#,##0.00', locale)} {currency}".strip()
    text = numbers.format_currency(price, code, locale=locale)
    # Babel leaves out the space that CLDR puts between a sign made of letters and the digits.
    return re.sub(r"(?<=[A-Za-z])(?=\d)", "\N{NO-BREAK SPACE}", text)


@cache
def _babel_locale(language: str) -> str:
    """Django accepts any language code, such as "en-eu". This is the closest one that Babel has."""
    from babel.localedata import exists

    locale = to_locale(language)
    for candidate in (locale, locale.partition("_")[0]):
        if exists(candidate):
            return candidate
    return "en"
