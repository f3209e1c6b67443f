"""The class that docs/variants.md shows, word for word."""

from decimal import Decimal

from recommender.catalog import Catalog, Item, Price, Purchase
from tests.fashion_shop.models import Garment, SoldLine, Variant


class FashionCatalog(Catalog):
    queryset = Garment.objects.prefetch_related("variants")
    product_view = "garment"
    currency = "GBP"
    public_attributes = ["size"]

    variants = Variant.objects.all()
    variant_parent_field = "garment"
    variant_reference_field = "sku"

    def describe(self, garment):
        sizes = [variant.size for variant in garment.variants.all() if variant.stock > 0]
        return Item(
            title=garment.name,
            categories=garment.category,
            attributes={"size": sizes, "margin": garment.margin},
            added=garment.created_at,
            price=garment.price,
            rating=garment.rating,
            rating_count=garment.review_count,
            url=garment.get_absolute_url(),
            image=f"/media/{garment.pk}.jpg",
        )

    def available(self, garments, request):
        return garments.filter(variants__stock__gt=0).distinct()

    def price(self, garment, request, customer):
        if request and request.COOKIES.get("currency") == "EUR":
            return Price(garment.euro_price, "EUR")
        if customer and customer.is_staff:
            return Price(round(garment.price * Decimal("0.8"), 2), "GBP", was=garment.price)
        return Price(garment.price, "GBP", was=garment.former_price)

    def purchases(self, since):
        lines = SoldLine.objects.filter(paid_at__gte=since).select_related("variant", "user")
        for line in lines.order_by("order"):
            yield Purchase(
                order=line.order,
                line=line.pk,
                product=line.variant,
                placed_at=line.paid_at,
                customer=line.user,
            )
