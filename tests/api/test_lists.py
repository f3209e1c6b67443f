import pytest

from recommender.engine.terms import Route
from recommender.experiments import lifecycle
from recommender.models import Click, Enrolment, Placement, ServedPage
from recommender.serving import recommend
from tests.helpers import events, impressions, skus, the_impression
from tests.shop.models import Product


@pytest.fixture
def model(transactional_db, history, train):
    Placement.objects.filter(algorithm="auto").update(algorithm="item-cf")
    train("--algorithm", "item-cf")


def test_a_list_is_the_one_that_python_gives(model, server, products):
    assert server.skus("for-you", customer="c1", count=5) == skus(
        recommend("for-you", customer="c1", count=5)
    )
    assert server.skus("similar", product="tea-1") == skus(recommend("similar", products=[products["tea-1"]]))


def test_a_guests_first_view_changes_their_next_list_and_needs_no_cookie(model, guest, new_guest):
    response = guest.view("bike-1")

    assert not response.cookies
    assert all(sku.startswith("bike") for sku in guest.skus("discover", count=3))
    assert guest.skus("recently-viewed") == ["bike-1"]
    assert not new_guest().skus("recently-viewed")


def test_a_list_is_recorded_once_and_kept_out_of_caches(guest):
    guest.view("tea-1")
    response = guest.get("lists/recently-viewed/")
    (card,) = response.json()["recommendations"]

    assert (card["title"], card["price"], card["url"]) == ("Tea box", "10.00", "/products/tea-1/")
    assert the_impression().person == guest.visitor
    assert "no-store" in response["Cache-Control"]


def test_without_a_token_a_list_is_not_personal(model, api):
    answer = api().get("lists/for-you/").json()

    assert answer["untracked"] == "anonymous"
    assert {card["token"] for card in answer["recommendations"]} == {None}
    assert not impressions()


def test_what_the_screen_shows_is_left_out(model, guest):
    first = guest.skus("for-you", count=4)

    assert not set(first) & set(guest.skus("for-you", count=4, exclude=[*first, "deleted"]))


def test_a_token_comes_back_as_one_click(model, guest):
    card = guest.get("lists/for-you/").json()["recommendations"][2]
    guest.post("events/", kind="click", token=card["token"])
    guest.view(card["product"], token=card["token"])

    click = Click.objects.get()
    assert (click.position, click.placement, click.product) == (2, "for-you", events("view")[0].product)
    assert events("view")[0].route == Route.WIDGET


def test_a_list_is_marked_as_seen_only_by_its_own_shopper(model, guest, new_guest):
    token = guest.get("lists/for-you/").json()["recommendations"][0]["token"]

    new_guest().post("events/", kind="seen", token=token)
    assert not the_impression().seen
    guest.post("events/", kind="seen", token=token)
    assert the_impression().seen
    assert not Click.objects.exists()


def test_a_click_on_a_list_that_is_gone_is_not_acknowledged_as_stored(model, guest):
    token = guest.get("lists/for-you/").json()["recommendations"][0]["token"]
    ServedPage.objects.all().delete()

    answer = guest.post("events/", kind="click", token=token).json()

    assert answer == {"stored": False, "untracked": "unknown_list"}


def test_a_guest_keeps_their_arm_of_a_test_when_they_sign_in(model, guest, server, app_of):
    lifecycle.start(lifecycle.create("Widgets or none", ["for-you"]))
    as_guest = guest.skus("for-you")
    server.post("joins/", visitor=guest.visitor, customer="new")

    assert bool(app_of("new").skus("for-you")) == bool(as_guest)
    assert list(Enrolment.objects.values_list("person", "arm")) == [("new", int(bool(as_guest)))]


def test_the_catalogue_sees_the_customer_and_not_the_server(server, django_user_model):
    seller = django_user_model.objects.create_user("seller")
    Product.objects.filter(sku="tea-1").update(seller=seller)
    Product.objects.filter(sku="tea-2").update(seller=django_user_model.objects.get(username="storefront"))
    for sku in ("tea-1", "tea-2"):
        server.view(sku, customer=f"user:{seller.pk}")

    assert server.skus("recently-viewed", customer=f"user:{seller.pk}") == ["tea-2"]


@pytest.mark.parametrize(
    ("placement", "query", "status"),
    [
        ("nowhere", {}, 404),
        ("for-you", {"count": 101}, 400),
        ("for-you", {"count": "NaN"}, 400),
        ("for-you", {"category": "a\0"}, 400),
        ("similar", {"product": "unknown"}, 422),
        ("similar", {"product": "tea\0"}, 422),
        ("cart", {"product": ["tea-1"] * 201}, 400),
        ("cart", {"product": ["tea-1"] * 2000}, 400),
    ],
)
def test_a_bad_request_is_refused(guest, placement, query, status):
    response = guest.get(f"lists/{placement}/", **query)

    assert response.status_code == status
    assert response.json()["detail"]


@pytest.mark.parametrize("where", ['{"size": 10}', ["size__in=9,10", "price__gte=50"]])
def test_categories_and_attributes_narrow_a_list(with_attributes, guest, where):
    assert sorted(guest.skus("trending", category=["tea", "Shop > Bike"], where=where)) == ["bike-9", "tea-9"]


def test_only_a_server_learns_of_a_private_attribute(with_attributes, guest, server):
    private, unknown = (guest.get("lists/trending/", where=f"{name}__gte=0.9") for name in ("margin", "nope"))
    assert private.status_code == 400
    assert private.text.replace("margin", "nope") == unknown.text
    assert server.skus("trending", category="Tea", where="margin__gte=0.9") == ["tea-9"]


@pytest.mark.parametrize("query", [{"size": "9"}, {"where": "{"}, {"where": "a\0=1"}, {"where": "size="}])
def test_a_filter_that_cannot_be_applied_is_refused(with_attributes, server, query):
    assert server.get("lists/trending/", **query).status_code == 400
