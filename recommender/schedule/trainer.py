"""The program that `processes.spawn` starts. It reads its job from standard input."""

import json
import os
import sys
from contextlib import suppress
from typing import Any


def _set_up(job: dict[str, Any]) -> None:
    sys.path[:] = job["path"]
    os.environ["DJANGO_SETTINGS_MODULE"] = job["module"]
    import django
    from django.conf import settings

    for alias, name in job["databases"].items():
        settings.DATABASES[alias]["NAME"] = name
    for name, value in job["settings"].items():
        setattr(settings, name, value)
    django.setup()


def _execute(pk: int) -> None:
    from recommender.core.locks import BusyError, locked
    from recommender.models import Run
    from recommender.training.run_queue import lock_name

    for run in Run.objects.filter(pk=pk):
        with suppress(BusyError), locked(lock_name(run)):  # one process waits for each run
            from recommender.schedule.ticks import clean_up_imports
            from recommender.training.runs import execute

            clean_up_imports()
            execute(run)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)  # the shop's pages come first
    job = json.load(sys.stdin)
    _set_up(job)
    _execute(job["run"])
