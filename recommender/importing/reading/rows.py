"""Understands one row, whose customer and product are known."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from recommender.conf import conf
from recommender.engine.terms import Kind
from recommender.identity.file_customers import CustomerFilter, FileCustomer
from recommender.importing.errors import Cause, RowError
from recommender.importing.lines import (
    CANCELLED,
    RETURN,
    Page,
    cells_as_json,
    format_time,
    parse_time,
    storage_zone,
)
from recommender.importing.options import Meaning, Options
from recommender.importing.reading import headers
from recommender.importing.reading.amounts import SALE_ROLES, Amounts, Sale
from recommender.importing.reading.cells import CellPicker
from recommender.importing.reading.columns import Columns
from recommender.importing.reading.dates import CLOCK, Dates
from recommender.importing.reading.formats import Format
from recommender.importing.reading.references import Keys
from recommender.importing.reading.scales import RatingScale
from recommender.importing.reading.statuses import Statuses
from recommender.importing.reading.words import clean, event_of, id_of, is_blank, is_no
from recommender.importing.tables import plain
from recommender.models import Rating
from recommender.models.base import fingerprint

_MEMORY = 10_000
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # before it lie only placeholders for "no date"
_CLOCK_SKEW = timedelta(minutes=10)
_PURCHASE, _RATING = Kind.PURCHASE.value, Kind.RATING.value
_BROWSING = Kind.VIEW, Kind.WISHLIST, Kind.CART
_NO_SALE = Sale("1", "0", None, "")

# A fingerprint starts with its day, so that a day's events lie side by side in the unique index.
_DAY_BITS, _HASH_BITS = 11, 51
_HASH = 2**_HASH_BITS - 1


def implied_kind(columns: Columns) -> int | None:
    """Of a row that names no kind of event and has no rating."""
    date = plain(columns.name("timestamp"))
    if date in headers.VIEW_DATES:
        return Kind.VIEW.value
    if date in headers.RETURN_DATES:
        return RETURN
    if "rating" in columns:  # beside a rating, a price or an order number may only say what was rated
        return (
            _PURCHASE
            if columns.has_any("quantity", "net_quantity") or len(columns.at("order_id", "price")) == 2
            else None
        )
    return _PURCHASE if date in headers.ORDER_DATES or columns.has_any("order_id", *SALE_ROLES) else None


def _oldest_kept(zone: tzinfo) -> str:
    """Returns the time before which purchases and ratings are pruned, or "" if they are kept for good."""
    days = conf.purchase_retention_days
    return "" if days is None else format_time(datetime.now(UTC) - timedelta(days=days), zone)


class _Meaning(NamedTuple):
    """What a row says, apart from who, what and when."""

    rating: float | None
    kind: int | None = None  # None if the row is only a rating
    is_cancelled: bool = False
    sale: Sale = _NO_SALE


class RowReader:
    """Cells repeat, so each distinct group of them is read once."""

    def __init__(
        self,
        columns: Columns,
        options: Options,
        amounts: Amounts,
        statuses: Statuses,
        scale: RatingScale,
        dates: Dates,
        form: Format,
    ) -> None:
        self._needs_first_row = form.folds_orders and "payment_status" in columns
        self._options, self._implied = options, implied_kind(columns)
        self._amounts, self._dates = amounts, dates
        self._has_order_zero = columns.has_order_zero
        self._without_kind = Cause.BAD_EVENT if "event" in columns else Cause.BAD_RATING
        self._zone, self._latest = storage_zone(), datetime.now(UTC) + _CLOCK_SKEW
        self._oldest_kept = _oldest_kept(self._zone)
        self._own_cells = columns.getter("timestamp", "time_of_day", "order_id", "review")
        self._picker = CellPicker(columns)
        self._meaning_cells = self._picker.pick
        remember = lru_cache(_MEMORY)
        self._meaning = remember(self._read_meaning)
        self._time = remember(self._read_time)
        self._rating = remember(scale.read)
        self._order_id = remember(self._read_order_id)
        self._event_of = remember(event_of)
        self._status = remember(statuses.meaning)

    def check_rating(self, cells: list[str]) -> None:
        """Raises `FileError` if a row that is skipped anyway shows that the file is on another scale."""
        rating = self._picker.named(self._meaning_cells(cells)).rating
        with suppress(RowError):
            self._rating(rating)

    def read(
        self,
        number: int,
        cells: list[str],
        customer: FileCustomer,
        keys: Keys,
        opted_out: CustomerFilter | None,
        page: Page,
    ) -> None:
        """Adds to the page, or raises `RowError`."""
        date, clock, order, review = self._own_cells(cells)
        rating, kind, cancelled, sale = self._meaning(self._meaning_cells(cells))
        (name, person, _address), (product, variant), (time, day) = customer, keys, self._time(date, clock)
        order = (order and sale is not _NO_SALE and self._order_id(order)) or None
        if not (person or order):
            raise RowError(Cause.NO_CUSTOMER)
        if opted_out and not opted_out.admits(customer, parse_time(time), order):
            raise RowError(Cause.OPTED_OUT)
        if time < self._oldest_kept and kind not in _BROWSING:
            raise RowError(Cause.TOO_OLD, date)
        if rating is not None and person:
            page.ratings.append(
                (person, product, rating, review and clean(review)[: Rating.MAX_REVIEW], time)
            )
        if kind is None:
            return
        quantity, refunded, price, currency, _is_return, _is_free = sale
        mark = day | fingerprint(f"{name}\0{variant or product}\0{kind}\0{time}\0{order}\0{quantity}") & _HASH
        kind = CANCELLED if cancelled else kind
        source = cells_as_json(cells) if kind < 0 else ""
        line = (
            person,
            product,
            variant,
            kind,
            time,
            order,
            quantity,
            refunded,
            price,
            currency,
            mark,
            number,
            source,
        )
        (page.returns if kind == RETURN else page.events).append(line)

    def _read_meaning(self, picked: tuple[str, ...]) -> _Meaning:
        cells = self._picker.named(picked)
        status = self._status(cells.statuses) if is_no(cells.cancelled) else Meaning.CANCELLED
        if status == Meaning.UNPAID:
            raise RowError(Cause.PENDING, " ".join(cells.statuses))
        if not is_no(cells.parent_line):
            raise RowError(Cause.PART)
        if self._needs_first_row and not (any(cells.statuses) or cells.order_total):
            raise RowError(Cause.STRAY_LINE)  # nothing says whether it was paid
        stated = self._stated_kind(cells.event)
        is_rated = not is_blank(cells.rating) if stated is None else stated == _RATING
        rating = self._rating(cells.rating) if is_rated else None
        was_bought_too = bool(cells.quantity or cells.net_quantity)
        if stated == _RATING or (is_rated and not was_bought_too):
            return _Meaning(rating)
        kind = self._implied if stated is None else stated
        if kind is None:
            raise RowError(self._without_kind)
        if kind not in (_PURCHASE, RETURN):
            return _Meaning(rating, kind)
        is_cancelled = status == Meaning.CANCELLED
        sale = self._amounts.sale(cells, is_cancelled=is_cancelled)
        if kind == RETURN or sale.is_return:
            return _Meaning(rating, RETURN, sale=sale)
        if sale.is_free and stated is None and not is_cancelled:
            raise RowError(Cause.FREE)
        return _Meaning(rating, kind, is_cancelled or sale.refunded == sale.quantity, sale)

    def _read_order_id(self, cell: str) -> str:
        if self._has_order_zero and cell.strip() == "0":
            return "0"
        return id_of(cell)

    def _stated_kind(self, cell: str) -> int | None:
        text = self._options.event if is_blank(cell) else cell
        kind = self._event_of(text)
        if text and kind is None:
            raise RowError(Cause.BAD_EVENT, text)
        return kind

    def _read_time(self, date: str, clock: str) -> tuple[str, int]:
        """Returns a row's time as text, and its day as the start of a fingerprint."""
        text = date or self._options.date
        if clock and CLOCK.fullmatch(clock.strip()) and ":" not in (day := text.removesuffix(" 00:00:00")):
            text = f"{day} {clock}"
        time = self._dates.read(text)
        if not time or time < _EARLIEST:
            raise RowError(Cause.BAD_DATE, text)
        if time > self._latest:
            raise RowError(Cause.FUTURE, text)
        is_spelled = (
            time.tzinfo is self._zone and len(text) in (19, 20) and text[4:17:3] in ("--T::", "-- ::")
        )
        when = f"{text[:10]} {text[11:19]}" if is_spelled else format_time(time, self._zone)
        return when, (time - _EARLIEST).days % 2**_DAY_BITS << _HASH_BITS
