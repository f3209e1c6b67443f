"""Hands work to the shop's Celery. The runs' table is the real queue, so a lost message only delays."""

import sys
from threading import Thread
from typing import Any

from recommender.conf import conf
from recommender.core.errors import logger

_PATIENCE = 0.2  # seconds


def celery_app() -> Any:
    """The shop's app, if it has one with a broker. Such a shop has imported Celery by now."""
    if "celery" not in sys.modules:
        return None
    from celery import current_app

    app = current_app._get_current_object()
    return app if app.conf.broker_url and not app.conf.task_always_eager else None


def send(app: Any, task: str, pk: int) -> None:
    app.send_task(task, [pk], queue=conf.training_queue, ignore_result=True)


def send_in_background(app: Any, task: str, pk: int) -> None:
    """Returns at once, also where the broker hangs."""

    def try_to_send() -> None:
        try:
            send(app, task, pk)
        except Exception:
            logger.exception("Could not reach the broker. The schedule will send %s(%s) again.", task, pk)

    sender = Thread(target=try_to_send, daemon=True)
    sender.start()
    sender.join(_PATIENCE)
