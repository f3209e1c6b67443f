"""Who uses an e-mail address. It may stand for one person, for a family, or for nobody in particular."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from recommender.core.db import batched
from recommender.identity.accounts import accounts_of, accounts_with_addresses, address_of
from recommender.identity.visitors import customer_key
from recommender.models import AddressLink, Event, OptOut, Rating

# An address that more of a file's ids have is a placeholder, such as the one that a till enters.
MAX_IDS_PER_ADDRESS = 5

_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")


def is_address(text: str) -> bool:
    return "@" in text and _ADDRESS.fullmatch(text) is not None


def address_digest(address: str) -> str:
    """Returns the hash that stands for an address in any letter case. Its opt-out has the same one."""
    return OptOut.digest_of(address.strip().lower())


@dataclass
class AddressUsers:
    """The keys that are known to go with one address."""

    digest: str
    spellings: set[str] = field(default_factory=set)  # the address itself, where it is used as a key
    file_ids: set[str] = field(default_factory=set)
    accounts: set[str] = field(default_factory=set)

    @property
    def is_placeholder(self) -> bool:
        return len(self.file_ids) > MAX_IDS_PER_ADDRESS


def users_of_address(digest: str, address: str = "") -> AddressUsers:
    """Returns the keys that are linked to this address and, if it is known in clear, its accounts."""
    users = AddressUsers(digest)
    for person, is_account in AddressLink.objects.filter(digest=digest).values_list("person", "is_account"):
        if is_account:
            users.accounts.add(person)
        elif address_digest(person) == digest:
            users.spellings.add(person)
        else:
            users.file_ids.add(person)
    if address:
        users.accounts.update(customer_key(user) for user in accounts_with_addresses([address]))
        users.spellings.update([address, address.lower()])
    # A shop may use the address as its accounts' key.
    users.spellings -= users.accounts
    return users


def link_spellings(keys: Iterable[str]) -> None:
    """Links each key that is an address to its hash, so that an index finds it in any letter case."""
    links = []
    for key in sorted(set(keys)):  # in one order, so that two writers cannot deadlock
        if is_address(key.strip()):
            links.append(AddressLink(digest=address_digest(key), person=key))
    AddressLink.objects.bulk_create(links, ignore_conflicts=True)


def unused_spellings() -> QuerySet[AddressLink]:
    """Returns the links that no import made, of addresses that have no events or ratings left."""
    unused = AddressLink.objects.filter(batch=None, is_account=False, person__contains="@")
    for model in (Event, Rating):
        unused = unused.filter(~Exists(model.objects.filter(person=OuterRef("person"))))
    return unused


def mailing_addresses(keys: Iterable[str], accounts: Mapping[str, Any] | None = None) -> dict[str, str]:
    """Returns the address of each of a batch of customers who can be written to.

    That is the address of an active account, or else the key itself. Pass `accounts` if they are loaded.
    """
    keys = list(keys)
    if accounts is None:
        accounts = accounts_of(keys)
    addresses = {}
    for key in keys:
        user = accounts.get(key)
        address = key.strip() if user is None else address_of(user)
        if is_address(address) and getattr(user, "is_active", True):
            addresses[key] = address
    return addresses


def count_reachable(keys: Iterable[str]) -> int:
    """Returns how many of these customers can be written to."""
    return sum(len(mailing_addresses(batch)) for batch in batched(keys))
