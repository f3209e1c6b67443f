"""What an import did, or would do."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from recommender.core.currencies import format_price
from recommender.importing.errors import Cause
from recommender.importing.lines import Skip

_EXAMPLES = 10
_BY_DESIGN = {Cause.FREE, Cause.PENDING, Cause.CANCELLED, Cause.STRAY_RETURN, Cause.OPTED_OUT, Cause.TOO_OLD}


class Skipped(NamedTuple):
    cause: Any  # its label
    rows: int
    examples: list[Any]  # pairs of a line and the value at fault


class StatusCount(NamedTuple):
    column: str
    word: str
    rows: int
    meaning: str  # a value of `Meaning`; "" if it is not known


@dataclass
class Report:
    """Plain data, stored with the import."""

    form: str = ""
    header: list[str] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)  # each role's place in the header
    digest: str = ""  # of the file's content
    origin: str = ""  # the note that its skipped rows carry: see `mending`
    statuses: list[StatusCount] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # about the file's totals and currency
    rows: int = 0
    added: dict[str, int] = field(default_factory=dict)  # by kind of event
    orders: int = 0  # among the added rows; this and the next two are counted only in a dry run
    customers: int = 0
    revenue: dict[str, float] = field(default_factory=dict)  # by currency, before separate returns
    known: int = 0  # rows that were there already
    replaced: int = 0  # older ratings
    refunds: int = 0  # returns and cancellations that came off a stored purchase
    accounts: int = 0  # customers who were matched to one
    moved: int = 0  # stored rows that went from a file's id to its account
    linked: int = 0  # addresses that were newly tied to a customer's key
    erased: int = 0  # stored rows that the file showed to be an erased person's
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
                # The report outlives a person's erasure. A missing cell can move an address under any header.
                may_name_person = skip.cause in (Cause.BAD_ID, Cause.MALFORMED) or "@" in skip.value
                value = "" if may_name_person else skip.value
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

    @property
    def changes_nothing(self) -> bool:
        return not (self.added or self.refunds or self.moved or self.linked or self.erased)

    @property
    def revenue_text(self) -> str:
        language = get_language() or "en"
        amounts = (
            format_price(Decimal(f"{amount:.2f}"), code, language) for code, amount in self.revenue.items()
        )
        return " + ".join(amounts)

    def unused_columns(self) -> list[str]:
        used = set(self.columns.values())
        return [name for place, name in enumerate(self.header) if place not in used and name.strip()]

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
