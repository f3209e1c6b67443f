"""Team-draft interleaving (Radlinski, Kurup and Joachims, 2008): one list out of two, fair to both."""

from collections.abc import Hashable, Iterator, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def team_draft(first: Sequence[T], second: Sequence[T], draw: Random) -> Iterator[tuple[T, int | None]]:
    """Each item with the ranking that picked it, 0 or 1. Take as many as there is room for.

    In each round a coin says which ranking picks first. An item that both would pick next is nobody's,
    and so is one that is left when the other has run out: a click on those says nothing about either.
    """
    remaining, order = [list(first), list(second)], list[int]()
    while all(remaining):
        if not order and remaining[0][0] == remaining[1][0]:
            item, team = remaining[0][0], None
        else:
            order = order or draw.sample((0, 1), 2)
            team = order.pop()
            item = remaining[team][0]
        yield item, team
        remaining = [[other for other in ranking if other != item] for ranking in remaining]
    yield from ((item, None) for ranking in remaining for item in ranking)
