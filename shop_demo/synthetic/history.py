"""A year in the life of the synthetic shop."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import accumulate
from random import Random

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.utils import timezone

from shop_demo.synthetic.goods import stock_shop, tastes
from shop_demo.synthetic.ledger import Ledger
from shop_demo.synthetic.people import Person, Shelves
from shop_demo.synthetic.visits import Visit

DAYS = 365
_CUSTOMERS = 320
_VISITS_A_DAY = 30  # by now: the shop began with a third of that
_GUEST_SHARE = 0.3


def make_shop(scale: float = 1.0) -> None:
    """Fills an empty shop. `scale` multiplies the customers and their visits."""
    random, now = Random(0), timezone.now()
    shelves, ledger = Shelves(stock_shop(random), random), Ledger(now)
    regulars = [Person.drawn(random, _account(taste), department) for department, taste in tastes().items()]
    others = [Person.drawn(random, _account(f"synthetic-{n + 1}")) for n in range(round(_CUSTOMERS * scale))]
    keenness = list(accumulate([3.0] * len(regulars) + [random.lognormvariate(0, 0.7) for _ in others]))
    customers = regulars + others
    for time in _visit_times(now, scale, random):
        is_guest = random.random() < _GUEST_SHARE
        person = Person.drawn(random) if is_guest else random.choices(customers, cum_weights=keenness)[0]
        Visit(person, time, shelves, ledger).make()
    ledger.save()


def _account(name: str) -> User:
    return User.objects.create(username=name, password=make_password(None))


def _visit_times(now: datetime, scale: float, random: Random) -> Iterator[datetime]:
    """The shop grows, and is busiest on weekends. The last visit leaves itself time to end."""
    time, end = now - timedelta(days=DAYS), now - timedelta(hours=1)
    while time < end:
        growth = 1 - (now - time).days / DAYS * 2 / 3
        rate = _VISITS_A_DAY * scale * growth * (1.25 if time.weekday() >= 5 else 0.9)
        yield time
        time += timedelta(days=random.expovariate(rate))
