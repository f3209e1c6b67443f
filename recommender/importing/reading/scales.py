"""Ratings, and the scales that they are on."""

import re

from django.utils.translation import gettext as _

from recommender.catalog import get_catalog
from recommender.importing.errors import Cause, FileError, RowError, printable
from recommender.importing.reading.numbers import Numbers

_OUT_OF = re.compile(r"(.+?) ?(?:/|out of|of|von|sur) ?(\d{1,3})(?: stars)?", re.IGNORECASE)
_SCALE = re.compile(r"(-?\d{1,3}(?:\.\d+)?) ?(?:-|to) ?(\d{1,3})")


class RatingScale:
    def __init__(self, numbers: Numbers, given: str) -> None:
        """`given` is the file's scale, such as "1-10". Without it, that must be the shop's."""
        self._numbers, self._is_given = numbers, bool(given)
        self._shop_scale = get_catalog().rating_scale
        self._scale = _parse(given) if given else self._shop_scale

    def read(self, cell: str) -> float:
        """Returns a rating on the shop's scale.

        One rating off the scale puts the whole file in doubt: were the rest kept, 5 out of 10 would become
        the best there is.
        """
        (low, high), (shop_low, shop_high) = self._scale, self._shop_scale
        text, top = cell, high
        if out_of := _OUT_OF.fullmatch(cell.strip()):
            text, top = out_of[1], int(out_of[2])
        elif "★" in cell and not cell.strip("★☆ "):
            text = str(cell.count("★"))
        value = self._numbers.read(text)
        if value is not None and low <= value <= high == top:
            return round(shop_low + (float(value) - low) * (shop_high - shop_low) / (high - low), 6)
        if value is None or self._is_given:
            raise RowError(Cause.BAD_RATING, cell)
        message = _("The rating %(value)s on line %(line)d is off the scale of %(low)g-%(high)g.")
        values = {"value": printable(cell), "line": self._numbers.line_of(cell), "low": low, "high": high}
        raise FileError(message % values, "scale")


def _parse(text: str) -> tuple[float, float]:
    found = _SCALE.fullmatch(text.strip())
    if not found or float(found[1]) >= float(found[2]):
        raise FileError(_("“%s” is not a scale such as 1-10.") % text, "scale")
    return float(found[1]), float(found[2])
