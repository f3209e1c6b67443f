"""Runs one part of the benchmark inside the shop that the environment names, and prints its figures."""

import json
import sys

import django

django.setup()

from benchmarks.speed import contenders, jobs, lists, load, owner, workers  # noqa: E402

PARTS = {
    "lists": [contenders.fit_peer, lists.beside_the_references, lists.long_history],
    "interfaces": [lists.interfaces, lists.middleware],
    "jobs": [jobs.export, jobs.refreshes],
    "imports": [jobs.imports],
    "admin": [owner.add_traffic, owner.pages],
    "workers": [workers.start_up, workers.first_list],
    "load": [contenders.fit_peer, load.with_wrk],
}

print(
    json.dumps({name: float(value) for step in PARTS[sys.argv[1]] for name, value in (step() or {}).items()})
)
