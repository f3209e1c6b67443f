"""One synthetic visit, from the home page to the review."""

from datetime import datetime, timedelta

from recommender.engine.terms import Kind, Route
from shop_demo.synthetic.goods import Good, facts
from shop_demo.synthetic.ledger import Ledger
from shop_demo.synthetic.people import Person, Shelves

_LIST_LENGTH = 5
_ROUTES = {Route.BROWSING: 55, Route.SEARCH: 30, Route.DIRECT: 15}
# The chance that someone who goes on to a product does so through the placement's widget.
_PULL = {
    "for-you": 0.2,
    "discover": 0.08,
    "trending": 0.07,
    "recently-viewed": 0.05,
    "buy-again": 0.35,
    "similar": 0.4,
    "bought-together": 0.5,
    "cart": 0.6,
}


class Visit:
    def __init__(self, person: Person, time: datetime, shelves: Shelves, ledger: Ledger) -> None:
        self.person, self.time, self.shelves, self.ledger = person, time, shelves, ledger
        self.random = shelves.random
        self.cart: list[Good] = []

    def make(self) -> None:
        self._restock()
        for placement in ("for-you", "trending", "discover"):
            self._offer(placement, self._fancy(), interest=0.5, appetite=0.22)
        if earlier := self.person.viewed[-8:]:
            self._offer("recently-viewed", self.random.choice(earlier), interest=0.25, appetite=0.3)
        if self.cart and (companion := self._companion(self.random.choice(self.cart))):
            self._offer("cart", companion, interest=0.2, appetite=0.6)
        if self.cart and self._happens(0.7 if self.person.user else 0.35):
            self._order()

    def _restock(self) -> None:
        for good in self.person.run_out(self.time)[:2]:
            self._offer("buy-again", good, interest=0.75, appetite=0.9)

    def _offer(self, placement: str, good: Good, interest: float, appetite: float) -> None:
        """A widget is served, and the person may go on to `good`: through the widget or some other way."""
        goes_on = self._happens(interest)
        clicks = goes_on and self._happens(_PULL[placement])
        if self.ledger.had_widgets(self.time):
            others = self.random.sample(self.shelves.by_department[good.department], _LIST_LENGTH)
            listed = [other for other in others if other is not good][: _LIST_LENGTH - 1]
            listed.insert(int(self.random.triangular(0, _LIST_LENGTH, 0)), good)
            seen = clicks or self._happens(0.65)
            self.ledger.serve(self.person, self.time, placement, listed, seen, good if clicks else None)
        else:
            clicks = False
        if goes_on:
            (route,) = (
                [Route.WIDGET] if clicks else self.random.choices(list(_ROUTES), list(_ROUTES.values()))
            )
            self._look_at(good, route, appetite)

    def _look_at(self, good: Good, route: Route, appetite: float) -> None:
        wants = good not in self.cart and self._happens(appetite * (1.4 if route == Route.SEARCH else 1))
        seconds = round(self.random.lognormvariate(3.6 if wants else 2.6, 0.6), 1)
        self._note(Kind.VIEW, good, route=route.value, seconds=seconds)
        self.person.viewed.append(good)
        self.time += timedelta(seconds=seconds)
        if wants:
            self.cart.append(good)
            self._note(Kind.CART, good)
        elif self._happens(0.05):
            self._note(Kind.WISHLIST, good)
        alternative = self.shelves.from_line(good.line, self.person, self.time.month)
        if alternative is not good:
            self._offer("similar", alternative, interest=0.03 if wants else 0.3, appetite=0.25)
        if companion := self._companion(good):
            self._offer("bought-together", companion, interest=0.45 if wants else 0.04, appetite=0.65)

    def _order(self) -> None:
        self.time += timedelta(minutes=2)
        lines = [
            (self.random.choice(good.sizes or [good.product]), 1 + bool(good.lasts and self._happens(0.3)))
            for good in self.cart
        ]
        self.ledger.order(self.person, self.time, lines)
        for good in self.cart:
            stars = min(5, max(1, round(self.random.gauss(good.quality, 0.8))))
            if good not in self.person.bought and self._happens(0.35):
                text = self.random.choice(facts()["reviews"][str(stars)]) if self._happens(0.6) else ""
                self.ledger.rate(
                    self.person, self.time + timedelta(days=self.random.uniform(3, 12)), good, stars, text
                )
            self.person.bought[good] = self.time

    def _fancy(self) -> Good:
        return self.shelves.fancy(self.person, self.time.month)

    def _companion(self, good: Good) -> Good | None:
        if not good.companions:
            return None
        return self.shelves.from_line(self.random.choice(good.companions), self.person, self.time.month)

    def _note(self, kind: Kind, good: Good, **details: float) -> None:
        self.time += timedelta(seconds=3)
        self.ledger.note(self.person, self.time, kind, good, **details)

    def _happens(self, chance: float) -> bool:
        return self.random.random() < chance
