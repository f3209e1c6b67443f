"""What an import did, or would do."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from recommender.importing.errors import Cause
from recommender.importing.lines import Skip
from recommender.models import SkippedRow

_EXAMPLES = 10
_BY_DESIGN = {Cause.FREE, Cause.PENDING, Cause.CANCELLED, Cause.STRAY_RETURN, Cause.OPTED_OUT}


class Skipped(NamedTuple):
    cause: Any  # its label
    rows: int
    examples: list[Any]  # pairs of a line and the value at fault


@dataclass
class Report:
    """Plain data, stored with the import."""

    form: str = ""
    header: list[str] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)  # each role's place in the header
    rows: int = 0
    added: dict[str, int] = field(default_factory=dict)  # by kind of event
    known: int = 0  # rows that were there already
    replaced: int = 0  # older ratings
    refunds: int = 0  # returns and cancellations that came off a stored purchase
    accounts: int = 0  # customers who were matched to one
    skipped: dict[str, int] = field(default_factory=dict)  # by cause
    examples: dict[str, list[Any]] = field(default_factory=dict)
    batch: int | None = None  # the import's id; None for a dry run

    def add(self, kind: str, count: int) -> None:
        if count:
            self.added[kind] = self.added.get(kind, 0) + count

    def note(self, skips: Iterable[Skip]) -> None:
        for skip in skips:
            self.skipped[skip.cause] = self.skipped.get(skip.cause, 0) + 1
            if skip.cells and self.skipped[skip.cause] <= _EXAMPLES:
                # An id names a person, and the report outlives their erasure.
                value = "" if skip.cause in (Cause.BAD_ID, Cause.MALFORMED) else skip.value
                self.examples.setdefault(skip.cause, []).append((skip.number, value))

    @property
    def total_added(self) -> int:
        return sum(self.added.values())

    @property
    def total_skipped(self) -> int:
        return sum(self.skipped.values())

    @property
    def is_useless(self) -> bool:
        """Whether it has rows, and all are faulty."""
        sound = self.added or self.known or self.refunds or self.skipped.keys() & _BY_DESIGN
        return bool(self.rows) and not sound

    def additions(self) -> Iterator[tuple[str, int]]:
        labels = {
            "purchase": _("order lines"),
            "rating": _("ratings"),
            "view": _("views"),
            "cart": _("cart additions"),
            "wishlist": _("wish-list additions"),
        }
        return ((label, self.added[kind]) for kind, label in labels.items() if kind in self.added)

    def causes(self) -> list[Skipped]:
        """The commonest first."""
        counts = sorted(self.skipped.items(), key=lambda pair: -pair[1])
        return [Skipped(Cause(cause).label, count, self.examples.get(cause, [])) for cause, count in counts]


def skipped_table(header: list[str], skips: Iterable[Skip | SkippedRow]) -> Iterator[list[object]]:
    """The rows as they were, so that they can be mended and imported."""
    yield ["skipped_line", "skipped_because", *header]
    for skip in skips:
        yield [skip.number, str(Cause(skip.cause).label), *json.loads(skip.cells)]
