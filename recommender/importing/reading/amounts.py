"""What the numbers in a row come to."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from django.utils.translation import gettext as _

from recommender.catalog import get_catalog
from recommender.importing.errors import Cause, FileError, RowError
from recommender.importing.options import Options
from recommender.importing.reading.columns import Columns
from recommender.importing.reading.numbers import Numbers, currency_of
from recommender.importing.reading.words import is_blank, is_no, is_yes
from recommender.importing.tables import Table
from recommender.tracking.rows import MAX_PRICE, MAX_QUANTITY

SALE_ROLES = "quantity", "net_quantity", "refunded", "price", "line_total", "order_total", "order_refund"

_ZERO, _ONE = Decimal(0), Decimal(1)
_SHARED_SIGNS = {"$": ("USD", "CAD", "AUD", "NZD", "MXN", "SGD", "HKD", "ARS", "CLP"), "¥": ("JPY", "CNY")}
_OUT_OF = re.compile(r"(.+?) ?(?:/|out of|of|von|sur) ?(\d{1,3})(?: stars)?", re.IGNORECASE)
_SCALE = re.compile(r"(-?\d{1,3}(?:\.\d+)?) ?(?:-|to) ?(\d{1,3})")


class Sale(NamedTuple):
    """Numbers are text, in one spelling each, which every database takes."""

    quantity: str
    refunded: str
    price: str | None
    currency: str
    is_return: bool


class Amounts:
    def __init__(self, table: Table, columns: Columns, options: Options) -> None:
        numbers = Numbers(table, columns.at(*SALE_ROLES, "rating"), options.decimal)
        self._read = lru_cache(10_000)(numbers.read)
        self._shop_scale = get_catalog().rating_scale
        self._scale = _scale(options.scale) if options.scale else self._shop_scale
        unit = re.search(r"[(\[](.+)[)\]]", columns.name("price") or columns.name("line_total"))
        self._header_currency = currency_of(unit[1]) if unit and not unit[1].islower() else ""
        self._lines_say_refunds = columns.has_any("net_quantity", "refunded")
        self._currency = lru_cache(10_000)(self._read_currency)

    def sale(self, cells: tuple[str, ...]) -> Sale:
        """From the cells of `SALE_ROLES`, and of the currency."""
        quantity_cell, net_cell, refunded_cell, price_cell, total_cell, *order_cells, currency = cells
        quantity = self._number(quantity_cell, Cause.BAD_QUANTITY, MAX_QUANTITY)
        net = self._number(net_cell, Cause.BAD_QUANTITY, MAX_QUANTITY)
        count = abs(quantity if quantity is not None else net or _ONE)
        if not round(count, 3):
            raise RowError(Cause.BAD_QUANTITY, quantity_cell or net_cell)
        price = self._number(price_cell, Cause.BAD_PRICE, MAX_PRICE)
        if (
            price is None
            and (total := self._number(total_cell, Cause.BAD_PRICE, MAX_PRICE / 1000)) is not None
        ):
            price = total / count
        is_return = (quantity or net or 0) < 0 or (price or 0) < 0
        if net is not None:
            refunded = count - abs(net)
        elif self._lines_say_refunds:
            refunded = self._refunded(refunded_cell, count, price)
        else:
            refunded = count * self._share_refunded(*order_cells)
        return Sale(
            _spelled(count, 3),
            _spelled(min(max(refunded, _ZERO), count), 3),
            None if price is None else _spelled(abs(price), 4),
            self._currency(currency, price_cell or total_cell),
            is_return,
        )

    def rating(self, cell: str) -> float:
        """On the shop's scale."""
        (low, high), (shop_low, shop_high) = self._scale, self._shop_scale
        out_of = _OUT_OF.fullmatch(cell.strip())
        text = (
            str(cell.count("★")) if "★" in cell and not cell.strip("★☆ ") else out_of[1] if out_of else cell
        )
        value = self._read(text)
        if value is None or not low <= value <= high or (out_of and int(out_of[2]) != high):
            raise RowError(Cause.BAD_RATING, cell)
        return round(shop_low + (float(value) - low) * (shop_high - shop_low) / (high - low), 6)

    def _number(self, cell: str, cause: Cause, limit: float) -> Decimal | None:
        if not cell:
            return None
        number = self._read(cell)
        if not is_blank(cell) if number is None else abs(number) > limit:
            raise RowError(cause, cell)
        return number

    def _refunded(self, cell: str, count: Decimal, price: Decimal | None) -> Decimal:
        """A column called "Refunded" may hold yes or no, a quantity or money."""
        if is_no(cell) or is_yes(cell):
            return count * is_yes(cell)
        number = abs(self._number(cell, Cause.BAD_QUANTITY, MAX_PRICE) or _ZERO)
        is_money = number > count or bool(number % 1 and not count % 1)
        return number / abs(price) if is_money and price else number

    def _share_refunded(self, total_cell: str, refund_cell: str) -> Decimal:
        """The file does not say which line was refunded, so each gives up the same share."""
        refund = self._number(refund_cell, Cause.BAD_PRICE, MAX_PRICE)
        total = refund and self._number(total_cell, Cause.BAD_PRICE, MAX_PRICE)
        return abs(refund / total) if refund and total else _ZERO

    def _read_currency(self, cell: str, price: str) -> str:
        own = get_catalog().currency.upper()
        if is_blank(cell):
            # A shop that names no currency has one, and a sign must not set these lines apart from its own.
            code = own and ((not is_blank(price) and currency_of(price)) or self._header_currency or own)
        elif not (code := currency_of(cell)):
            raise RowError(Cause.BAD_CURRENCY, cell)
        if shared := _SHARED_SIGNS.get(code):
            return own if own in shared else shared[0]
        return code


def _spelled(number: Decimal, places: int) -> str:
    return f"{number:.{places}f}".rstrip("0").rstrip(".")


def _scale(text: str) -> tuple[float, float]:
    found = _SCALE.fullmatch(text.strip())
    if not found or float(found[1]) >= float(found[2]):
        raise FileError(_("“%s” is not a scale such as 1-10.") % text, "scale")
    return float(found[1]), float(found[2])
