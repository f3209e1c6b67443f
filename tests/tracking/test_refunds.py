import random

import pytest

from recommender.models import Event
from recommender.tracking import track
from recommender.tracking.orders import pull_orders
from recommender.tracking.rows import InvalidEventError
from tests.helpers import events
from tests.outages import missing
from tests.shop.models import OrderLine, Product


@pytest.fixture
def tea(products):
    return Product.objects.get(sku="tea-1")


def refunded():
    return [line.refunded for line in events("purchase")]


@pytest.mark.parametrize("seed", range(5))
def test_the_highest_total_stands_however_often_and_in_whatever_order_it_comes(tea, seed):
    totals = random.Random(seed).choices(range(1, 8), k=4)
    track(None, "purchase", tea, customer="ann", order=1, quantity=5)

    for total in totals * 2:
        track(None, "refund", tea, order=1, quantity=total)

    assert refunded() == [min(max(totals), 5)]


def test_a_refund_finds_its_line_and_is_by_default_all_of_it(tea):
    for order, line in [(1, "a"), (1, "b"), (2, "b")]:
        track(None, "purchase", tea, order=order, line=line, quantity=2)

    track(None, "refund", tea, order=1, line="b")
    assert refunded() == [0, 2, 0]
    track(None, "refund", tea, order=1, quantity=3)
    assert refunded() == [1, 2, 0]


def test_a_refund_needs_no_consent_and_outlasts_a_sync_that_does_not_know_it(client, tea):
    OrderLine.objects.create(order=1, product=tea)
    pull_orders()

    client.post("/act/refund/tea-1/", {"order": 1}, headers={"Sec-GPC": "1"})
    pull_orders()

    assert refunded() == [1]


def test_a_refund_of_nothing_is_reported(tea, caplog):
    with pytest.raises(InvalidEventError, match="needs the order"):
        track(None, "refund", tea)
    track(None, "refund", tea, order=9)

    assert "order 9 has no product" in caplog.text
    assert not events()


def test_a_refund_finds_a_purchase_in_the_backlog(transactional_db, tea, forgiving):
    with missing(Event):
        track(None, "purchase", tea, order=1)
        track(None, "purchase", tea, order=2)
        track(None, "refund", tea, order=1)

    track(None, "refund", tea, order=2)

    assert refunded() == [1, 1]
