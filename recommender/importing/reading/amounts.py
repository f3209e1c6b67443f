"""What the numbers in a row come to."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from recommender.importing.errors import Cause, FileError, RowError, printable
from recommender.importing.options import TOTALS
from recommender.importing.reading.cells import Cells, LineCells
from recommender.importing.reading.columns import Columns
from recommender.importing.reading.currencies import Currencies
from recommender.importing.reading.headers import REFUNDED_QUANTITIES
from recommender.importing.reading.numbers import Numbers, looks_like_money
from recommender.importing.reading.words import is_blank, is_no, is_yes
from recommender.importing.tables import plain
from recommender.tracking.rows import MAX_PRICE, MAX_QUANTITY

SALE_ROLES = (
    "quantity",
    "net_quantity",
    "refunded",
    "price",
    "line_subtotal",
    "line_total",
    "order_total",
    "order_refund",
)
NUMBER_ROLES = (*SALE_ROLES, "discount", "order_discount", "order_subtotal", "rating")

_ZERO, _ONE = Decimal(0), Decimal(1)
_SHARE = re.compile(r"x(\d{1,9}(?:\.\d+)?)")


class LineAmounts(NamedTuple):
    """A line's amounts before any discount on its order. None is negative."""

    quantity: Decimal
    is_return: bool
    listed: Decimal | None  # before discounts
    discount: Decimal
    computed: Decimal | None  # from its price, quantity and discount
    total: Decimal | None  # as the file states it
    is_contradicted: bool  # whether those two disagree
    paid: Decimal | None


class Sale(NamedTuple):
    """Numbers are text, in one spelling each, which every database takes."""

    quantity: str
    refunded: str
    price: str | None  # of a unit, as it was paid
    currency: str
    is_return: bool = False
    is_free: bool = False


def exceeds(amount: Any, other: Any) -> bool:
    """Whether an amount is above another by more than rounding explains."""
    return float(amount) > float(other) * 1.005 + 0.02


def share_cell(share: float) -> str:
    """Returns a factor as text that no spreadsheet takes for a number and rewrites."""
    return f"x{share:.10f}".rstrip("0").rstrip(".")


class Amounts:
    def __init__(self, numbers: Numbers, currencies: Currencies, columns: Columns, believed: str) -> None:
        """`believed` is `Options.totals`."""
        self._read = lru_cache(10_000)(numbers.read)
        self._currency = lru_cache(10_000)(currencies.read)
        self._columns, self._believed = columns, believed
        self._refunds_may_be_money = plain(columns.name("refunded")) not in REFUNDED_QUANTITIES

    def sale(self, cells: Cells, *, is_cancelled: bool) -> Sale:
        line = self.line(cells.of_line())
        quantity = line.quantity
        if not quantity and is_cancelled:  # Amazon sets the quantity of a cancelled line to 0
            quantity = _ONE
        elif not quantity:
            raise RowError(Cause.BAD_QUANTITY, cells.quantity or cells.net_quantity)
        price = None
        if line.paid is not None:
            price = line.paid * self._paid_share(cells) / quantity
            if price > MAX_PRICE:
                raise RowError(Cause.BAD_PRICE, cells.line_total or cells.line_subtotal)
        refunded = min(max(self._refunded(cells, quantity, price), _ZERO), quantity)
        return Sale(
            _spelled(quantity, 3),
            _spelled(refunded, 3),
            None if price is None else _spelled(price, 4),
            self._currency(cells.currency, cells.price or cells.line_subtotal or cells.line_total),
            line.is_return,
            is_free=price == 0 and not line.listed,
        )

    def line(self, cells: LineCells) -> LineAmounts:
        quantity = self._count(cells.quantity)
        if quantity is None:
            quantity = self._count(cells.net_quantity) or _ONE  # it is 0 where all was refunded
        price = self._number(cells.price, Cause.BAD_PRICE, MAX_PRICE)
        subtotal = self._number(cells.line_subtotal, Cause.BAD_PRICE, MAX_PRICE)
        total = self._number(cells.line_total, Cause.BAD_PRICE, MAX_PRICE)
        is_return = quantity < 0 or min(price or 0, subtotal or 0, total or 0) < 0
        quantity = abs(round(quantity, 3))

        listed = computed = None
        discount = _ZERO
        if price is not None or subtotal is not None:
            listed = abs(subtotal or _ZERO) if price is None else abs(price) * quantity
            discount = self._discount(cells, listed)
            computed = listed - discount
        if total is None or (computed is not None and not cells.quantity and cells.net_quantity):
            # Beside a quantity less refunds, a total may still be that of the whole line.
            return LineAmounts(quantity, is_return, listed, discount, computed, None, False, computed)

        total = paid = abs(total)
        is_contradicted = False
        if computed is not None and exceeds(total, computed):
            is_contradicted = exceeds(total - (self.money(cells.line_tax) or 0), computed)
            paid = computed
        elif computed is not None and exceeds(computed, total):
            is_contradicted = not cells.quantity  # then "Amount" may well be the quantity
        if is_contradicted and computed is not None:
            paid = total if self._believed == TOTALS else computed
        return LineAmounts(quantity, is_return, listed, discount, computed, total, is_contradicted, paid)

    def money(self, cell: str) -> Decimal | None:
        """Returns an amount without its sign, as exports disagree on the sign of discounts and refunds."""
        amount = self._number(cell, Cause.BAD_PRICE, MAX_PRICE)
        return None if amount is None else abs(amount)

    def _count(self, cell: str) -> Decimal | None:
        return self._number(cell, Cause.BAD_QUANTITY, MAX_QUANTITY)

    def _number(self, cell: str, cause: Cause, limit: float) -> Decimal | None:
        if not cell or is_blank(cell):
            return None
        number = self._read(cell)
        if number is None or abs(number) > limit:
            raise RowError(cause, cell)
        return number

    def _discount(self, cells: LineCells, listed: Decimal) -> Decimal:
        is_percentage = is_no(cells.discount)
        cell = cells.discount_percent if is_percentage else cells.discount
        number = self.money(cell.replace("%", "")) or _ZERO
        if "%" in cell:
            discount = listed * number / 100
        elif not is_percentage:
            discount = number
        else:  # a spreadsheet keeps 15% as 0.15
            discount = listed * (number if number < 1 else number / 100)
        if exceeds(discount, listed):
            raise RowError(Cause.BAD_PRICE, cell)
        return min(discount, listed)

    def _paid_share(self, cells: Cells) -> Decimal:
        if "paid_share" not in self._columns:
            return _ONE
        if share := _SHARE.fullmatch(cells.paid_share.strip()):
            return Decimal(share[1])
        raise RowError(Cause.FAULTY_ORDER)

    def _refunded(self, cells: Cells, quantity: Decimal, price: Decimal | None) -> Decimal:
        """Returns how many units were refunded or cancelled."""
        if (net := self._count(cells.net_quantity)) is not None:
            return quantity - abs(net)
        cancelled = abs(self._count(cells.cancelled_quantity) or _ZERO)
        if self._columns.has_any("net_quantity", "refunded"):
            return cancelled + self._refunded_of_line(cells.refunded, quantity, price)
        # The file does not say which line was refunded, so each gives up the same share.
        refund = self.money(cells.order_refund)
        if refund and "order_total" not in self._columns:
            message = _("“%s” is taken for the order's refund, but no column holds the order's total.")
            raise FileError(message % printable(self._columns.name("order_refund")), "role")
        total = self.money(cells.order_total) if refund else None
        return cancelled + (quantity * refund / total if refund and total else 0)

    def _refunded_of_line(self, cell: str, quantity: Decimal, price: Decimal | None) -> Decimal:
        """A column called "Refunded" may hold yes or no, a quantity or money."""
        if is_no(cell):
            return _ZERO
        if is_yes(cell):
            return quantity
        number = abs(self._number(cell, Cause.BAD_QUANTITY, MAX_PRICE) or _ZERO)
        is_impossible_count = number > quantity or bool(number % 1 and not quantity % 1)
        is_money = is_impossible_count or (self._refunds_may_be_money and looks_like_money(cell))
        return number / price if is_money and price else number


def _spelled(number: Decimal, places: int) -> str:
    return f"{number:.{places}f}".rstrip("0").rstrip(".")
