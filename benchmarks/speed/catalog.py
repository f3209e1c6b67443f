from recommender.catalog import Catalog
from shop_demo.recommendations import ShopCatalog


class OnePriceCatalog(ShopCatalog):
    """The demo's catalogue with one price for everyone, as the references have no price for a customer."""

    price = Catalog.price
