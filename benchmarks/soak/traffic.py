"""Synthetic visitors, and a ledger of what the shop told them."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from threading import Event
from time import monotonic

import requests

from benchmarks.soak.faults import WEB_KILLED
from tests.production.shop import RANGES, Shop, Visitor

PAGE = '{% recommendations "drill" %}{% recommendations "for-you" count=4 %}'
PAGES_A_VISIT = 5

_numbers = count(10_000)


@dataclass
class Ledger:
    phase: str
    seconds: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))
    statuses: list[int] = field(default_factory=list)  # 0 for no answer
    cut_off: int = 0  # requests that got no answer because the web server was being killed
    acknowledged: list[str] = field(default_factory=list)  # the customers of API events, one each
    orders: list[str] = field(default_factory=list)
    views: list[tuple[str, str]] = field(default_factory=list)  # the person and the SKU of each page shown


class TimedVisitor(Visitor):
    def __init__(self, shop: Shop, ledger: Ledger) -> None:
        super().__init__(shop.visitor().address)
        self.ledger = ledger

    def request(self, method: str, url: str, **options: object) -> requests.Response:
        kind = "API" if "/api/" in url else "widgets" if "/widgets/" in url else "page"
        phase, started, status = self.ledger.phase, monotonic(), 0
        try:
            response = super().request(method, url, **options)
            status = response.status_code
            if url.startswith("/products/"):
                self.note_view(url)
            return response
        except requests.HTTPError as error:
            status = error.response.status_code
            raise
        finally:
            if status == 0 and self.ledger.phase == WEB_KILLED:
                self.ledger.cut_off += 1
            else:
                self.ledger.statuses.append(status)
                self.ledger.seconds[phase, kind].append(monotonic() - started)

    def note_view(self, url: str) -> None:
        """Enters a product's page in the ledger, under the guest id in the visitor's cookie."""
        guest = re.search(r"visitor:[\w-]+", " ".join(self.cookies.values()))
        self.ledger.views.append((guest[0] if guest else "", url.split("/")[2]))


def browse(shop: Shop, ledger: Ledger, key: str, pause: float, done: Event, seed: int) -> None:
    """One visit after another. Each page brings its widgets and an API event; each visit ends in an order."""
    draw = random.Random(seed)
    while not done.is_set():
        visitor, name = TimedVisitor(shop, ledger), draw.choice(RANGES)
        try:
            for number in draw.sample(range(10), PAGES_A_VISIT):
                started, sku = monotonic(), f"{name}-{number}"
                visitor.widgets(f"/products/{sku}/", PAGE)
                _report(visitor, key, sku, times=draw.choice((1, 1, 2)))
                done.wait(started + pause - monotonic())
            order = str(next(_numbers))
            visitor.post(f"/checkout/{order}/", data={"sku": sku})
            ledger.orders.append(order)
        except requests.RequestException:
            done.wait(pause)  # the ledger has its status


def _report(visitor: TimedVisitor, key: str, sku: str, times: int) -> None:
    """Some events are sent twice, as by a client that missed the answer."""
    customer = f"api-{next(_numbers)}"
    event = {"kind": "cart", "product": sku, "customer": customer, "idempotency_key": customer}
    for _ in range(times):
        try:
            answer = visitor.post(
                "/recommender/api/v1/events/", json=event, headers={"Authorization": f"Bearer {key}"}
            )
        except requests.HTTPError:
            continue
        if answer.json()["stored"]:
            visitor.ledger.acknowledged.append(customer)
