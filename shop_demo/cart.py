"""The cart, which lives in the session, and the order that it becomes."""

from decimal import Decimal

from django.db import transaction
from django.http import HttpRequest

from recommender.tracking import track, visitor_key
from shop_demo.models import Order, OrderLine, Product


class SoldOutError(Exception):
    pass


class Cart:
    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self.quantities: dict[str, int] = request.session.get("cart", {})

    def __len__(self) -> int:
        return sum(self.quantities.values())

    def lines(self) -> list[OrderLine]:
        products = Product.objects.in_bulk(map(int, self.quantities))
        return [
            OrderLine(product=product, quantity=quantity, price=product.price)
            for key, quantity in self.quantities.items()
            if (product := products.get(int(key)))
        ]

    def total(self) -> Decimal:
        return sum((line.total for line in self.lines()), Decimal(0))

    def add(self, product: Product, quantity: int) -> None:
        self.set(product, self.quantities.get(str(product.pk), 0) + quantity)
        track(self.request, "cart", product, quantity=quantity)

    def set(self, product: Product, quantity: int) -> None:
        if quantity > product.stock:
            raise _sold_out(product)
        self.quantities[str(product.pk)] = quantity
        self._keep({key: amount for key, amount in self.quantities.items() if amount})

    @transaction.atomic
    def check_out(self) -> Order:
        user = self.request.user if self.request.user.is_authenticated else None
        order = Order.objects.create(user=user, visitor=visitor_key(self.request))
        for line in self.lines():
            if not line.product.add_stock(-line.quantity):
                raise _sold_out(line.product)
            line.order = order
            line.save()
            track(
                self.request,
                "purchase",
                line.product,
                order=order.pk,
                line=line.pk,
                quantity=line.quantity,
                price=line.price,
            )
        self._keep({})
        return order

    def _keep(self, quantities: dict[str, int]) -> None:
        self.quantities = self.request.session["cart"] = quantities


def _sold_out(product: Product) -> SoldOutError:
    return SoldOutError(f"Sorry, we have {product.stock or 'none'} left of {product}.")
