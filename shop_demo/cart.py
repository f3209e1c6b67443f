"""The cart, which lives in the session, and the order that it becomes."""

from decimal import Decimal
from hashlib import sha256
from secrets import token_hex

from django.db import transaction
from django.http import HttpRequest

from recommender.tracking import track, visitor_key
from shop_demo.consent import has_opted_out
from shop_demo.models import Order, OrderLine, Product


class SoldOutError(Exception):
    def __init__(self, product: Product) -> None:
        super().__init__(f"Sorry, we have {product.stock or 'none'} left of {product}.")


class Cart:
    """One request's view of the cart. Prices are read once, so its lines, total and token agree."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self.session = request.session
        self.lines = self._read_lines()

    @property
    def total(self) -> Decimal:
        return sum((line.total for line in self.lines), Decimal(0))

    @property
    def token(self) -> str:
        """A digest of this cart's products, quantities and prices, which the checkout form sends back.

        It includes a random id that changes with each order, so the same goods can be ordered again.
        """
        parts = [self.session.setdefault("cart_id", token_hex(16))]
        for line in self.lines:
            parts.append(f"{line.product_id}:{line.quantity}:{line.price}")
        return sha256(" ".join(parts).encode()).hexdigest()

    def add(self, product: Product, quantity: int) -> None:
        in_cart = self.session.get("cart", {}).get(str(product.pk), 0)
        self.set_quantity(product, in_cart + quantity)
        track(self.request, "cart", product, quantity=quantity)

    def set_quantity(self, product: Product, quantity: int) -> None:
        """Sets how many of a product the cart holds. 0 removes it."""
        if quantity > product.stock:
            raise SoldOutError(product)
        quantities = self.session.get("cart", {})
        if quantity:
            quantities[str(product.pk)] = quantity
        else:
            quantities.pop(str(product.pk), None)
        self.session["cart"] = quantities
        self.lines = self._read_lines()

    def check_out(self) -> Order:
        """Places the order and empties the cart. If anything has sold out, nothing is ordered."""
        user = self.request.user if self.request.user.is_authenticated else None
        visitor = "" if has_opted_out(self.request) else visitor_key(self.request)
        with transaction.atomic():
            # The token is unique in the database, so of two requests at once only one creates the order.
            order, is_new = Order.objects.get_or_create(
                cart_token=self.token, defaults={"user": user, "visitor": visitor}
            )
            if is_new:
                for line in self.lines:
                    self._sell(line, order)
        del self.session["cart"]
        del self.session["cart_id"]
        self.lines = []
        return order

    def _sell(self, line: OrderLine, order: Order) -> None:
        if not line.product.add_stock(-line.quantity):
            line.product.refresh_from_db()
            raise SoldOutError(line.product)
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

    def _read_lines(self) -> list[OrderLine]:
        """Returns unsaved order lines at today's prices.

        A product that has been deleted or unpublished is taken out of the cart.
        """
        quantities = self.session.get("cart", {})
        products = Product.objects.published().in_bulk([int(key) for key in quantities])
        lines = []
        for key, quantity in quantities.items():
            product = products.get(int(key))
            if product is not None:
                lines.append(OrderLine(product=product, quantity=quantity, price=product.price))
        if len(lines) < len(quantities):
            self.session["cart"] = {str(line.product_id): line.quantity for line in lines}
        return lines


def cart_size(request: HttpRequest) -> int:
    """Returns the number of units in the cart, without reading its products."""
    return sum(request.session.get("cart", {}).values())
