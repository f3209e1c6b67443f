"""What the tables hold, in the words of a file."""

from datetime import UTC

from recommender.engine.terms import Kind
from recommender.models import Event, Rating
from tests.shop.models import Product

HEADER = "customer_id,product_id,event,timestamp,order_id,quantity,price\n"


def lines(*names):
    """Events in the order of their ids, each as its values with spaces between."""
    return _read(Event, names or ("person", "product", "time", "order", "quantity", "price"))


def ratings(*names):
    return _read(Rating, names or ("person", "product", "value"))


def _read(model, names):
    skus = {str(pk): sku for pk, sku in Product.objects.values_list("pk", "sku")}

    def show(name, value):
        if name in ("product", "variant"):
            return skus.get(value, "")
        if name == "time":
            return f"{value.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"
        return value if isinstance(value, str) else "" if value is None else f"{float(value):g}"

    rows = model.objects.order_by("pk").values_list(*names)
    return [" ".join(show(*pair) or "-" for pair in zip(names, row, strict=True)) for row in rows]


def sales():
    """Each product that was sold, with its quantity and revenue after refunds."""
    skus = {str(pk): sku for pk, sku in Product.objects.values_list("pk", "sku")}
    sold = []
    for event in Event.objects.filter(kind=Kind.PURCHASE):
        if quantity := event.quantity - event.refunded:
            sold.append(f"{skus[event.product]} {float(quantity):g} {quantity * (event.price or 0):.2f}")
    return sorted(sold)
