"""Works out which of a file's columns plays which role."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice, pairwise

from django.utils.translation import gettext as _

from recommender.catalog import get_catalog
from recommender.importing.errors import printable
from recommender.importing.options import Meaning
from recommender.importing.reading import headers
from recommender.importing.reading.formats import GENERIC, Format
from recommender.importing.reading.numbers import looks_like_money
from recommender.importing.reading.references import References
from recommender.importing.reading.statuses import COMMON_STATUSES, FLAGS, status_key
from recommender.importing.reading.words import event_of, is_blank
from recommender.importing.tables import Table, plain

_SAMPLE_ROWS = 500
_ASIDE = re.compile(r"[(\[（][^()\[\]]*[)\]）]\s*$")  # as in "Price (EUR)"
_STATUS_LIKE = re.compile(r"status|statut|^etat|^stato|orderstate")
_STATE_LIKE = re.compile(r"state|estado|stage")  # which may be part of an address
_NOT_OF_PAYMENT = re.compile(
    r"fulfil|ship|deliver|versand|liefer|livraison|stock|tax|customer|marital|member"
)
_QUANTITY_LIKE = re.compile(r"qty|quant|menge|pieces|pcs|units$|itemcount|numberofitems")
_DISCOUNT_LIKE = re.compile(r"discount|coupon|voucher|promo|rabatt|remise|reduction|descuento|sconto|korting")
_AMOUNT = re.compile(r"\W{0,3}(?=[0.,]*[1-9])[\d.,]{1,15}\W{0,3}")
_NOT_ZERO = re.compile("[1-9]")
_FRACTION = re.compile(r"\s*0?[.,]\d+\s*")


class ColumnFinder:
    """Finds columns by their names. Where a name is vague, the first rows have to show what it means."""

    def __init__(
        self, table: Table, form: Format, chosen: dict[str, int | None], references: References
    ) -> None:
        self.question = ""
        self._header, self._form, self._chosen, self._references = table.header, form, chosen, references
        self._sample = [cells for _line, cells in islice(table, _SAMPLE_ROWS)]
        self._free: dict[str, int] = {}  # the places that have no role yet, by plain name
        ignored = headers.names_in(form.ignored)
        for place, name in enumerate(table.header):
            if plain(name) not in ignored:
                self._free.setdefault(plain(name), place)
        for name, place in list(self._free.items()):
            if name not in headers.KNOWN:
                self._free.setdefault(plain(_ASIDE.sub("", table.header[place])), place)
        self._take(chosen.values())

    def places(self) -> dict[str, int | None]:
        settled: dict[str, int | None] = {}
        for role, names in self._form.columns.items():
            place = self._first(headers.names_in(names))
            if place is not None or not names:
                settled[role] = place
        settled["product_id"] = self._product()
        settled |= self._chosen
        self._take(settled.values())

        found = {role: self._first(names) for role, names in headers.ROLES.items()} | settled
        self._check_vague_names(found)
        self._place_total(found)
        if "discount" not in settled:
            self._place_discount(found)
        if self._form is GENERIC:
            self._ask_about_amount(found)
            self._ask_about_refund(found)
            self._take(found.values())
            self._place_statuses(found)
            self._ask_about_unused(found | settled)
        return found | settled

    def has_order_zero(self, places: dict[str, int]) -> bool:
        """Whether there is an order 1, and the rows of order 0 agree on their customer and date."""
        if "order_id" not in places:
            return False
        naming = [places[role] for role in ("customer_id", "email", "timestamp") if role in places]
        buyers = defaultdict(set)
        for cells in self._sample:
            buyers[cells[places["order_id"]].strip()].add(tuple(cells[place] for place in naming))
        return "1" in buyers and len(buyers["0"]) == 1

    def _check_vague_names(self, found: dict[str, int | None]) -> None:
        if found["order_id"] is None and "itemquantity" in self._free:  # an order with its lines inside it
            found["order_id"] = self._first(["number", "id"])
        if found["email"] is not None and self._is_among(found["customer_id"], headers.VAGUE_CUSTOMERS):
            found["customer_id"] = None
        if self._is_among(found["event"], headers.VAGUE_EVENTS):
            telling = [name for name in headers.VAGUE_EVENTS if self._count(self._free.get(name), event_of)]
            found["event"] = self._first(telling)
        if found["time_of_day"] == found["timestamp"]:
            found["time_of_day"] = None
        if found["quantity"] is not None and self._is_among(found["rating"], headers.VAGUE_RATINGS):
            found["rating"] = None
        if found["rating"] is None:
            found["review"] = None

    def _place_total(self, found: dict[str, int | None]) -> None:
        """A "Total" is the order's if the order's later rows repeat it or leave it out."""
        total = self._first(headers.VAGUE_TOTALS)
        if total is None or found["line_total"] is not None or found["line_subtotal"] is not None:
            return
        pairs = self._within_orders(total, found["order_id"])
        if pairs:
            is_of_lines = 2 * sum(below in (above, "") for above, below in pairs) <= len(pairs)
        else:  # beside a price, the total of an order with one line may well hold its shipping
            is_of_lines = found["price"] is None or found["order_id"] is None
        if is_of_lines:
            found["line_total"] = total
            found["order_total"] = None if found["order_total"] == total else found["order_total"]

    def _place_discount(self, found: dict[str, int | None]) -> None:
        """A "Discount" may be a line's or an order's, and an amount or a rate."""
        place = found["discount"]
        if place is None or not self._is_among(place, headers.VAGUE_DISCOUNTS):
            return
        if "%" in self._header[place]:
            found["discount"], found["discount_percent"] = None, place
            return
        values = [cells[place] for cells in self._sample if _NOT_ZERO.search(cells[place])]
        if not values or "%" in values[0]:
            return
        if found["line_total"] is not None:
            return  # it says what was paid, and contradicts a wrong reading
        if self._repeats_within_orders(place, found) or all(map(_FRACTION.fullmatch, values)):
            message = _("“%s” could be a discount on the line or on the order, or a percentage.")
            self.question = message % printable(self._header[place])

    def _ask_about_amount(self, found: dict[str, int | None]) -> None:
        """With no price to check it against, an "Amount" that each order repeats may be the order's."""
        place = found["line_total"]
        if place is None or found["price"] is not None or not self._is_among(place, headers.VAGUE_AMOUNTS):
            return
        if self._repeats_within_orders(place, found):
            message = _("“%s” could be the total of the line or of the order.")
            self.question = message % printable(self._header[place])

    def _ask_about_refund(self, found: dict[str, int | None]) -> None:
        """Money under "Refunded" that each order repeats may be the order's."""
        place = found["refunded"]
        if place is None or not self._is_among(place, headers.VAGUE_REFUNDS):
            return
        has_money = any(looks_like_money(cells[place]) for cells in self._sample)
        if has_money and self._repeats_within_orders(place, found):
            message = _("“%s” could be the refund of the line or of the order.")
            self.question = message % printable(self._header[place])

    def _place_statuses(self, found: dict[str, int | None]) -> None:
        """Finds statuses under other names, so that unpaid and refunded orders cannot pass unseen."""
        has_payment_status = found["payment_status"] is not None
        for name, place in self._free.items():
            if name in headers.PAID_FLAGS and self._says_whether_paid(place):
                role = "payment_status"
            elif name in headers.RETURN_DATES and found["refunded"] is None and found["order_refund"] is None:
                role = "cancelled"
            elif self._is_status(name, place, has_payment_status=has_payment_status):
                role = "status"
            else:
                continue
            if found[role] is None:
                found[role] = place

    def _is_status(self, name: str, place: int, *, has_payment_status: bool) -> bool:
        if not _STATUS_LIKE.search(name):
            is_state = _STATE_LIKE.search(name) and not _NOT_OF_PAYMENT.search(name)
            return bool(is_state and self._meanings(place))
        if _NOT_OF_PAYMENT.search(name):  # a pending delivery is a sale, but a cancelled one is not
            return not has_payment_status and Meaning.CANCELLED in self._meanings(place)
        return True

    def _says_whether_paid(self, place: int) -> bool:
        """A column called "Paid" may hold amounts or dates instead."""
        return bool(self._meanings(place)) or self._status_keys(place) <= FLAGS.keys()

    def _meanings(self, place: int) -> set[str]:
        """Returns what the common statuses in a column mean."""
        return {COMMON_STATUSES[key] for key in self._status_keys(place) & COMMON_STATUSES.keys()}

    def _status_keys(self, place: int) -> set[str]:
        return {status_key(cells[place]) for cells in self._sample if not is_blank(cells[place])}

    def _ask_about_unused(self, found: dict[str, int | None]) -> None:
        """Asks about numbers whose header sounds like a quantity or a discount, where the file has none."""
        answered = {role for role, place in found.items() if place is not None} | self._chosen.keys()
        if not answered & {"order_id", "price", "line_total"}:
            return
        lacks_quantity = not answered & {"quantity", "net_quantity"}
        lacks_discount = not answered & {"discount", "discount_percent", "order_discount", "line_total"}
        for name, place in self._free.items():
            if lacks_quantity and _QUANTITY_LIKE.search(name):
                message = _("“%s” may be the quantity.")
            elif lacks_discount and "price" in answered and _DISCOUNT_LIKE.search(name):
                message = _("“%s” may be a discount.")
            else:
                continue
            if self._count(place, _AMOUNT.fullmatch):
                self.question = message % printable(self._header[place])

    def _product(self) -> int | None:
        """Of a SKU and an id, returns the one that the catalogue knows."""
        names = headers.names_in(self._form.columns.get("product_id", ""))
        options: list[int | None] = [self._free[name] for name in names if name in self._free]
        if not options:
            options = [self._first(headers.SKUS), self._first(headers.PRODUCT_IDS)]
        places = [place for place in options if place is not None]
        if len(places) < 2:
            return min(places, default=None)
        if get_catalog().reference_field in ("pk", "id"):
            places.reverse()
        known = self._references.find({cells[place] for cells in self._sample for place in places})
        return max(places, key=lambda place: self._count(place, known.get))

    def _within_orders(self, place: int, order: int | None) -> list[tuple[str, str]]:
        """Returns a column's cells for each two neighbouring rows of one order."""
        if order is None:
            return []
        neighbours = pairwise(self._sample)
        return [(above[place], row[place]) for above, row in neighbours if row[order] in (above[order], "")]

    def _repeats_within_orders(self, place: int, found: dict[str, int | None]) -> bool:
        """Whether a column has amounts, and never changes from one line of an order to the next."""
        pairs = self._within_orders(place, found["order_id"])
        has_amounts = any(_NOT_ZERO.search(above) for above, _below in pairs)
        return has_amounts and all(above == below for above, below in pairs)

    def _take(self, places: Iterable[int | None]) -> None:
        taken = set(places)
        self._free = {name: place for name, place in self._free.items() if place not in taken}

    def _first(self, names: Iterable[str]) -> int | None:
        return next((self._free[name] for name in names if name in self._free), None)

    def _is_among(self, place: int | None, names: list[str]) -> bool:
        return place is not None and place == self._first(names)

    def _count(self, place: int | None, read: Callable[[str], object]) -> int:
        """Counts the cells of a column that `read` can make something of."""
        if place is None:
            return 0
        return sum(read(cells[place]) is not None for cells in self._sample)
