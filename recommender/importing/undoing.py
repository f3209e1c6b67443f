"""Takes an import back: on request, or because it did not get to its end."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from recommender.core.db.sqlite_writes import writing_when_idle
from recommender.core.locks import BusyError, locked
from recommender.identity.file_customers import unlink_import
from recommender.importing.errors import UndoError
from recommender.importing.lookups import id_list
from recommender.importing.storing.moving import move_back
from recommender.importing.storing.ratings import remove_ratings
from recommender.importing.storing.refunds import RefundUpdater
from recommender.importing.storing.sharing import hand_over
from recommender.importing.storing.transactions import chunked_transaction
from recommender.models import (
    Event,
    HistoryRemoval,
    Import,
    MovedRow,
    Rating,
    Refund,
    ReplacedRating,
    SharedRows,
    SkippedRow,
    UploadPiece,
)
from recommender.signals import history_rewritten

LOCK = "import"
WAIT = timedelta(minutes=30)

_KEEP_UPLOADS = timedelta(days=1)
_KEEP_SKIPPED_ROWS = timedelta(days=30)
_START_WITHIN = timedelta(minutes=1)

Status = Import.Status


@contextmanager
def import_lock(wait: timedelta = WAIT) -> Iterator[None]:
    """Allows one import or undoing at a time. Any other that seems to run was killed, and is removed."""
    with writing_when_idle(), locked(LOCK, wait.total_seconds()):
        for batch in Import.objects.filter(status__in=[Status.RUNNING, Status.UNDOING]):
            if batch.status == Status.UNDOING:
                remove(batch, Status.UNDONE)
            else:
                remove(batch, Status.FAILED, _("It was interrupted, and nothing of it was kept."))
        yield


def undo(batch: Import) -> None:
    """Takes back all that an import did, except for the rows that another import holds too."""
    check_undoable(batch)
    if batch.status == Status.DONE:
        with writing_when_idle():
            batch.move(Status.UNDOING)
    with import_lock():  # which finishes all that is being undone
        batch.refresh_from_db()


def check_undoable(batch: Import) -> None:
    """Raises `UndoError` if a later import may hold this one's rows, and has no record of which.

    The first release only counted the rows that were there already. Its reports have no digest.
    """
    if batch.status != Status.DONE or batch.changed_nothing:
        return
    for later in Import.objects.filter(status=Status.DONE, changed__gt=batch.changed):
        if later.report.get("known") and "digest" not in later.report:
            message = _(
                "Import %(number)d, of %(name)s, may hold some of the same rows, and is from a version that"
                " did not record which. Undo it first, and import its file again afterwards."
            )
            raise UndoError(message % {"number": later.pk, "name": later.name})


def clean_up() -> None:
    """Clears up after killed imports, and drops old uploads and skipped rows. It is cheap when idle."""
    now = timezone.now()
    if Import.objects.filter(status__in=[Status.WAITING, Status.RUNNING, Status.UNDOING]).exists():
        with suppress(BusyError), import_lock(timedelta()):
            for batch in Import.objects.filter(status=Status.WAITING, changed__lt=now - _START_WITHIN):
                batch.move(Status.FAILED, error=_("It was interrupted before it began."))
    old = Import.objects.filter(changed__lt=now - _KEEP_UPLOADS)
    for rows in (
        old.filter(status=Status.UPLOADED),
        UploadPiece.objects.filter(batch__in=old),
        SkippedRow.objects.filter(batch__in=old.filter(changed__lt=now - _KEEP_SKIPPED_ROWS)),
        MovedRow.objects.filter(batch__in=old.filter(changed__lt=now - _KEEP_SKIPPED_ROWS).values("pk")),
    ):
        if rows.exists():
            rows.delete()


def remove(batch: Import, status: Import.Status, error: str = "") -> None:
    """If this is killed too, the next call goes on where it stopped."""
    chunked_transaction(_steps(batch))
    send_history_rewritten(batch)
    batch.move(status, error=error)


def send_history_rewritten(batch: Import) -> None:
    if batch.since:
        history_rewritten.send(Import, since=batch.since)


def _steps(batch: Import) -> Iterator[None]:
    for ids in _pages(MovedRow.objects.filter(batch=batch.pk), 0, 2000):
        move_back(ids)
        yield
    for ids in _pages(Event.objects.filter(batch=batch.pk), batch.after_event, 5000):
        ids = hand_over(Event, ids, batch.pk)
        events = Event.objects.filter(pk__in=id_list(ids), batch=batch.pk)
        Refund.objects.filter(event__in=id_list(ids)).delete()
        HistoryRemoval.record(events.delete()[0])
        yield
    for ids in _pages(Refund.objects.filter(batch=batch.pk), 0, 500):
        hand_over(Refund, ids, batch.pk)
    for ids in _pages(Refund.objects.filter(batch=batch.pk), 0, 500):
        _withdraw(set(Refund.objects.filter(pk__in=ids).values_list("event", flat=True)), batch.pk)
        yield
    ReplacedRating.objects.filter(batch=batch.pk).delete()
    for ids in _pages(Rating.objects.filter(batch=batch.pk), 0, 500):
        ids = hand_over(Rating, ids, batch.pk)
        remove_ratings(ids, batch.pk)
        HistoryRemoval.record(len(ids))
        yield
    SharedRows.objects.filter(batch=batch.pk).delete()
    batch.skipped_rows.all().delete()
    unlink_import(batch.pk)


def _withdraw(ids: set[int], batch: int) -> None:
    events = list(Event.objects.filter(pk__in=ids))
    updater = RefundUpdater(events)
    for event in events:
        updater.withdraw(event, batch)
    updater.save()
    Refund.objects.filter(event__in=ids, batch=batch).delete()


def _pages(rows: QuerySet, after: int, size: int) -> Iterator[list[int]]:
    while ids := list(rows.filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)[:size]):
        yield ids
        after = ids[-1]
