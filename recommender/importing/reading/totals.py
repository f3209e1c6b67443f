"""Shares each order's discount out among its lines, and checks our reading against the file's own totals.

Both need all of an order's lines, wherever they stand in the file, so they take a pass of their own.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommender.importing.errors import FileError, RowError, printable
from recommender.importing.options import TOTALS, Meaning
from recommender.importing.reading.amounts import Amounts, exceeds, share_cell
from recommender.importing.reading.cells import CellPicker
from recommender.importing.reading.columns import Columns
from recommender.importing.reading.formats import Format
from recommender.importing.reading.statuses import Statuses
from recommender.importing.reading.words import is_no
from recommender.importing.tables import Row

_ORDER_ROLES = "order_discount", "order_subtotal", "order_total", "order_shipping"

# A few edited orders disagree with their totals in any export. More mean that a column is misread.
_TOLERATED_SHARE = 0.05


class _Order(NamedTuple):
    key: str
    first_line: int
    is_paid: bool
    is_whole: bool  # whether the amounts of all its lines could be read
    lines: float  # their sum, after their own discounts
    line_discounts: float
    discount: float | None
    subtotal: float | None
    total: float | None
    shipping: float | None


@dataclass
class _Check:
    """How often one column of totals has disagreed with the prices."""

    column: str
    compared: int = 0
    failed: int = 0
    example: tuple[int, float, float] = (0, 0, 0)  # a line, our amount and the file's

    def count(self, line: int, ours: float, theirs: float, *, disagrees: bool) -> None:
        self.compared += 1
        if disagrees:
            self.example = self.example if self.failed else (line, ours, theirs)
            self.failed += 1

    def __str__(self) -> str:
        message = _(
            "“%(column)s” disagrees with the prices in %(failed)d of %(compared)d cases:"
            " on line %(line)d they come to %(ours).2f, where it leaves %(theirs).2f."
        )
        example = dict(zip(("line", "ours", "theirs"), self.example, strict=True))
        return message % (vars(self) | example | {"column": printable(self.column)})


class Totals:
    def __init__(
        self, columns: Columns, form: Format, amounts: Amounts, statuses: Statuses, believed: str
    ) -> None:
        """`believed` is `Options.totals`."""
        self._columns, self._form, self._statuses, self._believed = columns, form, statuses, believed
        self._amounts, self._line_amounts = amounts, lru_cache(10_000)(amounts.line)
        self._shares: dict[str, str] = {}  # as cells, of the orders that were not paid in full
        self._checks = {
            role: _Check(columns.name(role)) for role in ("line_total", "order_subtotal", "order_total")
        }
        self._lower_totals = 0
        has_prices = columns.has_any("price", "line_subtotal")
        self._has_line_totals = has_prices and "line_total" in columns
        self.has_order_amounts = (
            "order_id" in columns
            and (has_prices or "line_total" in columns)
            and columns.has_any(*_ORDER_ROLES)
        )

    def survey(self, rows: Iterable[Row]) -> list[str]:
        """Returns remarks for the report. Raises `FileError` if the totals put our reading in doubt."""
        has_money = self._columns.has_any("price", "line_subtotal", "line_total")
        if self._columns.has_any("quantity", "order_total") and not has_money:
            return [_("No column holds a line's price or total, so the orders have no revenue.")]
        if not (self._has_line_totals or self.has_order_amounts):
            return []
        with closing(sqlite3.connect("")) as scratch:  # a nameless file, which groups in flat memory
            scratch.execute(f"CREATE TABLE lines ({', '.join(_Order._fields)})")
            scratch.executemany(
                f"INSERT INTO lines VALUES ({', '.join('?' * len(_Order._fields))})", self._lines(rows)
            )
            orders = scratch.execute("""
                SELECT key, min(first_line), min(is_paid), min(is_whole), sum(lines), sum(line_discounts),
                    max(discount), max(subtotal), max(total), max(shipping)
                FROM lines GROUP BY key ORDER BY 2
            """)
            for order in map(_Order._make, orders):
                self._settle(order)
        return self._remarks()

    def share(self, order: str) -> str:
        """Returns the share of an order's lines that was paid, as a cell that is empty if it is unknown."""
        return self._shares.get(order.strip(), share_cell(1))

    def _lines(self, rows: Iterable[Row]) -> Iterator[_Order]:
        """Checks each line against its own total, and yields it as an order of one line."""
        picker, width = CellPicker(self._columns), len(self._columns.header)
        order_id, order_cells = self._columns.getter("order_id"), self._columns.getter(*_ORDER_ROLES)
        meaning = lru_cache(1000)(self._statuses.meaning)
        for number, row in rows:
            is_malformed = len(row) > width
            row.append("")  # for `Columns.getter`
            cells, key = picker.named(picker.pick(row)), order_id(row).strip()
            if cells.paid_share or not is_no(cells.parent_line):
                continue
            is_paid = meaning(cells.statuses) == Meaning.PAID and is_no(cells.cancelled)
            try:
                line = self._line_amounts(cells.of_line())
                of_order = [self._amounts.money(cell) for cell in order_cells(row)]
            except RowError:
                is_malformed = True
            if is_malformed:
                yield _Order(key, number, is_paid, False, 0, 0, self._readable(row), None, None, None)
                continue
            if is_paid and line.computed is not None and line.total is not None:
                check = self._checks["line_total"]
                check.count(number, float(line.computed), float(line.total), disagrees=line.is_contradicted)
                self._lower_totals += exceeds(line.computed, line.total) and not line.is_contradicted
            if self.has_order_amounts and not (line.is_return or self._columns.is_no_order(key)):
                amounts = [None if amount is None else float(amount) for amount in of_order]
                is_whole = line.paid is not None
                yield _Order(
                    key, number, is_paid, is_whole, float(line.paid or 0), float(line.discount), *amounts
                )

    def _readable(self, row: list[str]) -> float | None:
        """Returns the order's discount from a faulty row, which may be the only one that has it."""
        try:
            return float(self._amounts.money(self._columns.getter("order_discount")(row)) or 0)
        except RowError:
            return float("inf")

    def _settle(self, order: _Order) -> None:
        discount = order.discount or 0
        if not order.is_whole:
            if discount:
                self._shares[order.key] = ""
            return
        if self._form.order_discount_includes_lines:
            discount = max(discount - order.line_discounts, 0)
        paid = max(order.lines - discount, 0)
        if order.subtotal is not None:
            # It may be above `paid`, as the discount may have been on shipping.
            is_too_low = order.discount is not None and exceeds(order.lines - order.discount, order.subtotal)
            disagrees = is_too_low or exceeds(order.subtotal, order.lines)
            paid = self._compare("order_subtotal", order, paid, order.subtotal, disagrees=disagrees)
            paid = paid if disagrees else order.subtotal
        if order.total is not None:
            # It may hold tax and fees, so it is only an upper bound.
            most = max(order.total - (order.shipping or 0), 0)
            if exceeds(paid, most):  # then the discount was not on shipping after all
                paid = min(paid, max(order.lines - discount, 0))
            paid = self._compare("order_total", order, paid, most, disagrees=exceeds(paid, most))
        if order.lines and abs(paid - order.lines) >= 0.005:
            self._shares[order.key] = share_cell(paid / order.lines)

    def _compare(self, role: str, order: _Order, ours: float, theirs: float, *, disagrees: bool) -> float:
        """Counts the comparison, and returns the amount to go on with."""
        if order.is_paid:
            self._checks[role].count(order.first_line, ours, theirs, disagrees=disagrees)
        return theirs if disagrees and self._believed == TOTALS else ours

    def _remarks(self) -> list[str]:
        remarks = []
        for check in self._checks.values():
            if check.failed > _TOLERATED_SHARE * check.compared and not self._believed:
                raise FileError(str(check), "totals")
            if check.failed:
                outcome = _("The totals count.") if self._believed == TOTALS else _("The prices count.")
                remarks.append(f"{check} {outcome}")
        if self._lower_totals:
            message = ngettext(
                "“%(column)s” is below price times quantity in %(count)d row, and counts as paid.",
                "“%(column)s” is below price times quantity in %(count)d rows, and counts as paid.",
                self._lower_totals,
            )
            column = printable(self._columns.name("line_total"))
            remarks.append(message % {"column": column, "count": self._lower_totals})
        return remarks
