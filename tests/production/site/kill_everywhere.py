"""Kills a trainer before its first write, another before its second, and so on until one gets through.

Of many like writes in a row, two count. It does the same to a refresh.
After each it prints the state of things, as a line of JSON.
"""

import json
import os
import signal
from itertools import count
from tempfile import TemporaryDirectory

import django
from django.db import connection, connections
from django.test import override_settings

django.setup()

from recommender import schedule, store  # noqa: E402
from recommender.core.algorithm_config import TRENDING  # noqa: E402
from recommender.engine.terms import Kind  # noqa: E402
from recommender.models import Event, ModelVersion  # noqa: E402
from recommender.training.plans import plan  # noqa: E402
from recommender.training.refresh import refresh  # noqa: E402
from recommender.training.runs import execute  # noqa: E402


def survives(writes, work, *arguments):
    connections.close_all()
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return code == 0
    written = []

    def die_in_time(perform, sql, *more):
        if not sql.startswith("SELECT") and written[-2:] != [sql, sql]:
            written.append(sql)
            if len(written) == writes:
                os.kill(os.getpid(), signal.SIGKILL)
        return perform(sql, *more)

    with connection.execute_wrapper(die_in_time):
        work(*arguments)
    os._exit(0)


def report(**state):
    """Raises if a machine that has nothing on its disk cannot load the live model."""
    with TemporaryDirectory() as empty, override_settings(RECOMMENDER_CACHE_DIR=empty):
        store.load(ModelVersion.objects.published().filter(config_key=TRENDING.key).first())
    print(json.dumps(state))


execute(plan([TRENDING]))  # so that every child finds its libraries loaded

for writes in count(1):
    run = plan([TRENDING])
    survived = survives(writes, execute, run)
    schedule.status()
    run.refresh_from_db()
    report(work="training", survived=survived, status=run.status)
    if run.status == "waiting":
        run.delete()
    if survived:
        break

for writes in count(1):
    Event.objects.create(person="someone", product=Event.objects.first().product, kind=Kind.VIEW)
    survived = survives(writes, refresh)
    report(work="refresh", survived=survived)
    if survived:
        break
    refresh()
