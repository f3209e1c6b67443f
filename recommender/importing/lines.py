"""A file's rows once they are understood."""

import json
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from recommender.core.db import our_connection
from recommender.identity.file_customers import FileCustomer

RETURN, CANCELLED = -1, -2  # kinds of line that never become an event


class Line(NamedTuple):
    """An event or a return. Up to `fingerprint`, it is a row of `Event` as the driver takes it."""

    person: str
    product: str
    variant: str
    kind: int
    time: str  # see `format_time`
    order: str | None
    quantity: str
    refunded: str
    price: str | None
    currency: str
    fingerprint: int
    number: int  # of its line in the file
    cells: str  # as JSON, where it may yet be skipped


class RatingLine(NamedTuple):
    person: str
    product: str
    value: float
    review: str
    time: str


class Skip(NamedTuple):
    number: int
    cause: str
    value: str
    person: str
    cells: str  # as JSON; "" where they must not be kept


@dataclass
class Page:
    """What a few thousand rows came to. Plain tuples stand for the named ones, being quicker to make."""

    rows: int
    last_line: int
    customers: set[FileCustomer]  # those who have an account or an address
    events: list[tuple] = field(default_factory=list)
    returns: list[tuple] = field(default_factory=list)
    ratings: list[tuple] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)


def cells_as_json(cells: list[str]) -> str:
    """Returns a row as it was, without the empty cell that `Columns.getter` needs."""
    return json.dumps(cells[:-1])


def storage_zone() -> tzinfo:
    """The zone in which our database reads a time that has none."""
    return our_connection().timezone or timezone.get_default_timezone()


def format_time(time: datetime, zone: tzinfo) -> str:
    """Returns a time as text that sorts, and that each database takes as it is."""
    return time.astimezone(zone).isoformat(" ")[:-6]


def parse_time(text: str) -> datetime:
    """Returns the time that `format_time` wrote, as the ORM would give it."""
    return datetime.fromisoformat(text).replace(tzinfo=storage_zone() if settings.USE_TZ else None)
