import csv

import pytest
from django.contrib.auth.models import User

from recommender.models import Event, Segment
from tests.admin.pages import url, words
from tests.helpers import impressions


def rows(response):
    return list(csv.DictReader(response.content.decode("utf-8-sig").splitlines()))


@pytest.fixture
def ann(history, train):
    """Of the trained shop's customers, she alone has an account."""
    user = User.objects.create(username="ann", email="ann@example.com")
    Event.objects.filter(person="c0").update(person=f"user:{user.pk}")
    train()
    return f"user:{user.pk}"


def test_an_audience_and_its_export(ann, products, staff):
    query = f"?product={products['tea-1'].pk}&count=100"
    page, download = url("audienceversion_changelist") + query, url("audience_csv") + query
    marketer = staff("view_audienceversion", "view_event", "view_user")

    assert "100 customers, 1 with an e-mail address" in words(marketer.get(page))
    assert marketer.get(download).status_code == 405
    assert not impressions()
    exported = {row["customer"]: row for row in rows(marketer.post(download))}
    assert (len(exported), exported[ann]["email"], exported[ann]["title"]) == (
        100,
        "ann@example.com",
        "Tea box",
    )
    assert exported[ann]["url"].startswith("http://testserver/products/tea-1/?rec=")

    analyst = staff("view_audienceversion", "view_event")
    assert " ann " not in words(analyst.get(page))
    assert "ann@" not in analyst.post(download).text
    outsider = staff("view_audienceversion")
    assert "permission to view events" in words(outsider.get(page))
    assert outsider.post(download).status_code == 403


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("count=5", "Pick either"),
        ("category=Coffee", "nothing like this"),
        ("product=x", "nothing like this"),
        ("category=Tea&count=10001", "10000"),
    ],
)
def test_mistakes_are_named(trained, admin_client, query, message):
    assert message in words(admin_client.get(f"{url('audienceversion_changelist')}?{query}"))
    assert message in words(admin_client.post(f"{url('audience_csv')}?{query}"))


def test_a_segment_says_whom_its_export_reaches(ann, admin_client, staff):
    segment = Segment.objects.get(customers__person=ann)
    Segment.objects.filter(pk=segment.pk).update(size=387)  # as if the rest were guests
    download = url("segment_members", segment.pk)

    exported = rows(admin_client.get(download))

    page = words(admin_client.get(url("segment_changelist")))
    assert "387 people" in page
    assert f"In the export {len(exported)} customers · 1 with an e-mail address" in page
    assert {"customer": ann, "email": "ann@example.com"} in exported
    assert list(rows(staff("view_segment", "view_event").get(download))[0]) == ["customer"]


def test_a_group_of_products_is_exported_with_prices_and_links(ann, admin_client, products):
    group = Segment.objects.filter(of="products").first()
    download = url("segment_members", group.pk)

    assert admin_client.get(download).status_code == 405
    assert not impressions()
    assert (
        f'<form method="post" action="{download}">'
        in admin_client.get(url("segment_changelist"), {"of": "products"}).text
    )
    row = rows(admin_client.post(download))[0]

    product = products[row["product_id"]]
    assert (row["title"], float(row["price"])) == (product.title, product.price)
    assert row["url"].startswith(f"http://testserver/products/{product.slug}/?rec=")


def test_a_key_that_is_an_address_is_only_for_staff_who_may_view_users(history, train, staff):
    Event.objects.filter(person="c0").update(person="guest@example.com")
    train()
    query = "?category=Tea&count=50"
    segment = Segment.objects.get(customers__person="guest@example.com")

    def texts(*permissions):
        client = staff("view_audienceversion", "view_segment", "view_event", *permissions)
        return [
            client.get(url("audienceversion_changelist") + query).text,
            client.post(url("audience_csv") + query).text,
            client.post(url("segment_members", segment.pk)).text,
        ]

    for text in texts("view_user"):
        assert "guest@example.com" in text
    for text in texts():
        assert "example.com" not in text
        assert "(an e-mail address)" in text
