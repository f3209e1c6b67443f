import random
import re
from datetime import timedelta
from html import unescape

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.utils import timezone

from recommender.engine.terms import Kind
from recommender.identity.opt_outs import objects_to_profiling
from recommender.models import Event, Placement, Rating, Rule, StoredProduct
from tests.admin.pages import PAGES, logged, url, words
from tests.shop.models import Product

EVENTS = "event_changelist"


def every_page(client, query):
    response = client.get(url(EVENTS), query)
    while True:
        yield from (one["row"] for one in response.context["rows"])
        if not (link := re.search(r'href="(\?[^"]*before=[^"]*)"', response.text)):
            return
        response = client.get(url(EVENTS) + unescape(link[1]))


@pytest.mark.parametrize(
    "where", [{}, {"kind": 0}, {"product": "1"}, {"person": "a"}, {"product": "2", "kind": 3}]
)
def test_paging_gives_each_match_once_and_in_order(admin_client, monkeypatch, where):
    monkeypatch.setattr("recommender.admin.data.pagination.MAX_SCANNED_ROWS", 20)
    draw, now = random.Random(1), timezone.now()
    Event.objects.bulk_create(
        Event(
            person=draw.choice("ab"),
            product=draw.choice("1123"),
            kind=draw.choice([0, 0, 0, 2, 3]),
            time=now - timedelta(hours=draw.randrange(12)),
        )
        for _ in range(260)
    )
    query = {name.replace("person", "customer"): value for name, value in where.items()}

    assert list(every_page(admin_client, query)) == list(
        Event.objects.filter(**where).order_by("-time", "-pk")
    )


def test_searching_by_order_day_and_review(admin_client, history, products):
    assert {one.order for one in every_page(admin_client, {"order": "7-1"})} == {"7-1"}
    day = timezone.localdate() - timedelta(days=85)
    early = {event for event in Event.objects.all() if timezone.localdate(event.time) <= day}
    assert set(every_page(admin_client, {"until": day})) == early != set()

    for person, review in [("c1", "It LEAKS."), ("c2", "Fine.")]:
        Rating.objects.create(person=person, product=products["tea-1"].pk, value=2, review=review)
    page = words(admin_client.get(url("rating_changelist"), {"words": "leaks"}))
    assert "c1 2 / 5 Tea box" in page
    assert "Fine." not in page


def test_an_account_is_named_only_to_those_who_may_see_accounts(staff, products):
    user = User.objects.create(username="annabel", email="ann@example.com")
    Event.objects.create(person=f"user:{user.pk}", product=products["tea-1"].pk, kind=Kind.VIEW)
    query = {"customer_search": "ann@example.com"}

    assert "annabel" in words(staff("view_event", "view_user").get(url("customer"), query))
    assert "Nothing matches" in words(staff("view_event").get(url("customer"), query))
    assert "annabel" not in words(staff("view_event").get(url(EVENTS)))


def test_export_objection_and_erasure(admin_client, staff, history):
    lines, query = Event.objects.filter(person="c17").count(), "?customer=c17"

    assert f"Bought {lines}" in words(admin_client.get(url("customer") + query))
    assert len(admin_client.get(url("customer_export") + query).json()["events"]) == lines
    assert staff("view_event").get(url("customer_export") + query).status_code == 403

    admin_client.post(url("customer_objection") + query, {"objects": "yes"})
    assert objects_to_profiling("c17")

    admin_client.post(url("customer_erase") + query)
    assert not Event.objects.filter(person="c17").exists()
    assert logged() == ["Stopped profiling a customer.", f"Erased a customer: {lines} records."]
    assert "c17" not in str(list(LogEntry.objects.values()))
    assert admin_client.get("/admin/").status_code == 200
    assert admin_client.post(url("customer_erase")).status_code == 404


def test_what_people_wrote_stays_text(admin_client, trained, products):
    markup, tea = '"><b>bold</b>', str(products["tea-1"].pk)
    for model in (Product, StoredProduct, Placement):
        model.objects.update(title=markup)
    Event.objects.create(person=markup, product=tea, kind=Kind.PURCHASE, order=markup)
    Rating.objects.create(person=markup, product=tea, value=5, review=markup)
    rule = Rule.objects.create(action="pin", product=tea, brand=markup)
    addresses = [*map(url, PAGES), url("rule_change", rule.pk), url("customer_erase")]

    pages = [admin_client.get(address, {"customer": markup}, follow=True).text for address in addresses]

    assert not any("<b>bold" in page for page in pages)
    assert sum("&lt;b&gt;bold" in page for page in pages) >= 7
