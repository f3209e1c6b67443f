"""Starts a run in its own process, for shops without Celery.

That process neither makes a web worker grow nor ends with it.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from django.conf import settings
from django.db import connections

from recommender.core.db import our_connection
from recommender.core.django_internals import is_in_memory
from recommender.core.locks import is_held
from recommender.core.runtime import worker
from recommender.models import Run
from recommender.training.run_queue import describe_error, finish_run, lock_name

_TRAINER = Path(__file__).with_name("trainer.py")


def spawn(run: Run) -> None:
    """Starts a process that executes the run, unless the run has one already."""
    if is_held(lock_name(run)):
        return
    if not _is_reachable_from_another_process():
        worker.start_thread("training", _execute_in_thread, run, daemon=False)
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
        worker.start_thread("trainer-watch", _watch_process, process, run)


def _is_reachable_from_another_process() -> bool:
    """False for a shop that is set up by `settings.configure()`, or whose database is in memory."""
    return bool(_settings_module()) and not is_in_memory(our_connection())


def _execute_in_thread(run: Run) -> None:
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
    """Returns the interpreter's path. Under uWSGI, `sys.executable` is the server instead."""
    if Path(sys.executable).name.lower().startswith("py"):
        return sys.executable
    return shutil.which("python3", path=sysconfig.get_path("scripts")) or "python3"


def _job_description(run: Run) -> dict[str, object]:
    """Returns what `trainer.py` reads: the run, and the settings that may differ from the module's by now."""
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
    """Waits for the trainer, and fails its run if it crashes."""
    code = process.wait()
    if code:
        try:
            finish_run(run, f"The trainer stopped with exit code {code}. The server's log may say why.")
        finally:
            connections.close_all()
