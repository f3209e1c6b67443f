"""What the commands that write a CSV file share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.core.management.base import BaseCommand, CommandError, CommandParser

from recommender.core.products import by_reference
from recommender.core.spreadsheets import write_csv


def add_output_arguments(parser: CommandParser) -> None:
    parser.add_argument("--output", type=Path, metavar="CSV", required=True)
    parser.add_argument(
        "--base-url",
        default="",
        metavar="URL",
        help="the shop's address; adds e-mail addresses, titles, prices, images and tracked links",
    )
    parser.add_argument("--wide", action="store_true", help="one row a customer, with numbered columns")
    parser.add_argument(
        "--dry-run", action="store_true", help="only say how many customers can be reached by e-mail"
    )


def check_base_url(base_url: str) -> None:
    try:
        parts = urlsplit(base_url)
    except ValueError as error:
        raise CommandError(f"--base-url: {error}") from None
    if base_url and not (parts.scheme in ("http", "https") and parts.netloc):
        raise CommandError("--base-url must be a whole address, such as https://shop.example")


def known_products(command: BaseCommand, references: list[str]) -> dict[str, Any]:
    """Returns the products by reference, and reports the references that name none."""
    known = by_reference(references)
    unknown = [reference for reference in references if reference not in known]
    if unknown:
        command.stderr.write(f"Left out {len(unknown):,} unknown products, such as {unknown[0]!r}.")
    return known


def report_reach(command: BaseCommand, reachable: int, customers: int) -> None:
    command.stdout.write(f"{reachable:,} of {customers:,} customers can be reached by e-mail.")


def write_table(output: Path, table: Iterable[Iterable[object]]) -> None:
    with Path(output).open("w", encoding="utf-8", newline="") as file:
        write_csv(file, table)
