"""What a row's amounts come to, where they could be read in two ways."""

import pytest

from recommender import privacy
from recommender.models import Import
from tests.importing.stored import lines, sales

ORDER_LINES = "Order ID,Customer ID,Date,SKU,Qty"


@pytest.mark.parametrize(
    ("header", "cells", "sold"),
    [
        ("Price,Refunded", "2,20,£2", "1.9 38.00"),
        ("Price,Refunded", "2,20,2.00", "1.9 38.00"),
        ("Price,Refunded", "2,20,1", "1 20.00"),
        ("Price,Qty Refunded", "2,20,1.00", "1 20.00"),
        ("Price,Discount,Discount Percent", "1,10,0,10", "1 9.00"),
        ("Price,Discount,Discount Percent", "1,10,2,0", "1 8.00"),
    ],
)
def test_refunds_and_discounts(load, header, cells, sold):
    load(f"{ORDER_LINES},{header}\n1,a,2025-01-02,tea-1,{cells}")

    assert sales() == [f"tea-1 {sold}"]


def test_a_negative_total_is_a_return(load):
    load(f"{ORDER_LINES},Unit Price,Line Total\n1,a,2025-01-02,tea-1,2,10,20\n1,a,2025-01-09,tea-1,1,10,-10")

    assert sales() == ["tea-1 1 10.00"]


def test_the_return_of_a_refunded_order_comes_off_no_other(load):
    load(f"""{ORDER_LINES},Price,Status
1,a,2025-01-02,tea-1,1,10,Completed
2,a,2025-03-02,tea-1,1,10,Refunded
2,a,2025-03-09,tea-1,-1,10,Refunded""")

    assert sales() == ["tea-1 1 10.00"]


def test_a_shopify_line_that_lost_its_orders_status_is_no_sale(load):
    printed = load("""Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem price,Lineitem sku
#1,a@example.com,refunded,2025-01-02,1,10,tea-1
#2,b@example.com,paid,2025-01-02,1,10,tea-2
#1,a@example.com,,2025-01-02,1,10,tea-3""")

    assert sales() == ["tea-2 1 10.00"]
    assert "moved away from its order's first row" in printed


@pytest.mark.parametrize(
    ("header", "currency"),
    [("Price (EUR)", "EUR"), ("Price €", "EUR"), ("Price (Net)", "GBP"), ("Price (TTC)", "GBP")],
)
def test_a_header_gives_the_currency_only_if_it_names_one(load, header, currency):
    load(f"{ORDER_LINES},{header}\n1,a,2025-01-02,tea-1,1,10")

    assert lines("currency") == [currency]


@pytest.mark.parametrize(("header", "hour"), [("Created at (UTC)", "23"), ("Created at", "22")])
def test_a_header_may_say_that_times_are_in_utc(load, settings, header, hour):
    settings.TIME_ZONE = "Europe/London"

    load(f"Order ID,{header},SKU\n1,2025-07-02 23:30,tea-1")

    assert lines("time") == [f"2025-07-02T{hour}:30:00"]


def test_an_address_that_slid_under_another_header_is_not_kept_in_the_report(load):
    load("Order ID,SKU,Date,Email,Qty\n1,tea-1,2025-01-02,bob@example.com,1\n2,tea-1,ann@example.com,1")

    privacy.forget("ann@example.com")

    assert "ann@" not in str(list(Import.objects.values()))
