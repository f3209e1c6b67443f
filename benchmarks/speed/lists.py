"""Lists through each interface, and the middleware, inside one process."""

import random
import re
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from time import perf_counter

import numpy as np
from django.contrib.auth.models import AnonymousUser
from django.db import connection
from django.db.models import Max
from django.http import HttpResponse
from django.template import Context, Template
from django.test import Client, RequestFactory
from django.test.utils import CaptureQueriesContext
from django.urls import resolve
from django.utils import timezone

from benchmarks.speed.contenders import CONTENDERS, ours
from benchmarks.speed.timing import Figures, medians, race
from recommender.catalog import get_catalog
from recommender.engine.terms import Kind
from recommender.middleware import TrackingMiddleware
from recommender.models import Event, Listing
from recommender.serving import recommend
from recommender.serving.export import every_customer

SAMPLE = 600
API = "/recommender/api/v1/"
JSON = "application/json"


def customers(count: int) -> list[str]:
    """Each customer is as likely as any other, however long their history."""
    draw, last, found = random.Random(0), Event.objects.aggregate(last=Max("pk"))["last"], set()
    if last < 2_000_000:
        found = set(every_customer())
    else:
        # The generated shop numbers its customers, and listing a million would take long.
        found = {str(number) for number in draw.sample(range(last // 10), count)}
    found = {person for person in found if not person.startswith("benchmark:")}
    return draw.sample(sorted(found), min(count, len(found)))


def beside_the_references() -> Figures:
    people = customers(SAMPLE + 30)
    list(Event.objects.filter(person__in=people).values_list())  # so that neither waits for the disk
    race(CONTENDERS, people[:30])
    new = race(CONTENDERS, people[30:])
    again = medians({name: CONTENDERS[name] for name in ("ours", "floor")}, people[30:])
    return {
        "new history: ours, ms": np.median(new["ours"]),
        "new history: peer, ms": np.median(new["peer"]),
        "new history: speed against the peer": np.median(new["peer"]) / np.median(new["ours"]),
        "new history: p99 against p50": np.percentile(new["ours"], 99) / np.median(new["ours"]),
        "same visitor again: ours, ms": again["ours"],
        "same visitor again: floor, ms": again["floor"],
        "same visitor again: time against the floor": again["ours"] / again["floor"],
    }


def long_history() -> Figures:
    """Each turn adds a view, so that no answer is remembered."""
    keys = list(Listing.objects.filter(parent="").values_list("key", flat=True)[:3000])
    draw, now = random.Random(0), timezone.now()
    sizes = {"short": 10, "long": 10_000}
    Event.objects.bulk_create(
        Event(
            person=f"benchmark:{name}",
            product=draw.choice(keys),
            kind=draw.choice([Kind.VIEW, Kind.VIEW, Kind.PURCHASE]).value,
            time=now - timedelta(days=365 * draw.random()),
        )
        for name, size in sizes.items()
        for _ in range(size)
    )
    times = []
    for _ in range(60):
        views = [
            Event(person=f"benchmark:{name}", product=draw.choice(keys), kind=Kind.VIEW.value)
            for name in sizes
        ]
        Event.objects.bulk_create(views)
        times.append(
            medians({name: lambda _, name=name: ours(f"benchmark:{name}") for name in sizes}, [None])
        )
        Event.objects.filter(pk__in=[view.pk for view in views]).delete()
    Event.objects.filter(person__in=[f"benchmark:{name}" for name in sizes]).delete()
    short, long = (np.median([turn[name] for turn in times]) for name in sizes)
    return {"10,000 events against 10": long / short}


def interfaces() -> Figures:
    """A guest views a product before each turn, so every list is scored afresh."""
    products, client = list(get_catalog().queryset.filter(parent=None)[:200]), Client(SERVER_NAME="localhost")
    tags = ['"for-you"', '"similar" product=product', '"bought-together" product=product']
    page = Template("{% load recommender %}" + "".join(f"{{% recommendations {tag} %}}" for tag in tags))

    def ask(product: object, count: int) -> None:
        signed = re.findall(r'widget="([^"]+)"', page.render(Context({"product": product})))[:count]
        assert all(
            client.post("/recommender/widgets/", {"widgets": signed}, "application/json").json()["widgets"]
        )

    figures = {}
    for count in (1, 3):
        taken = []
        for product in products[count::4]:
            client.get(product.get_absolute_url())
            taken.append(medians({"ask": partial(ask, count=count)}, [product])["ask"])
        with CaptureQueriesContext(connection) as queries:
            ask(products[0], count)
        figures[f"widget request for {count}, ms"] = np.median(taken)
        figures[f"widget request for {count}, queries"] = sum(_is_work(query["sql"]) for query in queries)
    app = Client(SERVER_NAME="localhost")
    app.defaults["HTTP_AUTHORIZATION"] = f"Bearer {app.post(f'{API}visitors/').json()['token']}"
    api = [
        {
            "API: an event, ms": _once(app.post, f"{API}events/", {"kind": "view", "product": one.sku}, JSON),
            "API: a list, ms": _once(app.get, f"{API}lists/for-you/"),
        }
        for one in products[:50]
    ]
    figures |= {name: np.median([turn[name] for turn in api]) for name in api[0]}
    placeholder = Template('{% load recommender %}{% recommendations "for-you" %}')
    calls = {
        "placeholder tag, ms": lambda _: placeholder.render(Context()),
        "recommend(), ms": lambda person: recommend("discover", customer=person),
    }
    return figures | medians(calls, customers(200))


def _once(request: Callable[..., HttpResponse], *arguments: object) -> float:
    started = perf_counter()
    if (status := request(*arguments).status_code) >= 300:
        raise RuntimeError(f"{arguments[0]} answered {status}.")
    return 1000 * (perf_counter() - started)


def _is_work(sql: str) -> bool:
    """Not transaction control, nor the look at the revision that a worker takes every two seconds."""
    return not sql.startswith(("BEGIN", "COMMIT")) and "recommender_preferences" not in sql


def middleware() -> Figures:
    product, client = get_catalog().queryset.first(), Client(SERVER_NAME="localhost")
    client.get(product.get_absolute_url())
    factory = RequestFactory(SERVER_NAME="localhost")
    factory.cookies, figures = client.cookies, {}
    for name, url in {"untracked page": "/", "product page": product.get_absolute_url()}.items():
        requests = [factory.get(url) for _ in range(301)]
        for request in requests:
            request.resolver_match, request.user = resolve(url), AnonymousUser()
        response = HttpResponse()
        tracking = TrackingMiddleware(lambda request, response=response: response)
        figures[f"middleware, {name}, µs"] = 1000 * medians({name: tracking}, requests[1:])[name]
        with CaptureQueriesContext(connection) as queries:
            tracking(requests[0])
        figures[f"middleware, {name}, queries"] = sum(_is_work(query["sql"]) for query in queries)
    return figures
