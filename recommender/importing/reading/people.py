"""Who a file's customers are."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db.models import F
from django.db.models.functions import Lower
from django.utils.translation import gettext as _

from recommender.core.db import batched
from recommender.identity.addresses import is_address
from recommender.identity.file_customers import FileCustomer
from recommender.identity.visitors import VISITOR_PREFIX, customer_key
from recommender.importing.errors import FileError, RowError
from recommender.importing.reading.words import id_of
from recommender.models import VisitorLink
from recommender.models.base import KEY_LENGTH

Cells = tuple[str, str]
"""A customer's id and e-mail address, as the file has them."""

_MEMORY = 50_000


class People:
    def __init__(self, field: str, guests: list[str]) -> None:
        self._accounts = _Accounts(field) if field else None
        self._guests = {guest.strip().lower() for guest in guests}
        self.known: dict[Cells, FileCustomer] = {}  # those with a damaged id are missing

    def load(self, cells: set[Cells]) -> set[FileCustomer]:
        """Makes these known, and forgets others if there are many. Gives the new ones who need a link."""
        if len(self.known) > _MEMORY:
            self.known = {}
        new = self._matched({pair: one for pair in cells.difference(self.known) if (one := self._read(pair))})
        self.known |= new
        return {customer for customer in new.values() if customer.needs_link}

    def _matched(self, customers: dict[Cells, FileCustomer]) -> dict[Cells, FileCustomer]:
        people = _joined(one.name for one in customers.values() if one.name.startswith(VISITOR_PREFIX))
        if accounts := self._accounts:
            asked = {
                one.name: accounts.choose(one.name, email)
                for (_, email), one in customers.items()
                if one.name
            }
            found = accounts.find(set(asked.values()))
            people |= {name: found[text] for name, text in asked.items() if text in found}
        if people:
            return {
                pair: one._replace(person=people.get(one.name, one.name)) for pair, one in customers.items()
            }
        return customers

    def _read(self, cells: Cells) -> FileCustomer | None:
        try:
            name = id_of(cells[0])
            email = "" if cells[1].strip().lower() in self._guests else cells[1]
            if not name or name.lower() in self._guests:
                name = id_of(email).lower()
        except RowError:
            return None
        return FileCustomer(name, name, _address(email) or _address(name))


def owner_of_damaged_row(cells: Cells) -> FileCustomer:
    """Returns the customer of a row whose id cannot be read. Their address still says whose row it is."""
    address = _address(cells[1])[:KEY_LENGTH]
    return FileCustomer(address, address, address)


def _address(cell: str) -> str:
    text = cell.strip()
    return text.lower() if is_address(text) and text.isprintable() else ""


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
