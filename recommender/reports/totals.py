"""Keeps the daily totals up to date, a day or less at a time, and each step in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import pairwise
from time import monotonic

from django.db import OperationalError
from django.db.models import Exists, F, Max, Min, OuterRef
from django.utils import timezone

from recommender.core.db import atomic, db_timeout
from recommender.models import Bookmark, Click, Credit, Impression, StaleDay
from recommender.models.totals import day_of
from recommender.reports import credits, traffic
from recommender.reports.days import ONE_DAY, Period, midnight
from recommender.reports.figures import Overview, read_overview

BOOKMARK = "totals"  # all before it is counted, and all after it is counted afresh by each roll-up

_SETTLING_MINUTES = 15  # a row may be written, or marked as seen, this long after its time


def roll_up() -> None:
    """Counts what is new. It is safe to call at any time, and from several processes at once."""
    while not _step():
        pass


def catch_up(seconds: float = 0.03) -> bool:
    """`roll_up` for a web request: it starts no step after this time. Says whether all is counted."""
    deadline = monotonic() + seconds
    with suppress(OperationalError):
        while True:
            with db_timeout():
                done = _step()
            if done or monotonic() >= deadline:
                return done
    return False


def recount(first_day: date) -> None:
    """Counts again from a day on, after rows with past times were added or an import was undone."""
    rewind(first_day)
    roll_up()


def rewind(first_day: date) -> None:
    """Leaves the work of `recount` to the next roll-ups."""
    with _turn() as counted:
        first_day = max(first_day, _oldest_day())
        credits.drop_undone_imports(first_day)
        Bookmark.write(BOOKMARK, min(counted, midnight(first_day)))


def overview(start: date, end: date) -> Overview:
    """The figures from one day to another, both included, with today's brought up to date."""
    is_complete = catch_up()
    return replace(read_overview(Period(start, end)), is_complete=is_complete)


def _step() -> bool:
    """Does the next piece of work, and says whether that was the last."""
    with _turn() as start:
        day, settled = day_of(start), max(start, _settled())
        if midnight(day + ONE_DAY) <= settled:
            _close(day)
        elif stale := _stale_day():
            _revise(stale)
        else:
            _count_open_part(start, settled)
            return True
    return False


def _stale_day() -> date | None:
    """Passes over those from before the first click, of which a shop's first order sync brings years."""
    if not StaleDay.objects.exists():
        return None
    credited = Exists(Credit.objects.filter(day=OuterRef("day")))
    StaleDay.objects.filter(~credited, day__lt=_oldest_day()).delete()
    return StaleDay.objects.aggregate(latest=Max("day"))["latest"]


def _close(day: date) -> None:
    traffic.count_day(day)
    _revise(day)
    Bookmark.write(BOOKMARK, midnight(day + ONE_DAY))


def _revise(day: date) -> None:
    StaleDay.objects.filter(day=day).delete()
    credits.count_sales(midnight(day), midnight(day + ONE_DAY))


def _count_open_part(start: datetime, settled: datetime) -> None:
    """Just after midnight, yesterday is still open too."""
    for day in Period(day_of(start), day_of(timezone.now())).days:
        first, last = max(start, midnight(day)), midnight(day + ONE_DAY)
        for span in pairwise(sorted({first, max(first, settled), last})):
            traffic.count_part(*span)
        credits.count_sales(first, last)
    Bookmark.write(BOOKMARK, settled)


@contextmanager
def _turn() -> Iterator[datetime]:
    """A transaction that holds the bookmark, and gives its time. A write locks on every database."""
    bookmark = Bookmark.objects.filter(name=BOOKMARK)
    if not bookmark.exists():  # outside the transaction, where MySQL would deadlock two first comers
        first = Bookmark(name=BOOKMARK, time=midnight(_oldest_day()))
        Bookmark.objects.bulk_create([first], ignore_conflicts=True)
    with atomic():
        bookmark.update(time=F("time"))
        yield bookmark.get().time


def _oldest_day() -> date:
    """Before it, either nothing was served or the raw rows are pruned."""
    times = (model.objects.aggregate(first=Min("time"))["first"] for model in (Impression, Click))
    return day_of(min([_settled(), *filter(None, times)]))


def _settled() -> datetime:
    """It moves in steps, so that a day has few parts however often it is counted."""
    time = timezone.now() - timedelta(minutes=_SETTLING_MINUTES)
    return time.replace(minute=time.minute - time.minute % _SETTLING_MINUTES, second=0, microsecond=0)
