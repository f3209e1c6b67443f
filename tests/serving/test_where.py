"""The options `category`, `where` and `exclude`, through each interface."""

import csv
import re
from decimal import Decimal

import pytest
from django.core import signing
from django.core.management import CommandError, call_command
from django.template import Context, Template
from django.urls import reverse

from recommender.models import Placement
from recommender.serving import recommend
from recommender.serving.errors import InvalidRequestError
from recommender.testing import reset
from recommender.training.refresh import refresh
from recommender.training.stored_products import copy_catalog
from tests.helpers import load_widgets, shown, skus
from tests.shop.models import Product

pytestmark = pytest.mark.usefixtures("with_attributes")

NINES = {"tea-9", "garden-9", "bike-9", "paint-9"}


def found(placement="trending", **options):
    return set(skus(recommend(placement, count=40, **options)))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"category": "sale > last few"}, NINES),
        ({"category": ["Sale", "Shop > Nowhere"]}, NINES),
        ({"category": "Sale>Last few"}, NINES),
        ({"category": "Shop > Sale"}, set()),
        ({"where": {"size__in": "10,11"}}, NINES),
        ({"category": ["Tea", "Bike"], "where": {"price__gte": 50}}, {"tea-9", "bike-9"}),
        ({"where": {"size": 10}}, NINES),
        ({"where": {"size": "9", "brand": "TEA & co"}}, {"tea-8", "tea-9"}),
        ({"where": {"size__in": ["0", "10"], "price__lte": Decimal(5)}, "category": "Tea"}, {"tea-0"}),
        ({"where": "size__in=0,10&brand=Tea+%26+Co"}, {"tea-0", "tea-9"}),
        ({"where": '{"margin__gte": 0.85}'}, NINES),
        ({"where": {"size__gte": 9.2, "size__lte": 9.8}}, set()),
        ({"where": {"size__in": []}}, set()),
    ],
)
@pytest.mark.parametrize("is_copied", [False, True])
def test_filters_before_any_training(options, expected, is_copied):
    if is_copied:
        copy_catalog()
    assert found(**options) == expected


def test_an_algorithm_that_knows_no_match_still_gets_a_full_list(history, train, products):
    Placement.objects.filter(algorithm="auto").update(algorithm="item-cf")
    train("--algorithm", "item-cf", "--algorithm", "trending")
    assert found("similar", product=products["tea-0"], where={"size": 10}) == NINES
    assert found("for-you", customer="c1", category="Sale") >= NINES - {"garden-9"}


def test_a_filtered_list_is_ranked_and_follows_the_live_product(history, train, products, sizes_sold_out):
    train()
    options = {"product": products["bike-0"], "where": {"size": "3"}}
    assert set(skus(recommend("similar", count=2, **options))) == {"bike-2", "bike-3"}
    sizes_sold_out.add("bike-3")
    assert len(found("similar", **options)) == 7
    assert "bike-3" not in found("similar", **options)


def test_a_size_that_is_back_in_stock_is_found_after_a_refresh(history, train, sizes_sold_out):
    # These keep the search of the newest products from finding it.
    first = Product.objects.latest("pk").pk + 1
    Product.objects.bulk_create(Product(pk=first + n, sku=f"n{n}-0", slug=n, title="Nail") for n in range(50))
    sizes_sold_out.add("tea-9")
    train("--algorithm", "trending")
    sizes_sold_out.clear()
    assert found(where={"size": 10}) == NINES - {"tea-9"}

    refresh()
    reset()
    assert found(where={"size": 10}) == NINES


def test_a_match_that_nobody_bought_is_found_far_down_the_catalogue(history, train):
    Product.objects.create(pk=1, sku="old-9", slug="old-9", title="Old", category="Attic")
    Product.objects.bulk_create(Product(sku=f"n{n}-0", slug=n, title="Nail", pk=n) for n in range(2, 500))
    copy_catalog()
    assert found(where={"size": 10}) == NINES | {"old-9"}
    train("--algorithm", "trending")
    assert found(where={"size": 10}) == NINES | {"old-9"}


def test_exclude_takes_an_earlier_list_products_or_keys(history, train):
    train("--algorithm", "trending")
    first = recommend("trending", count=3)
    following = skus(recommend("trending", count=6))[3:]
    for exclude in (first, [one.product for one in first], [one.product.pk for one in first]):
        assert skus(recommend("trending", count=3, exclude=exclude)) == following


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": {"sise": 9}}, "No product has the attribute 'sise'"),
        ({"where": {"size__near": 9}}, "unknown lookup"),
        ({"where": {"price__lte": "cheap"}}, "needs one number"),
        ({"where": {"price__lte": float("nan")}}, "needs one number"),
        ({"where": {"size": None}}, "needs text"),
        ({"where": {"size": {"in": 9}}}, "needs text"),
        ({"where": {"size": range(101)}}, "no more than 100"),
        ({"where": "size"}, "must look like"),
        ({"where": '{"size"'}, "must look like"),
        ({"where": ["size"]}, "must look like"),
        ({"exclude": range(1, 1002)}, "no more than 1000"),
    ],
)
def test_a_bad_option_is_an_error(options, message):
    with pytest.raises(InvalidRequestError, match=message):
        recommend("trending", **options)


def test_in_production_a_bad_filter_shows_nothing(forgiving, caplog):
    assert recommend("trending", where={"sise": 9}) == []
    assert "sise" in caplog.text


@pytest.mark.parametrize("inline", ["", "inline=True"])
def test_the_tag_takes_all_three(client, products, inline):
    options = f'category="Sale" where="margin__gte=0.5" exclude={products["tea-9"].pk} {inline}'
    tag = f'{{% recommendations "trending" {options} %}}'
    html = client.get("/", {"page": tag}).text if inline else load_widgets(client, page=tag)[0]
    assert set(shown(html)) == NINES - {"tea-9"}


def test_a_placeholder_hides_a_private_filter_and_outlives_a_change_of_key(client, settings):
    template = Template('{% load recommender %}{% recommendations "trending" where=where %}')
    html = template.render(Context({"where": {"margin__gte": 0.875}}))
    (signed,) = re.findall(r'data-recommender-widget="([^"]+)"', html)
    readable = signing.b64_decode(signed.partition(":")[0].encode()).decode()
    assert "trending" in readable
    assert "margin" not in readable
    assert "0.875" not in readable

    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "another", [settings.SECRET_KEY]
    answer = client.post("/recommender/widgets/", {"widgets": [signed]}, "application/json")
    assert set(shown(answer.json()["widgets"][0])) == NINES


def test_an_export_is_filtered(history, tmp_path):
    output = tmp_path / "lists.csv"
    command = "recommender_export", "for-you", "--output", output, "--verbosity", "0"
    call_command(*command, "--category", "Tea", "--category", "Bike", "--where", "size=10")
    assert {row["product_id"] for row in csv.DictReader(output.open())} == {"tea-9", "bike-9"}
    with pytest.raises(CommandError, match="sise"):
        call_command(*command, "--where", "sise=10")
    copy_catalog()
    with pytest.raises(CommandError, match="category Sail"):
        call_command(*command, "--category", "Sail")


def test_preview_leaves_products_out(admin_client, products):
    query = {"placement": "trending", "category": "Sale", "exclude": products["tea-9"].pk}
    side = admin_client.get(reverse("admin:recommender_preview"), query).context["sides"][0]
    assert {card.product.sku for card in side.made.cards} == NINES - {"tea-9"}


def test_preview_is_filtered(admin_client):
    def preview(where):
        query = {"placement": "trending", "category": "Tea", "where": where}
        return admin_client.get(reverse("admin:recommender_preview"), query)

    assert [card.product.sku for card in preview("size=10").context["sides"][0].made.cards] == ["tea-9"]
    assert "No product has the attribute" in preview("sise=10").text
