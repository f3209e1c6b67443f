"""The columns that a mailing tool needs, as exported lists, audiences and segments share them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from urllib.parse import urljoin

from recommender.catalog import Item, Price
from recommender.identity import click_tokens

PRICE_COLUMNS = ("price", "was", "currency")
PRODUCT_COLUMNS = ("title", *PRICE_COLUMNS, "image", "url")

Row = Mapping[str, object]


def price_cells(price: Price | None) -> Row:
    if price is None:
        return {}
    return {"price": price.amount, "was": price.was, "currency": price.currency}


def product_cells(item: Item, price: Price | None, token: str, base_url: str) -> Row:
    """Returns `PRODUCT_COLUMNS`, with absolute addresses. With a token, the link counts its clicks."""
    cells = {"title": item.title, **price_cells(price)}
    if item.image:
        cells["image"] = urljoin(base_url, item.image)
    if item.url:
        url = click_tokens.with_token(item.url, token) if token else item.url
        cells["url"] = urljoin(base_url, url)
    return cells


def as_table(rows: Iterable[Row], columns: Sequence[str]) -> Iterator[Sequence[object]]:
    """Yields the header, and then each row's cells. A cell that a row lacks is empty."""
    yield columns
    for row in rows:
        yield [row.get(column) for column in columns]


def as_wide_table(
    rows: Iterable[Row], shared: Sequence[str], repeated: Sequence[str], width: int
) -> Iterator[Sequence[object]]:
    """Like `as_table`, but adjacent rows that agree in the first `shared` column become one.

    The `repeated` columns come `width` times, as "title_1", "title_2" and so on.
    """
    header = list(shared)
    for number in range(1, width + 1):
        header += [f"{column}_{number}" for column in repeated]

    def merged(group: Iterable[Row]) -> Row:
        cells: dict[str, object] = {}
        for number, row in enumerate(group, 1):
            cells |= {column: row.get(column) for column in shared}
            cells |= {f"{column}_{number}": row.get(column) for column in repeated}
        return cells

    return as_table((merged(group) for _key, group in groupby(rows, itemgetter(shared[0]))), header)
