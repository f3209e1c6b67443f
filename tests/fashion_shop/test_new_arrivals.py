from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from recommender.engine.terms import Kind
from recommender.models import Event, Placement
from recommender.serving import recommend
from recommender.training.stored_products import copy_catalog, copy_new_products
from tests.fashion_shop.models import Garment, Variant


def add_days_ago(**ages):
    for name, days in ages.items():
        Garment.objects.filter(name=name).update(created_at=timezone.now() - timedelta(days=days))
    copy_catalog()


def arrivals(**options):
    return [one.product.name for one in recommend("new-arrivals", **options)]


@pytest.fixture
def dated(garments):
    add_days_ago(Shirt=1, Dress=3, Tie=5, Scarf=7, Coat=200, Hat=-10)


def test_the_newest_come_first_and_old_ones_do_not_fill_the_list(dated):
    assert arrivals() == ["Shirt", "Dress", "Tie", "Scarf"]
    assert recommend("new-arrivals")[0].reason == "New in the shop"


def test_a_visitors_own_categories_come_first(dated, garments):
    Event.objects.create(person="ann", product=garments["Coat"].pk, kind=Kind.VIEW)
    assert arrivals(customer="ann") == ["Dress", "Scarf", "Shirt", "Tie"]


def test_filters_and_stock_apply(dated):
    Variant.objects.filter(sku__in=["SHIRT-S", "SHIRT-M", "DRESS-M"]).update(stock=0)
    assert arrivals(count=2) == ["Dress", "Tie"]
    assert arrivals(category="women", where={"size": "M"}) == ["Scarf"]


def test_the_latest_of_a_quiet_shop_are_not_called_new(garments):
    add_days_ago(Shirt=400, Tie=420, Coat=900)
    assert arrivals() == ["Shirt", "Tie"]
    assert recommend("new-arrivals")[0].reason == "From our range"


def test_without_a_date_a_product_is_new_when_we_first_see_it(garments):
    copy_catalog()
    Garment.objects.create(pk=99, name="Sock", price=5, euro_price=6).variants.create(pk=99, sku="SOCK")
    copy_new_products()
    assert arrivals() == ["Sock"]


def test_with_no_dates_at_all_the_highest_keys_stand_in(garments):
    assert arrivals(count=2) == ["Hat", "Coat"]


def test_migrate_adds_the_placement_to_an_existing_shop(transactional_db):
    Placement.objects.filter(slug="new-arrivals").delete()
    call_command("migrate", verbosity=0)
    assert Placement.objects.get(slug="new-arrivals").purpose == "new-arrivals"


def test_a_returned_product_does_not_bring_its_category_forward(dated, garments):
    coat = {"person": "ann", "product": garments["Coat"].pk}
    Event.objects.create(kind=Kind.VIEW, **coat)
    Event.objects.create(kind=Kind.PURCHASE, order="1", quantity=1, refunded=1, **coat)
    assert arrivals(customer="ann") == arrivals()
