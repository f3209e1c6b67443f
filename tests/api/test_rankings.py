import pytest

from recommender.engine.terms import Route
from recommender.models import Click, Event, SavedRanking
from recommender.serving import rank
from tests.helpers import impressions
from tests.shop.models import Product


def ranked(api, **body):
    return [one["product"] for one in api.post("rankings/", **body).json()["products"]]


def test_it_is_the_order_that_python_gives_with_unknown_products_last(trained, server, products):
    expected = [product.sku for product in rank(Product.objects.order_by("sku"), customer="c1")]

    assert ranked(server, products=["gone", *sorted(products), 7], customer="c1") == [*expected, "gone", "7"]
    assert ranked(server, products=sorted(products), customer="c1", relevance=1) == sorted(products)
    assert ranked(server, products=[]) == []


def test_a_guest_pages_through_it_while_viewing_products(trained, guest, products):
    seen = []
    for offset, viewed in zip(range(0, 40, 10), ["paint-9", "tea-8", "bike-7", "garden-6"], strict=True):
        seen += ranked(guest, products=sorted(products), offset=offset, count=10)
        guest.view(viewed)

    assert sorted(seen) == sorted(products)


def test_a_token_counts_a_click(trained, guest, products):
    second = guest.post("rankings/", products=sorted(products), count=5).json()["products"][1]

    guest.post("events/", kind="click", token=second["token"])

    click = Click.objects.get()
    assert (click.placement, click.product) == ("listing", str(products[second["product"]].pk))


def test_a_view_with_a_token_keeps_the_route_that_was_sent(trained, guest, products):
    first = guest.post("rankings/", products=sorted(products), count=5).json()["products"][0]

    guest.post("events/", kind="view", product=first["product"], token=first["token"], route="search")

    assert Event.objects.get(person=Click.objects.get().person).route == Route.SEARCH


def test_a_refusal_of_tracking_leaves_no_trace(trained, guest, products):
    answer = guest.post("rankings/", {"Sec-GPC": "1"}, products=sorted(products), count=5).json()

    assert answer["untracked"] == "gpc"
    assert [one["token"] for one in answer["products"]] == [None] * 5
    assert not impressions()
    assert not SavedRanking.objects.exclude(person="").exists()


def test_a_guest_cannot_ask_for_a_customers_order(guest):
    assert guest.post("rankings/", products=["tea-1"], customer="c1").status_code == 403


def test_a_failure_gives_the_order_that_was_sent(server, forgiving, settings):
    settings.RECOMMENDER_CATALOG = "tests.shop.catalog.Missing"

    assert ranked(server, products=["b", "c", "a"], offset=1) == ["c", "a"]


@pytest.mark.parametrize(
    "wrong",
    [
        {"products": "tea-1"},
        {"products": [None]},
        {"products": ["a"] * 10_001},
        {"relevance": 2},
        {"offset": 1.5},
        {"count": 0},
        {"page": 2},
    ],
)
def test_bad_input_is_refused_by_name(server, wrong):
    response = server.post("rankings/", **{"products": ["tea-1"]} | wrong)

    assert response.status_code == 400
    assert list(response.json()["fields"]) == list(wrong)


def test_an_unknown_product_comes_last_before_any_training(products, server):
    assert ranked(server, products=["gone", "tea-1", "tea-2"]) == ["tea-1", "tea-2", "gone"]
