"""Without Celery, a run gets a process of its own, which neither bloats a web worker nor dies with it."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from threading import Thread

from django.conf import settings
from django.db import connections

from recommender.core.db import our_connection
from recommender.core.locks import is_held
from recommender.models import Run
from recommender.training.run_queue import describe_error, finish_run, lock_name

_TRAINER = Path(__file__).with_name("trainer.py")


def spawn(run: Run) -> None:
    if is_held(lock_name(run)):
        return
    if not _settings_module() or getattr(our_connection(), "is_in_memory_db", bool)():
        Thread(target=_execute_here, args=(run,)).start()  # no other process could find this shop
        return
    try:
        process = subprocess.Popen(
            [_python(), "-P", _TRAINER], stdin=subprocess.PIPE, text=True, start_new_session=True
        )
        assert process.stdin
        with process.stdin as pipe:
            json.dump(_job_description(run), pipe, default=str)
    except OSError as error:
        finish_run(run, f"The trainer could not be started. {describe_error(error)}")
    else:
        Thread(target=_watch_process, args=(process, run), daemon=True).start()


def _execute_here(run: Run) -> None:
    from recommender.schedule.ticks import clean_up_imports
    from recommender.training.runs import execute

    try:
        clean_up_imports()
        execute(Run.objects.get(pk=run.pk))
    finally:
        connections.close_all()


def _settings_module() -> str | None:
    return settings.SETTINGS_MODULE or os.environ.get("DJANGO_SETTINGS_MODULE")


def _python() -> str:
    """Under uWSGI, `sys.executable` is the server."""
    if Path(sys.executable).name.lower().startswith("py"):
        return sys.executable
    return shutil.which("python3", path=sysconfig.get_path("scripts")) or "python3"


def _job_description(run: Run) -> dict[str, object]:
    """What may differ from the settings module by now, as it does in a test."""
    return {
        "run": run.pk,
        "path": sys.path,
        "module": _settings_module(),
        "databases": {alias: connections[alias].settings_dict["NAME"] for alias in connections},
        "settings": {
            name: getattr(settings, name) for name in dir(settings) if name.startswith("RECOMMENDER_")
        },
    }


def _watch_process(process: subprocess.Popen, run: Run) -> None:
    if code := process.wait():
        try:
            finish_run(run, f"The trainer stopped with exit code {code}. The server's log may say why.")
        finally:
            connections.close_all()
