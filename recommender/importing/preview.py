"""What importing a file would do, for the owner to check first."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from operator import attrgetter
from pathlib import Path

from django.utils.translation import gettext as _

from recommender.catalog import get_catalog
from recommender.core.products import by_key, variants_by_key
from recommender.engine.terms import Kind
from recommender.importing.errors import FileError
from recommender.importing.lines import CANCELLED, RETURN, Line, RatingLine, parse_time
from recommender.importing.options import Options
from recommender.importing.report import Report
from recommender.importing.running import staged, storing
from recommender.importing.stage import Stage

MAX_ROWS = 20_000  # about as many as can be checked while a page loads

_SHOWN = 8


@dataclass
class Example:
    kind: str
    time: datetime
    person: str
    product: str
    order: str = ""
    amount: str = ""


@dataclass
class Preview:
    report: Report = field(default_factory=Report)
    examples: list[Example] = field(default_factory=list)
    error: FileError | None = None

    @property
    def is_whole(self) -> bool:
        """Whether all rows were read."""
        return self.report.rows < MAX_ROWS


def preview(path: Path, options: Options) -> Preview:
    """Makes a dry run of the start of a file."""
    found = Preview()
    try:
        with staged(path, options, found.report, max_rows=MAX_ROWS) as stage:
            found.examples = _examples(stage)
            for _step in storing(stage, found.report):
                pass
    except FileError as error:
        found.error = error
    return found


def _examples(stage: Stage) -> list[Example]:
    lines = stage.first("events", Line, _SHOWN) + stage.first("returns", Line, _SHOWN)
    examples = [_of_line(line) for line in sorted(lines, key=attrgetter("number"))[:_SHOWN]]
    examples += [_of_rating(line) for line in stage.first("ratings", RatingLine, _SHOWN)]
    keys = [example.product for example in examples]
    titles = {key: get_catalog().describe(product).title for key, product in by_key(keys).items()}
    titles |= {key: str(variant) for key, variant in variants_by_key(keys).items()}
    for example in examples:
        example.product = titles[example.product]
    return examples


def _of_line(line: Line) -> Example:
    kinds: dict[int, str] = {
        Kind.VIEW: _("view"),
        Kind.WISHLIST: _("wish list"),
        Kind.CART: _("cart"),
        Kind.PURCHASE: _("purchase"),
        RETURN: _("return"),
        CANCELLED: _("cancellation"),
    }
    price = f" × {Decimal(line.price):.2f} {line.currency}" if line.price else ""
    amount = line.quantity + price if line.kind in (Kind.PURCHASE, RETURN, CANCELLED) else ""
    product = line.variant or line.product
    return Example(kinds[line.kind], parse_time(line.time), line.person, product, line.order or "", amount)


def _of_rating(line: RatingLine) -> Example:
    return Example(_("rating"), parse_time(line.time), line.person, line.product, amount=f"{line.value:g} ★")
