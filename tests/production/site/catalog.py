from recommender.catalog import Catalog, Purchase
from tests.shop.catalog import ShopCatalog
from tests.shop.models import OrderLine


class CatalogWithoutPurchases(ShopCatalog):
    """An order that tracking loses stays lost."""

    purchases = Catalog.purchases


class IteratingCatalog(ShopCatalog):
    """Reads its orders through a server-side cursor."""

    def purchases(self, since):
        lines = OrderLine.objects.filter(changed_at__gte=since).select_related("product")
        for line in lines.order_by("order").iterator(chunk_size=1):
            yield Purchase(order=line.order, line=line.pk, product=line.product, placed_at=line.placed_at)
