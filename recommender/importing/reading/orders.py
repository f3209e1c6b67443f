"""Gives every order line a whole row, however the export folds its orders."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from recommender.importing.reading.columns import Columns
from recommender.importing.reading.headers import ROLES
from recommender.importing.reading.words import is_nobody
from recommender.importing.tables import Row, Table, plain

_ORDER_WIDE = "order_id", "customer_id", "email", "timestamp", "currency", "payment_status", "order_total"
_OFTEN_EMPTY = "time_of_day", "status", "cancelled", "order_refund"

_PACKED = re.compile(r"(?:line|order)?items|lineitem\d+|orderitem\d+|productdetails")
_SPREAD = re.compile(r"productitem(\d+)(\w+)")
_BIGCOMMERCE_FIELD = re.compile(
    r"Product (ID|SKU|Qty|Unit Price|Total Price): (.*?)(?=, Product [A-Z]|, Peachtree|$)"
)
_FIELDS = "sku", "product_id", "quantity", "price", "subtotal", "total", "discount", "refunded_qty"
_SYNONYMS = {
    "itemid": "productid",
    "qty": "quantity",
    "unitprice": "price",
    "totalprice": "total",
    "itemrevenue": "total",
    "totaldiscount": "discount",
}

_Item = dict[str, str]


def whole_rows(table: Table, columns: Columns) -> Iterator[Row]:
    """Yields the rows, with the cells filled in that an export leaves to the reader."""
    rows: Iterator[Row] = iter(table)
    if "order_id" in columns:
        rows = _with_order_cells(rows, columns, len(table.header))
    if "visitor_id" in columns and "customer_id" in columns:
        rows = _with_visitors(rows, columns)
    return rows


def _with_order_cells(rows: Iterable[Row], columns: Columns, width: int) -> Iterator[Row]:
    """Shopify, for one, says what holds for the whole order only on its first row."""
    order, product = columns.places["order_id"], columns.places["product_id"]
    always_given = columns.at(*_ORDER_WIDE)
    shared = always_given + columns.at(*_OFTEN_EMPTY)
    naming = columns.at("customer_id", "email", "timestamp")

    def continues(cells: list[str], above: list[str]) -> bool:
        if cells[order] != above[order] and (cells[order] or any(cells[place] for place in naming)):
            return False
        return not columns.is_no_order(above[order]) and any(
            above[place] and not cells[place] for place in always_given
        )

    above = [""] * width
    for row in rows:
        cells = row[1]
        if not (cells[order] or cells[product]):  # such as a row of sums, which is part of no order
            yield row
            continue
        if above[order] and "" in cells and continues(cells, above):
            for place in shared:
                cells[place] = cells[place] or above[place]
        above = cells
        yield row


def _with_visitors(rows: Iterable[Row], columns: Columns) -> Iterator[Row]:
    """Names a guest by their browser's id, which keeps their events together."""
    customer, visitor = columns.places["customer_id"], columns.places["visitor_id"]
    naming = columns.at("customer_id", "email")
    for row in rows:
        cells = row[1]
        if all(is_nobody(cells[place]) for place in naming):
            cells[customer] = cells[visitor]
        yield row


def unfolded(table: Table) -> Table:
    """Returns a table with a row for each line, where the file has all of an order's lines in one row."""
    names = [plain(name) for name in table.header]
    spread = {place: found.groups() for place, name in enumerate(names) if (found := _SPREAD.fullmatch(name))}
    packed = [place for place, name in enumerate(names) if _PACKED.fullmatch(name)]
    if not (spread or packed) or set(names) & set(ROLES["product_id"]):
        return table
    kept = [place for place in range(len(names)) if place not in spread and place not in packed]
    fields = [plain(field) for field in _FIELDS]

    def rows() -> Iterator[Row]:
        for line, cells in table:
            items = _gather(cells, spread)
            if not items:
                items = [item for place in packed for item in _unpack(cells[place])]
            of_order, surplus = [cells[place] for place in kept], cells[len(names) :]
            for item in items or [{}]:
                yield line, of_order + [item.get(field, "") for field in fields] + surplus

    header = [table.header[place] for place in kept] + [f"item_{field}" for field in _FIELDS]
    return replace(table, header=header, read=rows)


def _gather(cells: list[str], spread: dict[int, tuple[str, ...]]) -> list[_Item]:
    """Reads lines from columns such as "Product Item 2 SKU"."""
    items: dict[str, _Item] = defaultdict(dict)
    for place, (number, field) in spread.items():
        if cells[place]:
            items[number]["productid" if field == "id" else field] = cells[place]
    return list(items.values())


def _unpack(cell: str) -> list[_Item]:
    """Reads the lines that one cell holds."""
    items = []
    for pairs in _split_lines(cell):
        item = {}
        for key, value in pairs:
            if isinstance(value, str):
                item[_SYNONYMS.get(plain(key), plain(key))] = value
        items.append(item)
    return items


def _split_lines(cell: str) -> list[Iterable[tuple[str, object]]]:
    """Returns each line's fields, from BigCommerce's text, JSON or "sku:A|quantity:2;sku:B|quantity:1"."""
    if cell.startswith("Product ID:"):
        parts = re.split(r"\|\s*(?=Product ID:)", cell.replace("\n", " "))
        return [_bigcommerce_fields(part) for part in parts]
    try:
        return [item.items() for item in json.loads(cell, parse_int=str, parse_float=str)]
    except (ValueError, AttributeError, TypeError, RecursionError):
        first_key = cell.partition(":")[0]
        parts = [f"{first_key}:{part}" for part in f";{cell}".split(f";{first_key}:")[1:]]
        return [re.findall(r"(?:^|\|)(\w+):([^|]*)", part) for part in parts]


def _bigcommerce_fields(text: str) -> list[tuple[str, object]]:
    return [("product id" if key == "ID" else key, value) for key, value in _BIGCOMMERCE_FIELD.findall(text)]
