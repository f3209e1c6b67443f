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
    """Short enough for an axis, as in 12.5k."""
    size, suffix = next(
        (pair for pair in ((1e9, "bn"), (1e6, "M"), (1e3, "k")) if abs(value) >= pair[0]), (1, "")
    )
    return number_format(Decimal(f"{value / size:.3g}") + 0) + suffix


def percent(share: float | None, places: int = 1) -> str:
    return MISSING if share is None else f"{number(share * 100, places)}%"


def money(amount: float | Decimal, currency: str) -> str:
    catalog = get_catalog()
    if currency == catalog.currency.upper():
        return catalog.format_price(round(Decimal(amount), 2))
    return f"{number(amount, 2)} {currency}".strip()


def points(score: float | None) -> str:
    """A score from 0 to 1, out of 100."""
    return MISSING if score is None else number(score * 100, 1)


def duration(time: timedelta | float | None) -> str:
    """A number stands for seconds."""
    if time is None:
        return MISSING
    seconds = time.total_seconds() if isinstance(time, timedelta) else time
    if seconds < 120:
        return _("%s s") % number(seconds, int(seconds < 10))
    return _("%s min") % number(seconds / 60)
