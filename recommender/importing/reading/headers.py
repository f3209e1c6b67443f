"""The names that exports give their columns, the surest first."""

from recommender.importing.tables import plain


def _names(text: str) -> list[str]:
    return [plain(name) for name in text.split(",")]


SKUS = _names("""
    lineitem sku, sku, item sku, product sku, variant sku, variation sku, sku id, sku code, stock code,
    product code, item code, article number, article no, product number, product no, part number, asin,
    product handle, handle, reference, product reference, artikelnummer, artikelnr, référence, referencia,
    item number, item no, ean, barcode, isbn""")
PRODUCT_IDS = _names("""
    product id, item product id, id product, item id, article id, variant id, variation id, product, item,
    article, artikel, produit, producto""")
# These may hold a name, which an e-mail address beats.
VAGUE_CUSTOMERS = _names("""
    customer, user, username, client, buyer, shopper, reviewer, author, kunde, cliente, visitor id,
    session id""")
# These may be about something else, so their values have to show it.
VAGUE_EVENTS = _names("type, kind, action, activity, interaction, behavior, behaviour, transaction type")
VAGUE_RATINGS = _names("score, overall")
VAGUE_TOTALS = _names("total, total price, total amount")
ORDER_DATES = _names("""
    order date, invoice date, purchase date, date ordered, ordered at, purchased at, placed at, date placed,
    order created at, order timestamp, order datetime, transaction date, sale date, sales date, date of order,
    date of purchase, bestelldatum, rechnungsdatum, date de commande, fecha de pedido""")
RETURN_DATES = _names("return date, refund date, returned at, refunded at")
VIEW_DATES = _names("viewed at, view date, date viewed, view time")

ROLES = {
    "customer_id": _names("""
        customer id, customer user id, customer user, user id, client id, customer number, customer no,
        cust id, cust no, customer code, customer key, customer ref, id customer, buyer id, member id,
        shopper id, account id, reviewer id, author id, kundennummer, kundennr, kunden id, id client,
        numéro client, id cliente""")
    + VAGUE_CUSTOMERS,
    "email": _names("""
        email, customer email, billing email, email billing, email address, user email, customer user email,
        buyer email, contact email, reviewer email, author email, comment author email"""),
    "product_id": SKUS + PRODUCT_IDS,
    "event": _names("event, event type, event name, interaction type, action type") + VAGUE_EVENTS,
    "timestamp": _names("timestamp")
    + ORDER_DATES
    + VIEW_DATES
    + _names("""
        datetime, event time, event date, event timestamp, created at, date created, created, created on,
        date, unix review time, review date, rating date, rated at, reviewed at, review time, comment date,
        submitted at, processed at, paid at, paid date, unix time, order time,
        time, ts, datum, fecha""")
    + RETURN_DATES,
    "time_of_day": _names("time, order time, time of day, uhrzeit, heure, hora"),
    "order_id": _names("""
        order id, order number, order no, invoice no, invoice number, invoice id, invoice, order,
        order name, order ref, order reference, id order, transaction id, receipt id, receipt no, basket id,
        bestellnummer, bestellnr, rechnungsnummer, numéro de commande, commande, pedido"""),
    "quantity": _names("""
        lineitem quantity, quantity, qty, item quantity, item qty, product quantity, quantity ordered,
        qty ordered, order quantity, order qty, quantity purchased, quantity sold, units, units sold, menge,
        anzahl, quantité, qté, cantidad"""),
    "net_quantity": _names("quantity (- refund), net quantity"),
    "refunded": _names("""
        refunded quantity, refunded qty, quantity refunded, qty refunded, item refunded qty,
        item refunded quantity, returned quantity, returned qty, quantity returned, qty returned,
        return quantity, refunded, returned, is refunded, is returned"""),
    "price": _names("""
        lineitem price, unit price, price, item price, item cost, price each, price per unit, product price,
        sale price, selling price, einzelpreis, stückpreis, preis, prix unitaire, prix, precio"""),
    "line_total": _names("""
        line total, item total, order line (w/o tax), order line total, row total, line amount,
        item subtotal, amount, sales, revenue"""),
    "currency": _names("currency, order currency, currency code, währung, devise, moneda"),
    "status": _names("order status, status, post status, review status, bestellstatus, statut, estado"),
    "payment_status": _names("financial status, payment status, zahlungsstatus"),
    "cancelled": _names("cancelled at, canceled at, cancelled, canceled, is cancelled, is canceled"),
    "order_total": _names("order total, order total amount, grand total") + VAGUE_TOTALS,
    "order_refund": _names("refunded amount, order refund amount, refunded total, total refunded"),
    "rating": _names("""
        rating, stars, star rating, review rating, review score, product rating, rating value,
        bewertung, sterne, valoración""")
    + VAGUE_RATINGS,
    "review": _names("""
        review, review text, review body, review content, comment content, comment, comments, body, content,
        text, kommentar, commentaire, avis"""),
}

KNOWN = {name for names in ROLES.values() for name in names}
