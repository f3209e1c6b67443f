"""The program that `processes.spawn` starts. It reads its brief from standard input."""

import json
import os
import sys
from contextlib import suppress
from typing import Any


def _set_up(brief: dict[str, Any]) -> None:
    sys.path[:] = brief["path"]
    os.environ["DJANGO_SETTINGS_MODULE"] = brief["module"]
    import django
    from django.conf import settings

    for alias, name in brief["databases"].items():
        settings.DATABASES[alias]["NAME"] = name
    for name, value in brief["settings"].items():
        setattr(settings, name, value)
    django.setup()


def _execute(pk: int) -> None:
    from recommender.core.locks import BusyError, locked
    from recommender.models import Run
    from recommender.training.turns import lock_of

    for run in Run.objects.filter(pk=pk):
        with suppress(BusyError), locked(lock_of(run)):  # one process waits for each run
            from recommender.schedule.ticks import tidy_imports
            from recommender.training.runs import execute

            tidy_imports()
            execute(run)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)  # the shop's pages come first
    brief = json.load(sys.stdin)
    _set_up(brief)
    _execute(brief["run"])
