"""What the app costs a web worker. Each figure comes from a new process, which this file is too."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

Figures = dict[str, float]  # not imported, as that would load numpy before the clock starts

_MODULE = "benchmarks.speed.workers"


def start_up() -> Figures:
    with_us, without = zip(*((_run("start"), _run("start", "without")) for _ in range(9)), strict=True)
    added = median(one["seconds"] for one in with_us) - median(one["seconds"] for one in without)
    return {"worker: start-up added, ms": 1000 * added}


def first_list() -> Figures:
    from benchmarks.speed.lists import customers

    figures = _run("serve", *customers(300))
    return {
        "worker: first list, ms": 1000 * figures["first"],
        "worker: slowest list while the model changes, ms": 1000 * figures["swap"],
        "worker: private memory added, MB": figures["memory"] - _run("start", "without")["memory"],
    }


def _run(*words: str) -> Figures:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return json.loads(subprocess.check_output([sys.executable, "-m", _MODULE, *words], env=environment))


def _start(without: str = "") -> Figures:
    """A project of Django's own apps, to the point where it could answer: with the app, or without it."""
    started = perf_counter()
    from django.conf import settings
    from django.contrib import admin
    from django.core.wsgi import get_wsgi_application
    from django.template import engines
    from django.urls import include

    def keep(name: str) -> bool:
        return name.startswith("django" if without else ("django", "recommender"))

    settings.INSTALLED_APPS = list(filter(keep, settings.INSTALLED_APPS))
    settings.MIDDLEWARE = list(filter(keep, settings.MIDDLEWARE))
    get_wsgi_application()
    admin.site.get_urls()
    engines.all()
    if not without:
        include("recommender.urls")
    return {"seconds": perf_counter() - started, "memory": _private_megabytes()}


def _serve(*customers: str) -> Figures:
    from django.core.wsgi import get_wsgi_application
    from django.test import RequestFactory

    get_wsgi_application()
    from recommender.serving import recommend

    def timed(customer: str) -> float:
        started = perf_counter()
        assert recommend("for-you", request=RequestFactory().get("/"), customer=customer)
        return perf_counter() - started

    first = timed(customers[0])
    sleep(2)  # a model that the first list did not wait for has arrived by now
    for customer in customers:
        timed(customer)
    memory = _private_megabytes()
    change = subprocess.Popen([sys.executable, "-m", _MODULE, "republish"], stdout=subprocess.DEVNULL)
    swap, until = 0.0, float("inf")
    while perf_counter() < until:
        swap = max(swap, timed(customers[int(perf_counter() * 100) % len(customers)]))
        sleep(0.005)
        if change.poll() is not None:
            until = min(until, perf_counter() + 6)
    assert change.returncode == 0
    _run("republish")
    sleep(4)
    return {"first": first, "swap": max(swap, timed(customers[0])), "memory": memory}  # busy, then idle


def _republish() -> Figures:
    """The live model again, as if from another machine, its weights changed just enough to be new files."""
    import django

    django.setup()
    from dataclasses import fields, is_dataclass, replace

    import numpy as np
    from django.test import override_settings

    from recommender import store
    from recommender.models import ModelVersion

    def nudged(value: object) -> object:
        if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size:
            value = value.copy()
            value.flat[0] = np.nextafter(value.flat[0], np.inf, dtype=value.dtype)
        elif is_dataclass(value):
            value = replace(value, **{one.name: nudged(getattr(value, one.name)) for one in fields(value)})
        return value

    version = ModelVersion.objects.published().filter(config_key="auto").first()
    model = nudged(store.load(version))
    with TemporaryDirectory() as folder, override_settings(RECOMMENDER_CACHE_DIR=folder):
        store.save(version, model)
    version.save()
    return {}


def _private_megabytes() -> float:
    """Anonymous memory: a model's mapped files are shared by all the workers of a machine."""
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["RssAnon"].split()[0]) / 1024


if __name__ == "__main__":
    print(json.dumps({"start": _start, "serve": _serve, "republish": _republish}[sys.argv[1]](*sys.argv[2:])))
