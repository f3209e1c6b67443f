"""Hands work to the shop's Celery. The runs' table is the real queue, so a lost message only delays."""

import sys
from typing import Any

from recommender.conf import conf
from recommender.core.errors import logger
from recommender.core.runtime import worker

# A shop's own limits suit its short tasks, and would kill a training. These only end one that hangs.
TIME_LIMITS = {"soft_time_limit": 24 * 3600, "time_limit": 25 * 3600}

_SEND_WAIT_SECONDS = 0.2


def celery_app() -> Any:
    """The shop's app, if it has one with a broker. Such a shop has imported Celery by now."""
    if "celery" not in sys.modules:
        return None
    from celery import current_app

    app = current_app._get_current_object()
    return app if app.conf.broker_url and not app.conf.task_always_eager else None


def send(app: Any, task: str, pk: int) -> None:
    """Queues a task. Time limits in the message also outrank the shop's `task_annotations`."""
    app.send_task(task, [pk], queue=conf.training_queue, ignore_result=True, **TIME_LIMITS)


def send_in_background(app: Any, task: str, pk: int) -> None:
    """Returns at once, also where the broker hangs."""

    def try_to_send() -> None:
        try:
            send(app, task, pk)
        except Exception:
            logger.exception("Could not reach the broker. The schedule will send %s(%s) again.", task, pk)

    worker.start_thread("send-task", try_to_send).join(_SEND_WAIT_SECONDS)
