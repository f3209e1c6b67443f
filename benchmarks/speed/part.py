"""Runs one part of the benchmark inside the shop that the environment names, and prints its figures."""

import json
import sys

import django

django.setup()

from benchmarks.speed import contenders, jobs, lists, load, owner, traffic, workers  # noqa: E402

PARTS = {
    "lists": [contenders.fit_peer, lists.beside_the_references, lists.long_history],
    "pages": [contenders.fit_peer, traffic.whole_pages],
    "interfaces": [lists.python_interfaces, lists.interfaces, lists.middleware],
    "jobs": [jobs.export, jobs.refreshes],
    "imports": [jobs.imports],
    "admin": [owner.add_traffic, owner.pages],
    "workers": [workers.start_up, workers.first_list],
    "load": [contenders.fit_peer, load.with_wrk],
}

figures = {}
for step in PARTS[sys.argv[1]]:
    # The admin's traffic is dated in the past, so it stays for the next run.
    with lists.leaving_no_rows():
        figures |= step() or {}
print(json.dumps({name: float(value) for name, value in figures.items()}))
