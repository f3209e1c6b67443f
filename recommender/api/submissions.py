"""From an event or a rating that a caller reports to the rows that stand for it."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from recommender.api.errors import UnusableError
from recommender.api.serializers import LIST_KINDS, ORDER_KINDS
from recommender.catalog import get_catalog
from recommender.core.currencies import currency_code
from recommender.engine.terms import Route
from recommender.identity import click_tokens
from recommender.models import Event, Rating
from recommender.privacy.retention import MAX_LATENESS
from recommender.tracking.rows import InvalidEventError, make_row

MAX_CLOCK_SKEW = timedelta(minutes=5)  # by which a caller's clock may be ahead

_DETAILS = ("order", "line", "quantity", "price", "currency", "rating", "review")


class Submission:
    """One reported event with its row. Raises `UnusableError` if it is well formed but cannot be stored."""

    def __init__(self, fields: Mapping[str, Any], person: str, products: Mapping[str, Any]) -> None:
        self.fields = fields
        self.kind = fields["kind"]
        self.person = "" if self.kind == "refund" else person
        if not person and self.kind not in ORDER_KINDS:
            raise UnusableError({"customer": "Name a customer or a visitor."})
        self.time = _time(fields.get("time"))
        self.slot = self._slot() if self.kind in LIST_KINDS or "token" in fields else None
        self.row = None if self.kind in LIST_KINDS else self._row(products)
        self.untracked_reason = ""  # why it is not stored

    def belongs_to(self, person: str) -> None:
        self.person = person
        if self.row:
            self.row.person = person

    def _slot(self) -> tuple[UUID, int]:
        if not (slot := click_tokens.read(self._required("token"))):
            raise UnusableError({"token": "Is not the token of a recommendation."})
        return slot

    def _row(self, products: Mapping[str, Any]) -> Event | Rating:
        product = products.get(self._required("product"))
        if product is None:
            raise UnusableError({"product": f"There is no product {self.fields['product']!r}."})
        if self.kind in ORDER_KINDS:
            self._required("order")
            _check_currency(self.fields.get("currency", ""))
        details = {name: self.fields[name] for name in _DETAILS if name in self.fields}
        try:
            row = make_row(self.kind, product, self.person, self.time, **details)
        except InvalidEventError as error:
            raise UnusableError(str(error)) from None
        if isinstance(row, Event) and self.kind == "view":
            row.route = Route[self.fields.get("route", "unknown").upper()].value
            row.seconds = self.fields.get("seconds", 0)
        return row

    def _required(self, name: str) -> str:
        if name not in self.fields:
            raise UnusableError({name: f"Is needed for an event of the kind {self.kind!r}."})
        return self.fields[name]


def _check_currency(text: str) -> None:
    is_the_shops_own = text.upper() == get_catalog().currency.upper()
    if text and not is_the_shops_own and not currency_code(text):
        raise UnusableError({"currency": 'Is not a currency. Send a code such as "GBP".'})


def _time(given: datetime | None) -> datetime:
    now = timezone.now()
    if given is None:
        return now
    age = timedelta(seconds=now.timestamp() - given.timestamp())
    if age < -MAX_CLOCK_SKEW:
        raise UnusableError({"time": "Is in the future."})
    if age > MAX_LATENESS:
        raise UnusableError({"time": f"Is over {MAX_LATENESS.days} days ago. Import it from a file."})
    if not settings.USE_TZ:
        given = timezone.make_naive(given, timezone.get_default_timezone())
    return min(given, now)
