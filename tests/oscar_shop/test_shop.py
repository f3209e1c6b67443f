from decimal import Decimal

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from oscar.core.loading import get_model

from recommender.catalog import get_catalog
from recommender.models import Rating
from recommender.serving import recommend
from recommender.testing import recommending
from recommender.tracking.orders import pull_orders
from tests.helpers import events, load_widgets

pytestmark = pytest.mark.django_db(transaction=True)


def titles(recommendations):
    return [one.product.title for one in recommendations]


def test_the_set_up_passes_the_checks(shelf):
    call_command("check", "--tag", "recommender", "--fail-level", "WARNING")


def test_products_are_described(shelf):
    catalog = get_catalog()

    item = catalog.describe(catalog.queryset.get(title="Teapot"))

    assert (item.brand, item.categories, item.price) == ("Brewer", ["Home", "Kitchen"], Decimal(12))
    assert item.image.startswith("/media/images/")
    assert catalog.describe(catalog.queryset.get(title="Shirt")).price == 20


def test_only_what_can_be_bought_is_offered_and_a_parent_once(shelf):
    shelf["Kettle"].stockrecords.update(num_in_stock=0)
    shelf["Mug"].is_public = False
    shelf["Mug"].save()
    shelf["Shirt S"].stockrecords.update(num_in_stock=0)

    assert sorted(titles(recommend("for-you", count=20))) == [
        "Caddy",
        "Shirt",
        "Spoon",
        "Strainer",
        "Teapot",
        "Tray",
    ]

    shelf["Shirt M"].stockrecords.update(num_in_stock=0)
    assert "Shirt" not in titles(recommend("for-you", count=20))


def test_hand_picked_recommendations_come_first(shelf):
    for ranking, title in enumerate(["Spoon", "Shirt S"]):
        shelf["Teapot"].primary_recommendations.create(recommendation=shelf[title], ranking=ranking)

    assert titles(recommend("cart", products=[shelf["Teapot"]]))[:2] == ["Shirt", "Spoon"]


def test_past_orders_cancellations_and_reviews(shelf, place_order, django_user_model):
    ann = django_user_model.objects.create(username="ann")
    order = place_order(["Shirt S", "Shirt M", "Mug"], ann)
    review = {"product": shelf["Mug"], "user": ann, "title": "Chipped", "body": "At once", "score": 0}
    get_model("reviews", "ProductReview").objects.create(status=1, **review)

    pull_orders()
    assert [(line.person, line.product, line.price) for line in events("purchase")] == [
        (f"user:{ann.pk}", str(shelf[title].pk), price)
        for title, price in [("Shirt", 20), ("Shirt", 20), ("Mug", 12)]
    ]
    assert list(Rating.objects.values_list("value", "review")) == [(1, "Chipped. At once")]

    order.set_status("Cancelled")
    pull_orders()
    assert [line.refunded for line in events("purchase")] == [1, 1, 1]


def test_a_review_is_a_rating(client, shelf, django_user_model):
    client.force_login(django_user_model.objects.create(username="ann", email="ann@example.com"))

    client.post(
        f"{shelf['Mug'].get_absolute_url()}reviews/add/", {"title": "Good", "body": "Holds tea", "score": 4}
    )

    assert list(Rating.objects.values_list("product", "value")) == [(str(shelf["Mug"].pk), 4)]


def test_queries_for_a_list_do_not_grow_with_it(shelf):
    def queries(count):
        with CaptureQueriesContext(connection) as captured:
            assert len(recommend("trending", count=count)) == count
        return len(captured)

    queries(1)

    assert queries(2) == queries(8)


def test_the_basket_gets_complements_that_are_not_in_it(client, shelf):
    client.post(f"/basket/add/{shelf['Shirt'].pk}/", {"child_id": shelf["Shirt M"].pk, "quantity": 1})

    with recommending("cart", [shelf[title] for title in ("Shirt", "Mug", "Tray", "Spoon", "Kettle")]):
        (html,) = load_widgets(client, "/basket/")

    assert html.count("product_pod") == 4
    assert "Shirt" not in html
    assert [(event.product, event.variant) for event in events("cart")] == [
        (str(shelf["Shirt"].pk), str(shelf["Shirt M"].pk))
    ]
