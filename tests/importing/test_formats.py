"""Each known export is recognised, and gives what was paid. The rows are made up."""

import json

import pytest
from django.core.management import CommandError

from recommender.catalog import get_catalog
from tests.importing.stored import lines, sales

# In each, two of tea-1 were paid with 16 and one of tea-2 with 4, after discounts. tea-3 was never paid for.
SOLD = ["tea-1 2 16.00", "tea-2 1 4.00"]
GA4_ITEMS = [
    {"item_id": "tea-1", "price": 8, "quantity": 2, "item_revenue": 16},
    {"item_id": "tea-2", "price": 4, "quantity": 1, "item_revenue": 4},
]
EXPORTS = {
    "Shopify, a code on the order": """\
Name,Email,Financial Status,Fulfillment Status,Subtotal,Shipping,Total,Discount Amount,Created at,\
Lineitem quantity,Lineitem price,Lineitem sku,Lineitem fulfillment status,Lineitem discount
#1,a@example.com,paid,unfulfilled,20.00,4.00,24.00,5.00,2024-01-05 10:00:00 +0000,2,10.00,tea-1,pending,0
#1,a@example.com,,,,,,,2024-01-05 10:00:00 +0000,1,5.00,tea-2,pending,0
#2,b@example.com,voided,,9.00,0,9.00,0,2024-01-06 10:00:00 +0000,1,9.00,tea-3,pending,0""",
    "Shopify, discounts on lines and on shipping": """\
Name,Email,Financial Status,Subtotal,Shipping,Total,Discount Amount,Created at,Lineitem quantity,\
Lineitem price,Lineitem sku,Lineitem discount
#1,a@example.com,authorized,20.00,3.00,20.00,7.00,2024-01-05,2,10.00,tea-1,4.00
#1,a@example.com,,,,,,2024-01-05,1,4.00,tea-2,0.00""",
    "Shopify, with a subtotal before the discount": """\
Name,Email,Subtotal,Total,Discount Amount,Created at,Lineitem quantity,Lineitem price,Lineitem sku
#1,a@example.com,25.00,20.00,5.00,2024-01-05,2,10.00,tea-1\n#1,,,,,,1,5.00,tea-2""",
    "BigCommerce, with a row a line": """\
Order ID,Customer ID,Order Date,Order Status,Order Total (inc tax),Product SKU,Product Qty,Product Unit Price
100,3,2024-01-05,Awaiting Shipment,26,tea-1,2,8\n100,3,2024-01-05,Awaiting Shipment,26,tea-2,1,4""",
    "Shopify, without its subtotal": """\
Name,Email,Discount Amount,Created at,Lineitem quantity,Lineitem price,Lineitem sku,Lineitem discount
#1,a@example.com,4.00,2024-01-05,2,10.00,tea-1,4.00\n#1,,,,1,4.00,tea-2,0.00""",
    "Shopify, from the API": json.dumps(
        {
            "id": 450,
            "name": "#1",
            "email": "a@example.com",
            "created_at": "2024-01-05T10:00:00-05:00",
            "financial_status": "paid",
            "subtotal_price": "20.00",
            "total_discounts": "5.00",
            "total_price": "23.00",
            "line_items": [
                {"sku": "tea-1", "quantity": 2, "price": "10.00", "total_discount": "0.00"},
                {"sku": "tea-2", "quantity": 1, "price": "5.00", "total_discount": "0.00"},
            ],
        }
    ),
    "WooCommerce, whose lines are after the coupon": """\
order_id,order_date,status,discount_total,order_discount,order_total,billing_email,line_items
9,2024-01-05,wc-processing,5,5,24,a@example.com,sku:tea-1|quantity:2|subtotal:20|total:16;\
sku:tea-2|quantity:1|subtotal:5|total:4
10,2024-01-05,wc-on-hold,0,0,9,b@example.com,sku:tea-3|quantity:1|subtotal:9|total:9""",
    "WooCommerce, with a row a line": """\
Order Number,Order Status,Order Date,Email (Billing),Cart Discount Amount,Order Total Amount,SKU,Item #,\
Quantity,Item Cost,Order Line Total
9,Completed,2024-01-05,a@example.com,5,28,tea-1,1,2,8,19.20
9,Completed,2024-01-05,a@example.com,5,28,tea-2,2,1,4,4.80
10,Pending payment,2024-01-05,b@example.com,0,9,tea-3,1,1,9,9""",
    "Magento": """\
item_id,parent_item_id,order_id,increment_id,status,created_at,customer_email,sku,qty_ordered,qty_canceled,\
qty_refunded,price,row_total,discount_amount,discount_percent,grand_total
1,NULL,7,000000007,complete,2024-01-05,a@example.com,tea-1,4.0000,1.0000,1.0000,10.0000,40.0000,8.0000,20,41
2,1,7,000000007,complete,2024-01-05,a@example.com,tea-1,4.0000,0,0,NULL,0,0,0,41
3,NULL,7,000000007,complete,2024-01-05,a@example.com,tea-2,1.0000,0,0,5.0000,5.0000,1.0000,20,41
4,NULL,8,000000008,payment_review,2024-01-06,b@example.com,tea-3,1,0,0,9,9,0,0,9
5,NULL,9,000000009,closed,2024-01-06,b@example.com,tea-3,1,0,0,9,9,0,0,9""",
    "PrestaShop": """\
id_order;reference;id_customer;date_add;osname;total_discounts_tax_incl;total_paid_tax_incl;product_id;\
product_reference;product_quantity;product_price;reduction_percent;unit_price_tax_incl
5;KHWLILZLL;2;2024-01-05 10:00:00;Payment accepted;5.000000;27.000000;1;tea-1;2;10.416667;20.00;10.000000
5;KHWLILZLL;2;2024-01-05 10:00:00;Payment accepted;5.000000;27.000000;2;tea-2;1;4.166667;0.00;5.000000
6;OHSATSERP;3;2024-01-06 10:00:00;Awaiting bank wire payment;0;9.000000;3;tea-3;1;7.500000;0.00;9.000000""",
    "BigCommerce": """\
Order ID,Customer ID,Customer Email,Order Date,Order Status,Shipping Cost (ex tax),Coupon Discount,\
Order Total (inc tax),Total Quantity,Product Details
100,0,a@example.com,25/01/2024,Awaiting Fulfillment,6.00,5.00,26.00,3,"Product ID: 7, Product Qty: 2, \
Product SKU: tea-1, Product Name: Tea | green, loose, Product Variation Details: Size: S, \
Product Unit Price: 10.00, Product Total Price: 20.00|Product ID: 8, Product Qty: 1, Product SKU: tea-2, \
Product Name: Box, Product Unit Price: 5.00, Product Total Price: 5.00"
101,4,b@example.com,26/01/2024,Incomplete,0,0,9.00,1,"Product ID: 9, Product Qty: 1, Product SKU: tea-3, \
Product Name: Pot, Product Unit Price: 9.00, Product Total Price: 9.00\"""",
    "Etsy": """\
Sale Date,Item Name,Buyer,Quantity,Price,Discount Amount,Order Shipping,Item Total,Currency,Transaction ID,\
Listing ID,Ship State,Order ID,SKU
01/05/24,Tea,Ann (ann9),2,10.00,5.00,3.00,20.00,USD,41,501,TX,31,tea-1
01/05/24,Box,Ann (ann9),1,5.00,0.00,0,5.00,USD,42,502,TX,31,tea-2""",
    "Amazon, all orders": """\
amazon-order-id|merchant-order-id|purchase-date|order-status|sku|asin|item-status|quantity|currency|\
item-price|item-tax|item-promotion-discount
026-1||2024-01-05T10:00:00+00:00|Shipped|tea-1|B01|Shipped|2|GBP|20.00|3.33|4.00
026-1||2024-01-05T10:00:00+00:00|Shipped|tea-2|B02|Unshipped|1|GBP|4.00|0.67|
026-1||2024-01-05T10:00:00+00:00|Shipped|tea-3|B03|Cancelled|0||||
026-2||2024-01-06T10:00:00+00:00|Pending|tea-3|B03|Unshipped|1|GBP|9.00||""".replace("|", "\t"),
    "Amazon, the order report": """\
order-id|order-item-id|purchase-date|buyer-email|sku|quantity-purchased|item-price|item-promotion-discount
026-1|71|2024-01-05T10:00:00+00:00|a@example.com|tea-1|2|20.00|-4.00
026-1|72|2024-01-05T10:00:00+00:00|a@example.com|tea-2|1|4.00|0.00""".replace("|", "\t"),
    "Google Analytics 4, an exploration": """\
# Free form\n\nDate,Transaction ID,Item ID,Items purchased,Item revenue\n,,,3,20,Grand total
20240105,T1,tea-1,2,16\n20240105,T1,tea-2,1,4\n20240105,(not set),tea-3,0,0""",
    "Google Analytics 4, from BigQuery": json.dumps(
        {
            "event_date": "20240105",
            "event_timestamp": "1704448800123456",
            "event_name": "purchase",
            "user_id": None,
            "user_pseudo_id": "17.170",
            "ecommerce": {"transaction_id": "T1"},
            "items": GA4_ITEMS,
        }
    ),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_gives_what_was_paid(load, export):
    assert f"({export.partition(',')[0]}, " in load(EXPORTS[export])
    assert sales() == SOLD
    assert len(set(lines("order"))) == 1
    assert "Added nothing" in load(EXPORTS[export])


def test_dates_are_read_as_their_format_has_them(load):
    load(EXPORTS["Etsy"])
    load(EXPORTS["Google Analytics 4, from BigQuery"])
    assert lines("time")[::2] == ["2024-01-05T00:00:00", "2024-01-05T10:00:00"]


def test_a_lines_position_is_never_its_product(load, products, monkeypatch):
    monkeypatch.setattr(get_catalog(), "reference_field", "pk")
    position = products["tea-1"].pk
    with pytest.raises(CommandError, match="No column names the product"):
        load(f"Order Number,Order Date,Item #,Item Name,Quantity,Item Cost\n9,2024-01-05,{position},Box,1,5")


def test_amazon_cancels_a_stored_line_with_a_quantity_of_0(load):
    export = EXPORTS["Amazon, all orders"]
    load(export)
    load(export.replace("Shipped\t2\tGBP\t20.00\t3.33\t4.00", "Cancelled\t0\t\t\t\t"))
    assert sales() == SOLD[1:]


def test_a_guest_in_google_analytics_is_known_by_their_browser(load):
    load("""event_date,event_name,user_id,user_pseudo_id,transaction_id,item_id
20240105,view_item,U7,1.1,(not set),tea-1
20240105,view_item,(not set),2.2,(not set),tea-2
20240105,purchase,,2.2,(not set),tea-2
20240105,view_item,,,(not set),tea-3""")
    assert lines("person", "order") == ["U7 -", "2.2 -", "2.2 -"]
