"""Preview shows a page's widgets as the shop fills them, and says why."""

from urllib.parse import urlencode

import pytest
from django.contrib.auth.models import User
from django.utils import translation

from recommender.admin.placements.shop_page import read_page
from recommender.engine.terms import Kind
from recommender.experiments import lifecycle
from recommender.models import Arm, Enrolment, Event, Placement, Preferences, Rule
from tests.admin.pages import url, words
from tests.helpers import impressions, load_widgets, shown
from tests.shop.models import Product

pytestmark = pytest.mark.usefixtures("trained")

HOME = (
    '{% recommendations "for-you" count=4 exclude=1000001 %}{% recommendations "buy-again" count=2 %}'
    '{% recommendations "trending" category="Tea" count=3 %}{% recommendations "recently-viewed" %}'
)
PRODUCT = '{% recommendations "similar" product=product count=3 %}{% recommendations "discover" count=3 %}'


def preview(client, tags=HOME, path="/", **query):
    return client.get(url("preview"), {"address": f"{path}?{urlencode({'page': tags})}", **query})


def skus_in(response):
    return [[card.product.sku for card in side.made.cards] for side in response.context["sides"]]


def slugs_in(response):
    return [side.made.request.placement.slug for side in response.context["sides"]]


@pytest.fixture
def ann(client, products):
    """A signed-in customer who has bought tea and looked at a bike."""
    user = User.objects.create(username="ann")
    client.force_login(user)
    person = f"user:{user.pk}"
    Event.objects.filter(person="c0").update(person=person)
    Event.objects.create(person=person, product=products["bike-3"].pk, kind=Kind.VIEW)
    return person


@pytest.mark.parametrize(("tags", "path"), [(HOME, "/"), (PRODUCT, "/products/tea-2/")])
def test_it_shows_what_the_page_does_and_records_nothing(admin_client, client, ann, products, tags, path):
    Rule.objects.create(action="pin", product=products["bike-3"].pk)
    events = Event.objects.count()

    previewed = skus_in(preview(admin_client, tags, path, customer=ann))
    assert (Event.objects.count(), len(impressions())) == (events, 0)
    assert not Placement.objects.exclude(last_used=None).exists()

    real = [shown(html) for html in load_widgets(client, path, tags)]
    assert real[0][0] == "bike-3"
    assert previewed == real


def test_it_opens_on_the_home_page_or_the_picked_products(admin_client, products):
    assert slugs_in(admin_client.get(url("preview"))) == ["for-you", "recently-viewed"]
    page = words(admin_client.get(url("preview"), {"products": products["tea-1"].pk}))
    assert "The widgets at /products/tea-1/" in page
    assert "The template sets the number of products to 4." in page


def test_widgets_can_be_added_by_hand(admin_client, products):
    response = admin_client.get(url("preview"), {"widgets": ["cart"], "products": products["tea-1"].pk})
    assert slugs_in(response) == ["cart"]
    assert {sku[:3] for sku in skus_in(response)[0][:3]} == {"tea"}


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("/nowhere/", "no page at /nowhere/"),
        ("http://[", "is not an address"),
        ("/admin/recommender/placement/preview/", "No widgets were found"),
        ("http://testserver/products/tea-1", "The widgets at /products/tea-1/"),
        ("/products/thé/", "no page at"),
    ],
)
def test_addresses(admin_client, settings, address, said):
    settings.MIDDLEWARE = ["django.middleware.common.CommonMiddleware", *settings.MIDDLEWARE]
    assert said in words(admin_client.get(url("preview"), {"address": address}))


def test_a_page_in_another_language_leaves_the_admins_alone(admin_client):
    assert "Recommended for you" in words(admin_client.get(url("preview"), {"address": "/de/"}))
    assert translation.get_language().startswith("en")


def test_it_says_when_a_switch_decides(admin_client, ann):
    placement = Placement.objects.get(slug="for-you")
    placement.enabled = False
    placement.save()
    response = preview(admin_client)
    assert "This placement is switched off" in words(response)
    assert skus_in(response)[0] == []
    compared = words(admin_client.get(url("preview"), {"placement": "for-you"}))
    assert "This placement is switched off" in compared
    assert "In use" not in compared

    preferences = Preferences.load()
    preferences.tracking_on = False
    preferences.save()
    response = preview(admin_client, customer=ann)
    assert "Tracking is switched off" in words(response)
    assert skus_in(response)[-1] == []


def test_it_shows_a_customers_arm_or_the_one_that_is_picked(admin_client, client, ann):
    arms = [Arm(shows="nothing"), Arm(shows="best-sellers")]
    test = lifecycle.create("Home", ["for-you"], arms)
    lifecycle.start(test)

    assert "This is the arm “Best sellers”." in words(preview(admin_client))
    assert "the arm “No widget” gets nothing here" in words(preview(admin_client, arm=arms[0].pk))
    preview(admin_client, customer=ann)
    assert not Enrolment.objects.exists()
    for arm in (0, 1):
        Enrolment.objects.update_or_create(experiment=test, person=ann, defaults={"arm": arm})
        real = [shown(html) for html in load_widgets(client, "/", HOME)]
        assert skus_in(preview(admin_client, customer=ann)) == real
        assert bool(real[0]) == bool(arm)


def test_why_a_product_is_shown_or_not(admin_client, products, ann):
    for_you = Placement.objects.get(slug="for-you")
    Rule.objects.create(action="pin", product=products["tea-9"].pk, placement=for_you)
    Rule.objects.create(action="block", product=products["bike-0"].pk)
    Rule.objects.create(action="bury", product=products["bike-1"].pk)
    Rule.objects.create(action="only", brand="Tea & Co", placement=Placement.objects.get(slug="discover"))
    Product.objects.filter(sku="bike-2").update(in_stock=False)

    def answers(sku, *page, **query):
        response = preview(admin_client, *page, why_search=sku, **query)
        found = [side.answer for side in response.context["sides"]]
        assert found[0] in words(response)
        return found

    assert answers("tea-9")[0] == "Shown as number 1. A rule put it there: Pin “Tea set”."
    assert "“Recommended for you” shows it" in answers("tea-9")[2]
    assert "has not viewed it" in answers("tea-9")[3]
    assert "A rule keeps it out: Block “Bike kit”" in answers("bike-0")[0]
    assert "A rule keeps it out: Bury “Bike box”" in answers("bike-1")[0]
    assert "not available" in answers("bike-2")[0]
    assert "its template excludes it" in answers("tea-1")[0]
    assert "outside the category" in answers("paint-8")[2]
    assert "and the widget holds 4" in answers("paint-8")[0]
    assert "the page’s own product" in answers("tea-2", PRODUCT, "/products/tea-2/")[0]
    assert "A rule keeps it out: " in answers("paint-8", PRODUCT, "/products/tea-2/")[1]
    assert "knows it already" in answers("tea-8", PRODUCT, "/products/tea-2/", viewed_search="tea-8")[1]
    assert "Shaped by your rules" in words(preview(admin_client, PRODUCT, "/products/tea-2/"))
    assert "not in the catalogue" in words(preview(admin_client, why="5"))


def test_a_page_from_the_site_wide_cache_keeps_its_product(rf, settings, products):
    caching = "django.middleware.cache.%sCacheMiddleware"
    settings.MIDDLEWARE = [caching % "Update", *settings.MIDDLEWARE, caching % "FetchFrom"]

    pages = [read_page(rf.get("/"), "/products/tea-1/") for _ in range(2)]

    assert [page.product for page in pages] == [str(products["tea-1"].pk)] * 2
