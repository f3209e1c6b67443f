from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from functools import partial
from pathlib import Path
from signal import SIGTERM, default_int_handler, signal
from threading import current_thread, main_thread
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError

from recommender.core.locks import BusyError
from recommender.core.spreadsheets import write_csv
from recommender.importing import FileError, Options, Report, clean_up, import_file, undo
from recommender.importing.errors import UndoError
from recommender.importing.lines import Skip
from recommender.importing.mending import skipped_table
from recommender.importing.options import PRICES, TOTALS
from recommender.importing.reading.dates import DAY_FIRST, MONTH_FIRST
from recommender.management.imports import history_lines, refusal_lines, report_lines, skip_lines
from recommender.management.progress import progress_bar
from recommender.models import Import

_REMEDIES = {
    "columns": 'Name a column with --column ROLE=HEADER, as in --column "product_id=Article no".',
    "currency": "Name it with --currency, as in --currency NOK.",
    "date": "Name it with --column timestamp=HEADER, or give all rows one with --date 2025-01-31.",
    "dates": "Say which with --day-first or --month-first.",
    "decimal": "Name the decimal mark with --decimal point or --decimal comma.",
    "encoding": "Name the right one with --encoding, as in --encoding cp1252.",
    "event": "Say what they are with --event purchase, view, cart, wishlist, rating or return.",
    "guests": "If so, name it with --guest ID. If it is one customer, give --big-customer.",
    "role": (
        "Give it its role with --column ROLE=HEADER: quantity, line_total, order_total, discount,"
        " order_discount, discount_percent, refunded (of the line) or order_refund."
        " --column quantity= or --column discount= says that there is none."
    ),
    "scale": "Name the file's scale with --scale, as in --scale 1-10. Ratings off that one are skipped.",
    "statuses": 'Say what each means with --status "WORD=paid", =unpaid or =cancelled. It is remembered.',
    "totals": "Check the columns. Or say which to believe, with --believe totals or --believe prices.",
    "sheet": "Choose one with --sheet NAME.",
    "users": "--users takes a field such as pk, email or username.",
}
_DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


class Command(BaseCommand):
    help = "Loads orders, views and ratings from a CSV, TSV, xlsx or JSON Lines file, or undoes an import."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("file", type=Path, nargs="?")
        add("--dry-run", action="store_true", help="say what would happen, and store nothing")
        add("--skipped", type=Path, metavar="CSV", help="save the skipped rows, each with its cause")
        add("--column", action="append", metavar="ROLE=HEADER", help="what a column holds; may be repeated")
        add("--users", metavar="FIELD", help="match customers to accounts by this field, such as email")
        add(
            "--status",
            action="append",
            metavar="WORD=MEANING",
            help="paid, unpaid or cancelled; may be repeated",
        )
        add(
            "--guest",
            dest="guests",
            action="append",
            metavar="ID",
            help="an id for all guests; may be repeated",
        )
        add("--big-customer", action="store_true", help="one customer really has a large share of the orders")
        add("--believe", dest="totals", choices=[PRICES, TOTALS], help="where the two disagree")
        add("--event", metavar="KIND", help="the kind of rows that name none")
        for order, example in ((DAY_FIRST, "1 February"), (MONTH_FIRST, "2 January")):
            add(
                f"--{order}", dest="dates", action="store_const", const=order, help=f"01/02/2025 is {example}"
            )
        add("--date", help="the date of rows that have none")
        add("--decimal", choices=_DECIMAL_MARKS, metavar="point|comma", help="the decimal mark")
        add("--currency", metavar="CODE", help="of prices that have no sign, or one such as $ or kr")
        add("--scale", metavar="LOW-HIGH", help="of the file's ratings, if it is not the shop's")
        add("--encoding", help="such as cp1252; by default it is detected")
        add("--sheet", metavar="NAME", help="of a workbook")
        add("--list", action="store_true", help="list the imports so far")
        add("--undo", nargs="?", const="last", metavar="NUMBER", help="undo an import; by default the last")

    def handle(self, *, file: Path | None, verbosity: int, **options: Any) -> None:
        if [bool(file), options["list"], options["undo"] is not None].count(True) != 1:
            raise CommandError("Give one of a file, --list and --undo.")
        clean_up()
        try:
            if file:
                lines = self._import(Path(file), verbosity, options)
            elif options["list"]:
                lines = history_lines()
            else:
                lines = _undo(str(options["undo"]), options["dry_run"])
        except FileError as error:
            space = "" if str(error).endswith("\n") else " "
            raise CommandError(f"{error}{space}{_REMEDIES.get(error.option, '')}".strip()) from None
        except BusyError:
            raise CommandError("Another import is still going on.") from None
        except DatabaseError as error:
            raise CommandError(
                f"The database stopped it, and no import is left half done: {error}"
            ) from error
        except (OSError, UndoError) as error:
            raise CommandError(error) from None
        if verbosity:
            for line in lines:
                self._write(line)

    def _import(self, file: Path, verbosity: int, options: dict[str, Any]) -> list[str]:
        skipped = options["skipped"] and Path(options["skipped"])
        if skipped and skipped.exists() and skipped.samefile(file):
            raise CommandError("--skipped would overwrite the file itself.")
        with _sigterm_as_interrupt(), progress_bar(self, verbosity) as progress:
            keep = partial(_save_skips, skipped)
            report = import_file(
                file, _options(options), dry_run=options["dry_run"], progress=progress, keep_skips=keep
            )
        if report.is_useless:
            raise CommandError("\n".join(refusal_lines(report)))
        if not verbosity and report.skipped:
            self.stderr.write("\n".join(skip_lines(report)))
        return report_lines(report, options["users"])

    def _write(self, line: str) -> None:
        """A console that lacks a character must not turn a finished import into a failure."""
        encoding = getattr(self.stdout, "encoding", None) or "utf-8"
        self.stdout.write(line.encode(encoding, "backslashreplace").decode(encoding))


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    """SIGTERM acts like Ctrl-C, which takes back at once what has been stored."""
    with ExitStack() as stack:
        if current_thread() is main_thread():
            previous_handler = signal(SIGTERM, default_int_handler)
            stack.callback(signal, SIGTERM, previous_handler)
        yield


def _options(options: dict[str, Any]) -> Options:
    values = {field.name: options[field.name] for field in fields(Options) if options.get(field.name)}
    values["decimal"] = _DECIMAL_MARKS.get(options["decimal"], "")
    values["columns"] = _pairs(options["column"], "--column", "columns")
    values["statuses"] = _pairs(options["status"], "--status", "statuses")
    return Options(**values)


def _pairs(arguments: list[str] | None, flag: str, option: str) -> dict[str, str]:
    pairs = {}
    for argument in arguments or ():
        key, sign, value = argument.partition("=")
        if not sign:
            raise FileError(f"{flag} needs an equals sign.", option)
        pairs[key] = value
    return pairs


def _save_skips(path: Path | None, report: Report, skips: Iterator[Skip]) -> None:
    if path:
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            write_csv(file, skipped_table(report.header, skips, report.origin))


def _undo(number: str, dry_run: bool) -> list[str]:
    done = Import.objects.filter(status=Import.Status.DONE)
    batch = None
    if number == "last":
        batch = done.first()
    elif number.isdecimal():
        batch = done.filter(pk=int(number)).first()
    if not batch:
        raise CommandError("There is no such import to undo. --list shows them.")
    if dry_run:
        return [f"Would undo import {batch.pk}, of {batch.name}."]
    undo(batch)
    return [f"Undid import {batch.pk}, of {batch.name}. Run recommender_train, so that the models forget it."]
