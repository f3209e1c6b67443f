"""Which currency a file's prices are in."""

import re
import unicodedata

from babel.numbers import is_currency
from django.utils.translation import gettext as _

from recommender.catalog import get_catalog
from recommender.core.currencies import currencies_using, currency_code
from recommender.importing.errors import Cause, FileError, RowError, printable
from recommender.importing.reading.columns import Columns
from recommender.importing.reading.numbers import unit_of
from recommender.importing.reading.words import is_blank

_IN_BRACKETS = re.compile(r"[(\[](.+)[)\]]")


class Currencies:
    """Takes a row's currency from its own column, its price's sign, the header, the owner or the shop."""

    def __init__(self, columns: Columns, given: str, remarks: list[str]) -> None:
        """`given` is `Options.currency`, and `remarks` are the report's."""
        if given and not re.fullmatch("[A-Za-z]{3}", given):
            raise FileError(_("“%s” is not a currency's code.") % printable(given), "currency")
        shop_currency = get_catalog().currency
        self._default = given.upper() or currency_code(shop_currency) or shop_currency.upper()
        self._remarks = remarks
        header = columns.name("price") or columns.name("line_subtotal") or columns.name("line_total")
        self._header_unit = _unit_in(header)

    def read(self, cell: str, price: str) -> str:
        """Returns a code. Raises `FileError` if a sign leaves the currency open."""
        if not is_blank(cell):
            if code := self._code(cell):
                return code
            raise RowError(Cause.BAD_CURRENCY, cell)
        if not self._default:
            return ""  # the shop has one all the same, and a sign must not set these lines apart from its own
        return self._code(unit_of(price)) or self._code(self._header_unit) or self._default

    def _code(self, sign: str) -> str:
        code = currency_code(sign, self._default)
        possible = currencies_using(sign)
        if code == self._default or len(possible) < 2 or code == "GBP":
            return code
        if code != "USD":
            message = _("“%(sign)s” could be any of %(codes)s.")
            raise FileError(message % {"sign": printable(sign), "codes": ", ".join(possible)}, "currency")
        # In a country with no dollar of its own, a bare $ is how the US dollar is written.
        remark = _("“%s” counts as USD. If it is another dollar, name the currency.") % printable(sign)
        if remark not in self._remarks:
            self._remarks.append(remark)
        return code


def _unit_in(header: str) -> str:
    """Returns the currency of "Price (EUR)" or "Price €". "Price (net)" and "Prix (TTC)" name none."""
    aside = _IN_BRACKETS.search(header)
    if (
        aside
        and (currencies_using(aside[1]) or not aside[1].islower())
        and is_currency(currency_code(aside[1]))
    ):
        return aside[1]
    signs = [character for character in header if unicodedata.category(character) == "Sc"]
    return signs[0] if signs else ""
