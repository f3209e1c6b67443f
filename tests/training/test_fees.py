import random
from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.engine.terms import Kind
from recommender.models import Event, Fee, Rating
from recommender.serving import recommend
from recommender.training.fees import update_fees
from recommender.training.stored_products import copy_catalog
from tests.helpers import skus
from tests.shop.models import Product

HEALTH = "/admin/recommender/salestotal/health/"


@pytest.fixture
def extra(history):
    """A product with no category, whose name says nothing to an English speaker."""
    return Product.objects.create(sku="extra", slug="extra", title="Toimituskulut", price=4)


def add_to_orders(product, share, price=lambda draw: 4):
    draw = random.Random(1)
    orders = Event.objects.filter(kind=Kind.PURCHASE).order_by("order").values("person", "order", "time")
    Event.objects.bulk_create(
        Event(product=product.pk, kind=Kind.PURCHASE, price=price(draw), currency="GBP", **order)
        for order in orders.distinct()
        if draw.random() < share
    )


def view_before_buying(*, leave_out=None):
    bought = Event.objects.exclude(product=leave_out.pk if leave_out else "")
    Event.objects.bulk_create(
        Event(person=one.person, product=one.product, kind=Kind.VIEW, time=one.time - timedelta(hours=1))
        for one in bought
    )


def verdicts():
    copy_catalog()
    update_fees()
    return dict(Fee.objects.values_list("product", "evidence"))


def test_a_fee_is_in_no_list_or_reason_until_the_owner_overrules(extra, products, train, admin_client):
    add_to_orders(extra, 0.7)
    train("--algorithm", "trending")
    for placement in ("trending", "for-you", "buy-again", "bought-together"):
        found = recommend(placement, customer="c1", products=[products["tea-0"]], count=100)
        assert found
        assert "extra" not in skus(found)
        assert all(extra.title not in one.reason for one in found)
    assert extra.title in admin_client.get(HEALTH).text

    admin_client.post(f"{HEALTH}fees/{Fee.objects.get().pk}/", {"verdict": "goods"})
    train("--algorithm", "trending")

    assert skus(recommend("trending"))[0] == "extra"


def test_a_fee_in_a_history_or_a_cart_brings_no_look_alikes(extra, products, train):
    Product.objects.filter(pk=extra.pk).update(title="Bike courier")
    add_to_orders(extra, 0.7)
    train()
    for person, product in [("ann", products["tea-1"]), ("bob", products["tea-1"]), ("ann", extra)]:
        Event.objects.create(person=person, product=product.pk, kind=Kind.PURCHASE)

    assert skus(recommend("for-you", customer="ann")) == skus(recommend("for-you", customer="bob"))
    goods = [products["tea-1"]]
    assert recommend("cart", products=[*goods, extra]) == recommend("cart", products=goods)


def test_overruling_needs_the_permission_to_change_rules(extra, client, django_user_model):
    fee = Fee.objects.create(product=extra.pk, evidence="added", order_share=0.5)
    client.force_login(django_user_model.objects.create(username="sam", is_staff=True))
    assert client.post(f"{HEALTH}fees/{fee.pk}/", {"verdict": "goods"}).status_code == 403


def test_the_test_orders_of_staff_make_no_fee(extra, django_user_model):
    staff = django_user_model.objects.create(username="sam", is_staff=True)
    Event.objects.bulk_create(
        Event(person=f"user:{staff.pk}", product=extra.pk, kind=Kind.PURCHASE, order=f"t{price}", price=price)
        for price in range(1, 40)
    )
    assert verdicts() == {}

    Event.objects.filter(product=extra.pk).update(person="c1")
    assert verdicts() == {str(extra.pk): "price"}


def test_two_ways_of_delivery(extra):
    express = Product.objects.create(sku="express", slug="express", title="速達", price=6)
    add_to_orders(extra, 0.6)
    add_to_orders(express, 0.4)
    assert verdicts() == {str(extra.pk): "added", str(express.pk): "added"}


def test_an_occasional_fee_that_nobody_looks_at(extra):
    add_to_orders(extra, 0.15)
    assert verdicts() == {}
    view_before_buying(leave_out=extra)
    assert verdicts() == {str(extra.pk): "unseen"}


def test_a_charge_that_is_worked_out_for_each_order(extra):
    add_to_orders(extra, 0.1, lambda draw: round(draw.uniform(1, 90), 2))
    assert verdicts() == {str(extra.pk): "price"}


def test_goods_whose_price_drifts(extra):
    add_to_orders(extra, 0.1, lambda draw: round(draw.uniform(4, 8), 2))
    assert verdicts() == {}


@pytest.mark.parametrize("sign", ["viewed", "rated", "bought alone", "in a range"])
def test_a_best_seller_is_cleared_by_any_sign_that_customers_choose_it(extra, sign):
    add_to_orders(extra, 0.7)
    assert verdicts()
    if sign == "viewed":
        view_before_buying()
    elif sign == "rated":
        Rating.objects.bulk_create(Rating(person=f"c{one}", product=extra.pk, value=5) for one in range(10))
    elif sign == "bought alone":
        alone = {"product": extra.pk, "kind": Kind.PURCHASE, "time": timezone.now()}
        Event.objects.bulk_create(Event(person=f"c{one}", order=f"alone-{one}", **alone) for one in range(30))
    else:
        Product.objects.filter(pk=extra.pk).update(category="Shop > Tea")
    assert verdicts() == {}


def test_the_main_thing_of_an_order_is_no_fee(extra):
    add_to_orders(extra, 0.7, lambda draw: 300)
    assert verdicts() == {}
