"""Finds the products that are not goods: postage, fees, deposits and manual adjustments.

It reads no names, so it works in any language. What gives a fee away is that the till adds it, and no
customer chooses it. Any sign that customers do choose a product clears it.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median, quantiles
from typing import NamedTuple

from django.db.models import Count, QuerySet

from recommender.core.db import plain_rows
from recommender.engine.terms import Kind
from recommender.identity.counting import counted
from recommender.identity.opt_outs import objects_to_profiling
from recommender.models import Event, Fee, Rating, StoredProduct

_RECENT_LINES = 100_000
_MIN_ORDERS = 20  # that hold a product, before it is judged
_MIN_PRODUCTS = 10  # a shop that sells fewer has nothing to compare a product with

# An add-on is hardly ever bought alone, and is the smaller part of its orders' value.
_MAX_ALONE_SHARE = 0.05
_MAX_VALUE_SHARE = 0.4

# Sales fall off gradually from the best seller down. Fees stand above that slope, with a gap below them.
_MIN_SHARE_ABOVE_GAP = 0.2
_MIN_GAP = 2.5  # as a ratio of orders
_MAX_ABOVE_GAP = 4
_MIN_RANGE_SIZE = 5  # a category with so many products that sell is a range of goods

# Browsing is measured against what a product with as many orders usually gets in this shop.
_MIN_SHARE_IF_UNBROWSED = 0.05
_MIN_EXPECTED_BROWSERS = 30
_UNBROWSED_RATIO = 0.05
_BROWSED_RATIO = 0.25

# Discounts and price changes give goods a few prices, which stay close together.
_MIN_DISTINCT_PRICE_SHARE = 0.4
_MIN_PRICE_SPREAD = 4  # the ninth decile over the first


class _Line(NamedTuple):
    product: str
    variant: str
    quantity: float
    price: float | None
    currency: str


@dataclass
class _Sales:
    """One product's part in the recent orders."""

    orders: int = 0
    alone: int = 0  # orders that hold nothing else
    value: float = 0.0
    order_value: float = 0.0  # of the whole orders that hold it
    prices: dict[tuple[str, str], list[float]] = field(default_factory=dict)  # by variant and currency

    @property
    def is_add_on(self) -> bool:
        is_minor = self.value <= _MAX_VALUE_SHARE * self.order_value
        return is_minor and self.alone <= _MAX_ALONE_SHARE * self.orders

    @property
    def has_no_fixed_price(self) -> bool:
        prices = max(self.prices.values(), key=len, default=[])
        if len(prices) < _MIN_ORDERS or len(set(prices)) < _MIN_DISTINCT_PRICE_SHARE * len(prices):
            return False
        deciles = quantiles(prices, n=10)
        return deciles[-1] >= _MIN_PRICE_SPREAD * deciles[0]


def update_fees() -> None:
    """Judges each product that has enough recent orders. Other verdicts, and the owner's, stay."""
    orders = _recent_orders()
    sales = _sales_by_product(orders)
    if len(sales) < _MIN_PRODUCTS:
        return
    found = _find_fees(sales, len(orders))
    for key, evidence in found.items():
        share = sales[key].orders / len(orders)
        Fee.objects.update_or_create(product=key, defaults={"evidence": evidence, "order_share": share})
    for fee in Fee.objects.filter(is_overruled=False):
        if fee.product not in found and sales.get(fee.product, _Sales()).orders >= _MIN_ORDERS:
            fee.delete()


def _find_fees(sales: dict[str, _Sales], order_count: int) -> dict[str, Fee.Evidence]:
    above_gap = _above_gap(sales, order_count)
    browsing = _Browsing()
    found = {}
    for key, own in sales.items():
        if own.orders < _MIN_ORDERS:
            continue
        is_frequent_add_on = own.is_add_on and own.orders >= _MIN_SHARE_IF_UNBROWSED * order_count
        if not is_frequent_add_on and not own.has_no_fixed_price:
            continue
        if browsing.is_usual(key) or _is_rated(key, own):
            continue
        if is_frequent_add_on and browsing.is_missing(key):
            found[key] = Fee.Evidence.NEVER_BROWSED
        elif is_frequent_add_on and key in above_gap and not _is_in_a_range(key, sales):
            found[key] = Fee.Evidence.ADDED_TO_ORDERS
        elif own.has_no_fixed_price and not _is_in_a_range(key, sales):
            found[key] = Fee.Evidence.NO_FIXED_PRICE
    return found


def _recent_orders() -> list[list[_Line]]:
    """Returns the lines of each order. A line with no price has the catalogue's, if there is one."""
    purchases = counted(Event.objects.filter(kind=Kind.PURCHASE, order__isnull=False)).order_by("-time")
    rows = purchases.values_list("person", "order", "product", "variant", "currency", "quantity", "price")
    list_prices = dict(StoredProduct.objects.filter(parent="").values_list("key", "price"))
    orders = defaultdict(list)
    for person, order, product, variant, currency, quantity, price in plain_rows(rows[:_RECENT_LINES]):
        paid = list_prices.get(product) if price is None else float(price)
        orders[person, order].append(_Line(product, variant, float(quantity), paid, currency))
    return [lines for (person, _order), lines in orders.items() if not objects_to_profiling(person)]


def _sales_by_product(orders: list[list[_Line]]) -> dict[str, _Sales]:
    sales: dict[str, _Sales] = defaultdict(_Sales)
    for lines in orders:
        order_value = 0.0
        for line in lines:
            if line.price:
                own = sales[line.product]
                own.prices.setdefault((line.variant, line.currency), []).append(line.price)
                own.value += line.quantity * line.price
                order_value += line.quantity * line.price
        products = {line.product for line in lines}
        for product in products:
            own = sales[product]
            own.orders += 1
            own.alone += len(products) == 1
            own.order_value += order_value
    return dict(sales)


def _above_gap(sales: dict[str, _Sales], order_count: int) -> list[str]:
    """Returns the few products, if any, that are in several times as many orders as all the others."""
    ranked = sorted(sales, key=lambda key: -sales[key].orders)
    for count in range(_MAX_ABOVE_GAP, 0, -1):
        last_above = sales[ranked[count - 1]].orders
        first_below = sales[ranked[count]].orders
        if last_above >= max(_MIN_SHARE_ABOVE_GAP * order_count, _MIN_GAP * first_below):
            return ranked[:count]
    return []


def _is_rated(key: str, own: _Sales) -> bool:
    """Whether several customers have rated it. A request to review a whole order brings a fee a few too."""
    return Rating.objects.filter(product=key).count() >= max(3, own.orders / 50)


def _is_in_a_range(key: str, sales: dict[str, _Sales]) -> bool:
    """Whether the shop files it among other goods. A category that holds most products says nothing."""
    stored_products = StoredProduct.objects.filter(parent="")
    category = stored_products.filter(key=key).values_list("category_lines", flat=True).first()
    if not category or not category.strip():
        return False
    in_category = stored_products.filter(category_lines=category).values_list("key", flat=True)
    size = len(sales.keys() & set(in_category))
    return _MIN_RANGE_SIZE <= size <= len(sales) / 2


class _Browsing:
    """Compares the people who view a product with the number that its orders would suggest.

    Carts do not count, since a shop may put the fee there itself.
    """

    def __init__(self) -> None:
        self.browsers: Counter[str] = Counter()
        self.buyers: Counter[str] = Counter()
        events = counted(Event.objects.all())
        browsing = events.filter(kind=Kind.VIEW)
        since = _start_of_recent(browsing)
        if since is not None:
            # Imported orders are older than any tracked view, so both are counted over the same time.
            self.browsers = _people_by_product(browsing.filter(time__gte=since))
            self.buyers = _people_by_product(events.filter(kind=Kind.PURCHASE, time__gte=since))
        self.browsers_per_buyer = self._median_ratio()

    def is_missing(self, key: str) -> bool:
        expected = self.browsers_per_buyer * self.buyers[key]
        has_enough_data = self.buyers[key] >= _MIN_ORDERS and expected >= _MIN_EXPECTED_BROWSERS
        return has_enough_data and self.browsers[key] <= _UNBROWSED_RATIO * expected

    def is_usual(self, key: str) -> bool:
        expected = self.browsers_per_buyer * self.buyers[key]
        return self.browsers[key] >= max(3, _BROWSED_RATIO * expected)

    def _median_ratio(self) -> float:
        ratios = [self.browsers[key] / count for key, count in self.buyers.most_common(50)]
        return median(ratios) if ratios else 0.0


def _start_of_recent(events: QuerySet) -> datetime | None:
    times = events.values_list("time", flat=True)
    return times.order_by("-time")[_RECENT_LINES:].first() or times.order_by("time").first()


def _people_by_product(events: QuerySet) -> Counter[str]:
    counts = events.order_by().values_list("product").annotate(people=Count("person", distinct=True))
    return Counter(dict(counts))
