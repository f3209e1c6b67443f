"""Understands a table, a page of rows at a time. It asks the database, and writes nothing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.utils.translation import gettext as _

from recommender.core.db import batched
from recommender.identity.file_customers import CustomerFilter, FileCustomer
from recommender.importing.errors import Cause, FileError, RowError
from recommender.importing.lines import Page, Skip, kept
from recommender.importing.options import Options
from recommender.importing.reading.columns import Columns
from recommender.importing.reading.headers import KNOWN
from recommender.importing.reading.orders import continued, unfolded
from recommender.importing.reading.people import People, owner_of_damaged_row
from recommender.importing.reading.references import References
from recommender.importing.reading.rows import RowReader, implied_kind
from recommender.importing.reading.words import bare, event_of, is_blank
from recommender.importing.report import Report
from recommender.importing.tables import Row, Table, open_table


@contextmanager
def opened(path: Path, options: Options) -> Iterator["Reader"]:
    with open_table(path, KNOWN, encoding=options.encoding, sheet=options.sheet) as table:
        yield Reader(table, options)


class Reader:
    def __init__(self, table: Table, options: Options) -> None:
        self.table, self._options, self._references = unfolded(table), options, References()
        self.columns = columns = Columns.of(self.table, options.columns, self._references)
        self._people = People(columns, options.users)
        self._rows = RowReader(self.table, columns, options)
        self._who = columns.getter("customer_id", "email")
        self._product, self._order = columns.getter("product_id"), columns.getter("order_id")

    def report(self) -> Report:
        """Of the file's form and columns, with nothing counted yet."""
        return Report(self.table.form, self.table.header, self.columns.places)

    def pages(self, size: int = 5000) -> Iterator[Page]:
        """Raises `FileError`, at any point, if the file cannot be understood."""
        self._check()
        return map(self._page, batched(continued(self.table, self.columns), size))

    def _check(self) -> None:
        columns, options = self.columns, self._options
        if "product_id" not in columns:
            raise columns.missing(_("the product (product_id)"))
        if not columns.has_any("customer_id", "email", "order_id"):
            raise columns.missing(_("the customer (customer_id) or the order (order_id)"))
        if "timestamp" not in columns and not options.date:
            raise columns.missing(_("the date (timestamp)"), "date")
        if options.date and not re.match(r"\d{4}-\d\d-\d\d", options.date):
            raise FileError(_("“%s” is not a date such as 2025-01-31.") % options.date, "date")
        if options.event and event_of(options.event) is None:
            raise FileError(_("“%s” is not a kind of event.") % options.event, "event")
        if not (options.event or columns.has_any("event", "rating")) and implied_kind(columns) is None:
            raise FileError(_("Nothing in the file says whether its rows are purchases or views."), "event")

    def _page(self, rows: list[Row]) -> Page:
        who, product, read, width = self._who, self._product, self._rows.read, len(self.table.header) + 1
        grid = [cells for _number, cells in rows]
        for cells in grid:
            cells.append("")  # for `Columns.getter`
        present = set(map(who, grid))
        page = Page(len(rows), rows[-1][0], self._people.meet(present))
        customers = self._people.known
        products = self._references.find(set(map(product, grid)))
        owners = [customers.get(cells) or owner_of_damaged_row(cells) for cells in present]
        orders = map(bare, map(self._order, grid))
        opted_out = CustomerFilter.of(owners, orders, names_accounts=bool(self._options.users))
        for number, cells in rows:
            customer, keys = customers.get(who(cells)), products.get(product(cells))
            try:
                if not (customer and keys and len(cells) == width):
                    raise self._fault(cells, has_product=bool(keys))
                read(number, cells, customer, keys, opted_out, page)
            except RowError as error:
                owner = customer or owner_of_damaged_row(who(cells))
                page.skips.append(self._skip(number, cells, error, owner, opted_out))
        return page

    def _fault(self, cells: list[str], *, has_product: bool) -> RowError:
        if len(cells) > len(self.table.header) + 1:
            return RowError(Cause.MALFORMED, cells[-2])
        if has_product:
            return RowError(Cause.BAD_ID, " ".join(self._who(cells)))
        reference = self._product(cells)
        return RowError(Cause.NO_PRODUCT if is_blank(reference) else Cause.UNKNOWN_PRODUCT, reference)

    def _skip(
        self,
        number: int,
        cells: list[str],
        error: RowError,
        customer: FileCustomer,
        opted_out: CustomerFilter | None,
    ) -> Skip:
        if error.cause == Cause.OPTED_OUT or (opted_out and opted_out.has_opted_out(customer)):
            return Skip(number, Cause.OPTED_OUT.value, "", "", "")
        return Skip(number, error.cause.value, error.value, customer.person, kept(cells))
