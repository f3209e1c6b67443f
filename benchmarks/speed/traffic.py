"""A mix of product pages. One in five is a signed-in customer's, and the rest are new visitors' first."""

import random
import re
from functools import partial
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Max
from django.test import Client

from benchmarks.speed.contenders import COUNT
from benchmarks.speed.lists import BROWSER, JSON, check_that_auto_served, customers
from benchmarks.speed.timing import Figures, race
from recommender.identity.visitors import VISITOR_PREFIX
from recommender.models import Event
from shop_demo.recommendations import IMPORTED_PREFIX

# Where each contender's page is, given a product's key.
PAGES = {"ours": "/products/%s/", "ours inline": "/products/%s/?inline", "peer": "/peer/products/%s/"}

_CUSTOMERS = 100
_CUSTOMER_SHARE = 0.2
_WARM_UP, _TIMED = 20, 300  # pages


class PageView(NamedTuple):
    product: str
    cookie: str  # empty for a new visitor


def page_views(count: int, seed: int = 0) -> list[PageView]:
    """Returns a traffic mix. Each product is as likely as it is among the shop's events."""
    draw = random.Random(seed)
    last = Event.objects.exclude(batch=None).aggregate(last=Max("pk"))["last"]
    events = Event.objects.filter(pk__in=draw.sample(range(last), min(last, 10_000)))
    products = list(events.values_list("product", flat=True))
    sessions = [_session_cookie(customer) for customer in customers(_CUSTOMERS)]
    views = []
    for _ in range(count):
        cookie = draw.choice(sessions) if draw.random() < _CUSTOMER_SHARE else ""
        views.append(PageView(draw.choice(products), cookie))
    return views


def _session_cookie(customer: str) -> str:
    client = Client()
    client.force_login(User.objects.get_or_create(username=IMPORTED_PREFIX + customer)[0])
    return client.cookies[settings.SESSION_COOKIE_NAME].OutputString(attrs=[])


def open_page(client: Client, address: str, view: PageView) -> int:
    """Loads a page and its widgets as a browser does, and returns the number of cards."""
    client.cookies.clear()
    client.cookies.load(view.cookie)
    html = client.get(address % view.product).text
    placeholders = re.findall(r'data-recommender-widget="([^"]+)"', html)
    if placeholders:
        body = {"widgets": placeholders, "path": address % view.product, "arrived": True}
        html = "".join(client.post("/recommender/widgets/", body, JSON).json()["widgets"])
    return html.count('class="recommender__card"')


def whole_pages() -> Figures:
    """Times the mix in one process, with Django's test client."""
    client = Client(**BROWSER)
    calls = {name: partial(open_page, client, address) for name, address in PAGES.items()}
    views = page_views(_WARM_UP + _TIMED)
    for name, call in calls.items():
        if max(call(view) for view in views[:_WARM_UP]) != 3 * COUNT:
            raise RuntimeError(f"No page of {name} has three full lists.")
    check_that_auto_served(VISITOR_PREFIX)
    # One at a time, since our two kinds of page would share remembered answers.
    figures = {}
    for name, timed_views in (("ours", views[_WARM_UP:]), ("ours inline", page_views(_TIMED, seed=1))):
        times = race({name: calls[name], "peer": calls["peer"]}, timed_views)
        figures[f"page: {name}, mean ms"] = times[name].mean()
        figures[f"page: {name}, speed against the peer"] = times["peer"].mean() / times[name].mean()
    return figures
