"""The names that exports give their columns, the surest first."""

from recommender.importing.tables import plain


def names_in(text: str) -> list[str]:
    """Returns the plain names in a list with commas."""
    return [plain(name) for name in text.split(",") if name]


SKUS = names_in("""
    lineitem sku, sku, item sku, product sku, variant sku, variation sku, sku id, sku code, stock code,
    product code, item code, article number, article no, product number, product no, part number, asin,
    product handle, handle, reference, product reference, artikelnummer, artikelnr, référence, referencia,
    item number, item no, ean, barcode, isbn""")
PRODUCT_IDS = names_in("""
    product id, item product id, id product, item id, article id, variant id, variation id, product, item,
    article, artikel, produit, producto""")
# These may hold a name, which an e-mail address beats.
VAGUE_CUSTOMERS = names_in("""
    customer, user, username, client, buyer, shopper, reviewer, author, kunde, cliente, visitor id,
    session id""")
# These may be about something else, so their values have to show it.
VAGUE_EVENTS = names_in("type, kind, action, activity, interaction, behavior, behaviour, transaction type")
VAGUE_RATINGS = names_in("score, overall")
VAGUE_TOTALS = names_in("total, total price, total amount, gesamtpreis, gesamt, summe, prix total, montant")
VAGUE_AMOUNTS = names_in("amount, sales, revenue")
PAID_FLAGS = names_in("is paid, paid")
VAGUE_DISCOUNTS = names_in("discount, discount amount, discounts, rabatt, remise, descuento, sconto, korting")
ORDER_DATES = names_in("""
    order date, invoice date, purchase date, date ordered, ordered at, purchased at, placed at, date placed,
    order created at, order timestamp, order datetime, transaction date, sale date, sales date, date of order,
    date of purchase, bestelldatum, rechnungsdatum, date de commande, fecha de pedido""")
REFUNDED_QUANTITIES = names_in("""
    refunded quantity, refunded qty, quantity refunded, qty refunded, item refunded qty,
    item refunded quantity, returned quantity, returned qty, quantity returned, qty returned,
    return quantity""")
VAGUE_REFUNDS = names_in("refunded, returned")
RETURN_DATES = names_in("return date, refund date, returned at, refunded at")
VIEW_DATES = names_in("viewed at, view date, date viewed, view time")

ROLES = {
    "customer_id": names_in("""
        customer id, customer user id, customer user, user id, client id, customer number, customer no,
        cust id, cust no, customer code, customer key, customer ref, id customer, buyer id, member id,
        shopper id, account id, reviewer id, author id, kundennummer, kundennr, kunden id, id client,
        numéro client, n° client, id cliente""")
    + VAGUE_CUSTOMERS,
    "email": names_in("""
        email, customer email, billing email, email billing, email address, user email, customer user email,
        buyer email, contact email, reviewer email, author email, comment author email"""),
    "visitor_id": names_in("anonymous id"),
    "product_id": SKUS + PRODUCT_IDS,
    "event": names_in("event, event type, event name, interaction type, action type") + VAGUE_EVENTS,
    "timestamp": names_in("timestamp")
    + ORDER_DATES
    + VIEW_DATES
    + names_in("""
        datetime, event time, event date, event timestamp, created at, date created, created, created on,
        date, unix review time, review date, rating date, rated at, reviewed at, review time, comment date,
        submitted at, processed at, paid at, paid date, unix time, order time,
        time, ts, datum, fecha""")
    + RETURN_DATES,
    "time_of_day": names_in("time, order time, time of day, uhrzeit, heure, hora"),
    "order_id": names_in("""
        order id, order number, order no, invoice no, invoice number, invoice id, invoice, order,
        order name, order ref, order reference, id order, transaction id, receipt id, receipt no, basket id,
        bestellnummer, bestellnr, rechnungsnummer, numéro de commande, n° commande, n° de commande,
        commande, pedido"""),
    "quantity": names_in("""
        lineitem quantity, quantity, qty, item quantity, item qty, product quantity, quantity ordered,
        product qty, qty ordered, order quantity,
        order qty, quantity purchased, quantity sold, units, units sold, menge,
        anzahl, quantité, qté, cantidad, quantità, aantal"""),
    "net_quantity": names_in("quantity (- refund), net quantity"),
    "refunded": [*REFUNDED_QUANTITIES, *VAGUE_REFUNDS, *names_in("is refunded, is returned")],
    "price": names_in("""
        lineitem price, unit price, price, item price, item cost, price each, price per unit, product price,
        product unit price, sale price, selling price, einzelpreis, stückpreis, preis, prix unitaire,
        prix unitaire ttc, prix unitaire ht, prix, precio unitario, precio, prezzo, prijs"""),
    "line_subtotal": names_in("line subtotal, item subtotal, gross sales"),
    "line_total": names_in("""
        line total, item total, order line (w/o tax), order line total, row total, line amount,
        net sales""")
    + VAGUE_AMOUNTS,
    "line_tax": names_in("line tax, item tax, tax, tax amount, vat, vat amount"),
    "discount": names_in("line discount, item discount, lineitem discount") + VAGUE_DISCOUNTS,
    "discount_percent": names_in("discount percent, discount percentage, discount rate, discount pct"),
    "order_discount": names_in("""
        order discount, order discount amount, cart discount, cart discount amount, coupon discount,
        coupon amount, voucher discount, voucher amount"""),
    "order_subtotal": [],
    "order_shipping": [],
    "currency": names_in("currency, order currency, currency code, währung, devise, moneda"),
    "status": names_in("order status, status, post status, review status, bestellstatus, statut, estado"),
    "payment_status": names_in(
        "financial status, payment status, payment state, paid status, zahlungsstatus"
    ),
    "line_status": names_in("item status, line status, line item status"),
    "cancelled_quantity": names_in("cancelled quantity, canceled quantity, qty cancelled, qty canceled"),
    "parent_line": [],
    "cancelled": names_in("cancelled at, canceled at, cancelled, canceled, is cancelled, is canceled"),
    "order_total": names_in("order total, order total amount, grand total") + VAGUE_TOTALS,
    "order_refund": names_in("refunded amount, order refund amount, refunded total, total refunded"),
    "rating": names_in("""
        rating, stars, star rating, review rating, review score, product rating, rating value,
        bewertung, sterne, valoración""")
    + VAGUE_RATINGS,
    "review": names_in("""
        review, review text, review body, review content, comment content, comment, comments, body, content,
        text, kommentar, commentaire, avis"""),
}

KNOWN = {name for names in ROLES.values() for name in names}
