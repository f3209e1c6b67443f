from django.urls import reverse

from recommender.experiments import lifecycle
from recommender.models import Placement, Rule, SavedRanking
from recommender.serving import rank
from tests.helpers import impressions
from tests.shop.models import Product


def test_preview_shows_the_order_that_the_shop_gets_and_records_nothing(trained, admin_client, products):
    listing = Placement.objects.get(slug="listing")
    pin = Rule.objects.create(action="pin", placement=listing, product=products["tea-9"].pk)
    query = {"placement": "listing", "category": "Tea", "customer": "c0"}

    cards = admin_client.get(reverse("admin:recommender_preview"), query).context["sides"][0].made.cards

    teas = Product.objects.filter(category="Shop > Tea")
    assert [card.product for card in cards] == list(rank(teas, customer="c0"))
    assert cards[0].rules == (pin,)
    assert not impressions()
    assert not SavedRanking.objects.exists()


def test_its_page_has_no_setting_of_a_widget(trained, admin_client):
    listing = Placement.objects.get(slug="listing")
    url = reverse("admin:recommender_placement_change", args=[listing.pk])

    html = admin_client.get(url).text
    assert "rank(products, request=request)" in html
    assert 'name="count"' not in html

    assert admin_client.post(url, {"algorithm": "auto", "initial-enabled": "True"}).status_code == 302
    assert not Placement.objects.get(slug="listing").enabled


def test_the_list_of_placements_gives_it_no_number_of_products(db, admin_client):
    Placement.objects.filter(slug="listing").update(count=37)
    Placement.objects.filter(slug="trending").update(count=38)

    html = admin_client.get(reverse("admin:recommender_placement_changelist")).text

    assert "38 products" in html
    assert "37 products" not in html


def test_a_limit_is_said_to_have_no_effect(products, admin_client):
    Rule.objects.create(action="price", max_price=10, placement=Placement.objects.get(slug="listing"))

    assert "a limit does not apply" in admin_client.get(reverse("admin:recommender_rule_changelist")).text


def test_the_control_arm_is_named_after_what_it_shows(db):
    def control(*placements):
        return str(lifecycle.create("A test", placements).arms.first())

    assert control("listing") == "The shop’s own order"
    assert control("listing", "for-you") == "No widget"
