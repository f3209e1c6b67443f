"""What the importer does not know, it asks, and it stores nothing until then."""

import pytest
from django.core.management import CommandError

from recommender.catalog import get_catalog
from tests.importing.stored import lines, ratings, sales

STATUSES = """order,sku,date,status
1,tea-1,2024-01-01,Shipped\n2,tea-2,2024-01-01,Op de plank\n3,tea-2,2024-01-01,Op de plank
4,tea-3,2024-01-01,Not refunded\n"""
ANSWERS = "--status", "op de plank=unpaid", "--status", "Not refunded=paid"


def test_unknown_statuses_are_listed_with_their_counts(load):
    listed = r"(?s)“status”.*Op de plank \(2\): \?.*Not refunded \(1\): \?.*Shipped \(1\): paid.*--status"
    with pytest.raises(CommandError, match=listed):
        load(STATUSES)
    with pytest.raises(CommandError, match="“sold” is not paid"):
        load(STATUSES, "--status", "Op de plank=sold")
    assert not lines()
    load(STATUSES, *ANSWERS)
    assert lines("order") == ["1", "4"]


def test_answers_are_remembered_until_their_import_is_undone(load, command):
    load(STATUSES, *ANSWERS)
    load(STATUSES.replace("status", "Order Status").replace("2024-01", "2024-02"))
    assert lines("order") == ["1", "4"] * 2
    command("--undo")
    command("--undo")
    with pytest.raises(CommandError, match="Op de plank"):
        load(STATUSES)


def test_a_number_is_remembered_only_for_its_own_column(load):
    content = "id_order,product_reference,date_add,current_state\n1,tea-1,2024-01-01,5\n"
    load(content, "--status", "5=paid")
    assert "Added 1 order lines" in load(content.replace("tea-1", "tea-2"))
    with pytest.raises(CommandError, match=r"5 \(1\): \?"):
        load("order,sku,date,status\n2,tea-1,2024-01-01,5\n")


def test_a_formats_words_hold_only_in_it(load):
    with pytest.raises(CommandError, match="closed"):
        load("order,sku,date,status\n1,tea-1,2024-01-01,closed\n")


@pytest.mark.parametrize(
    ("header", "cells", "orders"),
    [
        ("State", ("complete", "failed"), "1"),
        ("State", ("TX", "OH"), "12"),
        ("Paid", ("yes", "no"), "1"),
        ("paid", ("t", "f"), "1"),
        ("is_paid", ("1", "0"), "1"),
        ("status,is_paid", ("shipped,true", "shipped,false"), "1"),
        ("Paid", ("10.50", "1"), "12"),
        ("is_cancelled", ("f", "t"), "1"),
        ("cancelled", ("0.0000", "1.0000"), "1"),
        ("is_refunded", ("f", "t"), "1"),
        ("refunded_at", ("", "2024-01-03"), "1"),
        ("Fulfilment status", ("shipped", "cancelled"), "1"),
        ("Fulfilment status", ("shipped", "pending"), "12"),
    ],
)
def test_statuses_are_found_under_other_names(load, header, cells, orders):
    load(f"order,sku,date,{header}\n1,tea-1,2024-01-01,{cells[0]}\n2,tea-1,2024-01-01,{cells[1]}\n")
    assert lines("order") == list(orders)


def test_a_status_in_another_language_is_asked_about_but_shipping_is_not(load):
    with pytest.raises(CommandError, match="Anulowane"):
        load("order,sku,date,Status zamówienia\n1,tea-1,2024-01-01,Anulowane\n")
    load("order,sku,date,Payment status,Fulfilment status\n1,tea-1,2024-01-01,paid,pending\n")
    assert lines("order") == ["1"]


@pytest.mark.parametrize(
    ("header", "role", "sold"),
    [("Pieces", "quantity", "tea-1 3 30.00"), ("Promo value", "discount", "tea-1 1 7.00")],
)
def test_a_column_that_sounds_like_it_matters_is_asked_about(load, command, header, role, sold):
    content = f"order,sku,date,price,Coupon code,{header}\n1,tea-1,2024-01-01,10,SAVE3,3\n"
    with pytest.raises(CommandError, match=f"“{header}” may be"):
        load(content)
    load(content, "--column", f"{role}={header}")
    assert sales() == [sold]
    command("--undo")
    load(content, "--column", f"{role}=")
    assert sales() == ["tea-1 1 10.00"]


def order_of(columns, first, second):
    """Two of tea-1 at 10, and one of tea-2 at 5."""
    header = f"order,date,sku,qty,price,{columns}\n"
    return f"{header}1,2024-01-01,tea-1,2,10,{first}\n1,2024-01-01,tea-2,1,5,{second}\n"


@pytest.mark.parametrize(
    "content",
    [
        order_of("Discount", "4", "1"),
        order_of("Order discount", "5", ""),
        order_of("Discount", "20%", "20 %"),
        order_of("Discount (%)", "20", "20"),
        order_of("Discount rate", "0.2", "0.2"),
        order_of("Order discount", "-5", "-5"),
        order_of("Line total", "16", "4"),
        order_of("Total", "16", "4"),
        order_of("Discount,Total", "20,16", "20,4").replace("Discount", "Discount %"),
        order_of("Discount,VAT,Line total", "4,3.20,19.20", "1,0.80,4.80"),
        order_of("Order discount,Order total", "5,27", "5,27").replace(
            "\n1,2024-01-01,tea-2", "\n2,2024-01-01,gone,1,1,0,1\n1,2024-01-01,tea-2"
        ),
    ],
)
def test_revenue_is_after_discounts(load, content):
    load(content)
    assert sales() == ["tea-1 2 16.00", "tea-2 1 4.00"]


def test_a_discount_on_the_first_line_stays_there(load):
    load(order_of("Discount", "5", ""))
    assert sales() == ["tea-1 2 15.00", "tea-2 1 5.00"]


def test_an_amount_that_each_order_repeats_is_asked_about(load):
    content = "order,date,sku,qty,amount\n1,2024-01-01,tea-1,2,25\n1,2024-01-01,tea-2,1,25\n"
    with pytest.raises(CommandError, match="“amount” could be the total of the line or of the order"):
        load(content)
    assert "no revenue" in load(content, "--column", "order_total=amount", "--dry-run")
    load(content, "--column", "line_total=amount")
    assert sales() == ["tea-1 2 25.00", "tea-2 1 25.00"]


def priced(price, header="price"):
    return f"order;date;sku;{header}\n1;2024-01-01;tea-1;{price}\n"


@pytest.mark.parametrize("content", [priced("99,00 kr."), priced("¥99"), priced("99", "Price (kr)")])
def test_a_sign_that_several_currencies_use_is_asked_about(load, content):
    code = "CNY" if "¥" in content else "DKK"
    with pytest.raises(CommandError, match=f"could be any of .*{code}.*--currency"):
        load(content)
    load(content, "--currency", code.lower())
    assert lines("price", "currency") == [f"99 {code}"]


@pytest.mark.parametrize(("price", "code"), [("$9", "CAD"), ("$9", "AUD"), ("9 kr", "NOK")])
def test_a_sign_that_the_shops_currency_uses_is_the_shops(load, monkeypatch, price, code):
    monkeypatch.setattr(get_catalog(), "currency", code)
    assert "counts as" not in load(priced(price))
    assert lines("currency") == [code]


def test_a_dollar_sign_in_another_shop_is_remarked_on(load):
    assert "“$” counts as USD" in load(priced("$9"), "--dry-run")
    with pytest.raises(CommandError, match="not a currency's code"):
        load(priced("$9"), "--currency", "dollars")
    load(priced("$9"), "--currency", "NZD")
    assert lines("currency") == ["NZD"]


def test_a_quote_left_open_on_the_last_line_swallows_no_cells(load):
    with pytest.raises(CommandError, match="Line 2 has a quote that is not closed"):
        load('order\tdate\tsku\ttitle\tprice\n1\t2024-01-01\ttea-1\t"Big pan\t10\n')


def test_a_row_of_sums_is_no_status_and_no_line_of_the_last_order(load):
    load(order_of("Order discount,Status", "5,paid", "5,paid") + ",,,3,15,10,Total\n")
    assert sales() == ["tea-1 2 16.00", "tea-2 1 4.00"]


def test_a_skipped_line_bears_its_share_of_the_discount(load):
    load(order_of("Order discount", "5", "5").replace("tea-2", "gone"))
    assert sales() == ["tea-1 2 16.00"]


@pytest.mark.parametrize(
    ("cell", "role", "revenue"),
    [("2", "discount", "18.00"), ("2", "order_discount", "18.40"), ("0.2", "discount_percent", "16.00")],
)
def test_a_discount_that_could_be_several_things_is_asked_about(load, cell, role, revenue):
    content = order_of("Discount", cell, cell)
    with pytest.raises(CommandError, match=r"“Discount” could be.*--column"):
        load(content)
    load(content, "--column", f"{role}=Discount")
    assert sales()[0] == f"tea-1 2 {revenue}"


@pytest.mark.parametrize(
    ("content", "by_totals"),
    [(order_of("Order total", "15", "15"), "12.00"), (order_of("Line total", "24", "6"), "24.00")],
)
@pytest.mark.parametrize("believed", ["prices", "totals"])
def test_totals_that_contradict_the_prices_are_asked_about(load, content, by_totals, believed):
    with pytest.raises(CommandError, match=r"total” disagrees.*line 2.*--believe"):
        load(content)
    assert not lines()
    assert f"The {believed} count." in load(content, "--believe", believed)
    assert sales()[0] == f"tea-1 2 {by_totals if believed == 'totals' else '20.00'}"


def test_one_odd_order_among_many_is_only_remarked_on(load):
    rows = "".join(f"{n},2024-01-01,tea-1,1,10,{10 if n > 1 else 3}\n" for n in range(1, 31))
    assert "in 1 of 30 cases" in load("order,date,sku,qty,price,order total\n" + rows)
    assert sales() == ["tea-1 1 10.00"] * 30


@pytest.mark.parametrize("nobody", ["0", "0.0", "(not set)", "Guest", "N/A", "unknown", "-1"])
def test_a_placeholder_is_nobody_and_no_order(load, nobody):
    rows = f"1,{nobody},tea-1,2024-01-01\n{nobody},a,tea-2,2024-01-02\n{nobody},,tea-3,2024-01-03\n"
    assert "1 no customer" in load("order,customer_id,sku,date\n" + rows)
    assert lines("person", "order") == ["- 1", "a -"]


def test_orders_may_be_numbered_from_0(load):
    load("order,customer_id,sku,date\n0,a,tea-1,2024-01-01\n0,a,tea-2,2024-01-01\n1,b,tea-1,2024-01-02\n")
    assert lines("order") == ["0", "0", "1"]


@pytest.mark.parametrize("answer", [["--guest", "till"], ["--big-customer"]])
def test_an_id_with_a_large_share_of_the_orders_is_asked_about(load, answer):
    rows = "".join(f"{n + 1},{'TILL' if n % 2 else f'c{n}'},tea-1,2024-01-01\n" for n in range(20))
    content = "order,customer_id,sku,date\n" + rows
    with pytest.raises(CommandError, match=r"“TILL” has 10 of the 20 orders.*--guest"):
        load(content)
    load(content, *answer)
    assert lines("person").count("-" if "--guest" in answer else "TILL") == 10


@pytest.mark.parametrize("row", ["b,tea-2,2024-01-01,9", "b,gone,2024-01-01,9", "b,tea-2,2024-01-01,4/10"])
def test_one_rating_off_the_scale_puts_the_file_in_doubt(load, row):
    content = f"user,sku,date,rating\na,tea-1,2024-01-01,5\n{row}\n"
    with pytest.raises(CommandError, match=r"line 3 is off the scale of 1-5.*--scale"):
        load(content)
    load(content, "--scale", "1-5")
    assert ratings() == ["a tea-1 5"]


ORDER_LINES = "Order ID,Customer ID,Date,SKU,Qty,Price"


def test_a_refund_that_each_order_repeats_is_asked_about(load):
    file = f"""{ORDER_LINES},Total,Refunded
1,a,2025-01-02,tea-1,1,10.00,40.00,10.00\n1,a,2025-01-02,tea-2,1,30.00,40.00,10.00"""
    with pytest.raises(CommandError, match="refund of the line or of the order"):
        load(file)

    load(file, "--column", "order_refund=Refunded")

    assert sales() == ["tea-1 0.75 7.50", "tea-2 0.75 22.50"]


def test_a_refunded_amount_with_no_total_is_asked_about(load):
    file = f"{ORDER_LINES},Refunded Amount\n1,a,2025-01-02,tea-1,2,10.00,2.00"
    with pytest.raises(CommandError, match="no column holds the order's total"):
        load(file)

    load(file, "--column", "refunded=Refunded Amount")

    assert sales() == ["tea-1 1.8 18.00"]
