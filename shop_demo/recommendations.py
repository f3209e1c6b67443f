"""The catalogue class, through which the app reads the shop's products and orders."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.http import HttpRequest

from recommender.catalog import Catalog, Item, Price, Purchase
from shop_demo.models import CATEGORY_SEPARATOR, OrderLine, Product

OPT_OUT_COOKIE = "no_tracking"
IMPORTED_PREFIX = "customer-"  # the account "customer-17850" is customer 17850 of an imported file


class ShopCatalog(Catalog):
    queryset = Product.objects.all()
    product_view = "product"
    cart_url = "add-to-cart"
    reference_field = "sku"
    currency = "GBP"
    public_attributes = ["rating", "gender", "size", "colour"]

    def describe(self, product: Product) -> Item:
        return Item(
            title=str(product),
            text=product.description,
            brand=product.brand,
            categories=product.category.split(CATEGORY_SEPARATOR),
            also_in=[*product.also_in, "Sale"] if product.former_price else product.also_in,
            attributes={**product.attributes, "rating": product.average_rating},
            price=product.price,
            url=product.get_absolute_url(),
            image=product.picture_url,
            rating=product.average_rating,
            rating_count=product.review_count,
        )

    def available(self, products: Any, request: HttpRequest | None) -> Any:
        return products.on_sale()

    def price(self, product: Product, request: HttpRequest | None, customer: Any) -> Price | None:
        if product.price is None:
            return None
        return Price(product.price, was=product.former_price)

    def parent(self, product: Product) -> Product | None:
        return product.parent

    def purchases(self, since: datetime) -> Iterator[Purchase]:
        # An order with no visitor was placed without consent.
        lines = OrderLine.objects.filter(order__placed_at__gte=since).exclude(order__visitor="")
        for line in lines.select_related("order__user", "product__parent").order_by("order", "pk").iterator():
            yield Purchase(
                order=line.order_id,
                line=line.pk,
                product=line.product,
                placed_at=line.order.placed_at,
                customer=line.order.user,
                visitor=line.order.visitor,
                quantity=line.quantity,
                price=line.price,
            )

    def customer_key(self, user: Any) -> str:
        if user.username.startswith(IMPORTED_PREFIX):
            return user.username.removeprefix(IMPORTED_PREFIX)
        return super().customer_key(user)

    def may_track(self, request: HttpRequest) -> bool:
        return OPT_OUT_COOKIE not in request.COOKIES
