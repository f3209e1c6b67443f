from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from recommender.catalog import as_list
from recommender.core.algorithm_config import AlgorithmConfig, UnknownAlgorithmError, algorithm_class
from recommender.core.products import by_reference, parent_key
from recommender.experiments.assignment import Assignment, enrol
from recommender.experiments.running import active_experiment
from recommender.identity.addresses import count_reachable
from recommender.importing import keys
from recommender.importing.errors import FileError
from recommender.management import exports
from recommender.models import ModelVersion
from recommender.serving import export, mailing
from recommender.serving.errors import InvalidRequestError
from recommender.serving.request import ListRequest
from recommender.serving.shopper import Shopper


class Command(BaseCommand):
    help = "Writes a placement's lists to a CSV file, as the shop's pages would show them now."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("placement")
        subjects = parser.add_mutually_exclusive_group()
        subjects.add_argument("--customers", type=Path, metavar="FILE", help="one key a line; default: all")
        subjects.add_argument("--products", type=Path, metavar="FILE", help="one product reference a line")
        parser.add_argument("--encoding", default="", help="of FILE, if it is misread")
        parser.add_argument("--count", type=int, metavar="N", help="products in each list")
        parser.add_argument("--category", action="append", metavar="PATH", help="may be repeated")
        parser.add_argument("--where", action="append", metavar="NAME=VALUE", help="may be repeated")
        parser.add_argument("--exclude", action="append", metavar="REFERENCE", help="may be repeated")
        exports.add_output_arguments(parser)
        parser.add_argument("--prices", action="store_true", help="add the price that each customer pays")
        parser.add_argument("--algorithm", metavar="NAME", help="use this one instead of the placement's")
        parser.add_argument(
            "--enrol", action="store_true", help="enrol the customers in the placement's A/B test"
        )

    def handle(self, *, customers: Path | None, products: Path | None, output: Path, **options: Any) -> None:
        new_assignments: list[Assignment] = []
        read = partial(keys.read_keys, encoding=options["encoding"])
        base_url = options["base_url"]
        exports.check_base_url(base_url)
        if products and options["dry_run"]:
            raise CommandError("--dry-run counts customers, so it does not go with --products.")
        details = {"with_prices": options["prices"], "base_url": base_url}
        try:
            request = _request(options)
            if options["enrol"]:
                _require_test(request, products)
            if products:
                names = list(exports.known_products(self, read(Path(products), keys.PRODUCTS)))
                lines = export.product_lines(request, names, **details)
            elif request.purpose.needs_products:
                raise CommandError(
                    f"{request.placement.slug} makes lists for products. Name them with --products FILE."
                )
            else:
                names = read(Path(customers), keys.CUSTOMERS) if customers else export.every_customer()
                if options["dry_run"] or (base_url and options["verbosity"]):
                    exports.report_reach(self, count_reachable(names), len(names))
                enrolled = new_assignments if options["enrol"] else None
                lines = export.customer_lines(request, names, enrolled, **details)
            if options["dry_run"]:
                return
            exports.write_table(output, _table(lines, request.count, options, for_customers=not products))
        except (InvalidRequestError, UnknownAlgorithmError, FileError, OSError) as error:
            raise CommandError(error) from None
        enrol(new_assignments)  # only now, so that an export which fails enrols nobody
        if options["verbosity"]:
            if options["enrol"]:
                self.stdout.write(
                    f"Enrolled {len(new_assignments):,} customers. An arm with no widget has no lines."
                )
            self.stdout.write(
                f"Wrote lists for {len(names):,} {'products' if products else 'customers'} to {output}."
            )


def _table(
    lines: Iterable[mailing.Row], count: int, options: dict[str, Any], *, for_customers: bool
) -> Iterable[Sequence[object]]:
    address = ["email"] if options["base_url"] and for_customers else []
    details: Sequence[str] = ()
    if options["base_url"]:
        details = mailing.PRODUCT_COLUMNS
    elif options["prices"]:
        details = mailing.PRICE_COLUMNS
    if options["wide"]:
        return mailing.as_wide_table(lines, ["for", *address], ["product_id", "reason", *details], count)
    return mailing.as_table(lines, [*export.COLUMNS, *address, *details])


def _request(options: dict[str, Any]) -> ListRequest:
    where = options["where"]
    request = ListRequest.of(
        options["placement"],
        Shopper(),
        count=options["count"],
        category=options["category"],
        where="&".join(where) if isinstance(where, list) else where,
        exclude=_excluded_keys(as_list(options["exclude"])),
    )
    algorithm = options["algorithm"]
    if not algorithm:
        return request
    algorithm_class(algorithm)
    config = (
        request.placement.config if request.placement.algorithm == algorithm else AlgorithmConfig(algorithm)
    )
    if not ModelVersion.objects.published().filter(config_key=config.key).exists():
        raise CommandError(
            f"{algorithm} has no model. Run: manage.py recommender_train --algorithm {algorithm}"
        )
    return replace(request, algorithm_config=config)


def _excluded_keys(references: list[str]) -> list[str]:
    products = by_reference(references)
    for reference in references:
        if reference not in products:
            raise CommandError(f"There is no product {reference!r} to exclude.")
    return [parent_key(product) for product in products.values()]


def _require_test(request: ListRequest, products: Path | None) -> None:
    if products or request.algorithm_config:
        raise CommandError("--enrol goes with neither --products nor --algorithm.")
    active = active_experiment(request.placement.slug)
    if active is None or active.experiment.is_interleaved:
        raise CommandError(f"No split test is enrolling visitors in {request.placement.slug}.")
