"""Figures as the owner reads them, in the active language."""

from datetime import timedelta
from decimal import Decimal

from django.utils.formats import number_format
from django.utils.translation import gettext as _

from recommender.catalog import get_catalog

MISSING = "–"


def number(value: float | Decimal | None, places: int = 0) -> str:
    if value is None:
        return MISSING
    return number_format(round(Decimal(value), places) + 0, places, force_grouping=True)


def compact(value: float) -> str:
    """Returns a number that is short enough for an axis, as in 12.5k."""
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return _three_digits(value / size) + suffix
    return _three_digits(value)


def _three_digits(value: float) -> str:
    return number_format(Decimal(f"{value:.3g}") + 0)  # adding 0 turns -0 into 0


def percent(share: float | None, places: int = 1) -> str:
    return MISSING if share is None else f"{number(share * 100, places)}%"


def money(amount: float | Decimal, currency: str) -> str:
    catalog = get_catalog()
    if currency == catalog.currency.upper():
        return catalog.format_price(round(Decimal(amount), 2))
    return f"{number(amount, 2)} {currency}".strip()


def points(score: float | None) -> str:
    """Formats a score from 0 to 1 as points out of 100."""
    return MISSING if score is None else number(score * 100, 1)


def duration(time: timedelta | float | None) -> str:
    """Formats a timedelta, or a number of seconds."""
    if time is None:
        return MISSING
    seconds = time.total_seconds() if isinstance(time, timedelta) else time
    if seconds < 120:
        places = 1 if seconds < 10 else 0
        return _("%s s") % number(seconds, places)
    return _("%s min") % number(seconds / 60)
