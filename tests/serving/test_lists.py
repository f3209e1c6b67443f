import random
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.utils import timezone

from recommender.engine.terms import LONGEST_HISTORY, Kind
from recommender.models import Event, Impression, Placement, Preferences, Rule
from recommender.models.placements import BUILT_IN_PLACEMENTS
from recommender.serving import recommend
from recommender.tracking import track
from tests.helpers import range_of, skus
from tests.shop.models import Product

FILLED = ["for-you", "discover", "similar", "bought-together", "cart", "trending"]
COMPLEMENTS = ["bought-together", "cart"]
OWN = ["buy-again", "recently-viewed"]


@pytest.fixture(params=["an empty shop", "before training", "trained"])
def any_stage(request):
    request.getfixturevalue(
        {"an empty shop": "products", "before training": "history"}.get(request.param, "trained")
    )


def test_the_built_in_placements_exist_after_migrate(db):
    assert set(Placement.objects.values_list("slug", flat=True)) == {*FILLED, *OWN, "listing", "new-arrivals"}


def test_lists_are_full_distinct_available_and_without_their_context(any_stage, products):
    draw = random.Random(0)
    for _ in range(4):
        hidden = draw.sample(sorted(products), 25)
        Product.objects.update(in_stock=True)
        Product.objects.filter(sku__in=hidden).update(in_stock=False)
        for placement in FILLED:
            context = draw.sample(sorted(products), draw.randint(0, 3))
            found = recommend(placement, customer="new", products=[products[sku] for sku in context])

            assert len(set(skus(found))) == len(found)
            assert len(found) == 10 or (context and placement in COMPLEMENTS)
            assert not set(skus(found)) & {*hidden, *context}
            assert all(recommendation.reason for recommendation in found)
            assert [one.score for one in found] == sorted((one.score for one in found), reverse=True)


@pytest.mark.parametrize("placement", COMPLEMENTS)
def test_nothing_is_said_to_go_with_a_product_before_a_model_can_tell(history, products, placement):
    assert recommend(placement, product=products["tea-1"]) == []
    assert len(recommend(placement, product=products["tea-1"], category="Bike")) == 10

    rule = Rule.objects.create(action="only", category="Bike")
    assert recommend(placement, product=products["tea-1"]) == []
    rule.placement = Placement.objects.get(slug=placement)
    rule.save()
    assert len(recommend(placement, product=products["tea-1"])) == 10


@pytest.mark.parametrize(
    ("people", "days", "reason"),
    [("abc", 1, "Popular right now"), ("aab", 1, "From our range"), ("abc", 20, "From our range")],
)
def test_before_training_popular_means_several_people_lately(products, people, days, reason):
    time = timezone.now() - timedelta(days=days)
    for person in people:
        Event.objects.create(person=person, product=products["tea-1"].pk, kind=Kind.PURCHASE, time=time)

    first = recommend("trending")[0]

    assert (first.product.sku, first.reason) == ("tea-1", reason)


def test_asking_for_more_than_exist_gives_a_shorter_list(any_stage, products):
    assert sorted(skus(recommend("for-you", count=100))) == sorted(products)


def test_lists_of_ones_own_history_vanish_when_it_is_empty(any_stage):
    assert [recommend(placement, customer="new") for placement in OWN] == [[], []]


def test_before_training_the_popular_products_are_counted_once_for_all_workers(history):
    first = skus(recommend("trending"))
    Event.objects.all().delete()

    assert skus(recommend("trending")) == first
    cache.clear()
    assert skus(recommend("trending")) != first


def test_a_shirt_in_six_sizes_is_one_card(products, train):
    for size in range(6):
        variant = Product.objects.create(sku=f"size-{size}", slug=f"size-{size}", parent=products["tea-9"])
        track(None, "purchase", variant, order=size, customer=f"c{size}")
    before = skus(recommend("trending", count=100))
    train()

    for found in (before, skus(recommend("trending", count=100))):
        assert found[0] == "tea-9"
        assert sorted(found) == sorted(products)


def test_one_view_changes_the_next_list_with_no_training(trained, products):
    for name in ("bike", "paint"):
        track(None, "view", products[f"{name}-1"], customer=name)

        found = recommend("discover", customer=name, count=4)

        assert range_of(found) == {name}
        assert any(products[f"{name}-1"].title in one.reason for one in found)


@pytest.mark.parametrize("refunded", [0, 1])
def test_discover_leaves_out_what_is_known_however_long_ago(trained, products, refunded):
    old = timezone.now() - timedelta(days=400)
    Event.objects.create(person="ann", product=products["tea-0"].pk, kind=Kind.VIEW, time=old)
    Event.objects.bulk_create(
        Event(person="ann", product=products["tea-1"].pk, kind=Kind.VIEW) for _ in range(LONGEST_HISTORY)
    )
    Event.objects.create(person="ann", product=products["tea-1"].pk, kind=Kind.PURCHASE, refunded=refunded)

    assert set(skus(recommend("discover", customer="ann", count=100))) == set(products) - {"tea-0", "tea-1"}


def test_of_too_many_events_at_one_moment_the_last_stored_count(products):
    old, new, now = products["tea-0"].pk, products["tea-1"].pk, timezone.now()
    Event.objects.bulk_create(
        Event(person="ann", product=product, kind=Kind.VIEW, time=now)
        for product in [old] * 300 + [new] * LONGEST_HISTORY
    )

    assert skus(recommend("recently-viewed", customer="ann")) == ["tea-1"]


def test_recently_viewed_is_latest_first(products):
    for sku in ("tea-1", "tea-2", "tea-1", "bike-3"):
        track(None, "view", products[sku], customer="ann")

    found = recommend("recently-viewed", customer="ann")

    assert skus(found) == ["bike-3", "tea-1", "tea-2"]
    assert found[0].reason == "You viewed this"


def test_buy_again_offers_what_is_due(trained, products):
    for sku, days in [("tea-1", 90), ("tea-1", 45), ("tea-2", 0)]:
        time = timezone.now() - timedelta(days=days)
        Event.objects.create(person="ann", product=products[sku].pk, kind=Kind.PURCHASE, time=time)

    assert [(one.product.sku, one.reason) for one in recommend("buy-again", customer="ann")] == [
        ("tea-1", "You bought this before")
    ]


def test_trending_within_a_category(any_stage):
    found = recommend("trending", category="Garden", count=20)

    assert (len(found), range_of(found)) == (10, {"garden"})


def test_a_product_added_after_training_has_similar_products_at_once(trained):
    new = Product.objects.create(sku="new", slug="new", title="Bike bell", category="Shop > Bike")

    assert range_of(recommend("similar", products=[new], count=4)) == {"bike"}


def test_similar_products_are_not_all_colours_of_one_thing(products, train):
    """The hashes of "desk" and "lamp" end in the same byte."""
    lamps = [
        Product.objects.create(sku=colour, slug=colour, title=f"Desk Lamp, {colour}", category="Shop > Tea")
        for colour in ("plum", "rose", "sky", "sage", "teal", "ochre")
    ]
    train()

    titles = [one.product.title for one in recommend("similar", products=lamps[:1], count=5)]

    assert [title.startswith("Desk Lamp") for title in titles] == [True, True, False, False, False]


def test_a_seller_does_not_see_their_own_listing(trained, rf, django_user_model):
    request = rf.get("/")
    request.user = django_user_model.objects.create(username="seller")
    Product.objects.filter(sku__startswith="tea").update(seller=request.user)

    assert range_of(recommend("for-you", request=request, count=100)) == {"garden", "bike", "paint"}


def test_recommend_records_nothing(trained):
    before = Event.objects.count()

    assert recommend("for-you", customer="c1")
    assert (Event.objects.count(), Impression.objects.count()) == (before, 0)


def test_the_owner_can_switch_lists_off(products):
    placement = Placement.objects.get(slug="trending")
    placement.enabled = False
    placement.save()
    assert not recommend("trending")
    assert recommend("for-you")

    Preferences(pk=1, widgets_on=False).save()
    assert not any(recommend(slug) for slug in BUILT_IN_PLACEMENTS)


def test_the_old_model_serves_until_the_chosen_algorithm_is_trained(trained, train):
    before = skus(recommend("for-you", customer="c1"))
    placement = Placement.objects.get(slug="for-you")
    for placement.algorithm in ("item-cf", "content"):
        placement.save()
        assert skus(recommend("for-you", customer="c1")) == before

    train()

    assert skus(recommend("for-you", customer="c1")) != before


@pytest.mark.parametrize(
    ("call", "message"),
    [({"placement": "nowhere"}, "Choose from: for-you"), ({"placement": "cart", "count": 10**6}, "0 to 100")],
)
def test_a_mistake_in_the_call_is_logged(products, forgiving, caplog, call, message):
    assert recommend(**call) == []
    assert message in caplog.text
