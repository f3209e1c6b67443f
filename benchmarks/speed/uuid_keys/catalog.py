from typing import Any

from django.http import HttpRequest

from benchmarks.speed.uuid_keys.models import Product
from recommender.catalog import Catalog, Item
from shop_demo.recommendations import IMPORTED_PREFIX


class UUIDCatalog(Catalog):
    queryset = Product.objects.all()
    product_view = "product"
    reference_field = "sku"
    currency = "GBP"

    def describe(self, product: Product) -> Item:
        return Item(
            title=product.title,
            brand=product.brand,
            categories=product.category.split(" > "),
            price=product.price,
            url=product.get_absolute_url(),
            image=f"/pictures/{product.pk}.svg",
        )

    def available(self, products: Any, request: HttpRequest | None) -> Any:
        return products.filter(stock__gt=0)

    def customer_key(self, user: Any) -> str:
        return user.username.removeprefix(IMPORTED_PREFIX)
