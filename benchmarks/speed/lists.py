"""Lists through each interface, and the middleware, inside one process."""

import random
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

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
from benchmarks.speed.timing import Figures, clock, joined, medians, race
from recommender.catalog import get_catalog
from recommender.core.db import batched
from recommender.core.products import by_key
from recommender.engine.terms import Kind
from recommender.middleware import TrackingMiddleware
from recommender.models import Event, ServedPage, StoredProduct
from recommender.serving import audience, rank, recommend
from recommender.serving.export import every_customer

SAMPLE = 300
_SHOPPING_AT_ONCE = 50  # customers
API = "/recommender/api/v1/"
JSON = "application/json"
# A request with no user agent is taken for a robot's, which is not tracked and so costs less.
BROWSER = {"SERVER_NAME": "localhost", "HTTP_USER_AGENT": "Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0"}


def customers(count: int) -> list[str]:
    """Each customer is as likely as any other, however long their history."""
    draw, last, found = random.Random(0), Event.objects.aggregate(last=Max("pk"))["last"], set()
    if last < 2_000_000:
        found = set(every_customer())
    else:
        # The generated shop numbers its customers, and listing a million would take long.
        found = {str(number) for number in draw.sample(range(last // 10), count)}
    found = {person for person in found if not person.startswith(("benchmark:", "visitor:"))}
    return draw.sample(sorted(found), min(count, len(found)))


def beside_the_references() -> Figures:
    """Times each customer's first list in this process, the next after a view, and that one again."""
    people = customers(SAMPLE + 30)
    list(Event.objects.filter(person__in=people).values_list())  # so that neither waits for the disk
    rivals = {name: CONTENDERS[name] for name in ("ours", "peer")}
    race(CONTENDERS, people[:30])
    check_that_auto_served()

    keys, draw = _product_keys(), random.Random(0)
    firsts, after_events, repeats = [], [], []
    for shopping_now in batched(people[30:], _SHOPPING_AT_ONCE):
        firsts.append(race(rivals, shopping_now))
        Event.objects.bulk_create(
            Event(person=person, product=draw.choice(keys), kind=Kind.VIEW.value) for person in shopping_now
        )
        after_events.append(race(rivals, shopping_now))
        repeats.append(race({name: CONTENDERS[name] for name in ("ours", "floor")}, shopping_now))
    first = joined(firsts)
    after_event = {name: np.median(times) for name, times in joined(after_events).items()}
    again = {name: np.median(times) for name, times in joined(repeats).items()}
    return {
        "first list: ours, ms": np.median(first["ours"]),
        "first list: speed against the peer": np.median(first["peer"]) / np.median(first["ours"]),
        "first list: p99 against p50": np.percentile(first["ours"], 99) / np.median(first["ours"]),
        "after a new event: ours, ms": after_event["ours"],
        "after a new event: peer, ms": after_event["peer"],
        "after a new event: speed against the peer": after_event["peer"] / after_event["ours"],
        "unchanged history: ours, ms": again["ours"],
        "unchanged history: time against the floor": again["ours"] / again["floor"],
    }


def check_that_auto_served(person_prefix: str = "") -> None:
    """The times would say nothing if lists were not recorded, or a fallback stood in for the model."""
    recent = ServedPage.objects.since(timezone.now() - timedelta(minutes=1))
    impressions = recent.filter(person__startswith=person_prefix).impressions()
    latest = [impression for impression in impressions if impression.algorithm != "reference"][-1]
    if latest.algorithm != "auto":
        raise RuntimeError(f"A list fell back ({latest.fallback}). Run the part `training` again.")


def _product_keys() -> list[str]:
    return list(StoredProduct.objects.filter(parent="").values_list("key", flat=True)[:3000])


@contextmanager
def leaving_no_rows() -> Iterator[None]:
    """Deletes the events and impressions that a part has made, so that every run finds the same shop."""
    started = timezone.now()
    try:
        yield
    finally:
        Event.objects.filter(kind=Kind.VIEW.value, time__gte=started).delete()
        ServedPage.objects.since(started).delete()


def long_history() -> Figures:
    """Each turn adds a view, so that no answer is remembered."""
    keys = _product_keys()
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
    products, client = list(by_key(_product_keys()[:200]).values()), Client(**BROWSER)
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
    app = Client(**BROWSER)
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
    return figures | medians({"placeholder tag, ms": lambda _: placeholder.render(Context())}, range(200))


def python_interfaces() -> Figures:
    """Each call has customers of its own, so it reads their history for the first time."""
    keys = _product_keys()
    category = get_catalog().queryset.filter(pk__in=keys[:500]).order_by("pk")
    calls = {
        "recommend(), ms": lambda person: recommend("for-you", customer=person),
        "recommend() with a price filter, ms": lambda person: recommend(
            "for-you", customer=person, where={"price__lte": 20}
        ),
        "rank(), the first 24 of 500 products, ms": lambda person: rank(category.all(), customer=person)[:24],
    }
    people = customers(60 * len(calls))
    figures = {}
    for number, (name, call) in enumerate(calls.items()):
        if not call(people[number]):
            raise RuntimeError(f"{name} gave no products.")
        figures |= medians({name: call}, people[number :: len(calls)][1:])
    products = list(by_key(keys[:9]).values())
    return figures | medians({"audience() of 100, ms": partial(audience, count=100)}, products)


def _once(request: Callable[..., HttpResponse], *arguments: object) -> float:
    started = clock()
    if (status := request(*arguments).status_code) >= 300:
        raise RuntimeError(f"{arguments[0]} answered {status}.")
    return 1000 * (clock() - started)


def _is_work(sql: str) -> bool:
    """Not transaction control, nor the look at the revision that a worker takes every two seconds."""
    return not sql.startswith(("BEGIN", "COMMIT")) and "recommender_preferences" not in sql


def middleware() -> Figures:
    product, client = get_catalog().queryset.first(), Client(**BROWSER)
    client.get(product.get_absolute_url())
    factory = RequestFactory(**BROWSER)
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
