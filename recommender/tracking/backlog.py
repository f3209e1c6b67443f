"""Writes rows to our tables, or keeps them on this machine's disk until the tables are available.

The next successful write by any process on the machine stores what was kept. Rows are checked against
erasures and objections at that moment, and storing a file twice changes nothing.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import islice
from secrets import randbits
from typing import Any

from django.db import InterfaceError, OperationalError, ProgrammingError
from django.db.models import Model
from django.utils import timezone

from recommender.core import config_cache
from recommender.core.db import db_timeout, our_connection
from recommender.core.django_internals import is_in_transaction
from recommender.core.errors import log_errors, logger
from recommender.engine.terms import Kind
from recommender.identity.opt_outs import OptOutFilter, objects_to_profiling, save_erasures
from recommender.identity.records import erase_rows
from recommender.models import Click, Event, OptOut, Rating, ServedPage, VisitorLink
from recommender.tracking import backlog_files, repeats
from recommender.tracking.backlog_files import BacklogFile
from recommender.tracking.joining import follow_links
from recommender.tracking.refunds import is_refund
from recommender.tracking.writing import write, write_with_timeout

_UNAVAILABLE = (OperationalError, ProgrammingError, InterfaceError)  # locked, missing or disconnected
_FILES_PER_REQUEST = 100
_SCRIPT_DELAY_SECONDS = 30  # the longest that a page's script takes to report the page's view


def write_or_keep(rows: list[Model]) -> None:
    """Stores the rows and a part of the backlog. If our tables are unavailable, keeps them and raises."""
    rows = _defer_possible_repeats(rows)
    has_order = any(_concerns_order(row) for row in rows)
    # The process may be killed while it waits for a lock, so an order goes to the disk first.
    file = save_copy(rows) if has_order else None
    try:
        if any(is_refund(row) for row in rows):
            flush()  # the refunded line may be waiting there
        permitted = _permitted(rows)
        if permitted:
            write_with_timeout(permitted)
    except _UNAVAILABLE:
        if file is None and (has_order or backlog_files.has_room()):
            file = BacklogFile.create()
            file.append(_with_fingerprints(rows))
        if file:
            if any(map(repeats.is_view, rows)):
                backlog_files.note_waiting_view()
            if has_order:
                file.sync()
            file.release()
            file = None
        raise
    finally:
        if file:
            file.delete()
    flush(_FILES_PER_REQUEST)


def save_copy(rows: Sequence[Model], file: BacklogFile | None = None) -> BacklogFile | None:
    """Adds rows to a file, or to a new one, which the caller deletes once the rows are stored.

    Nothing is saved inside a transaction, which a killed process would never commit.
    """
    if is_in_transaction(our_connection()):
        return file
    try:
        file = file or BacklogFile.create()
        file.append(_with_fingerprints(rows))
    except OSError as error:
        logger.warning("Could not save a copy of an order. Check RECOMMENDER_BACKLOG_DIR: %s", error)
    return file


def flush(max_files: int | None = None) -> None:
    """Stores the rows that were kept on this machine, oldest first, for as long as our tables take them."""
    if is_in_transaction(our_connection()):
        return  # a rollback would undo the rows after their file was deleted
    with log_errors("store the backlog"):
        for file in islice(backlog_files.claim_each(), max_files):
            try:
                if not _store(file.read()):
                    file.release()
                    continue
            except _UNAVAILABLE:
                file.release()
                return
            except Exception:
                logger.exception("Dropped rows of the backlog that cannot be stored.")
            file.delete()


def _defer_possible_repeats(rows: list[Model]) -> list[Model]:
    """Moves the script's views to the backlog just after an outage, and returns the other rows.

    The page's own copy of such a view may be waiting there, or be on its way into the table. Views from
    the backlog are stored one at a time, and only if they are not stored yet.
    """
    views = [row for row in rows if repeats.is_view_from_script(row)]
    if not views or not backlog_files.had_waiting_view_within(_SCRIPT_DELAY_SECONDS):
        return rows
    file = save_copy(views) if backlog_files.has_room() else None
    if file is None:
        return rows
    file.release()
    return [row for row in rows if not repeats.is_view_from_script(row)]


def _store(rows: list[Model]) -> bool:
    """Stores one file's rows, or returns False if they must wait for another process.

    A view may wait in two files, from the page and from the script. If two processes stored those at once,
    neither would see the other's row, so only one process at a time stores views.
    """
    has_views = any(map(repeats.is_view, rows))
    with backlog_files.machine_lock() if has_views else nullcontext(True) as may_store:
        if may_store:
            with db_timeout():
                write(_still_wanted(rows))
        return may_store


def clear() -> None:
    """Drops the backlog of the current database. Only for tests."""
    for file in backlog_files.claim_each():
        file.delete()


def _concerns_order(row: Model) -> bool:
    """An `OptOut` here is an order that was placed without consent."""
    return isinstance(row, OptOut) or (isinstance(row, Event) and row.kind == Kind.PURCHASE)


def _with_fingerprints(rows: Sequence[Model]) -> Sequence[Model]:
    """Makes events unique, as a process can die after storing a file's rows and before deleting it."""
    for row in rows:
        if isinstance(row, Event) and row.fingerprint is None and not row.order:
            row.fingerprint = randbits(63)
    return rows


def _permitted(rows: list[Any]) -> list[Any]:
    """Applies the tracking switch and objections, which may have been unreadable when the rows were made."""
    tracking_on = config_cache.preferences().tracking_on
    permitted = []
    for row in rows:
        if not hasattr(row, "person") or (tracking_on and not objects_to_profiling(row.person)):
            permitted.append(row)
    return permitted


def _still_wanted(rows: list[Any]) -> list[Model]:
    """While rows waited, their person may have signed in, objected or been erased, or a view come again."""
    rows = _permitted(rows)
    personal = [row for row in rows if hasattr(row, "person")]
    follow_links([row for row in personal if isinstance(row, Event | Rating | ServedPage | Click)])
    opt_outs = OptOutFilter.of(row.person for row in personal)
    wanted = []
    for row in rows:
        if hasattr(row, "person") and not opt_outs.admits(row.person, row.time):
            if isinstance(row, VisitorLink):
                _erase_guest(row.visitor)
        elif not (repeats.is_view(row) and repeats.is_stored(row)):
            wanted.append(row)
    return wanted


def _erase_guest(visitor: str) -> None:
    """For a guest whose sign-in was still in the backlog, so that erasing their account missed their rows."""
    now = timezone.now()
    save_erasures([OptOut(OptOut.digest_of(visitor), erased_until=now)])
    erase_rows([visitor], now)
