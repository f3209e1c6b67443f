"""What the importer asks and tells about the customers of a file.

While it reads, `CustomerFilter` says which rows must stay out. Once the rows are stored, it passes all
customers that need a link to `link_customers`, then all of them to `extend_opt_outs`, and ends with
`repeat_erasures`. Undoing an import calls `unlink_import`.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from django.db.models import Exists, OuterRef

from recommender.core.db import batched, insert
from recommender.identity.addresses import address_digest, is_address, link_spellings, users_of_address
from recommender.identity.opt_outs import OptOutFilter, erasures_since, save_erasures, save_objections
from recommender.identity.records import erase_rows, keys_with_history
from recommender.identity.visitors import VISITOR_PREFIX
from recommender.models import AddressLink, Event, OptOut, Rating, VisitorLink, Withdrawal
from recommender.models.base import KEY_LENGTH

FILE_PREFIX = "file:"


def file_alias(file_id: str) -> str:
    """Returns the name that links a file's id to an account. It still does once the account is deleted."""
    return f"{FILE_PREFIX}{file_id}"[:KEY_LENGTH]


def account_id_alias(account_id: str) -> str:
    """Returns the name under which an erased account's primary key or user name is barred."""
    return f"account-id:{account_id}"


class FileCustomer(NamedTuple):
    name: str  # the file's id for them, or else their address; "" for a guest with neither
    person: str  # the key that their rows are stored under: the name, or the account that it matched
    address: str = ""  # in lower case; "" if the file gives none

    @property
    def has_account(self) -> bool:
        return self.person != self.name

    @property
    def needs_link(self) -> bool:
        return self.has_account or bool(self.address)


@dataclass(frozen=True)
class CustomerFilter:
    """Decides whether a file's rows may be stored, under every key that their customer may have opted out."""

    _opt_outs: dict[FileCustomer, list[OptOut]]
    _orders: OptOutFilter

    @classmethod
    def of(
        cls, customers: Iterable[FileCustomer], orders: Iterable[str] = (), *, names_accounts: bool = False
    ) -> Self | None:
        """Returns None if all may be stored. `names_accounts` says that the ids are those of accounts."""
        if not OptOut.objects.exists():
            return None
        keys = {customer: _keys_of(customer, names_accounts) for customer in customers}
        found = OptOutFilter.of(set().union(*keys.values()), orders)
        opt_outs = {}
        for customer, own_keys in keys.items():
            if not own_keys.isdisjoint(found.people):
                opt_outs[customer] = [found.people[key] for key in own_keys if key in found.people]
        return cls(opt_outs, found) if opt_outs or found.orders else None

    def admits(self, customer: FileCustomer, time: datetime, order: str | None) -> bool:
        if any(opt_out.refuses(time) for opt_out in self._opt_outs.get(customer, ())):
            return False
        return self._orders.admits("", time, order)

    def has_opted_out(self, customer: FileCustomer) -> bool:
        """Whether they object or were ever erased. A faulty row of theirs must then not be kept."""
        opt_outs = self._opt_outs.get(customer, ())
        return any(opt_out.objects_to_profiling or opt_out.erased_until for opt_out in opt_outs)

    def erased_until(self, customer: FileCustomer) -> datetime | None:
        """Returns the time of their last erasure, if there was one."""
        return _last_erasure(self._opt_outs.get(customer, ()))


def _keys_of(customer: FileCustomer, names_accounts: bool) -> set[str]:
    if not customer.name:
        return set()
    keys = {customer.name, customer.person, file_alias(customer.name)}
    if is_address(customer.name):
        keys.add(customer.name.lower())
    if customer.address:
        keys |= {customer.address, file_alias(customer.address)}
    if names_accounts:
        keys.add(account_id_alias(customer.name))
    return keys


def _last_erasure(opt_outs: Iterable[OptOut]) -> datetime | None:
    return max((opt_out.erased_until for opt_out in opt_outs if opt_out.erased_until), default=None)


def link_customers(customers: Sequence[FileCustomer], batch: int) -> int:
    """Records which ids, addresses and accounts are one person, and returns the number of new address links.

    An erased customer leaves no link.
    """
    linked = 0
    for some in batched(customers):
        kept = _without_erased(some)
        linked += _link_addresses([customer for customer in kept if customer.address], batch)
        _link_accounts([customer for customer in kept if customer.has_account])
    return linked


def _without_erased(customers: Sequence[FileCustomer]) -> Sequence[FileCustomer]:
    """Leaves out those who were erased, unless they have come back since."""
    opted_out = CustomerFilter.of(customers)
    if opted_out is None:
        return customers
    kept = []
    for customer in customers:
        erased_until = opted_out.erased_until(customer)
        if erased_until is None or _has_history_after(customer.person, erased_until):
            kept.append(customer)
    return kept


def _has_history_after(person: str, time: datetime) -> bool:
    return any(model.objects.filter(person=person, time__gt=time).exists() for model in (Event, Rating))


def _link_addresses(customers: Collection[FileCustomer], batch: int) -> int:
    links = {(address_digest(one.address), one.person): one.has_account for one in customers}
    for customer in customers:
        if not customer.has_account and is_address(customer.name):  # the id may be another address of theirs
            links[address_digest(customer.name), customer.name] = False
    stored = AddressLink.objects.filter(person__in={customer.person for customer in customers})
    for known in stored.values_list("digest", "person"):
        links.pop(known, None)
    rows = [(digest, person, is_account) for (digest, person), is_account in links.items()]
    insert(AddressLink, ["digest", "person", "is_account"], rows, batch=batch)
    return len(rows)


def _link_accounts(customers: Collection[FileCustomer]) -> None:
    accounts = {}
    for customer in customers:
        if not is_address(customer.name):  # an address has its own link, which does not spell it out
            accounts[file_alias(customer.name)] = customer.person
    VisitorLink.objects.filter(visitor__in=accounts).delete()
    VisitorLink.objects.bulk_create(VisitorLink(visitor=alias, person=key) for alias, key in accounts.items())


def extend_opt_outs(customers: Sequence[FileCustomer]) -> int:
    """Applies earlier erasures and objections to the keys that this file shows to be the same person's.

    If an address was erased and the file pairs it with id 41, what is stored under 41 from before that
    erasure goes too, and a later file that has the id alone cannot bring it back.
    Returns the number of rows that were erased.
    """
    if not OptOut.objects.exists():
        return 0
    erased = 0
    paired = [customer for customer in customers if customer.address not in ("", customer.name)]
    keys = {key for customer in paired for key in customer}
    opt_outs = OptOutFilter.of(keys).people
    for customer in paired:
        if customer.name.startswith(VISITOR_PREFIX):
            continue
        of_id, of_address = opt_outs.get(customer.name), opt_outs.get(customer.address)
        if of_address and _adds_to(of_address, of_id) and _address_identifies_id(customer):
            erased += _extend(of_address, {customer.name})
        if of_id and _adds_to(of_id, of_address):
            users = users_of_address(address_digest(customer.address), customer.address)
            if (users.file_ids | users.accounts) <= {customer.name, customer.person}:
                erased += _extend(of_id, users.spellings)
    return erased


def _adds_to(opt_out: OptOut, other: OptOut | None) -> bool:
    """Whether an opt-out says anything that the other does not."""
    other = other or OptOut()
    if opt_out.objects_to_profiling and not other.objects_to_profiling:
        return True
    return _last_erasure([opt_out, other]) != other.erased_until


def _address_identifies_id(customer: FileCustomer) -> bool:
    """False for a placeholder address, and for an id that has another address, as another system's may."""
    digest = address_digest(customer.address)
    other_addresses = AddressLink.objects.filter(person=customer.name).exclude(digest=digest)
    return not other_addresses.exists() and not users_of_address(digest).is_placeholder


def _extend(opt_out: OptOut, keys: set[str]) -> int:
    """Applies an opt-out to these keys, and returns the number of rows that it erased."""
    digests = [OptOut.digest_of(key) for key in keys]
    if keys_with_history(keys):
        Withdrawal.objects.create()
    if opt_out.objects_to_profiling:
        save_objections(digests, True)
    if not opt_out.erased_until:
        return 0
    save_erasures(OptOut(digest, erased_until=opt_out.erased_until) for digest in digests)
    return erase_rows(keys, opt_out.erased_until, keep_later=True)


def repeat_erasures(batch: int, since: datetime) -> None:
    """Erases what an import stored of people who were erased after it had begun to read their rows."""
    erasures = erasures_since(since)
    if not erasures:
        return
    for model in (Event, Rating):
        for person in model.objects.filter(batch=batch).values_list("person", flat=True).distinct():
            erased_until = erasures.get(OptOut.digest_of(person))
            if erased_until:
                erase_rows([person], erased_until, keep_later=True)


def unlink_import(batch: int) -> None:
    """Forgets the addresses that an undone import gave, unless a later import has rows of that person."""
    links = AddressLink.objects.filter(batch=batch)
    for model in (Event, Rating):
        links = links.exclude(Exists(model.objects.filter(person=OuterRef("person"), batch__gt=batch)))
    addresses = list(links.filter(person__contains="@").values_list("person", flat=True))
    links.delete()
    # The shop may have tracked rows under an address that this import was the first to link.
    link_spellings(keys_with_history(addresses))
