"""What the start of a file comes to, for the owner to check before importing it."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from operator import attrgetter
from pathlib import Path

from django.utils.translation import gettext as _

from recommender.catalog import get_catalog
from recommender.core.products import by_key
from recommender.engine.terms import Kind
from recommender.importing.errors import FileError
from recommender.importing.lines import CANCELLED, RETURN, Line, Page, RatingLine, moment
from recommender.importing.options import Options
from recommender.importing.reading import opened
from recommender.importing.report import Report

_CHECKED, _SHOWN = 2000, 8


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
    is_whole: bool = True  # whether all rows were read
    error: FileError | None = None

    @property
    def usable(self) -> int:
        return self.report.rows - self.report.total_skipped


def preview(path: Path, options: Options) -> Preview:
    found = Preview()
    try:
        with opened(path, options) as reader:
            found.report = reader.report()
            if page := next(reader.pages(_CHECKED), None):
                found.report.rows, found.is_whole = page.rows, page.rows < _CHECKED
                found.report.note(page.skips)
                found.examples = _examples(page)
    except FileError as error:
        found.error = error
    return found


def _examples(page: Page) -> list[Example]:
    lines = sorted(map(Line._make, page.events[:_SHOWN] + page.returns[:_SHOWN]), key=attrgetter("number"))
    examples = [
        *map(_of_line, lines[:_SHOWN]),
        *map(_of_rating, map(RatingLine._make, page.ratings[:_SHOWN])),
    ]
    products = by_key(example.product for example in examples)
    for example in examples:
        example.product = get_catalog().describe(products[example.product]).title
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
    return Example(kinds[line.kind], moment(line.time), line.person, product, line.order or "", amount)


def _of_rating(line: RatingLine) -> Example:
    return Example(_("rating"), moment(line.time), line.person, line.product, amount=f"{line.value:g} ★")
