"""Writes the synthetic past. `track` cannot back-date, so this alone fills the app's tables directly."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Model

from recommender.engine.terms import Kind
from recommender.models import Click, Event, Impression, Placement, Rating
from shop_demo.models import Order, OrderLine, Product, Review
from shop_demo.synthetic.goods import Good
from shop_demo.synthetic.people import Person

WIDGET_DAYS = 62


class Ledger:
    """Orders go to the shop's own tables, from where training reads them through `Catalog.purchases`."""

    def __init__(self, now: datetime) -> None:
        self.now, self.widgets_since = now, now - timedelta(days=WIDGET_DAYS)
        self.algorithms = dict(Placement.objects.values_list("slug", "algorithm"))
        self.rows: dict[Any, list[Model | Impression]] = defaultdict(list)

    def had_widgets(self, time: datetime) -> bool:
        return time >= self.widgets_since

    def note(self, person: Person, time: datetime, kind: Kind, good: Good, **details: float) -> None:
        self._add(Event(person=person.key, time=time, kind=kind.value, product=_key(good), **details))

    def serve(
        self,
        person: Person,
        time: datetime,
        placement: str,
        listed: list[Good],
        seen: bool,
        clicked: Good | None,
    ) -> None:
        where: dict[str, Any] = {
            "person": person.key,
            "time": time,
            "placement": placement,
            "algorithm": self.algorithms[placement],
        }
        impression = Impression(products=[_key(good) for good in listed], seen=seen, **where)
        self._add(impression)
        if clicked:
            self._add(
                Click(
                    impression=impression.pk, position=listed.index(clicked), product=_key(clicked), **where
                )
            )

    def order(self, person: Person, time: datetime, lines: list[tuple[Product, int]]) -> None:
        order = Order(user=person.user, visitor=person.visitor, placed_at=time)
        self._add(order)
        for product, quantity in lines:
            self._add(OrderLine(order=order, product=product, quantity=quantity, price=product.price))

    def rate(self, person: Person, time: datetime, good: Good, stars: int, text: str) -> None:
        if time < self.now:
            self._add(
                Review(product=good.product, author=person.key, rating=stars, text=text, written_at=time)
            )
            self._add(Rating(person=person.key, product=_key(good), value=stars, review=text, time=time))

    def save(self) -> None:
        """An order is added before its lines, and so is saved before them."""
        for model, rows in self.rows.items():
            model.objects.bulk_create(rows, batch_size=2000)
        Product.objects.add_up_reviews()

    def _add(self, row: Model | Impression) -> None:
        self.rows[type(row)].append(row)


def _key(good: Good) -> str:
    return str(good.product.pk)
