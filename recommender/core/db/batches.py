"""Many values, a statement's worth at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(values: Iterable[T], size: int = 900) -> Iterator[list[T]]:
    """Lists of up to `size` values. The default fits in one `IN (…)` on every database."""
    iterator = iter(values)
    while batch := list(islice(iterator, size)):
        yield batch
