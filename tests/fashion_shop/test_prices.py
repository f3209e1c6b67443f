import csv
from decimal import Decimal

import pytest
from django.core.management import call_command
from django.db import connection
from django.template import Context, Template
from django.test.utils import CaptureQueriesContext

from recommender.catalog import Price
from recommender.testing import widgets_on
from tests.fashion_shop.models import Garment

LIST = "/recommender/api/v1/lists/for-you/"


@pytest.fixture
def employee(garments, django_user_model):
    return django_user_model.objects.create(username="eve", is_staff=True)


def similar(client):
    return widgets_on(client, client.get("/garments/1/"))["similar"]


def test_a_card_has_its_former_price_and_stars(client, garments):
    Garment.objects.update(former_price=70, rating=4.4, review_count=12)
    html = similar(client)
    for text in ("£50.00", "£70.00</s>", 'aria-label="Rated 4.4">★★★★☆</span> (12)'):
        assert html.count(text) == 4

    card = client.get(LIST, {"count": 1}).json()["recommendations"][0]
    assert (card["price"], card["was"], card["rating"], card["rating_count"]) == ("50.00", "70.00", 4.4, 12)
    assert card["image"] == f"http://testserver/media/{card['product']}.jpg"
    assert list(card["attributes"]) == ["size"]
    assert sorted(card["attributes"]["size"]) == ["M", "S"]


def test_the_chosen_currency(client, garments):
    client.cookies["currency"] = "EUR"
    html = similar(client)
    assert html.count("€60.00") == 4
    assert "£" not in html
    answer = client.get(LIST).json()
    assert answer["currency"] == "EUR"
    assert {(card["price"], card["currency"]) for card in answer["recommendations"]} == {("60.00", "EUR")}


@pytest.mark.parametrize("headers", [{}, {"Sec-GPC": "1"}])
def test_a_customers_price_needs_no_consent_to_tracking(client, employee, headers):
    client.force_login(employee)
    assert client.get(LIST, headers=headers).json()["recommendations"][0]["price"] == "40.00"
    assert "£40.00" in similar(client)
    client.logout()
    assert "£40.00" not in similar(client)


def test_an_email_has_the_price_of_its_reader_and_not_of_its_writer(rf, employee):
    email = Template(
        '{% load recommender %}{% recommendations "for-you" customer=to base_url="https://a.test" %}'
    )
    request = rf.get("/")
    request.user = employee
    for reader in (employee, f"user:{employee.pk}"):
        assert "£40.00" in email.render(Context({"to": reader}))
    assert "£40.00" not in email.render(Context({"to": "someone", "request": request}))


def test_an_export_with_prices(employee, tmp_path):
    customers, output = tmp_path / "customers.txt", tmp_path / "lists.csv"
    customers.write_text(f"user:{employee.pk}\nsomeone\n")
    call_command("recommender_export", "for-you", customers=customers, output=output, count=1, prices=True)
    rows = csv.DictReader(output.read_text(encoding="utf-8-sig").splitlines())
    found = [(row["price"], row["was"], row["currency"]) for row in rows]
    assert found == [("40.00", "50.00", "GBP"), ("50.00", "", "GBP")]


def test_preview_has_the_chosen_customers_price(admin_client, employee):
    page = "/admin/recommender/placement/preview/"
    assert "£40.00" in admin_client.get(page, {"customer": f"user:{employee.pk}"}).text
    assert "£40.00" not in admin_client.get(page).text


def test_more_cards_cost_no_more_queries(client, employee):
    client.force_login(employee)
    counts = []
    for count in (1, 1, 8):  # the first fills the worker's caches
        with CaptureQueriesContext(connection) as queries:
            assert len(client.get(LIST, {"count": count}).json()["recommendations"]) == count
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_a_price_is_tidied():
    assert Price(9.5, "€", was=9) == Price(Decimal("9.5"), "EUR")
    assert Price(5).currency == "GBP"
    with pytest.raises(ValueError, match="not a number"):
        Price("free")
