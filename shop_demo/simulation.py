"""Synthetic shoppers who use the shop's real pages, in this process, as a browser would.

What a shopper wants, and the roll that decides whether they buy it, are drawn before their first page.
Widgets change how they get there, and so earn clicks and attributed orders. They change what is sold
only through `effect`, which is therefore the true lift in conversion and in revenue.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from html import unescape
from random import Random
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from django.test import Client
from django.urls import reverse

from shop_demo.models import Product

AGENT = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
)
CURIOSITY = 0.15  # the chance to end a visit by following a widget's link

_SLOT = re.compile(r'data-recommender-widget="([^"]+)"')
_LIST = re.compile(r'data-recommender-list="([0-9a-f]+)"')
_PLACEMENT = re.compile(r"recommender--([\w-]+)")
_LINK = re.compile(r'href="([^"]+)"')


class SimulationError(Exception):
    pass


@dataclass(frozen=True)
class Behaviour:
    conversion: float = 0.2  # the chance to buy, for a shopper who has seen no widget
    effect: float = 0.0  # 0.5 makes that chance half as large again for one who has
    placement: str = ""  # if given, only this placement's widget has the effect

    def __post_init__(self) -> None:
        if not (0 <= self.conversion <= 1 and 0 <= self.chance(saw_widget=True) <= 1):
            raise SimulationError("The chance to buy must be from 0 to 1, with the effect and without it.")

    def chance(self, saw_widget: bool) -> float:
        return self.conversion * (1 + self.effect * saw_widget)


class Outcome(NamedTuple):
    saw_widget: bool
    clicks: int
    bought: bool


class Browser:
    """Loads a page and then does what the widgets' script does."""

    def __init__(self) -> None:
        self.client = Client(headers={"host": "localhost", "user-agent": AGENT})
        self.address = ""
        self.links: list[str] = []  # in the widgets of the open page
        self.placements: set[str] = set()  # of all the widgets seen

    def open(self, url: str, seconds: float = 0) -> None:
        response = self.client.get(url, headers={"referer": self.address})
        if response.status_code != 200:
            raise SimulationError(f"{url} answered with status {response.status_code}.")
        parts = urlsplit(url)
        token = parse_qs(parts.query).get("rec", [""])[0]
        arrival = {"arrived": True, "path": parts.path, "referrer": self.address, "token": token}
        answer = self._report("widgets", **arrival, widgets=_SLOT.findall(response.text)).json()
        html = "".join(answer["widgets"])
        self._report("attention", path=parts.path, seconds=seconds, seen=_LIST.findall(html))
        self.address = f"http://localhost{parts.path}"
        self.links = [unescape(link) for link in _LINK.findall(html)]
        self.placements.update(_PLACEMENT.findall(html))

    def link_to(self, product: Product) -> str:
        return next((link for link in self.links if urlsplit(link).path == product.get_absolute_url()), "")

    def submit(self, view: str, **fields: object) -> str:
        """Returns the address that the shop redirects to."""
        return self.client.post(reverse(view), fields)["Location"]

    def _report(self, view: str, **body: object) -> Any:
        return self.client.post(reverse(f"recommender:{view}"), body, content_type="application/json")


def simulate(shoppers: int, behaviour: Behaviour, seed: int = 0) -> Iterator[Outcome]:
    """Each shopper is a new guest who makes one visit. What they buy is put back in stock."""
    buyable = Product.objects.published().filter(stock__gt=0, variants=None)
    products = list(buyable.select_related("parent").order_by("pk"))
    if not products:
        raise SimulationError(
            "The shop has nothing in stock. Run `manage.py demo` or `demo_load_products` first."
        )
    shelves = defaultdict(list)
    for product in products:
        shelves[product.category].append(product)
    for number in range(shoppers):
        random = Random(f"{seed}:{number}")
        shelf = shelves[random.choice(products).category]
        wanted = dict.fromkeys(random.choices(shelf, k=random.choice([1, 1, 1, 2, 2, 3])))
        yield _visit(list(wanted), random.random(), behaviour, random)


def _visit(wanted: list[Product], roll: float, behaviour: Behaviour, random: Random) -> Outcome:
    browser, clicks = Browser(), 0
    browser.open(reverse("home"))
    for product in wanted:
        page = product.parent or product
        link = browser.link_to(page)
        browser.open(link or page.get_absolute_url(), random.lognormvariate(3, 0.7))
        clicks += bool(link)
    if browser.links and random.random() < CURIOSITY:
        browser.open(random.choice(browser.links), random.lognormvariate(2, 0.7))
        clicks += 1
    saw_widget = (
        behaviour.placement in browser.placements if behaviour.placement else bool(browser.placements)
    )
    bought = roll < behaviour.chance(saw_widget)
    if bought:
        _buy(browser, wanted)
    return Outcome(saw_widget, clicks, bought)


def _buy(browser: Browser, products: list[Product]) -> None:
    for product in products:
        browser.submit("add-to-cart", product=product.pk, quantity=1)
    browser.open(reverse("cart"))
    if browser.submit("checkout") != reverse("orders"):
        raise SimulationError("The shop refused an order.")
    for product in products:
        product.add_stock(1)
