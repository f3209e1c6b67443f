"""Keeps the daily totals up to date, a day or less at a time, and each step in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import pairwise
from time import monotonic

from django.db import OperationalError
from django.db.models import Exists, F, Max, OuterRef
from django.utils import timezone

from recommender.core.db import atomic, db_timeout
from recommender.models import Attribution, Click, ServedPage, StaleDay, Watermark
from recommender.models.totals import day_of
from recommender.reports import attribution, traffic
from recommender.reports.days import ONE_DAY, Period, midnight
from recommender.reports.figures import Overview, read_overview

# Rows from before this watermark have been counted. Each roll-up counts all later ones afresh.
WATERMARK = "totals"

_SETTLING_MINUTES = 15  # a row may be written, or marked as seen, this long after its time


def roll_up() -> None:
    """Counts what is new. It is safe to call at any time, and from several processes at once."""
    while not _step():
        pass


def catch_up(seconds: float = 0.03) -> bool:
    """Rolls up within a web request, starting no step after `seconds`. Returns whether all is counted."""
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
    """Moves the watermark back to a day, so that the next roll-ups count again from there."""
    with _locked_watermark() as watermark:
        first_day = max(first_day, _oldest_day())
        attribution.drop_undone_imports(first_day)
        Watermark.write(WATERMARK, min(watermark, midnight(first_day)))


def overview(start: date, end: date) -> Overview:
    """Returns the figures from one day to another, both included, with today's brought up to date."""
    is_complete = catch_up()
    return replace(read_overview(Period(start, end)), is_complete=is_complete)


def _step() -> bool:
    """Does the next piece of work, and returns whether that was the last."""
    with _locked_watermark() as start:
        day = day_of(start)
        settled = max(start, _settled_until())
        if midnight(day + ONE_DAY) <= settled:
            _close_day(day)
            return False
        stale_day = _stale_day()
        if stale_day:
            _recount_sales(stale_day)
            return False
        _count_open_days(start, settled)
        return True


def _stale_day() -> date | None:
    """Returns the latest day whose sales have changed since they were counted, if any.

    A shop's first order sync marks years of days. Those from before the first click have nothing to
    attribute, and are dropped.
    """
    if not StaleDay.objects.exists():
        return None
    has_attributions = Exists(Attribution.objects.filter(day=OuterRef("day")))
    StaleDay.objects.filter(~has_attributions, day__lt=_oldest_day()).delete()
    return StaleDay.objects.aggregate(latest=Max("day"))["latest"]


def _close_day(day: date) -> None:
    traffic.count_day(day)
    _recount_sales(day)
    Watermark.write(WATERMARK, midnight(day + ONE_DAY))


def _recount_sales(day: date) -> None:
    StaleDay.objects.filter(day=day).delete()
    attribution.count_sales(midnight(day), midnight(day + ONE_DAY))


def _count_open_days(start: datetime, settled: datetime) -> None:
    """Counts from the watermark to now. Just after midnight, that takes in yesterday as well as today."""
    for day in Period(day_of(start), day_of(timezone.now())).days:
        first = max(start, midnight(day))
        last = midnight(day + ONE_DAY)
        # What has settled gets rows of its own, which the next roll-up need not count again.
        edges = sorted({first, max(first, settled), last})
        for part_start, part_end in pairwise(edges):
            traffic.count_part(part_start, part_end)
        attribution.count_sales(first, last)
    Watermark.write(WATERMARK, settled)


@contextmanager
def _locked_watermark() -> Iterator[datetime]:
    """Opens a transaction that locks the watermark, and yields its time."""
    watermark = Watermark.objects.filter(name=WATERMARK)
    if not watermark.exists():  # outside the transaction, where MySQL would deadlock two inserts
        first = Watermark(name=WATERMARK, time=midnight(_oldest_day()))
        Watermark.objects.bulk_create([first], ignore_conflicts=True)
    with atomic():
        watermark.update(time=F("time"))  # unlike SELECT FOR UPDATE, a write locks on SQLite too
        yield watermark.get().time


def _oldest_day() -> date:
    """Returns the first day with raw rows. Before it, either nothing was served or the rows are pruned."""
    oldest = _settled_until()
    for rows in (ServedPage.objects.order_by("pk"), Click.objects.order_by("time")):
        first = rows.values_list("time", flat=True).first()
        if first is not None:
            oldest = min(oldest, first)
    return day_of(oldest)


def _settled_until() -> datetime:
    """Returns the time before which rows no longer change.

    It is rounded down to a quarter of an hour, so that a day has few parts however often it is counted.
    """
    time = timezone.now() - timedelta(minutes=_SETTLING_MINUTES)
    return time.replace(minute=time.minute - time.minute % _SETTLING_MINUTES, second=0, microsecond=0)
