from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from recommender.identity.addresses import count_reachable
from recommender.importing import keys
from recommender.importing.errors import FileError
from recommender.management import exports
from recommender.management.progress import progress_bar
from recommender.serving import mailing
from recommender.serving.audiences import export
from recommender.serving.audiences.finding import DEFAULT_COUNT, AudienceFinder, AudienceMember
from recommender.serving.audiences.target import Target
from recommender.serving.errors import InvalidRequestError

Audiences = dict[str, list[AudienceMember]]  # by the product's reference or the category's name


class Command(BaseCommand):
    help = "Writes the customers who are likeliest to buy each product, or from each category, to a CSV file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--products", type=Path, metavar="FILE", help="one product reference a line")
        parser.add_argument("--category", action="append", metavar="PATH", help="may be repeated")
        parser.add_argument("--encoding", default="", help="of FILE, if it is misread")
        parser.add_argument(
            "--count", type=int, default=DEFAULT_COUNT, metavar="N", help="customers in each audience"
        )
        exports.add_output_arguments(parser)

    def handle(self, *, base_url: str, output: Path, verbosity: int, **options: Any) -> None:
        exports.check_base_url(base_url)
        try:
            targets = self._targets(options["products"], options["category"], options["encoding"])
            audiences = self._find(targets, options["count"], verbosity)
            if options["dry_run"] or (base_url and verbosity):
                customers = {member.customer for members in audiences.values() for member in members}
                exports.report_reach(self, count_reachable(customers), len(customers))
            if options["dry_run"]:
                return
            exports.write_table(output, _table(targets, audiences, base_url, options["wide"]))
        except (InvalidRequestError, FileError, OSError) as error:
            raise CommandError(error) from None
        if verbosity:
            self.stdout.write(f"Wrote {len(audiences):,} audiences to {output}.")

    def _targets(self, products: Path | None, categories: Any, encoding: str) -> dict[str, Target]:
        if not products and not categories:
            raise CommandError("Give --products FILE or --category PATH.")
        targets = {}
        if products:
            references = keys.read_keys(Path(products), keys.PRODUCTS, encoding)
            for reference, product in exports.known_products(self, references).items():
                targets[reference] = Target.of(product)
        for category in [categories] if isinstance(categories, str) else categories or []:
            targets[category] = Target.of(category=category)
        return targets

    def _find(self, targets: dict[str, Target], count: int, verbosity: int) -> Audiences:
        finder = AudienceFinder()
        if finder.version is None:
            self.stderr.write("No model is usable, so these are the latest buyers. Run recommender_train.")
        audiences: Audiences = {}
        with progress_bar(self, verbosity) as show:
            for name, target in targets.items():
                show(len(audiences) / len(targets), "Finding audiences")
                audiences[name] = finder.find(target, count)
        return audiences


def _table(
    targets: dict[str, Target], audiences: Audiences, base_url: str, wide: bool
) -> Iterable[Sequence[object]]:
    rows = _rows(targets, audiences, base_url)
    address = ["email"] if base_url else []
    details = mailing.PRODUCT_COLUMNS if base_url else ()
    if not wide:
        return mailing.as_table(rows, [*export.COLUMNS, *address, *details])

    # A customer who is in several audiences gets first the one in which they rank highest.
    by_customer: dict[object, list[mailing.Row]] = {}
    for row in sorted(rows, key=itemgetter("rank")):
        by_customer.setdefault(row["customer"], []).append(row)
    width = max(map(len, by_customer.values()), default=1)
    grouped = (row for group in by_customer.values() for row in group)
    return mailing.as_wide_table(grouped, ["customer", *address], ["for", "rank", "reason", *details], width)


def _rows(targets: dict[str, Target], audiences: Audiences, base_url: str) -> Iterator[mailing.Row]:
    for name, members in audiences.items():
        yield from export.audience_rows(name, targets[name], members, base_url)
