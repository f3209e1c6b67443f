"""The admin's pages."""

import sys
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.utils import timezone

from benchmarks.admin_pages import PEER, time_pages
from benchmarks.speed.timing import Figures
from recommender.core.db import batched
from recommender.engine.terms import Kind
from recommender.models import Click, Event, Impression
from recommender.reports import totals

_UUID = {"sqlite": "lower(hex(randomblob(16)))", "postgresql": "gen_random_uuid()"}
_DAYS = 60


def add_traffic() -> None:
    """Synthetic: an impression for each recent event, and a click before every tenth."""
    since = timezone.now() - timedelta(days=_DAYS)
    if Click.objects.exists():
        return
    uuid = _UUID[connection.vendor]
    recent = f"FROM recommender_event WHERE kind IN ({Kind.VIEW}, {Kind.CART}, {Kind.PURCHASE}) AND time > %s"
    clicks = (
        "INSERT INTO recommender_click (impression, position, person, product, placement, algorithm, time) "
        f"SELECT {uuid}, 0, person, product, 'for-you', 'auto', time {recent} AND id %% 10 = 0"
    )
    events = Event.objects.filter(kind__in=[Kind.VIEW, Kind.CART, Kind.PURCHASE], time__gt=since)
    for batch in batched(events.values_list("person", "time"), 10_000):
        Impression.objects.bulk_create(
            Impression(
                person=person, placement="for-you", algorithm="auto", products=[], seen=True, time=time
            )
            for person, time in batch
        )
    with connection.cursor() as cursor:
        cursor.execute(clicks, [connection.ops.adapt_datetimefield_value(since)])
        cursor.execute("ANALYZE")
    totals.recount(since.date())


def pages() -> Figures:
    totals.roll_up()
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get_or_create(username="timer", is_staff=True, is_superuser=True)[0])
    timings = time_pages(client)
    for name, timing in timings.items():
        print(f"{name}: {timing.median:.0f} ms", file=sys.stderr)
    peer = timings.pop(PEER).median
    return {
        "admin: overview, ms": timings["Overview"].median,
        "admin: slowest page, ms": max(timing.median for timing in timings.values()),
        "admin: Django's own list of users, ms": peer,
    }
