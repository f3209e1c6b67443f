"""The exports that we know: how each is recognised, and what its columns and statuses mean.

A format lists only where it differs from `headers.ROLES` and from the common words in `statuses`.
Names are separated by commas, the likeliest first. Letter case and punctuation do not matter.
"""

from dataclasses import dataclass, field

from recommender.importing.reading.dates import MONTH_FIRST
from recommender.importing.reading.headers import KNOWN, names_in
from recommender.importing.tables import plain


@dataclass(frozen=True)
class Format:
    name: str
    signatures: list[str]  # a file has this format if it has all the headers of one of these
    columns: dict[str, str] = field(default_factory=dict)  # headers by role; "" for a role that it lacks
    ignored: str = ""  # headers that mean something else here than elsewhere
    paid: str = ""  # statuses
    unpaid: str = ""
    cancelled: str = ""
    dates: str = ""
    order_discount_includes_lines: bool = False
    folds_orders: bool = False  # only an order's first row has its status and its total


GENERIC = Format("", [])

SHOPIFY = Format(
    "Shopify",
    signatures=["lineitem sku, name", "lineitem quantity, name", "financial status, subtotal price"],
    columns={
        "order_id": "name, order number, id",
        "discount": "lineitem discount, item discount",
        "order_discount": "discount amount, total discounts",
        "order_subtotal": "subtotal, subtotal price",
        "order_total": "total, total price",
    },
    paid="authorized, partially paid",
    order_discount_includes_lines=True,
    folds_orders=True,
)

ETSY = Format(
    "Etsy",
    signatures=["sale date, listing id", "sale date, item name, buyer, item total"],
    columns={
        "order_id": "order id",
        "product_id": "sku, listing id",
        "line_subtotal": "item total",
        "line_total": "",
        "order_discount": "discount amount",
    },
    dates=MONTH_FIRST,
)

AMAZON = Format(
    "Amazon",
    signatures=[
        "amazon order id",
        "order item id, purchase date, quantity purchased",
        "order id, purchase date, buyer email, quantity purchased, item price",
    ],
    columns={
        "order_id": "amazon order id, order id",
        "product_id": "sku, merchant sku, asin",
        "quantity": "quantity purchased, quantity, quantity shipped, shipped quantity",
        "price": "",
        "line_subtotal": "item price",
        "discount": "item promotion discount, item promo discount",
    },
    paid="""unshipped, shipping, invoice unconfirmed, shipped - picked up, shipped - out for delivery,
        shipped - delivered to buyer""",
    unpaid="pending availability",
    cancelled="unfulfillable, shipped - returned to seller, shipped - rejected by buyer",
)

BIGCOMMERCE = Format(
    "BigCommerce",
    signatures=[
        "order total (inc tax), item sku",
        "order total (ex tax), item sku",
        "order total (inc tax), product sku",
    ],
    columns={
        "currency": "order currency code, transactional currency code",
        "refunded": "",
        "line_subtotal": "item total, product total price",
        "line_total": "",
        "order_discount": "coupon discount, coupon value, discount amount",
        "order_total": "order total (inc tax), order total (ex tax)",
        "order_shipping": "shipping cost (ex tax), shipping cost (inc tax)",
        "order_refund": "refund amount, refunded amount",
    },
    paid="awaiting fulfillment, awaiting shipment, awaiting pickup",
    unpaid="incomplete, manual verification required",
)

MAGENTO = Format(
    "Magento",
    signatures=["qty ordered, increment id", "qty ordered, row total", "qty ordered, parent item id"],
    columns={
        "order_id": "increment id, order increment id, order id",
        "product_id": "sku, product id",
        "status": "status, order status, state",
        "cancelled_quantity": "qty canceled",
        "parent_line": "parent item id",
        "line_subtotal": "row total",
        "line_total": "",
        "discount": "discount amount",
        "discount_percent": "",
        "currency": "order currency code, currency",
    },
    unpaid="new, holded, payment review, pending paypal, suspected fraud",
    cancelled="closed",
)

PRESTASHOP = Format(
    "PrestaShop",
    signatures=["id order, product reference", "id order, product quantity"],
    columns={
        "order_id": "id order",
        "product_id": "product reference, product id, id product",
        "timestamp": "date add, invoice date, order date, date",
        "status": "osname, order state, state name, status, current state, id order state",
        "refunded": "product quantity refunded",
        "price": "unit price tax incl, unit price tax excl, product price, unit price, price",
        "line_subtotal": "total price tax incl, total price tax excl",
        "order_discount": "total discounts tax incl, total discounts",
        "order_total": "total paid tax incl, total paid",
        "currency": "iso code, currency",
    },
    paid="remote payment accepted, processing in progress, on backorder (paid)",
    unpaid="awaiting check payment, awaiting bank wire payment, on backorder (not paid)",
)

# Its exporters give a line's cost and total after coupons, so the order's discount must not come off again.
WOOCOMMERCE = Format(
    "WooCommerce",
    signatures=[
        "email (billing)",
        "quantity (- refund)",
        "order line (w/o tax)",
        "order number, item cost",
        "order number, item #, sku",
        "item total, billing email",
        "item total, discount total",
        "item total, cart discount",
        "item total, item product id",
        "product net revenue",  # the table wc_order_product_lookup
    ],
    columns={
        "line_subtotal": "item subtotal, order line subtotal, order line total",
        "line_total": "order line (w/o tax), item total, line total, product net revenue",
        "discount": "",
        "order_discount": "",
    },
    ignored="item #, item id",  # a line's position in its order, and its own id
    unpaid="checkout draft, auto draft",
)

GA4 = Format(
    "Google Analytics 4",
    signatures=["user pseudo id", "event name, item id", "item id, items purchased", "item id, item revenue"],
    columns={
        "customer_id": "customer id, user id, user pseudo id",
        "visitor_id": "user pseudo id",
        "timestamp": "event timestamp, date + hour and minute, date + hour",
        "product_id": "sku, item id, product id, items.item_id, item product id",
        "order_id": "transaction id, ecommerce.transaction_id, order id",
        "quantity": "quantity, items.quantity, item quantity, items purchased",
        "price": "price, items.price, item price",
        "line_total": "item revenue, items.item_revenue, item total",
        "discount": "",  # the price is after it
    },
)

FORMATS = [SHOPIFY, ETSY, AMAZON, BIGCOMMERCE, MAGENTO, PRESTASHOP, GA4, WOOCOMMERCE]


# The names by which a header is told from the titles above it.
HEADER_NAMES = set(KNOWN)
for _format in FORMATS:
    HEADER_NAMES.update(names_in(",".join(_format.columns.values())))


def recognise(header: list[str]) -> Format:
    """Returns the first format that a header fits, or else `GENERIC`."""
    names = {plain(name) for name in header}
    for candidate in FORMATS:
        if any(names.issuperset(names_in(signature)) for signature in candidate.signatures):
            return candidate
    return GENERIC


def named(name: str) -> Format:
    return next((candidate for candidate in FORMATS if candidate.name == name), GENERIC)
