"""Celery's way in. Each task is a thin wrapper."""

from celery import shared_task


@shared_task(name="recommender.train")
def train() -> None:
    from recommender.training.plans import plan
    from recommender.training.runs import execute

    execute(plan())


@shared_task(name="recommender.refresh")
def refresh() -> None:
    from recommender.training.refresh import refresh

    refresh()
