import pytest

from tests.fashion_shop.catalog import FashionCatalog
from tests.fashion_shop.models import Garment, Variant

NAMES = ["Shirt", "Tie", "Jacket", "Belt", "Dress", "Scarf", "Coat", "Hat"]


@pytest.fixture(autouse=True)
def _fashion_shop(settings):
    settings.ROOT_URLCONF = "tests.fashion_shop.urls"
    settings.RECOMMENDER_CATALOG = "tests.fashion_shop.catalog.FashionCatalog"


@pytest.fixture
def garments(db):
    """Garments 1 to 8 by name, in sizes S and M. Variant 1 is of garment 8, so a mixed-up key shows."""
    made = {}
    for pk, name in enumerate(NAMES, 1):
        category = "Men" if pk <= 4 else "Women"
        made[name] = Garment.objects.create(pk=pk, name=name, category=category, price=50, euro_price=60)
        for size, offset in (("S", 9), ("M", 17)):
            made[name].variants.create(pk=offset - pk, sku=f"{name.upper()}-{size}", size=size)
    return made


@pytest.fixture
def variants(garments):
    return Variant.objects.in_bulk(field_name="sku")


@pytest.fixture
def change_catalog(monkeypatch):
    def change(**members):
        for name, value in members.items():
            monkeypatch.setattr(FashionCatalog, name, value)

    return change
