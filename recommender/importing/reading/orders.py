"""Gives every order line a whole row, however the export folds its orders."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from recommender.importing.reading.columns import Columns
from recommender.importing.reading.headers import ROLES
from recommender.importing.tables import Row, Table, plain

_ORDER_WIDE = "order_id", "customer_id", "email", "timestamp", "currency", "payment_status", "order_total"
_OFTEN_EMPTY = "time_of_day", "status", "cancelled", "order_refund"

_PACKED = re.compile(r"(?:line|order)?items|lineitem\d+|orderitem\d+")
_SPREAD = re.compile(r"productitem(\d+)(\w+)")
_FIELDS = ("sku", "product_id", "quantity", "price", "total", "refunded_qty")
_SYNONYMS = {"qty": "quantity", "unitprice": "price"}


def continued(table: Table, columns: Columns) -> Iterator[Row]:
    """Shopify, for one, says what holds for the whole order only on its first row."""
    if "order_id" not in columns:
        yield from table
        return
    order, signs = columns.places["order_id"], columns.at(*_ORDER_WIDE)
    shared, naming = signs + columns.at(*_OFTEN_EMPTY), columns.at("customer_id", "email", "timestamp")
    above = [""] * len(table.header)
    for row in table:
        cells = row[1]
        if "" in cells and above[order]:
            same = cells[order] == above[order] or not (cells[order] or any(cells[at] for at in naming))
            if same and any(above[at] and not cells[at] for at in signs):
                for at in shared:
                    cells[at] = cells[at] or above[at]
        above = cells
        yield row


def unfolded(table: Table) -> Table:
    """WooCommerce's exporters, and JSON, may put all of an order's lines into its one row."""
    names = [plain(name) for name in table.header]
    spread = {at: found.groups() for at, name in enumerate(names) if (found := _SPREAD.fullmatch(name))}
    packed = [at for at, name in enumerate(names) if _PACKED.fullmatch(name)]
    if not (spread or packed) or {*names} & {*ROLES["product_id"]}:
        return table
    kept = [at for at in range(len(names)) if at not in spread and at not in packed]

    def rows() -> Iterator[Row]:
        for line, cells in table:
            items = _gather(cells, spread) or [item for at in packed for item in _unpack(cells[at])]
            for item in items or [{}]:
                own = [item.get(plain(field), "") for field in _FIELDS]
                yield line, [cells[at] for at in kept] + own + cells[len(names) :]

    header = [table.header[at] for at in kept] + [f"item_{field}" for field in _FIELDS]
    return replace(table, header=header, read=rows)


def _gather(cells: list[str], spread: dict[int, tuple[str, ...]]) -> list[dict[str, str]]:
    """From columns such as "Product Item 2 SKU"."""
    items: dict[str, dict[str, str]] = defaultdict(dict)
    for at, (number, field) in spread.items():
        if cells[at]:
            items[number]["productid" if field == "id" else field] = cells[at]
    return list(items.values())


def _unpack(cell: str) -> list[dict[str, str]]:
    """From a JSON list, or from "sku:A|quantity:2;sku:B|quantity:1"."""
    try:
        items = [item.items() for item in json.loads(cell, parse_int=str, parse_float=str)]
    except (ValueError, AttributeError, TypeError, RecursionError):
        first_key = cell.partition(":")[0]
        parts = [f"{first_key}:{part}" for part in f";{cell}".split(f";{first_key}:")[1:]]
        items = [re.findall(r"(?:^|\|)(\w+):([^|]*)", part) for part in parts]
    return [
        {_SYNONYMS.get(plain(key), plain(key)): value for key, value in item if isinstance(value, str)}
        for item in items
    ]
