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
    """A run of these configs, or a full training. It starts when the runs before it have ended."""
    return _start(plan(configs))


def start_comparison(algorithms: Iterable[str] | None = None) -> Run:
    """A run that compares these algorithms, or all, on the shop's history."""
    return _start(plan_comparison(algorithms))


def _start(run: Run) -> Run:
    """Asking again for what is still waiting gives the run that waits."""
    earlier = Run.objects.filter(status=Run.Status.WAITING, kind=run.kind, pk__lt=run.pk)
    if duplicate := next((one for one in earlier if _work(one) == _work(run)), None):
        run.delete()
        run = duplicate
    transaction.on_commit(partial(_dispatch, run), our_connection().alias)
    return run


def _work(run: Run) -> set[str]:
    return {*run.algorithms, *run.versions.values_list("recipe", flat=True)}


def _dispatch(run: Run) -> None:
    if app := broker.celery_app():
        broker.send_in_background(app, "recommender.run", run.pk)
    else:
        processes.spawn(run)
