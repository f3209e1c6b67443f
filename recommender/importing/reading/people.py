"""Who a file's customers are, and which of them must stay out."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db.models import F
from django.db.models.functions import Lower
from django.utils.translation import gettext as _

from recommender.core.db import batched
from recommender.identity.opt_outs import OptOutFilter
from recommender.identity.visitors import VISITOR_PREFIX, customer_key
from recommender.importing.errors import FileError, RowError
from recommender.importing.lines import Customer
from recommender.importing.reading.columns import Columns
from recommender.importing.reading.words import id_of
from recommender.models import VisitorLink
from recommender.models.base import KEY_LENGTH

Cells = tuple[str, str]
"""A customer's id and e-mail address, as the file has them."""

_MEMORY = 50_000
_GUESTS = {"guest", "anonymous", "gast"}


class People:
    def __init__(self, columns: Columns, field: str) -> None:
        self._accounts = _Accounts(field) if field else None
        self._zero_is_guest = columns.has_any("email", "status")  # as in WooCommerce
        self.known: dict[Cells, Customer] = {}  # those with a damaged id are missing

    def meet(self, cells: set[Cells]) -> set[Customer]:
        """Makes these known, and forgets others if there are many. Gives the new ones who have an account."""
        if len(self.known) > _MEMORY:
            self.known = {}
        new = self._matched({pair: one for pair in cells.difference(self.known) if (one := self._read(pair))})
        self.known |= new
        return {customer for customer in new.values() if customer.name != customer.person}

    def _matched(self, customers: dict[Cells, Customer]) -> dict[Cells, Customer]:
        people = _joined(name for name, _ in customers.values() if name.startswith(VISITOR_PREFIX))
        if accounts := self._accounts:
            asked = {
                name: accounts.choose(name, email) for (_, email), (name, _) in customers.items() if name
            }
            found = accounts.find(set(asked.values()))
            people |= {name: found[text] for name, text in asked.items() if text in found}
        if people:
            return {pair: Customer(name, people.get(name, name)) for pair, (name, _) in customers.items()}
        return customers

    def _read(self, cells: Cells) -> Customer | None:
        try:
            name = id_of(cells[0])
            if not name or name.lower() in _GUESTS or (name == "0" and self._zero_is_guest):
                name = id_of(cells[1]).lower()
        except RowError:
            return None
        return Customer(name, name)


def _joined(visitors: Iterable[str]) -> dict[str, str]:
    links = (VisitorLink.objects.filter(visitor__in=batch) for batch in batched(visitors))
    return {link.visitor: link.person for batch in links for link in batch}


class _Accounts:
    def __init__(self, name: str) -> None:
        self._model = get_user_model()
        fields = {field.name: field for field in self._model._meta.concrete_fields}
        if name != "pk" and name not in fields:
            raise FileError(_("Accounts have no field “%s”.") % name, "users")
        self._field = fields.get(name) or self._model._meta.pk
        self._is_email = self._field.name == self._model.get_email_field_name()

    def choose(self, name: str, email: str) -> str:
        return (email.strip() or name).lower() if self._is_email else name

    def find(self, texts: Iterable[str]) -> dict[str, str]:
        """The keys of accounts. A value that several accounts share matches none."""
        values = {text: value for text in texts if (value := self._value(text)) is not None}
        column = Lower(self._field.attname) if self._is_email else F(self._field.attname)
        users = self._model._default_manager.annotate(recommender_match=column)
        keys = defaultdict(list)
        for batch in batched(set(values.values())):
            for user in users.filter(recommender_match__in=batch):
                keys[user.recommender_match].append(customer_key(user))
        return {text: keys[value][0] for text, value in values.items() if len(keys[value]) == 1}

    def _value(self, text: str) -> object:
        with suppress(ValidationError):
            value = self._field.to_python(text)
            if "\0" not in text and not (isinstance(value, int) and abs(value) >= 2**63):
                return value
        return None


@dataclass(frozen=True)
class Doorkeeper:
    """`OptOutFilter`, for each of the keys under which a file's customer may have been erased."""

    gate: OptOutFilter

    @classmethod
    def of(cls, customers: Iterable[Customer], orders: Iterable[str]) -> "Doorkeeper | None":
        """None if all may come in."""
        gate = OptOutFilter.of((key for customer in customers for key in _keys(customer)), orders)
        return cls(gate) if gate.people or gate.orders else None

    def admits(self, customer: Customer, time: datetime, order: str | None) -> bool:
        return all(self.gate.admits(key, time, order) for key in _keys(customer))

    def knows(self, customer: Customer) -> bool:
        return any(key in self.gate.people for key in _keys(customer))


def link(customers: Iterable[Customer]) -> None:
    """Once an account is deleted its id in a file matches nothing. Erasing follows this link to that id."""
    for batch in batched({_alias(name): person for name, person in customers}.items()):
        VisitorLink.objects.filter(visitor__in=dict(batch)).delete()
        VisitorLink.objects.bulk_create(VisitorLink(visitor=alias, person=person) for alias, person in batch)


def _keys(customer: Customer) -> tuple[str, ...]:
    return *customer, _alias(customer.name)


def _alias(name: str) -> str:
    return f"file:{name}"[:KEY_LENGTH]
