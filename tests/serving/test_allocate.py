"""How a page's products are shared out among its widgets."""

import random

import pytest
from django.contrib.auth.models import User

from recommender.engine.terms import Kind
from recommender.experiments import lifecycle
from recommender.models import Arm, Event, Placement, Rule
from tests.helpers import load_widgets, shown
from tests.shop.models import Product

ABOUT_A_PRODUCT = [["similar", "bought-together"], ["bought-together", "similar"]]


def page(client, slugs, url="/", count=4):
    tags = ""
    for slug in slugs:
        product = "product=product" if slug in ABOUT_A_PRODUCT[0] else ""
        tags += f'{{% recommendations "{slug}" {product} count={count} %}}'
    return dict(zip(slugs, map(shown, load_widgets(client, url, tags)), strict=True))


def rule(action, product, slug=None, **fields):
    placement = Placement.objects.filter(slug=slug).first()
    Rule.objects.create(action=action, product=product.pk, placement=placement, **fields)


@pytest.fixture
def knows(client, products):
    """A signed-in shopper who has viewed tea-1 and bought tea-2."""
    user = User.objects.create(username="ann")
    client.force_login(user)
    for sku, kind in (("tea-1", Kind.VIEW), ("tea-2", Kind.PURCHASE)):
        Event.objects.create(person=f"user:{user.pk}", product=products[sku].pk, kind=kind)


@pytest.mark.parametrize("slug", ["for-you", None])
def test_a_pin_is_not_lost_to_the_shoppers_own_lists(client, trained, knows, products, slug):
    slugs = ["recently-viewed", "buy-again", "for-you"]
    assert page(client, slugs)["recently-viewed"] == ["tea-1"]
    rule("pin", products["tea-1"], slug)
    rule("pin", products["tea-2"], slug)

    lists = page(client, slugs)

    assert sorted(lists["for-you"][:2]) == ["tea-1", "tea-2"]
    assert lists["recently-viewed"] == lists["buy-again"] == []


def test_a_pin_is_not_lost_during_an_interleaved_test(client, trained, knows, products):
    arms = [Arm(shows="algorithm", algorithm=name) for name in ("auto", "trending")]
    lifecycle.start(lifecycle.create("Mixed", ["for-you"], arms, method="interleaved"))
    rule("pin", products["tea-1"], "for-you")

    assert page(client, ["recently-viewed", "for-you"])["for-you"][0] == "tea-1"


def test_a_pin_that_its_list_cannot_show_is_left_to_the_others(client, trained, knows, products):
    rule("pin", products["tea-1"], "for-you")
    rule("block", products["tea-1"], "for-you")

    assert page(client, ["for-you", "recently-viewed"])["recently-viewed"] == ["tea-1"]


def test_a_pin_for_one_placement_beats_a_pin_for_all(client, trained, products):
    rule("pin", products["bike-9"])
    assert page(client, ["for-you", "trending"])["for-you"][0] == "bike-9"
    rule("pin", products["bike-9"], "trending")
    assert page(client, ["for-you", "trending"])["trending"][0] == "bike-9"


@pytest.mark.parametrize("slugs", ABOUT_A_PRODUCT)
def test_companions_are_not_shown_as_alternatives(client, trained, products, slugs):
    for number in range(6):
        rule("companion", products[f"bike-{number}"], beside=products["tea-0"].pk)

    lists = page(client, slugs, "/products/tea-0/")

    assert [sku[:3] for sku in lists["bought-together"]] == ["bik"] * 4
    assert [sku[:3] for sku in lists["similar"]] == ["tea"] * 4


@pytest.mark.parametrize("is_trained", [False, True])
def test_a_new_shop_shows_the_other_televisions_as_alternatives(client, db, train, is_trained):
    titles = {f"tv-{size}": f"Lumo {size} inch television" for size in (32, 43, 50, 55, 65)}
    rows = [(sku, title, "Vision > Televisions", 400) for sku, title in titles.items()]
    rows += [(f"bag-{number}", f"Leather handbag {number}", "Fashion > Bags", 60) for number in range(8)]
    for sku, title, category, price in rows:
        Product.objects.create(sku=sku, slug=sku, title=title, category=category, price=price)
    if is_trained:
        train()

    for slugs in ABOUT_A_PRODUCT:
        lists = page(client, slugs, "/products/tv-32/")
        assert sorted(lists["similar"]) == ["tv-43", "tv-50", "tv-55", "tv-65"]


def test_the_order_of_the_tags_does_not_decide_between_alternatives_and_complements(client, trained):
    first, second = (page(client, slugs, "/products/tea-0/") for slugs in ABOUT_A_PRODUCT)

    assert first == second
    assert first["bought-together"]


def test_a_fallback_does_not_take_another_lists_own_products(client, trained):
    alone = page(client, ["trending"])["trending"]
    placement = Placement.objects.get(slug="for-you")
    Placement.objects.filter(pk=placement.pk).update(algorithm="item-cf")  # which has no model
    Placement.objects.get(pk=placement.pk).save()

    lists = page(client, ["for-you", "trending"])

    assert lists["trending"] == alone
    assert len(lists["for-you"]) == 4


def test_any_page_shows_each_pin_once_and_in_its_own_widget(client, trained, knows, products):
    draw = random.Random(0)
    takes_pins = ["for-you", "trending", "similar", "bought-together"]
    for _ in range(10):
        Rule.objects.all().delete()
        pins = dict(zip(takes_pins, draw.sample([f"tea-{n}" for n in range(1, 10)], 4), strict=True))
        for slug, sku in pins.items():
            rule("pin", products[sku], slug)

        lists = page(
            client, draw.sample([*takes_pins, "recently-viewed", "buy-again"], 6), "/products/tea-0/"
        )

        assert {slug: lists[slug][0] for slug in pins} == pins
        everything = [sku for skus in lists.values() for sku in skus]
        assert len(everything) == len(set(everything))
