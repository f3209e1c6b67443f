"""The cells that say what a row means, apart from who, what and when."""

from typing import NamedTuple

from recommender.importing.reading.columns import Columns


class LineCells(NamedTuple):
    """What a line's own amount follows from."""

    quantity: str
    net_quantity: str
    price: str
    line_subtotal: str
    line_total: str
    line_tax: str
    discount: str
    discount_percent: str


class Cells(NamedTuple):
    """Each is named after its role, and is empty if the file has no such column."""

    quantity: str = ""
    net_quantity: str = ""
    price: str = ""
    line_subtotal: str = ""
    line_total: str = ""
    line_tax: str = ""
    discount: str = ""
    discount_percent: str = ""
    refunded: str = ""
    cancelled_quantity: str = ""
    order_total: str = ""
    order_refund: str = ""
    paid_share: str = ""
    currency: str = ""
    event: str = ""
    rating: str = ""
    status: str = ""
    payment_status: str = ""
    line_status: str = ""
    cancelled: str = ""
    parent_line: str = ""

    @property
    def statuses(self) -> tuple[str, ...]:
        return self.status, self.payment_status, self.line_status

    def of_line(self) -> LineCells:
        return LineCells._make(self[: len(LineCells._fields)])


class CellPicker:
    """Picks only the cells that a file has, since a short tuple is quicker to look up in a cache."""

    def __init__(self, columns: Columns) -> None:
        self._roles = [role for role in Cells._fields if role in columns]
        self.pick = columns.getter(*self._roles, "", "")  # two absent roles make sure that it gives a tuple

    def named(self, picked: tuple[str, ...]) -> Cells:
        return Cells(**dict(zip(self._roles, picked, strict=False)))
