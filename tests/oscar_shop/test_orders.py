"""Orders from webhooks, and what Oscar's statuses and events say about refunds."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import AnonymousUser
from django.utils import timezone
from oscar.apps.checkout.signals import post_checkout
from oscar.core.loading import get_model

from recommender import privacy
from recommender.contrib.oscar.catalog import OscarCatalog
from recommender.contrib.oscar.repairs import REPAIRED
from recommender.engine.terms import Kind
from recommender.models import Event, OptOut, Watermark
from recommender.tracking.orders import WATERMARK, pull_orders
from tests.helpers import events

pytestmark = pytest.mark.django_db(transaction=True)

STRIPE = {"User-Agent": "Stripe/1.0 (+https://stripe.com/docs/webhooks)"}


@pytest.fixture
def ann(django_user_model):
    return django_user_model.objects.create(username="ann")


@pytest.fixture
def finish_checkout(rf):
    def finish(order, headers):
        request = rf.post("/", headers=headers)
        request.user = AnonymousUser()
        post_checkout.send(None, order=order, user=request.user, request=request, response=None)

    return finish


def refunds():
    pull_orders()
    return [line.refunded for line in events("purchase")]


def add_event(order, kind, name, quantity):
    """Adds a "Payment" or "Shipping" event for some units of the order's first line."""
    event_type, _ = get_model("order", f"{kind}EventType").objects.get_or_create(name=name)
    amount = {"amount": 12} if kind == "Payment" else {}
    event = get_model("order", f"{kind}Event").objects.create(order=order, event_type=event_type, **amount)
    event.line_quantities.create(line=order.lines.earliest("pk"), quantity=quantity)


def backdate(order, days):
    order.date_placed = timezone.now() - timedelta(days=days)
    order.save()


@pytest.mark.parametrize("headers", [STRIPE, {"User-Agent": "Adyen HttpClient 1.0"}, {"User-Agent": ""}])
@pytest.mark.parametrize("asks_for_consent", [False, True])
def test_a_webhooks_order_is_its_customers(
    place_order, finish_checkout, ann, monkeypatch, headers, asks_for_consent
):
    monkeypatch.setattr(OscarCatalog, "may_track", lambda self, request: not asks_for_consent)

    finish_checkout(place_order(["Mug"], ann), headers)

    assert [line.person for line in events("purchase")] == [f"user:{ann.pk}"]
    assert pull_orders() == 0
    assert not OptOut.objects.exists()


def test_a_buyers_refusal_outlasts_the_repair(shelf, place_order, finish_checkout, ann, monkeypatch):
    Event.objects.create(person=f"user:{ann.pk}", product=shelf["Mug"].pk, kind=Kind.CART)
    monkeypatch.setattr(OscarCatalog, "may_track", lambda self, request: False)

    finish_checkout(place_order(["Mug"], ann), {"Cookie": "consent=no"})

    assert pull_orders() == 0


def test_dropped_webhook_orders_return_where_the_buyer_was_tracked(shelf, place_order, django_user_model):
    def dropped_order(title, name=None, *, tracked, days_ago=90):
        """Stores what version 0.1.0 did, for a webhook and for a refusal alike."""
        user = django_user_model.objects.create(username=name) if name else None
        order = place_order([title], user)
        backdate(order, days_ago)
        added = order.date_placed - timedelta(minutes=5)
        order.basket.lines.update(date_created=added)
        if tracked:
            person = f"user:{user.pk}" if user else "visitor:" + "a" * 32
            Event.objects.create(person=person, product=shelf[title].pk, kind=Kind.CART, time=added)
        digest = OptOut.digest_of_order(order.number)
        OptOut.objects.create(digest=digest, erased_from=order.date_placed, erased_until=order.date_placed)
        return order

    recovered = [dropped_order("Mug", "ann", tracked=True), dropped_order("Tray", tracked=True)]
    recovered.append(dropped_order("Caddy", "cleo", tracked=True))
    recovered[-1].basket.delete()
    dropped_order("Mug", "bob", tracked=False)
    dropped_order("Tray", tracked=False, days_ago=89)
    privacy.forget(dropped_order("Spoon", "dan", tracked=True).user)
    Watermark.write(WATERMARK, timezone.now())

    pull_orders()

    assert {line.order for line in events("purchase")} == {str(order.number) for order in recovered}


@pytest.mark.parametrize(
    ("status", "refunded"),
    [
        ("Refunded", 1),
        ("Returned", 1),
        ("Payment declined", 1),
        ("Cancelled, refund pending", 1),
        ("Refunded and cancelled", 1),
        ("Partially refunded", 0),
        ("partially_returned", 0),
        ("Return requested", 0),
        ("Cancellation requested", 0),
        ("Awaiting return", 0),
        ("Refund failed", 0),
        ("return_rejected", 0),
    ],
)
def test_only_a_settled_status_refunds_every_line(place_order, status, refunded):
    order = place_order(["Mug", "Tray"])
    order.status = status
    order.save()

    assert refunds() == [refunded] * 2


@pytest.mark.parametrize(
    ("history", "refunded"),
    [
        ([("Payment", "Partially refunded", 1)], 1),
        ([("Payment", "Refund requested", 1)], 0),
        ([("Payment", "Failed", 3)], 3),
        ([("Payment", "Failed", 3), ("Payment", "Paid", 3)], 0),
        ([("Shipping", "Returned", 2), ("Payment", "Refunded", 2)], 2),
        ([("Shipping", "Delivery failed", 3)], 0),
    ],
)
def test_events_say_how_much_of_which_line(place_order, history, refunded):
    order = place_order(["Mug", "Mug", "Mug", "Tray"])
    order.status = "Partially refunded"
    order.save()
    for event in history:
        add_event(order, *event)

    assert refunds() == [refunded, 0]


def test_a_return_is_read_however_late(place_order):
    by_status, by_event = place_order(["Mug", "Tray"]), place_order(["Mug"])
    backdate(by_status, 100)
    backdate(by_event, 101)
    assert refunds() == [0, 0, 0]

    by_status.lines.filter(title="Tray").update(status="Returned")
    add_event(by_event, "Shipping", "Returned", 1)

    assert refunds() == [0, 1, 1]


def test_an_old_order_that_was_wrongly_refunded_is_corrected(place_order):
    backdate(place_order(["Mug"]), 100)
    pull_orders()
    Event.objects.update(refunded=1)
    Watermark.objects.filter(name=REPAIRED).delete()

    assert refunds() == [0]
