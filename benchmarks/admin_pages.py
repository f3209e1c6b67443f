"""Times every page of the admin, against Django's own list of users in the same run.

    uv run python -m benchmarks.admin_pages

It reads the demo shop as it is: on SQLite, or in the database that DATABASE_URL names.
It brings the totals up to date, and signs in as a superuser that it deletes afterwards.
"""

import argparse
import os
from secrets import token_hex
from statistics import median
from time import perf_counter, process_time
from typing import NamedTuple
from urllib.parse import urlencode

import django
from django.test import Client
from django.urls import reverse

from recommender.engine.terms import Kind

LIMIT = 300  # milliseconds
PEER = "Django's list of users"


class Timing(NamedTuple):
    """In milliseconds."""

    first: float  # with whatever the page has to import or load
    median: float
    cpu: float  # of this process, and so without a database server's


def time_pages(client: Client, repeats: int = 7) -> dict[str, Timing]:
    """`client` is signed in as a superuser. The pages take turns, and so share any noise."""
    addresses = {PEER: reverse("admin:auth_user_changelist"), **pages()}
    rounds = [
        {name: _time(client, address) for name, address in addresses.items()} for _ in range(repeats + 1)
    ]
    return {
        name: Timing(rounds[0][name][0], *map(median, zip(*(one[name] for one in rounds[1:]), strict=True)))
        for name in addresses
    }


def pages() -> dict[str, str]:
    """Each tab, and the slowest things that can be asked of it. The shop must have an order."""
    from recommender.admin.base import SECTIONS
    from recommender.models import Event, Experiment, Placement, Run

    sale = Event.objects.filter(kind=Kind.PURCHASE, order__isnull=False).exclude(person="").latest("time")
    nothing = "zzqx"  # a search that finds nothing reads the most
    tabs = sorted((tab for section in SECTIONS.values() for tab in section.tabs), key=lambda tab: tab.order)
    return {
        **{str(tab.label): _url(tab.page) for tab in tabs},
        "Overview, 12 months": _url("salestotal_changelist", days=365),
        "Overview, CSV": _url("overview_csv"),
        "A placement": _url("placement_change", Placement.objects.get(slug="for-you").pk),
        "New rule": _url("rule_add"),
        "Preview, a customer": _url("preview", customer=sale.person),
        "Preview, a product": _url("preview", placement="similar", products=sale.product),
        "Product groups": _url("segment_changelist", of="products"),
        **{str(run): _url("run_change", run.pk) for run in Run.objects.all()[:1]},
        **{
            f"A/B test {test.pk}": _url("experiment_change", test.pk) for test in Experiment.objects.all()[:1]
        },
        "Events, one kind": _url("event_changelist", kind=Kind.WISHLIST.value),
        "Events, an order": _url("event_changelist", order=sale.order),
        "Events, a product": _url("event_changelist", product=sale.product),
        "Ratings, a word": _url("rating_changelist", words=nothing),
        "A customer": _url("customer", customer=sale.person),
        "A customer's export": _url("customer_export", customer=sale.person),
        **{
            f"Search for a {kind}": _url("search", kind=kind, q=nothing)
            for kind in ("product", "brand", "category", "customer")
        },
    }


def _url(name: str, *arguments: object, **query: object) -> str:
    return f"{reverse(f'admin:recommender_{name}', args=arguments)}?{urlencode(query)}"


def _time(client: Client, address: str) -> tuple[float, float]:
    wall, cpu = perf_counter(), process_time()
    if (status := client.get(address).status_code) != 200:
        raise RuntimeError(f"{address} answered {status}.")
    return 1000 * (perf_counter() - wall), 1000 * (process_time() - cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=7)
    repeats = parser.parse_args().repeats
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop_demo.settings")
    django.setup()
    from django.contrib.auth.models import User

    from recommender.reports.totals import roll_up

    roll_up()
    client, user = Client(SERVER_NAME="localhost"), User.objects.create_superuser(f"timer-{token_hex(4)}")
    try:
        client.force_login(user)
        timings = time_pages(client, repeats)
    finally:
        user.delete()
    print(f"{'Milliseconds':26}{'first':>8}{'median':>8}{'CPU':>8}{'× peer':>8}")
    for name, timing in timings.items():
        figures = "".join(f"{figure:8.0f}" for figure in timing)
        verdict = f"  over {LIMIT}" if timing.median > LIMIT else ""
        print(f"{name:26}{figures}{timing.median / timings[PEER].median:8.1f}{verdict}")


if __name__ == "__main__":
    main()
