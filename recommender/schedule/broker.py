"""Sends work to the shop's Celery. Runs are queued in the database, so a lost message only delays one."""

import sys
from typing import Any

from recommender.conf import conf
from recommender.core.errors import logger
from recommender.core.runtime import worker

# A shop's own limits suit its short tasks, and would kill a training. These only end one that hangs.
TIME_LIMITS = {"soft_time_limit": 24 * 3600, "time_limit": 25 * 3600}

_SEND_WAIT_SECONDS = 0.2


def celery_app() -> Any:
    """Returns the shop's Celery app, or None unless it sends its tasks to a broker."""
    if "celery" not in sys.modules:  # a shop that uses Celery has imported it by now
        return None
    from celery import current_app

    app = current_app._get_current_object()
    if not app.conf.broker_url or app.conf.task_always_eager:
        return None
    return app


def send(app: Any, task: str, pk: int) -> None:
    """Queues a task. Time limits in the message also outrank the shop's `task_annotations`."""
    app.send_task(task, [pk], queue=conf.training_queue, ignore_result=True, **TIME_LIMITS)


def send_in_background(app: Any, task: str, pk: int) -> None:
    """Queues a task from another thread, so that a broker that hangs cannot hold up a request."""

    def try_to_send() -> None:
        try:
            send(app, task, pk)
        except Exception:
            logger.exception("Could not reach the broker. The schedule will send %s(%s) again.", task, pk)

    worker.start_thread("send-task", try_to_send).join(_SEND_WAIT_SECONDS)
