"""Understands one row, whose customer and product are known."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache

from recommender.engine.terms import Kind
from recommender.importing.errors import Cause, RowError
from recommender.importing.lines import CANCELLED, RETURN, Customer, Page, kept, moment, stamp, storage_zone
from recommender.importing.options import Options
from recommender.importing.reading import headers
from recommender.importing.reading.amounts import SALE_ROLES, Amounts, Sale
from recommender.importing.reading.columns import Columns
from recommender.importing.reading.dates import CLOCK, Dates
from recommender.importing.reading.people import Doorkeeper
from recommender.importing.reading.references import Keys
from recommender.importing.reading.words import event_of, id_of, is_blank, is_cancelled, tidy
from recommender.importing.tables import Table, plain
from recommender.models import Rating
from recommender.models.base import fingerprint

_MEMORY = 10_000  # distinct cells of each column
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # before it lie only placeholders for "no date"
_CLOCK_SKEW = timedelta(minutes=10)
_PURCHASE, _RATING = Kind.PURCHASE.value, Kind.RATING.value
_NO_SALE = Sale("1", "0", None, "", is_return=False)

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


class RowReader:
    """Cells repeat, so each distinct one is read once."""

    def __init__(self, table: Table, columns: Columns, options: Options) -> None:
        remember, amounts = lru_cache(_MEMORY), Amounts(table, columns, options)
        self._options, self._implied = options, implied_kind(columns)
        self._without_kind = Cause.BAD_EVENT if "event" in columns else Cause.BAD_RATING
        self._dates = Dates(table, columns.places.get("timestamp", 0), options.dates)
        self._zone, self._latest = storage_zone(), datetime.now(UTC) + _CLOCK_SKEW
        self._cells = columns.getter("event", "timestamp", "time_of_day", "order_id", "rating", "review")
        self._sale_cells = columns.getter(*SALE_ROLES, "currency")
        self._status_cells = columns.getter("status", "payment_status", "cancelled")
        self._sale, self._rating, self._id = remember(amounts.sale), remember(amounts.rating), remember(id_of)
        self._kind, self._time = remember(self._read_kind), remember(self._read_time)
        self._is_cancelled = remember(is_cancelled)

    def read(
        self,
        number: int,
        cells: list[str],
        customer: Customer,
        keys: Keys,
        door: Doorkeeper | None,
        page: Page,
    ) -> None:
        """Adds to the page, or raises `RowError`."""
        event, date, clock, order, rating, review = self._cells(cells)
        (name, person), (product, variant), (time, day) = customer, keys, self._time(date, clock)
        order, cancelled = self._id(order) or None, self._is_cancelled(self._status_cells(cells))
        if door and not door.admits(customer, moment(time), order):
            raise RowError(Cause.OPTED_OUT)
        kind, is_rated, is_stated = self._kind(event, rating, rating and any(self._sale_cells(cells)[:2]))
        if not (person or (order and kind in (_PURCHASE, RETURN))):
            raise RowError(Cause.NO_CUSTOMER)
        if is_rated and person:
            text = review and tidy(review)[: Rating.MAX_REVIEW]
            page.ratings.append((person, product, self._rating(rating), text, time))
        if kind == _RATING:
            return
        is_sale = kind in (_PURCHASE, RETURN)
        quantity, refunded, price, currency, is_return = (
            self._sale(self._sale_cells(cells)) if is_sale else _NO_SALE
        )
        kind, order = RETURN if is_return else kind, order if is_sale else None
        if price == "0" and kind == _PURCHASE and not is_stated:
            raise RowError(Cause.FREE)
        mark = day | fingerprint(f"{name}\0{variant or product}\0{kind}\0{time}\0{order}\0{quantity}") & _HASH
        if kind == _PURCHASE and (cancelled or refunded == quantity):
            kind = CANCELLED
        source = kept(cells) if kind < 0 else ""
        (page.returns if kind == RETURN else page.events).append(
            (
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
        )

    def _read_kind(self, event: str, rating: str, has_quantity: object) -> tuple[int, bool, bool]:
        """The kind, whether the row holds a rating, and whether the kind was stated, not implied."""
        if text := self._options.event if is_blank(event) else event:
            if (kind := event_of(text)) is None:
                raise RowError(Cause.BAD_EVENT, text)
            return kind, kind == _RATING, True
        if not is_blank(rating):
            return self._implied if has_quantity and self._implied else _RATING, True, False
        if self._implied is None:
            raise RowError(self._without_kind)
        return self._implied, False, False

    def _read_time(self, date: str, clock: str) -> tuple[str, int]:
        """Its stamp, and its day as a fingerprint starts."""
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
        when = f"{text[:10]} {text[11:19]}" if is_spelled else stamp(time, self._zone)
        return when, (time - _EARLIEST).days % 2**_DAY_BITS << _HASH_BITS
