"""The one periodic job, which Celery's beat or cron sets off every minute. It does whatever is due."""

from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from recommender import privacy
from recommender.conf import conf
from recommender.locks import BusyError, locked
from recommender.models import Bookmark, ModelVersion, Run
from recommender.reports.totals import roll_up
from recommender.schedule.timetable import TICK, next_training
from recommender.shield import shield
from recommender.training.plans import needed_recipes, plan
from recommender.training.turns import fail_dead_runs

_REFRESH = "refresh"
_SLACK = timedelta(seconds=10)  # ticks do not come on the second


def tick() -> None:
    """Does the chores, and plans any training that is due. The caller sees to the runs that wait."""
    with suppress(BusyError), locked(TICK):
        Bookmark.write(TICK, timezone.now())
        for task, chore in _CHORES.items():
            with shield(task):
                chore()


def _plan_training() -> None:
    if Run.objects.filter(kind=Run.Kind.FULL, finished=None).exists():
        return
    due = next_training()
    if (due and due <= timezone.now()) or privacy.needs_training():
        plan()
    elif due:
        tried = set(ModelVersion.objects.values_list("recipe", flat=True).distinct().order_by())
        if untried := [recipe for recipe in needed_recipes() if recipe.key not in tried]:
            plan(untried)


def _refresh() -> None:
    now, last = timezone.now(), Bookmark.read(_REFRESH)
    if last is None or now + _SLACK >= last + timedelta(minutes=conf.refresh_minutes):
        from recommender.training.refresh import refresh

        with suppress(BusyError):
            refresh()
            Bookmark.write(_REFRESH, now)


_CHORES = {
    "look for dead runs": fail_dead_runs,
    "plan a training": _plan_training,
    "refresh the models": _refresh,
    "roll up the totals": roll_up,
    "prune": privacy.prune,
}
