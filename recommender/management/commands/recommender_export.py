from collections.abc import Iterable, Sequence
from dataclasses import replace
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
from recommender.models import ModelVersion, Placement
from recommender.serving import export, mailing
from recommender.serving.errors import InvalidRequestError
from recommender.serving.request import ListRequest
from recommender.serving.shopper import Shopper
from recommender.serving.where import parse_categories, require_known_categories, where_of_parts


class Command(BaseCommand):
    help = "Writes a placement's lists to a CSV file, as its widget would show them now if it is on."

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

    def handle(self, **options: Any) -> None:
        exports.check_base_url(options["base_url"])
        if options["products"] and options["dry_run"]:
            raise CommandError("--dry-run counts customers, so it does not go with --products.")
        try:
            request = _list_request(options)
            if options["enrol"]:
                _require_test(request, options["products"])
            if options["products"]:
                self._export_for_products(request, options)
            else:
                self._export_for_customers(request, options)
        except (InvalidRequestError, UnknownAlgorithmError, FileError, OSError) as error:
            raise CommandError(error) from None

    def _export_for_products(self, request: ListRequest, options: dict[str, Any]) -> None:
        named = keys.read_keys(Path(options["products"]), keys.PRODUCTS, options["encoding"])
        references = list(exports.known_products(self, named))
        lines = export.product_lines(
            request, references, with_prices=options["prices"], base_url=options["base_url"]
        )
        exports.write_table(options["output"], _table(lines, request.count, options, for_customers=False))
        if options["verbosity"]:
            self.stdout.write(f"Wrote lists for {len(references):,} products to {options['output']}.")

    def _export_for_customers(self, request: ListRequest, options: dict[str, Any]) -> None:
        if request.purpose.needs_products:
            slug = request.placement.slug
            raise CommandError(f"{slug} makes lists for products. Name them with --products FILE.")
        customers = _customers(options)
        if options["dry_run"] or (options["base_url"] and options["verbosity"]):
            exports.report_reach(self, count_reachable(customers), len(customers))
        if options["dry_run"]:
            return
        new_assignments: list[Assignment] | None = [] if options["enrol"] else None
        lines = export.customer_lines(
            request, customers, new_assignments, with_prices=options["prices"], base_url=options["base_url"]
        )
        exports.write_table(options["output"], _table(lines, request.count, options, for_customers=True))
        if new_assignments is not None:
            enrol(new_assignments)  # only now, so that an export which fails enrols nobody
            if options["verbosity"]:
                count = len(new_assignments)
                self.stdout.write(f"Enrolled {count:,} customers. An arm with no widget has no lines.")
        if options["verbosity"]:
            self.stdout.write(f"Wrote lists for {len(customers):,} customers to {options['output']}.")


def _customers(options: dict[str, Any]) -> list[str]:
    if options["customers"]:
        return keys.read_keys(Path(options["customers"]), keys.CUSTOMERS, options["encoding"])
    return export.every_customer()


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


def _list_request(options: dict[str, Any]) -> ListRequest:
    require_known_categories(parse_categories(options["category"]))
    where = options["where"]
    request = ListRequest.of(
        options["placement"],
        Shopper(),
        count=options["count"],
        category=options["category"],
        where=where_of_parts(where) if isinstance(where, list) else where,
        exclude=_excluded_keys(as_list(options["exclude"])),
    )
    if options["algorithm"]:
        return replace(request, algorithm_config=_trained_config(options["algorithm"], request.placement))
    return request


def _trained_config(algorithm: str, placement: Placement) -> AlgorithmConfig:
    """Returns the algorithm with its defaults or, if it is the placement's own, with those settings."""
    algorithm_class(algorithm)  # raises if there is no such algorithm
    config = placement.config if placement.algorithm == algorithm else AlgorithmConfig(algorithm)
    if not ModelVersion.objects.published().filter(config_key=config.key).exists():
        command = f"manage.py recommender_train --algorithm {algorithm}"
        raise CommandError(f"{algorithm} has no model. Run: {command}")
    return config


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
