"""Orders as Shopify and WooCommerce's exporters write them."""

import json

import pytest

from tests.importing.stored import lines, sales

SHOPIFY = """\
Name,Email,Financial Status,Paid at,Currency,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,\
Lineitem sku,Billing Name,Cancelled at,Refunded Amount,Id
#1001,Ann@example.com,paid,2024-01-06,USD,30.00,2024-01-05 10:00:00 -0500,2,Kit,10.00,tea-0,,,0.00,51
#1001,Ann@example.com,,,,,2024-01-05 10:00:00 -0500,1,Box,5.00,tea-1,,,,
#1001,,,,,,,1,Brush,5.00,tea-2,,,,
#1002,bo@example.com,refunded,,USD,15.00,2024-01-06 10:00:00 -0500,1,Kit,10.00,tea-0,,,15.00,52
#1002,bo@example.com,,,,,2024-01-06 10:00:00 -0500,1,Box,5.00,tea-1,,,,
#1003,cy@example.com,paid,,USD,15.00,2024-01-07 10:00:00 -0500,1,Kit,10.00,tea-0,,2024-01-08,0.00,53
#1003,cy@example.com,,,,,2024-01-07 10:00:00 -0500,1,Box,5.00,tea-1,,,,
#1004,,partially_refunded,,USD,20.00,2024-01-08 10:00:00 -0500,1,Kit,10.00,tea-0,,,5.00,54
#1004,,,,,,2024-01-08 10:00:00 -0500,2,Box,5.00,tea-1,,,,
#1005,di@example.com,pending,,USD,10.00,2024-01-09 10:00:00 -0500,1,Kit,10.00,tea-0,,,0.00,55
"""


def test_shopify(load):
    output = load(SHOPIFY)
    assert lines("person", "product", "time", "order", "quantity", "refunded", "price", "currency") == [
        "ann@example.com tea-0 2024-01-05T15:00:00 #1001 2 0 10 USD",
        "ann@example.com tea-1 2024-01-05T15:00:00 #1001 1 0 5 USD",
        "ann@example.com tea-2 2024-01-05T15:00:00 #1001 1 0 5 USD",
        "- tea-0 2024-01-08T15:00:00 #1004 1 0.25 10 USD",
        "- tea-1 2024-01-08T15:00:00 #1004 2 0.5 5 USD",
    ]
    assert "4 cancelled or refunded" in output
    assert "1 not paid or not approved: line 11 (pending)" in output


def test_a_later_export_brings_payments_and_refunds(load, command):
    load(SHOPIFY)
    before = lines("order", "refunded")
    later = SHOPIFY.replace("Ann@example.com,paid", "Ann@example.com,refunded").replace("pending", "paid")
    for _ in range(2):
        load(later)
        assert lines("order", "refunded") == ["#1001 2", "#1001 1", "#1001 1", *before[3:], "#1005 0"]
    command("--undo")
    command("--undo")
    assert lines("order", "refunded") == before


ORDER = "order_id,order_number,order_date,status,order_total,order_currency,customer_id,billing_email"
ANN = "9,9,2024-01-05 10:00:00,completed,25,GBP,0,ann@example.com"
BO = "10,10,2024-01-06 10:00:00,wc-cancelled,10,GBP,4,bo@example.com"
KIT, BOX = (
    "name:Kit|product_id:3|sku:tea-0|quantity:2|total:20.00",
    "name:Box; big|sku:tea-1|quantity:1|total:5.00",
)
ITEMS = [{"sku": "tea-0", "quantity": 2, "price": 10}, {"sku": "tea-1", "quantity": 1, "price": "5.00"}]
WOOCOMMERCE = {
    "a row a line": f"""\
{ORDER},item_id,item_product_id,item_sku,item_quantity,item_total,item_refunded_qty
{ANN},1,3,tea-0,2,20.00,0\n{ANN},2,4,tea-1,1,5.00,0\n{BO},3,3,tea-0,1,10.00,0""",
    "lines in one cell": f"{ORDER},line_items\n{ANN},{KIT};{BOX}\n{BO},{KIT}",
    "a cell a line": f"{ORDER},line_item_1,line_item_2\n{ANN},{KIT},{BOX}\n{BO},{KIT},",
    "columns a line": f"""\
{ORDER},Product Item 1 SKU,Product Item 1 Quantity,Product Item 1 Total,\
Product Item 2 SKU,Product Item 2 Quantity,Product Item 2 Total
{ANN},tea-0,2,20,tea-1,1,5\n{BO},tea-0,1,10,,,""",
    "order on its first row": """\
Order Number,Order Status,Order Date,Customer Note,Email (Billing),Order Refund Amount,Order Total Amount,\
SKU,Item #,Item Name,Quantity (- Refund),Item Cost
9,Completed,2024-01-05 10:00,,ann@example.com,7,32,tea-0,1,Kit,2,10
,,,,,,,tea-1,2,Box,1,5
,,,,,,,tea-2,3,Brush,0,7
10,Cancelled,2024-01-06 10:00,,bo@example.com,0,15,tea-0,1,Kit,1,10\n,,,,,,,tea-1,2,Box,1,5""",
    "from the API": json.dumps(
        {
            "id": 9,
            "date_created": "2024-01-05T10:00",
            "billing": {"email": "ann@example.com"},
            "line_items": ITEMS,
        }
    ),
}


@pytest.mark.parametrize("form", WOOCOMMERCE)
def test_woocommerce(load, form):
    load(WOOCOMMERCE[form])
    assert lines() == [
        "ann@example.com tea-0 2024-01-05T10:00:00 9 2 10",
        "ann@example.com tea-1 2024-01-05T10:00:00 9 1 5",
    ]
    assert lines("refunded") == ["0", "0"]


def test_woocommerces_lookup_table_is_after_coupons(load):
    header = "order_id,product_id,customer_id,date_created,product_qty,product_net_revenue,coupon_amount\n"
    load(header + "9,tea-1,4,2024-01-05 10:00:00,3,27,3\n")
    assert sales() == ["tea-1 3 27.00"]


def test_an_exploration_by_hour(load):
    header = "Date + hour (YYYYMMDDHH),Transaction ID,Item ID,Items purchased,Item revenue\n"
    load(header + "2024010514,T1,tea-1,3,30\n")
    assert lines("time", "price") == ["2024-01-05T14:00:00 10"]


def test_amazons_statuses_of_a_delivery(load):
    header = "amazon-order-id,purchase-date,order-status,sku,quantity,item-price\n"
    delivered = "1-1,2024-01-05,Shipped - Delivered to Buyer,tea-1,2,20\n"
    load(header + delivered + "1-2,2024-01-05,Shipped - Returned to Seller,tea-2,1,5\n")
    assert sales() == ["tea-1 2 20.00"]


def test_a_line_that_has_shrunk_since_the_last_export_is_refunded(load):
    export = WOOCOMMERCE["order on its first row"]
    load(export)
    load(export.replace("Kit,2,10", "Kit,1,10").replace("Box,1,5\n", "Box,0,5\n"))
    assert lines("quantity", "refunded") == ["2 1", "1 1"]
