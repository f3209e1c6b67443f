"""When trainings are due, and whether the schedule is alive."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from recommender.core.locks import is_held
from recommender.models import Preferences, Run, Watermark
from recommender.training.run_queue import fail_dead_runs, is_training

TICK = "tick"

_OVERDUE_AFTER = timedelta(minutes=30)


@dataclass(frozen=True)
class Status:
    last_fired: datetime | None  # None if the schedule has never fired
    next_training: datetime | None  # None if the shop trains only by hand; in the past if it is due
    is_overdue: bool  # the schedule should have fired by now, and has not


def status() -> Status:
    """Returns the schedule's state. It also marks dead runs as failed, so call it before showing any run."""
    fail_dead_runs()
    last_fired = Watermark.read(TICK)
    if last_fired is None:
        return Status(None, next_training(), is_overdue=True)
    is_silent = last_fired < timezone.now() - _OVERDUE_AFTER
    # A shop's only Celery worker takes no ticks while it trains, which is no fault.
    is_overdue = is_silent and not is_held() and not is_training()
    return Status(last_fired, next_training(), is_overdue)


def next_training() -> datetime | None:
    """Returns the first time on the shop's timetable after the last full training was asked for."""
    preferences = Preferences.load()
    if not preferences.train_every_hours:
        return None
    last = Run.objects.filter(kind=Run.Kind.FULL).values_list("created", flat=True).first()
    if last is None:
        return timezone.now()
    if timezone.is_aware(last):
        last = last.astimezone(timezone.get_default_timezone())
    # Times in one zone subtract by the wall clock, so three o'clock stays so across summer time.
    origin = datetime(2024, 1, 1, preferences.train_at_hour, tzinfo=last.tzinfo)
    period = timedelta(hours=preferences.train_every_hours)
    return origin + ((last - origin) // period + 1) * period
