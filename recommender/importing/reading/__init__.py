"""Understands a table, a page of rows at a time. It asks the database, and writes nothing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

from django.utils.translation import gettext as _

from recommender.core.db import batched
from recommender.identity.file_customers import CustomerFilter, FileCustomer
from recommender.importing.errors import Cause, FileError, RowError
from recommender.importing.lines import Page, Skip, cells_as_json
from recommender.importing.mending import Origin, as_original
from recommender.importing.options import PRICES, Options
from recommender.importing.reading import formats
from recommender.importing.reading.amounts import NUMBER_ROLES, Amounts
from recommender.importing.reading.columns import PAID_SHARE_HEADER, Columns
from recommender.importing.reading.currencies import Currencies
from recommender.importing.reading.dates import Dates
from recommender.importing.reading.headers import ROLES
from recommender.importing.reading.numbers import Numbers
from recommender.importing.reading.orders import unfolded, whole_rows
from recommender.importing.reading.people import People, owner_of_damaged_row
from recommender.importing.reading.references import References
from recommender.importing.reading.rows import RowReader, implied_kind
from recommender.importing.reading.scales import RatingScale
from recommender.importing.reading.statuses import STATUS_ROLES, Statuses, ask_about_unknown
from recommender.importing.reading.totals import Totals
from recommender.importing.reading.words import bare, event_of, is_blank
from recommender.importing.report import Report
from recommender.importing.tables import Row, Table, open_table

_PAGE_ROWS = 5000


@contextmanager
def open_reader(path: Path, options: Options, report: Report) -> Iterator["Reader"]:
    with open_table(path, formats.HEADER_NAMES, encoding=options.encoding, sheet=options.sheet) as table:
        yield Reader(table, options, report)


class Reader:
    """Writes what it finds into the report as it goes, so that a refused file can be shown too."""

    def __init__(self, table: Table, options: Options, report: Report) -> None:
        self.origin = Origin.of(table)
        if self.origin:
            self.table = as_original(table)
            self._format = formats.named(self.origin.format)
            options = self.origin.complete(options)
        else:
            self.table = unfolded(table)
            self._format = formats.recognise(self.table.header)
        self.options, self._report = options, report
        report.form = ", ".join(filter(None, [self._format.name, table.form]))
        report.digest, report.header = table.digest, self.table.header

        self._references = References()
        self._columns = columns = Columns.of(self.table, self._format, options.columns, self._references)
        report.columns = columns.places
        self._people = People(options.users, options.guests)
        self._numbers = Numbers(self.table, columns.at(*NUMBER_ROLES), options.decimal)
        self._dates = Dates(self.table, columns.places.get("timestamp", 0), options.dates, self._format.dates)
        self._who, self._product = columns.getter("customer_id", "email"), columns.getter("product_id")

    def pages(self, max_rows: int | None = None) -> Iterator[Page]:
        """Raises `FileError`, at any point, if the file cannot be understood."""
        self._check_columns()
        options, report = self.options, self._report
        names = [self._columns.name(role) for role in STATUS_ROLES if role in self._columns]
        statuses = Statuses(self._format, options.statuses, names)
        places, product = self._columns.at(*STATUS_ROLES), self._columns.places["product_id"]
        report.statuses = statuses.count(
            whole_rows(self.table, self._columns), self.table.header, places, product
        )
        ask_about_unknown(report.statuses)

        currencies = Currencies(self._columns, options.currency, report.remarks)
        amounts = Amounts(self._numbers, currencies, self._columns, options.totals)
        totals = Totals(self._columns, self._format, amounts, statuses, options.totals)
        report.remarks += totals.survey(islice(whole_rows(self.table, self._columns), max_rows))
        rows: Iterator[Row] = islice(whole_rows(self.table, self._columns), max_rows)
        if totals.has_order_amounts:
            rows = self._with_paid_shares(rows, totals)

        scale = RatingScale(self._numbers, options.scale)
        row_reader = RowReader(self._columns, options, amounts, statuses, scale, self._dates, self._format)
        return (self._page(some, row_reader) for some in batched(rows, _PAGE_ROWS))

    def as_origin(self) -> Origin:
        """Returns how the file has been read so far, for its skipped rows to be read in the same way."""
        options = replace(
            self.options,
            columns={role: self._columns.name(role) for role in ROLES},
            totals=self.options.totals or PRICES,
            dates=self._dates.order or self._format.dates,
            decimal=self._numbers.mark or self.table.decimal,
            encoding="",
            sheet="",
        )
        earlier = self.origin.digests if self.origin else []
        return Origin(asdict(options), self._format.name, [*earlier, self.table.digest])

    def _check_columns(self) -> None:
        columns, options = self._columns, self.options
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
        if columns.question:
            raise FileError(columns.question, "role")

    def _with_paid_shares(self, rows: Iterator[Row], totals: Totals) -> Iterator[Row]:
        """Adds a last cell with the share that the order's discount leaves. Skipped rows keep it."""
        is_mended = "paid_share" in self._columns
        if not is_mended:
            self._columns.add("paid_share", PAID_SHARE_HEADER)
            self._report.header = self._columns.header
        order = self._columns.places["order_id"]

        def with_share(row: Row) -> Row:
            line, cells = row
            own, share = (cells[:-1], cells[-1]) if is_mended else (cells, "")
            return line, [*own, share or totals.share(cells[order])]

        return map(with_share, rows)

    def _page(self, rows: list[Row], row_reader: RowReader) -> Page:
        who, product, read = self._who, self._product, row_reader.read
        width = len(self._columns.header) + 1
        grid = [cells for _number, cells in rows]
        for cells in grid:
            cells.append("")  # for `Columns.getter`
        present = set(map(who, grid))
        page = Page(len(rows), rows[-1][0], self._people.load(present))
        customers = self._people.known
        products = self._references.find(set(map(product, grid)))
        owners = (customers.get(cells) or owner_of_damaged_row(cells) for cells in present)
        orders = map(bare, map(self._columns.getter("order_id"), grid))
        opted_out = CustomerFilter.of(owners, orders, names_accounts=bool(self.options.users))
        for number, cells in rows:
            customer, keys = customers.get(who(cells)), products.get(product(cells))
            try:
                if len(cells) != width:
                    raise RowError(Cause.MALFORMED)
                if not (customer and keys):
                    row_reader.check_rating(cells)
                    raise self._fault(cells, has_product=bool(keys))
                read(number, cells, customer, keys, opted_out, page)
            except RowError as error:
                owner = customer or owner_of_damaged_row(who(cells))
                page.skips.append(_skip(number, cells, error, owner, opted_out))
        return page

    def _fault(self, cells: list[str], *, has_product: bool) -> RowError:
        if has_product:
            return RowError(Cause.BAD_ID, " ".join(self._who(cells)))
        reference = self._product(cells)
        return RowError(Cause.NO_PRODUCT if is_blank(reference) else Cause.UNKNOWN_PRODUCT, reference)


def _skip(
    number: int, cells: list[str], error: RowError, customer: FileCustomer, opted_out: CustomerFilter | None
) -> Skip:
    if error.cause == Cause.OPTED_OUT or (opted_out and opted_out.has_opted_out(customer)):
        return Skip(number, Cause.OPTED_OUT.value, "", "", "")
    return Skip(number, error.cause.value, error.value, customer.person, cells_as_json(cells))
