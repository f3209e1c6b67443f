"""Starts runs without waiting for them."""

from collections.abc import Iterable
from functools import partial

from django.db import transaction

from recommender.core.algorithm_config import AlgorithmConfig
from recommender.core.db import our_connection
from recommender.models import Run
from recommender.schedule import broker, processes
from recommender.training.plans import plan, plan_comparison


def start_training(configs: Iterable[AlgorithmConfig] | None = None) -> Run:
    """Queues a run that trains these configurations, or a full training, and returns it at once."""
    return _start(plan(configs))


def start_comparison(algorithms: Iterable[str] | None = None) -> Run:
    """Queues a run that compares these algorithms, or all, on the shop's history, and returns it at once."""
    return _start(plan_comparison(algorithms))


def _start(run: Run) -> Run:
    """Dispatches the run on commit. If the same work is already waiting, that run replaces this one."""
    for earlier in Run.objects.filter(status=Run.Status.WAITING, kind=run.kind, pk__lt=run.pk):
        if _work(earlier) == _work(run):
            run.delete()
            run = earlier
            break
    transaction.on_commit(partial(_dispatch, run), our_connection().alias)
    return run


def _work(run: Run) -> set[str]:
    """Returns the names of what the run compares or trains."""
    return {*run.algorithms, *run.versions.values_list("config_key", flat=True)}


def _dispatch(run: Run) -> None:
    app = broker.celery_app()
    if app:
        broker.send_in_background(app, "recommender.run", run.pk)
    else:
        processes.spawn(run)
