"""The import, the export and the periodic refresh."""

import random
import subprocess
import sys
from pathlib import Path
from time import perf_counter

from django.conf import settings

from benchmarks.importing import KINDS, compare, write_events
from benchmarks.speed.lists import customers
from benchmarks.speed.timing import Figures
from recommender.engine.terms import Kind
from recommender.models import Event, StoredProduct


def imports() -> Figures:
    """Into the shop's own tables, among all that they hold already."""
    products = list(StoredProduct.objects.order_by("key").values_list("reference", flat=True)[:5000])
    path = Path(settings.DEMO_HOME, "import.csv")
    return {
        f"import of {kind}s against bulk_create": compare(write_events(path, kind, 100_000, products)).speed
        for kind in KINDS
    }


def export() -> Figures:
    """The whole command, with its start."""
    people, keys = customers(20_000), Path(settings.DEMO_HOME, "customers.txt")
    keys.write_text("\n".join(people))
    words = ["recommender_export", "for-you", "--customers", keys, "--output", keys.with_suffix(".csv")]
    started = perf_counter()
    subprocess.run([sys.executable, "-m", "django", *words], check=True, stdout=sys.stderr)
    return {"export, customers a second": len(people) / (perf_counter() - started)}


def refreshes() -> Figures:
    from recommender.training.refresh import refresh

    refresh()
    keys, figures = list(StoredProduct.objects.filter(parent="").values_list("key", flat=True)[:5000]), {}
    for count in (0, 1000, 10_000):
        Event.objects.bulk_create(
            Event(person=f"benchmark:{number // 5}", product=random.choice(keys), kind=Kind.VIEW.value)
            for number in range(count)
        )
        started = perf_counter()
        refresh()
        figures[f"refresh with {count:,} new events, s"] = perf_counter() - started
    return figures
