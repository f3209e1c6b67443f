from recommender.catalog import Catalog, Item, Purchase
from tests.shop.models import CodeProduct, OrderLine, Product, UUIDProduct


class ShopCatalog(Catalog):
    queryset = Product.objects.select_related("parent")
    product_view = "product"
    cart_url = "cart"
    reference_field = "sku"
    currency = "GBP"

    def describe(self, product):
        return Item(
            title=product.title,
            brand=product.brand,
            categories=product.category,
            price=product.price,
            url=product.get_absolute_url(),
        )

    def available(self, products, request):
        user = getattr(request, "user", None)
        products = products.filter(in_stock=True)
        return products.exclude(seller=user) if user and user.is_authenticated else products

    def parent(self, product):
        return product.parent

    def purchases(self, since):
        lines = OrderLine.objects.filter(changed_at__gte=since).select_related("product", "user")
        for line in lines.order_by("order", "pk"):
            yield Purchase(
                order=line.order,
                line=line.pk,
                product=line.product,
                placed_at=line.placed_at,
                customer=line.user,
                visitor=line.visitor,
                quantity=line.quantity,
                price=line.product.price,
                refunded=line.refunded,
            )

    def may_track(self, request):
        return request.COOKIES.get("consent") != "no"


class UUIDCatalog(Catalog):
    queryset = UUIDProduct.objects.all()
    product_view = "uuid-product"


class CodeCatalog(Catalog):
    queryset = CodeProduct.objects.all()
    product_view = "code-product"
