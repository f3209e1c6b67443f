"""The tick, which Celery's beat or cron starts every minute, and which does whatever is due."""

from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from recommender import privacy
from recommender.conf import conf
from recommender.core.errors import log_errors
from recommender.core.locks import BusyError, locked
from recommender.experiments.reports import refresh_reports
from recommender.models import Run, Watermark
from recommender.reports.totals import roll_up
from recommender.schedule.timetable import TICK, next_training
from recommender.tracking import backlog
from recommender.training.missing_models import configs_to_train
from recommender.training.plans import needed_configs, plan
from recommender.training.run_queue import fail_dead_runs

_REFRESH = "refresh"
_TICK_JITTER = timedelta(seconds=10)  # ticks do not come on the second


def tick() -> None:
    """Runs the periodic jobs, and queues any training that is due. The caller executes the queued runs."""
    with suppress(BusyError), locked(TICK):
        Watermark.write(TICK, timezone.now())
        for description, job in _JOBS.items():
            with log_errors(description):
                job()


def clean_up_imports() -> None:
    """Removes what killed imports have left. It precedes every training, so no model learns half a file."""
    from recommender.importing import clean_up

    clean_up()


def _plan_training() -> None:
    """Queues a full training if one is due, and otherwise a training of the models that are missing."""
    if Run.objects.filter(kind=Run.Kind.FULL, finished=None).exists():
        return
    due = next_training()
    if (due and due <= timezone.now()) or privacy.needs_training():
        plan()
        return
    configs = configs_to_train(on_timetable=due is not None)
    if not configs:
        return
    last_full = Run.objects.filter(kind=Run.Kind.FULL).first()
    if last_full and last_full.status == Run.Status.FAILED and set(configs) == set(needed_configs()):
        plan()  # a full training also makes the segments, which the failed one may not have reached
    else:
        plan(configs)


def _refresh_if_due() -> None:
    now = timezone.now()
    last = Watermark.read(_REFRESH)
    if last is None or now + _TICK_JITTER >= last + timedelta(minutes=conf.refresh_minutes):
        from recommender.training.refresh import refresh

        with suppress(BusyError):
            refresh()
            Watermark.write(_REFRESH, now)


_JOBS = {
    "store the backlog": backlog.flush,
    "look for dead runs": fail_dead_runs,
    "clear up after imports": clean_up_imports,
    "plan a training": _plan_training,
    "refresh the models": _refresh_if_due,
    "roll up the totals": roll_up,
    "update the A/B tests' reports": refresh_reports,
    "prune": privacy.prune,
}
