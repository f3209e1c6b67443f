"""Reads a catalogue from a plain table of products, or from Shopify's or WooCommerce's export."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from html import unescape
from pathlib import Path

from recommender.importing import FileError, Numbers, Table, bare, clean, open_table, plain
from shop_demo.models import CATEGORY_SEPARATOR, Product
from shop_demo.product_attributes import AttributeColumns, Attributes, merged, split_values

_HEADERS = {
    "sku": "product id, variant sku, sku, stock code, product code, item code, item id, artikelnummer",
    "id": "id",
    "handle": "handle, url handle",
    "parent": "parent, parent sku, parent id",
    "title": "title, name, product name, product title, item name, product, bezeichnung, titel, nom",
    "description": "description, body (html), product description, long description, text",
    "summary": "short description",
    "brand": "brand, brands, vendor, manufacturer",
    "category": "category, categories, product category, product type",
    "also_in": "also in, other categories, collections, collection",
    "type": "type",
    "price": "variant price, price, regular price, unit price, preis, prix",
    "sale_price": "sale price",
    "former_price": "variant compare at price, compare-at price, former price",
    "published": "published, published on online store, active, enabled, visible",
    "status": "status",
    "visibility": "visibility in catalog, visibility in catalogue, catalog visibility, visibility",
    "in_stock": "in stock?, stock status, availability",
    "stock": "variant inventory qty, inventory quantity, stock, stock quantity, inventory, bestand",
    "tracker": "variant inventory tracker, inventory tracker",
    "backorders": "variant inventory policy, continue selling when out of stock, backorders allowed?",
    **{f"option{number}": f"option{number} value" for number in (1, 2, 3)},
}
_NAMES = {role: [plain(name) for name in names.split(",")] for role, names in _HEADERS.items()}
_FOOTERS = {"", "total", "totals", "grandtotal", "sum", "summe"}
_MAX_SKU, _MAX_PRICE = 255, 10**9
_PLENTY, _MAX_STOCK = 1000, 10**6
# Cells, as `_word` spells them. It drops the sign of WooCommerce's -1 for a draft, so that has its own test.
_NO = {"0", "false", "no", "n", "falsch", "nein", "faux", "non"}
_NOT_SHOWN = _NO | {"draft", "archived", "unlisted", "private", "pending", "inactive", "disabled", "hidden"}
_NOT_SHOWN |= {"search", "notvisibleindividually", "unpublished"}
_SOLD_OUT = _NO | {"outofstock", "soldout"}
_BACKORDERS = {"1", "true", "yes", "continue", "notify"}
_HIDDEN = re.compile(r"<(script|style)\b.*?(</\1>|$)|<!--.*?(-->|$)", re.IGNORECASE | re.DOTALL)
_BREAK = re.compile(r"</?(p|br|li|div|h\d|tr|td|ul|ol)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-z][^<>]*>", re.IGNORECASE)


@dataclass
class ProductFile:
    products: dict[str, Product] = field(default_factory=dict)  # by SKU, unsaved
    parents: dict[str, str] = field(default_factory=dict)  # the SKU of each variant's
    unkept_stock: Counter[str] = field(default_factory=Counter)  # by product, of variants with no SKU
    problems: list[str] = field(default_factory=list)


def read_products(path: Path, *, encoding: str = "", sheet: str = "", decimal: str = "") -> ProductFile:
    known = {name for names in _NAMES.values() for name in names}
    with open_table(path, known, encoding=encoding, sheet=sheet) as table:
        reader = _Reader(table, decimal)
        add = reader.add_shopify if "handle" in reader.places else reader.add
        for line, row, attributes in reader.rows():
            add(line, row, attributes)
    return reader.finished()


class _Reader:
    def __init__(self, table: Table, decimal: str) -> None:
        self.table, self.found, self.skus_by_id = table, ProductFile(), dict[str, str]()
        self.places = _places(table.header)
        self.attribute_columns = AttributeColumns(table.header)
        prices = [
            self.places[role] for role in ("price", "sale_price", "former_price") if role in self.places
        ]
        self.numbers = Numbers(table, prices, decimal)

    def rows(self) -> Iterator[tuple[int, dict[str, str], Attributes]]:
        for line, cells in self.table:
            if len(cells) > len(self.table.header):
                self.found.problems.append(f"Left out line {line}: it is malformed.")
            else:
                yield (
                    line,
                    dict.fromkeys(_NAMES, "") | {role: clean(cells[at]) for role, at in self.places.items()},
                    self.attribute_columns.read(cells),
                )

    def add(self, line: int, row: dict[str, str], attributes: Attributes) -> None:
        """WooCommerce names a parent by its SKU, or as "id:44" if it has none."""
        sku = bare(row["sku"] or row["id"])
        self.skus_by_id |= {f"id:{bare(row['id'])}": sku}
        if "parent" in self.places:  # there, commas part several categories
            paths = re.split(r"(?<!\\), ?", row["category"])
            row["category"] = max(paths, key=_depth).replace("\\,", ",")
            row["also_in"] = "|".join([*paths, row["also_in"]])
            row["description"] = row["description"].replace("\\n", "\n")
        if self.keep(line, sku, row, attributes) and row["parent"]:
            self.found.parents[sku] = bare(row["parent"])

    def add_shopify(self, line: int, row: dict[str, str], attributes: Attributes) -> None:
        """The handle names the product. A variant is kept if it has a SKU, by which orders will name it."""
        handle, sku, products = bare(row["handle"]), bare(row["sku"]), self.found.products
        if handle not in products and not self.keep(
            line, handle, row | {"category": row["category"] or row["type"]}, attributes
        ):
            return
        if not sku or sku == handle:
            is_variant = row["title"] or row["option1"] or row["price"]  # other rows only add a picture
            if is_variant:
                self.found.unkept_stock[handle] += self.stock(line, row)
                products[handle].stock = self.found.unkept_stock[handle]
                products[handle].attributes = merged(products[handle].attributes, attributes)
        else:
            options = [row[f"option{n}"] for n in (1, 2, 3) if row[f"option{n}"] not in ("", "Default Title")]
            title = " - ".join(filter(None, [products[handle].title, " / ".join(options)]))
            if self.keep(line, sku, row | {"title": title, "description": ""}, attributes):
                self.found.parents[sku] = handle

    def keep(self, line: int, sku: str, row: dict[str, str], attributes: Attributes) -> bool:
        if not 0 < len(sku) <= _MAX_SKU or sku in self.found.products:
            fault = "repeats an earlier one" if sku in self.found.products else "is missing or too long"
            self.found.problems.append(f"Left out line {line}: its product id {fault}.")
            return False
        if not row["title"] and plain(sku) in _FOOTERS:
            return False
        price = self.price(line, row["sale_price"] or row["price"])
        former_price = self.price(line, row["price"] if row["sale_price"] else row["former_price"])
        category = _path(row["category"])
        self.found.products[sku] = Product(
            sku=sku,
            title=" ".join(unescape(row["title"]).split()),
            description=_without_html(row["description"] or row["summary"]),
            brand=row["brand"],
            category=category,
            also_in=[path for path in map(_path, split_values(row["also_in"])) if path not in ("", category)],
            attributes=attributes,
            price=price,
            former_price=former_price,
            stock=self.stock(line, row),
            is_published=_is_published(row),
        )
        return True

    def stock(self, line: int, row: dict[str, str]) -> int:
        """Returns how many can be sold. That is plenty if they are not counted, or can be backordered."""
        if _word(row["in_stock"]) in _SOLD_OUT:
            return 0
        is_uncounted = "tracker" in self.places and not row["tracker"]
        takes_backorders = _word(row["backorders"]) in _BACKORDERS or "backorder" in _word(row["in_stock"])
        if is_uncounted or takes_backorders or row["stock"] in ("", "parent"):
            return _PLENTY
        count = self.numbers.read(row["stock"].removeprefix("'"))
        if count is not None:
            return min(max(math.ceil(count), 0), _MAX_STOCK)
        if _word(row["stock"]) in _SOLD_OUT:
            return 0
        self.found.problems.append(
            f"Line {line} has the bad stock {row['stock'][:40]!r}, and is kept in stock."
        )
        return _PLENTY

    def price(self, line: int, cell: str) -> Decimal | None:
        price = self.numbers.read(cell)
        if price is not None and 0 <= price <= _MAX_PRICE:
            return round(price, 2)
        if cell:
            self.found.problems.append(f"Line {line} has the bad price {cell[:40]!r}, and is kept without.")
        return None

    def finished(self) -> ProductFile:
        """A variant takes what it lacks from its parent, and a parent with no price takes the lowest."""
        products, named = self.found.products, self.found.parents
        named = {sku: self.skus_by_id.get(parent, parent) for sku, parent in named.items()}
        self.found.parents = {sku: up for sku, up in named.items() if up in products and up not in named}
        variants = sorted(self.found.parents, key=lambda sku: products[sku].price or _MAX_PRICE)
        for variant, parent in ((products[sku], products[named[sku]]) for sku in variants):
            variant.brand, variant.category = (
                variant.brand or parent.brand,
                variant.category or parent.category,
            )
            parent.attributes = merged(parent.attributes, variant.attributes)
            if not variant.is_published:
                variant.stock = 0
            parent.price = variant.price if parent.price is None else parent.price
        return self.found


def _places(header: list[str]) -> dict[str, int]:
    """A name may have a unit after it, as in "Price (EUR)"."""
    spelled = [plain(name) for name in header], [plain(name.partition("(")[0]) for name in header]
    places: dict[str, int] = {}
    for role, names in _NAMES.items():
        found = [cells.index(name) for cells in spelled for name in names if name in cells]
        places |= {role: found[0]} if found else {}
    if not places.keys() & {"sku", "id", "handle"}:
        raise FileError(
            f"No column is called product_id, SKU, Handle or ID. There are: {', '.join(header[:40])}."
        )
    if "title" not in places and "description" in places:
        places["title"] = places.pop("description")
    return places


def _word(cell: str) -> str:
    return plain(bare(cell))


def _is_published(row: dict[str, str]) -> bool:
    if bare(row["published"]).lstrip("'") == "-1":
        return False
    return _NOT_SHOWN.isdisjoint(_word(row[role]) for role in ("published", "status", "visibility"))


def _path(category: str) -> str:
    return CATEGORY_SEPARATOR.join(filter(None, map(str.strip, unescape(category).split(">"))))


def _depth(category: str) -> int:
    return category.count(">")


def _without_html(text: str) -> str:
    text = unescape(_TAG.sub("", _BREAK.sub("\n", _HIDDEN.sub("", text))))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
