"""One import from start to end: read all, then store all."""

import gc
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from django.db import DatabaseError
from django.db.models import Max
from django.utils.translation import gettext as _

from recommender.engine.terms import Kind
from recommender.importing.errors import Cause, FileError, printable
from recommender.importing.lines import CANCELLED, Skip, moment
from recommender.importing.options import Options
from recommender.importing.reading import opened
from recommender.importing.report import Report
from recommender.importing.stage import Stage
from recommender.importing.storing import store
from recommender.importing.storing.turns import in_turns
from recommender.importing.undoing import alone, announce, remove
from recommender.models import Event, Import

Progress = Callable[[float, str], None]
SkipSink = Callable[[Report, Iterator[Skip]], None]

_READING = 0.5  # its share of the time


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
    with staged(path, options, progress) as (stage, report):
        if dry_run:
            for _step in storing(stage, report, progress, keep_skips):
                pass
            return report
        progress(_READING, _("Storing"))
        with alone():
            name = printable(path.name)
            batch = Import.objects.create(name=name, status=Import.Status.RUNNING, options=asdict(options))
            write(batch, stage, report, progress, keep_skips)
    return report


@contextmanager
def staged(path: Path, options: Options, progress: Progress) -> Iterator[tuple[Stage, Report]]:
    with _collecting_seldom(), closing(Stage()) as stage:
        progress(0, _("Reading"))
        with opened(path, options) as reader:
            report = reader.report()
            for page in reader.pages():
                stage.take(page)
                report.rows += page.rows
                progress(_READING * page.last_line / max(reader.table.lines, page.last_line), _("Reading"))
        _check_scale(stage)
        if superseded := stage.settle():
            report.skipped[Cause.SUPERSEDED.value] = superseded
        yield stage, report


def write(batch: Import, stage: Stage, report: Report, progress: Progress, keep_skips: SkipSink) -> None:
    """Call it `alone`, with a running import."""

    def steps() -> Iterator[None]:
        yield from storing(stage, report, progress, keep_skips)
        batch.move(Import.Status.DONE, report=asdict(report), error="")

    report.batch, span = batch.pk, stage.span(Kind.CART.value, Kind.PURCHASE.value, CANCELLED)
    last = Event.objects.aggregate(last=Max("pk"))["last"] or 0
    batch.note(after_event=last, since=moment(span[0]) if span else None)
    try:
        in_turns(batch, steps())
    except BaseException as error:
        with suppress(DatabaseError):  # then `tidy` does it
            batch.refresh_from_db()
            remove(
                batch,
                Import.Status.FAILED,
                _("It stopped, and nothing of it was kept (%s).") % type(error).__name__,
            )
        raise
    announce(batch)


def storing(stage: Stage, report: Report, progress: Progress, keep_skips: SkipSink) -> Iterator[None]:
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
def _collecting_seldom() -> Iterator[None]:
    """Each page of rows would set off the garbage collector, to no end, for a quarter of all the time."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], 100_000))
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _check_scale(stage: Stage) -> None:
    """Were the rest of these ratings kept, 5 out of 10 would become the best there is."""
    count, value, line = stage.off_scale()
    if count >= 5 and count * 4 > stage.count("ratings"):
        message = _("%(count)d ratings, such as %(value)s on line %(line)d, are off the scale.")
        raise FileError(message % {"count": count, "value": value, "line": line}, "scale")
