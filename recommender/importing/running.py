"""One import from start to end: read all, then store all."""

import gc
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from django.db import DatabaseError
from django.db.models import Max
from django.utils.translation import gettext as _

from recommender.core.db import atomic
from recommender.engine.terms import Kind
from recommender.importing.errors import Cause, FileError, printable
from recommender.importing.lines import CANCELLED, Skip, parse_time
from recommender.importing.options import Options
from recommender.importing.originals import Original
from recommender.importing.reading import open_reader
from recommender.importing.report import Report
from recommender.importing.stage import Stage
from recommender.importing.storing import store
from recommender.importing.storing.transactions import chunked_transaction
from recommender.importing.undoing import import_lock, remove, send_history_rewritten
from recommender.models import Event, Import

Progress = Callable[[float, str], None]
SkipSink = Callable[[Report, Iterator[Skip]], None]

_READING = 0.5  # its share of the time
_FEW_ORDERS, _FEW_CUSTOMERS = 8, 3  # with fewer, any share is plausible


def _ignore(*arguments: object) -> None:
    pass


def import_file(
    path: Path | str,
    options: Options | None = None,
    *,
    dry_run: bool = False,
    progress: Progress = _ignore,
    keep_skips: SkipSink = _ignore,
) -> Report:
    """Stores all of a file that can be used. If it raises, as with `FileError`, it stores nothing."""
    path, options = Path(path), options or Options()
    report = Report()
    with staged(path, options, report, progress) as stage:
        if dry_run:
            for _step in storing(stage, report, progress, keep_skips):
                pass
            return report
        progress(_READING, _("Storing"))
        with import_lock():
            batch = Import(name=printable(path.name), status=Import.Status.RUNNING, options=asdict(options))
            with atomic():  # on SQLite, a transaction waits for the shop's where a lone insert would not
                batch.save()
            write(batch, stage, report, progress, keep_skips)
    return report


@contextmanager
def staged(
    path: Path, options: Options, report: Report, progress: Progress = _ignore, max_rows: int | None = None
) -> Iterator[Stage]:
    """Reads a file into a scratch database, and says in the report how it was read."""
    with _rare_garbage_collection(), closing(Stage()) as stage:
        progress(0, _("Reading"))
        with open_reader(path, options, report) as reader:
            original = Original(reader.origin.batches() if reader.origin else [])
            stage.original, stage.matches_accounts = original, bool(reader.options.users)
            for page in reader.pages(max_rows):
                original.renumber(page)
                stage.take(page)
                report.rows += page.rows
                progress(_READING * page.last_line / max(reader.table.lines, page.last_line), _("Reading"))
            report.origin = reader.as_origin().as_cell()
        if not (options.big_customer or reader.origin):
            _check_busiest_buyer(stage)
        if superseded := stage.resolve_repeats():
            report.skipped[Cause.SUPERSEDED.value] = superseded
        yield stage


def write(batch: Import, stage: Stage, report: Report, progress: Progress, keep_skips: SkipSink) -> None:
    """Stores a file's lines as a running import. The caller holds `import_lock`."""

    def steps() -> Iterator[None]:
        yield from storing(stage, report, progress, keep_skips)
        batch.move(Import.Status.DONE, report=asdict(report), error="")

    report.batch, span = batch.pk, stage.span(Kind.CART.value, Kind.PURCHASE.value, CANCELLED)
    last = Event.objects.aggregate(last=Max("pk"))["last"] or 0
    batch.note(after_event=last, since=parse_time(span[0]) if span else None)
    try:
        chunked_transaction(steps())
    except BaseException as error:
        with suppress(DatabaseError):  # then `clean_up` does it
            batch.refresh_from_db()
            remove(
                batch,
                Import.Status.FAILED,
                _("It stopped, and nothing of it was kept (%s).") % type(error).__name__,
            )
        raise
    send_history_rewritten(batch)


def storing(
    stage: Stage, report: Report, progress: Progress = _ignore, keep_skips: SkipSink = _ignore
) -> Iterator[None]:
    done, total = 0, sum(map(stage.count, ("events", "returns", "ratings")))
    for count in store(stage, report):
        done += count
        progress(
            _READING + (1 - _READING) * done / max(total, 1), _("Storing") if report.batch else _("Checking")
        )
        yield
    report.note(stage.skips())
    keep_skips(report, (skip for skip in stage.skips() if skip.cells))


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """Each page of rows would set off the garbage collector, to no end, for a quarter of all the time."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], 100_000))
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _check_busiest_buyer(stage: Stage) -> None:
    """Asks about an id with a fifth of the orders and five times anyone else's, such as a till's."""
    buyers = stage.busiest_buyers()
    if len(buyers) <= _FEW_CUSTOMERS:
        return
    (person, orders), (_next_person, next_orders) = buyers[:2]
    total = stage.count_orders()
    if orders >= max(_FEW_ORDERS, total / 5, 5 * next_orders):
        message = _(
            "The customer “%(name)s” has %(orders)d of the %(total)d orders, and may stand for all guests."
        )
        values = {"name": printable(stage.name_of(person)), "orders": orders, "total": total}
        raise FileError(message % values, "guests")
