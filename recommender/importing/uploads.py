"""Files that come through the admin: kept in the database, and imported by whichever worker is asked."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.uploadedfile import UploadedFile
from django.db import connections, transaction
from django.db.models import Sum
from django.db.models.functions import Length
from django.utils import translation
from django.utils.translation import gettext

from recommender.core.db import atomic, batched, insert, our_connection
from recommender.core.errors import logger
from recommender.core.locks import is_held
from recommender.core.runtime import worker
from recommender.importing.errors import FileError, printable
from recommender.importing.lines import Skip
from recommender.importing.mending import skipped_table
from recommender.importing.options import Options
from recommender.importing.reading import open_reader
from recommender.importing.reading.words import bare
from recommender.importing.report import Report
from recommender.importing.running import Progress, staged, write
from recommender.importing.undoing import LOCK, check_undoable, clean_up, import_lock, undo
from recommender.models import Import, SkippedRow, UploadPiece

MAX_SKIPPED_ROWS = 20_000

_PIECE = 2**20
AT_ONCE_BYTES = 200_000  # up to these sizes, the work is done before the request is answered
_AT_ONCE_ROWS = 10_000

Status = Import.Status


def keep(file: UploadedFile, author: str) -> Import:
    with atomic():
        batch = Import.objects.create(name=printable(file.name or ""), author=author[:255])
        for data in iter(partial(file.read, _PIECE), b""):
            UploadPiece.objects.create(batch=batch, data=data)
    return batch


@contextmanager
def on_disk(batch: Import) -> Iterator[Path]:
    with TemporaryDirectory(prefix="recommender-") as folder:
        with (path := Path(folder, "upload")).open("wb") as file:
            for piece in batch.pieces.order_by("pk").values_list("pk", flat=True):
                file.writelines(batch.pieces.filter(pk=piece).values_list("data", flat=True))
        yield path


def customer_cells(batch: Import) -> Iterator[str]:
    """Yields the cells of a waiting upload that may name a customer. Raises `FileError` if it is unreadable.

    These are the ids and anything like an address or, while no customer column is known, all cells.
    """
    options = Options(**batch.options)
    report = Report()
    with on_disk(batch) as path, open_reader(path, options, report) as reader:
        id_columns = {report.columns.get("customer_id"), report.columns.get("visitor_id")} - {None}
        is_unsettled = not id_columns and "email" not in report.columns
        for _line, cells in reader.table:
            for column, cell in enumerate(cells):
                if is_unsettled or column in id_columns or "@" in cell:
                    yield bare(cell)


def start(batch: Import) -> bool:
    """Imports an upload with its options. False if that has been asked for already."""
    if not (batch.can_start and batch.move(Status.WAITING, error="")):
        return False
    size = batch.pieces.aggregate(size=Sum(Length("data")))["size"] or 0
    _run(partial(_import, batch), at_once=size <= AT_ONCE_BYTES)
    return True


def start_undoing(batch: Import) -> bool:
    """Undoes an import. False if it does not stand. Raises `UndoError` if another has to go first."""
    check_undoable(batch)
    if not (batch.status == Status.DONE and batch.move(Status.UNDOING)):
        return False
    _run(partial(undo, batch), at_once=Report(**batch.report).rows <= _AT_ONCE_ROWS)
    return True


def clean_up_if_killed(batch: Import) -> None:
    """Whoever watches an import whose worker was killed sets off its clearing up."""
    if batch.is_busy and not is_held(LOCK):
        _run(clean_up, at_once=False)


def skipped_rows(batch: Import) -> Iterator[list[object]]:
    report = Report(**batch.report)
    return skipped_table(_used(report, report.header), _stored_skips(batch), report.origin)


def _stored_skips(batch: Import) -> Iterator[SkippedRow]:
    """Reads a page at a time. `iterator()` would need a cursor that a connection pooler loses."""
    rows = batch.skipped_rows.order_by("pk")
    for ids in batched(rows.values_list("pk", flat=True)):
        yield from rows.filter(pk__range=(ids[0], ids[-1]))


def _import(batch: Import) -> None:
    progress, report = _progress(batch), Report()
    with import_lock():
        if not batch.move(Status.RUNNING, since=None):
            return
        try:
            with on_disk(batch) as path, staged(path, Options(**batch.options), report, progress) as stage:
                write(batch, stage, report, progress, partial(_keep_skips, batch))
        except FileError as error:
            batch.move(Status.FAILED, error=str(error))
        else:
            batch.pieces.all().delete()


def _keep_skips(batch: Import, report: Report, skips: Iterator[Skip]) -> None:
    """Without the columns that we have no use for, where names and addresses are."""
    rows = (
        (skip.number, skip.cause, skip.person, json.dumps(_used(report, json.loads(skip.cells))))
        for skip in islice(skips, MAX_SKIPPED_ROWS)
    )
    for some in batched(rows, 5000):
        insert(SkippedRow, ["number", "cause", "person", "cells"], some, batch=batch.pk)


def _used(report: Report, cells: list[str]) -> list[str]:
    """Returns the cells of the columns that were used. A row that had cells too many still has one."""
    used = [cells[place] for place in sorted(set(report.columns.values()))]
    if len(cells) == len(report.header):
        return used
    warning = gettext("This row had too many cells. Correct it, and delete this one.")
    if "paid_share" in report.columns:
        return [*used[:-1], warning, cells[-1]]
    return [*used, warning]


def _progress(batch: Import) -> Progress:
    def show(share: float, step: str) -> None:
        if share - batch.progress >= 0.02:
            batch.note(progress=share)

    return show


def _run(work: Callable[[], None], *, at_once: bool) -> None:
    """Long work gets a thread, since a web server ends long requests. If that dies, `clean_up` clears up."""
    if at_once and not is_held(LOCK):
        work()
    else:
        start_thread = partial(worker.start_thread, "import", _in_thread, work, translation.get_language())
        transaction.on_commit(start_thread, our_connection().alias)


def _in_thread(work: Callable[[], None], language: str) -> None:
    try:
        with translation.override(language):
            work()
    except Exception:
        logger.exception("Could not finish an import, or its undoing.")
    finally:
        connections.close_all()
