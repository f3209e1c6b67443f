"""What shops hand over."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal
from types import SimpleNamespace

import pytest
from django.db.models import Count, Manager
from django.utils.translation import gettext_lazy

from recommender.catalog import Item, get_catalog
from recommender.engine.filters import InCategory, ProductFilter
from recommender.models import StoredProduct
from recommender.serving import recommend
from recommender.tracking import track
from recommender.training.dataset import take_snapshot
from recommender.training.stored_products import copy_catalog
from tests.helpers import load_widgets, range_of, shown, skus
from tests.shop.catalog import ShopCatalog
from tests.shop.models import OrderLine, Product


@pytest.mark.parametrize("price", [12.5, "12.50", SimpleNamespace(amount=Decimal("12.5"), currency="GBP")])
def test_a_price_of_any_type(price):
    assert ShopCatalog().format_price(Item(title="Tea", price=price).price) == "£12.50"


@pytest.mark.parametrize("price", ["ask us", float("nan")])
def test_a_price_that_is_no_number_is_named(price):
    with pytest.raises(ValueError, match="price"):
        Item(title="Tea", price=price)


@pytest.mark.parametrize(
    ("categories", "names"),
    [
        (gettext_lazy("Kitchen > Tea"), ["Kitchen", "Tea"]),
        (Product(title="Tea"), ["Tea"]),
        ((name for name in ("Kitchen", None)), ["Kitchen"]),
        (None, []),
    ],
)
def test_categories_in_any_form(categories, names):
    assert Item(title="Tea", categories=categories).categories == names


def test_categories_from_a_relation(products):
    Product.objects.create(sku="xl", slug="xl", title="XL", parent=products["tea-1"])

    assert Item(title="Tea", categories=products["tea-1"].product_set).categories == ["XL"]


def test_an_image_field_gives_its_address():
    assert Item(title="Tea", image=SimpleNamespace(url="/media/tea.jpg")).image == "/media/tea.jpg"


@pytest.mark.parametrize(
    "queryset",
    [Product.objects, Product.objects.annotate(sales=Count("orderline")).order_by("-sales").distinct()],
    ids=["manager", "annotated"],
)
@pytest.mark.parametrize(
    "wrap",
    [
        list,
        iter,
        lambda products: products[:30],
        lambda products: ThreadPoolExecutor(1).submit(str, products.query).result() and products,
        lambda products: Product.objects.filter(pk__in=products.values("pk")),
        lambda products: products.filter(in_stock=True) | products.filter(price=0),
    ],
)
def test_querysets_in_any_form(client, products, monkeypatch, queryset, wrap):
    monkeypatch.setattr(ShopCatalog, "queryset", queryset)
    monkeypatch.setattr(ShopCatalog, "available", lambda self, products, request: wrap(products))

    copy_catalog()

    assert StoredProduct.objects.count() == len(products)
    assert len(shown(load_widgets(client, "/products/tea-1/")[0])) == 4


def test_available_may_itself_ask_for_a_list(products, monkeypatch):
    expected = skus(recommend("trending", count=4))

    def available(self, products, request):
        with monkeypatch.context() as inner:
            inner.setattr(ShopCatalog, "available", lambda self, products, request: products)
            assert recommend("recently-viewed", customer="ann")
        return products

    track(None, "view", products["tea-0"], customer="ann")
    monkeypatch.setattr(ShopCatalog, "available", available)

    assert skus(recommend("trending", count=4)) == expected


def test_a_manager_is_asked_afresh_for_each_list(products, monkeypatch):
    class OfTenant(Manager):
        tenant = "tea"

        def get_queryset(self):
            return Product.objects.filter(sku__startswith=self.tenant)

    monkeypatch.setattr(ShopCatalog, "queryset", manager := OfTenant())
    manager.model = Product
    for product in products.values():
        track(None, "view", product, customer="ann")

    for tenant in ("tea", "bike"):
        manager.tenant = tenant
        assert range_of(recommend("recently-viewed", customer="ann")) == {tenant}


def test_a_carts_lines_are_not_taken_for_the_products_with_their_keys(products, monkeypatch):
    monkeypatch.setattr(ShopCatalog, "parent", lambda self, product: None)

    with pytest.raises(ValueError, match="not a product"):
        recommend("cart", products=[OrderLine(pk=1, order=1, product=products["tea-1"])])


def test_one_product_that_cannot_be_described_does_not_stop_training(
    products, monkeypatch, forgiving, caplog
):
    Product.objects.filter(sku="tea-1").update(slug="")

    copy_catalog()

    assert StoredProduct.objects.count() == len(products) - 1
    assert str(products["tea-1"].pk) in caplog.text


def test_a_catalogue_that_can_describe_nothing_stops_it(products, monkeypatch, forgiving):
    monkeypatch.setattr(ShopCatalog, "describe", lambda self, product: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        copy_catalog()


def test_further_paths_attributes_and_a_date_in_any_form():
    item = Item(
        title="Boot",
        also_in=["Sale", "Gifts > For him", ("New", "Boots"), None],
        attributes={"size": ("9", 10), "margin": Decimal("0.4"), "vegan": False, "fit": None, "care": " "},
        added=date(2026, 3, 1),
    )
    assert item.also_in == [["Sale"], ["Gifts", "For him"], ["New", "Boots"]]
    assert item.attributes == {"size": ["9", 10], "margin": 0.4, "vegan": False}
    assert item.added.date() == date(2026, 3, 1)
    assert Item(title="Boot", also_in="Gifts > For him").also_in == [["Gifts", "For him"]]


def test_training_reads_further_paths_attributes_and_the_shops_date(products, monkeypatch):
    added = datetime(2026, 3, 1, tzinfo=UTC)
    item = Item(title="Boot", also_in=["Été"], attributes={"size": ["9"], "margin": 0.4}, added=added)
    monkeypatch.setattr(get_catalog(), "describe", lambda product: item)
    copy_catalog()
    product = take_snapshot().data.products[0]
    assert (product.also_in, product.attributes) == ([["Été"]], {"size": ["9"], "margin": 0.4})
    assert product.added == pytest.approx(added.timestamp(), abs=1)
    assert len(StoredProduct.keys_matching(ProductFilter((InCategory.of("ÉTÉ"),)), 3)) == 3
