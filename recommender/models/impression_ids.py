"""The ids of served pages and of their impressions. Links carry them before any row is written.

A page's id is a 64-bit integer that sorts by time: Unix milliseconds, and then a serial number.
An impression's id is a UUID that holds its page's id and its index there, so that it needs no row.
"""

from datetime import datetime
from itertools import count
from secrets import randbits
from typing import NamedTuple
from uuid import UUID
from zlib import crc32

from recommender.core.runtime import worker

_SERIAL_BITS = 21
_INDEX_BITS = 3
_CHECKSUM_BITS = 32
_PLACE_VERSION = 8  # the version of UUID whose layout an application chooses

MAX_LISTS = 2**_INDEX_BITS  # of one stored page

# Each process counts from a random start. So two pages get one id only if two processes make them in the
# same millisecond, and then once in two million times.
_serial_numbers = worker.state(lambda: count(randbits(_SERIAL_BITS)))


class Place(NamedTuple):
    """Where an impression is stored."""

    page_id: int
    list_index: int


def new_page_id(time: datetime) -> int:
    return first_page_id(time) + next(_serial_numbers()) % 2**_SERIAL_BITS


def first_page_id(time: datetime) -> int:
    """Returns the lowest id that a page of this millisecond can have."""
    microseconds = round(time.timestamp() * 1_000_000)
    return (microseconds // 1000) << _SERIAL_BITS


def impression_id(place: Place, products: list[str]) -> UUID:
    """Returns the id of the list at a place.

    It holds a checksum of the products. Should two pages get one id, a click on the one that was not
    stored then finds no list, and not another person's.
    """
    milliseconds, serial = divmod(place.page_id, 2**_SERIAL_BITS)
    checksum = crc32(" ".join(products).encode(errors="replace"))
    payload = (serial << _INDEX_BITS | place.list_index) << _CHECKSUM_BITS | checksum
    return timely_uuid(_PLACE_VERSION, milliseconds, payload)


def place_of(impression: UUID) -> Place | None:
    """Returns the place that an id names, or None if `impression_id` did not make it."""
    milliseconds, payload = impression.int >> 80, impression.int % 2**61
    if impression.version != _PLACE_VERSION or milliseconds >= 2 ** (63 - _SERIAL_BITS):
        return None
    serial, list_index = divmod(payload >> _CHECKSUM_BITS, MAX_LISTS)
    return Place(milliseconds << _SERIAL_BITS | serial % 2**_SERIAL_BITS, list_index)


def timely_uuid(version: int, milliseconds: int, payload: int) -> UUID:
    """Returns a UUID that sorts by time, whatever its version. `payload` has up to 61 bits."""
    # The standard fixes the first two bits. Without the third, their byte could be 0x80, with which MariaDB
    # takes a version 8 UUID for invalid and stores zeros.
    variant = 0b101
    return UUID(int=milliseconds << 80 | version << 76 | variant << 61 | payload)
