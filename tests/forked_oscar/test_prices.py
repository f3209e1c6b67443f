from io import StringIO

import pytest
from django.contrib.auth.models import Group
from django.core.management import call_command
from django.db import connection
from django.template import Context, Template
from django.test.utils import CaptureQueriesContext

from recommender.testing import widgets_on

LIST = "/recommender/api/v1/lists/for-you/"


@pytest.fixture
def trader(shelf, django_user_model):
    user = django_user_model.objects.create(username="tom", email="tom@example.com")
    user.groups.add(Group.objects.create(name="trade"))
    shelf["Kettle"].is_trade_only = True
    shelf["Kettle"].save()
    return user


def prices(response):
    return {card["title"]: (card["price"], card["currency"]) for card in response.json()["recommendations"]}


def email_to(customer):
    tag = '{% load recommender %}{% recommendations "for-you" customer=to count=8 base_url="http://a.test" %}'
    return Template(tag).render(Context({"to": customer}))


def test_a_trade_customer_has_one_price_everywhere(client, shelf, trader):
    client.force_login(trader)
    widget = widgets_on(client, client.get(shelf["Mug"].get_absolute_url()))["similar"]
    assert "£7.00" in widget
    assert prices(client.get(LIST, {"count": 8}))["Mug"] == ("7.00", "GBP")
    assert "£7.00" in email_to(trader)
    assert "£12.00" not in widget + email_to(trader)

    trader.groups.clear()
    assert "£7.00" not in email_to(trader)


def test_a_server_gets_its_customers_prices_and_range(client, trader, admin_user):
    output = StringIO()
    call_command("recommender_api_key", admin_user.username, stdout=output, stderr=StringIO())
    headers = {"Authorization": f"Bearer {output.getvalue().split()[-1]}"}

    trade = prices(client.get(LIST, {"customer": f"user:{trader.pk}", "count": 8}, headers=headers))
    retail = prices(client.get(LIST, {"customer": "someone", "count": 8}, headers=headers))

    assert trade["Kettle"] == trade["Mug"] == ("7.00", "GBP")
    assert retail["Mug"] == ("12.00", "GBP")
    assert "Kettle" not in retail


def test_another_currency(client, shelf):
    client.cookies["currency"] = "EUR"
    assert prices(client.get(LIST, {"count": 8}))["Mug"] == ("14.00", "EUR")


def test_the_selector_is_asked_once_for_a_whole_email(trader):
    with CaptureQueriesContext(connection) as queries:
        email_to(trader)
    assert sum("auth_group" in query["sql"] for query in queries) == 1
