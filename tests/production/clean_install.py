"""Installs the wheel alone into a new environment, and trains every algorithm there through Celery.

    python -m tests.production.clean_install --python 3.11 --resolution lowest-direct
    python -m tests.production.clean_install --python 3.13 --resolution highest

The development environment hides a missing dependency, since some tool for tests always brings it along.
This needs uv and redis-server on the PATH.
"""

import shutil
import sqlite3
import subprocess
from argparse import ArgumentParser
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from recommender.engine.algorithms import BUILT_IN
from tests.production.services import ROOT, Machines
from tests.waiting import eventually

SETTINGS = """
import os

from tests.production.site import celery

SECRET_KEY = "only for tests"
ROOT_URLCONF = "tests.shop.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.sqlite3"}}
DJANGO_APPS = "admin", "auth", "contenttypes", "messages", "sessions"
INSTALLED_APPS = [f"django.contrib.{name}" for name in DJANGO_APPS] + ["recommender", "tests.shop"]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "recommender.middleware.TrackingMiddleware",
]
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": PROCESSORS},
    }
]
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": os.environ["REDIS_URL"]}
}
CELERY_BROKER_URL = os.environ["REDIS_URL"]
CELERY_BEAT_SCHEDULE = {"recommender": {"task": "recommender.tick", "schedule": 2}}
RECOMMENDER_CATALOG = "tests.shop.catalog.ShopCatalog"
RECOMMENDER_STRICT = True
"""

SET_UP = """
import importlib, pkgutil

import openpyxl
from django.core.management import call_command

import recommender
from recommender.engine.algorithms import BUILT_IN
from recommender.models import Event, Placement
from tests.shop.stock import make_history, make_products

assert "site-packages" in recommender.__file__
for module in pkgutil.walk_packages(recommender.__path__, "recommender."):
    if not module.name.startswith(("recommender.contrib.", "recommender.jinja2")):  # for optional libraries
        importlib.import_module(module.name)

call_command("migrate", run_syncdb=True, verbosity=0)
make_history(make_products())
workbook = openpyxl.Workbook()
workbook.active.append(["Customer", "SKU", "Date"])
workbook.active.append(["imported", "tea-1", "20 January 2025"])
workbook.save("orders.xlsx")
call_command("recommender_import", "orders.xlsx", event="purchase")
assert Event.objects.exclude(batch=None).count() == 1
for name in BUILT_IN:
    Placement.objects.create(slug=f"by-{name}", purpose="for-you", algorithm=name)
"""

SERVE = """
from recommender.serving import recommend

assert recommend("by-auto", customer="c1")[0].product.sku.startswith("garden")
"""


def install(folder, python, resolution):
    """Returns the new environment's Python."""

    def uv(*arguments):
        subprocess.run(["uv", "--quiet", *arguments], cwd=folder, check=True)

    uv("build", "--wheel", "--out-dir", folder, ROOT)
    uv("venv", "--python", python, "env")
    # Naming the project's requirements makes them direct ones, to which "lowest-direct" applies.
    requirements = "--requirements", ROOT / "pyproject.toml", *folder.glob("*.whl")
    uv("pip", "install", "--python", "env", "--resolution", resolution, *requirements)
    return folder / "env/bin/python"


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True)
    parser.add_argument("--resolution", choices=["lowest-direct", "highest"], required=True)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        python = install(folder, options.python, options.resolution)
        shutil.copytree(ROOT / "tests", folder / "tests")  # away from the checkout's `recommender`
        (folder / "settings.py").write_text(SETTINGS)

        machines = Machines(stack, folder, cwd=folder)
        machines.environment["DJANGO_SETTINGS_MODULE"] = "settings"
        machines.start_redis()
        machines.start(python, "-m", "django", "shell", "--command", SET_UP).succeeds()
        celery = python, "-m", "celery", "--app=tests.production.site.celery"
        worker = machines.start(*celery, "worker", "--concurrency=1", "--without-mingle")
        beat = machines.start(*celery, "beat")

        database = stack.enter_context(closing(sqlite3.connect(folder / "shop.sqlite3", timeout=60)))

        def finished_run():
            for process in (worker, beat):
                assert process.popen.poll() is None, process.log
            return database.execute("SELECT error FROM recommender_run WHERE finished NOT NULL").fetchone()

        assert eventually(finished_run, 300) == ("",), worker.log
        outcomes = dict(database.execute("SELECT algorithm, status FROM recommender_modelversion"))
        assert outcomes.keys() == BUILT_IN.keys(), outcomes
        assert outcomes["auto"] == "published", outcomes
        machines.start(python, "-m", "django", "shell", "--command", SERVE).succeeds()
        assert "Traceback" not in worker.log, worker.log
        print(outcomes)


if __name__ == "__main__":
    main()
