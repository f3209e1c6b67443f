"""A person is all the keys that are known to be theirs: account, guest ids, ids in files, addresses.

Access, erasure, objection and the admin's customer pages all ask here. Two facts limit what is joined:

- An account's address may be unverified. So the account gets to erase what is stored under that address,
  but not to read it. The reverse is safe, since whoever owns an address can reset its account's password.
- An address may be shared, and then it does not lead from one of its users to another.

The keys that these rules leave out are reported as `possible_keys`, for staff to decide on.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from recommender.identity.accounts import account_of, address_of, all_account_addresses
from recommender.identity.addresses import AddressUsers, address_digest, is_address, users_of_address
from recommender.identity.file_customers import FILE_PREFIX, account_id_alias, file_alias
from recommender.identity.visitors import VISITOR_PREFIX, customer_key
from recommender.models import AddressLink, OptOut, VisitorLink


class Subject(NamedTuple):
    """Whom a request is about. It holds what we need of their account, which may be about to go."""

    key: str
    address: str = ""  # of the account
    account_ids: tuple[str, ...] = ()  # its primary key and user name, by which a file may name it

    @classmethod
    def of(cls, person: Any) -> Self:
        """Takes a user, a key or an address. It reads none of our tables."""
        key = customer_key(person)
        if not key:
            # The empty key is that of all orders with no customer.
            raise ValueError("Name a customer or a visitor.")
        user = account_of(key) if isinstance(person, str) else person
        if user is None:
            return cls(key)
        names = [getattr(user, "pk", None), getattr(user, getattr(user, "USERNAME_FIELD", ""), None)]
        return cls(key, address_of(user), tuple(str(name) for name in names if name is not None))

    @property
    def is_account(self) -> bool:
        return bool(self.address or self.account_ids)


@dataclass
class Person:
    keys: set[str] = field(default_factory=set)  # under which their rows are stored
    aliases: set[str] = field(default_factory=set)  # further digests, by which a later file may name them
    possible_keys: set[str] = field(default_factory=set)  # may be theirs, or someone else's

    @property
    def digests(self) -> set[str]:
        """Everything that an opt-out of theirs must cover."""
        return {OptOut.digest_of(key) for key in self.keys} | self.aliases


def person_for_access(subject: Subject) -> Person:
    """Returns the keys whose rows may be handed to the subject."""
    return _Search(for_access=True).run(subject)


def person_for_opt_out(subject: Subject) -> Person:
    """Returns the keys that the subject's erasure or objection covers."""
    return _Search(for_access=False).run(subject)


class _Search:
    """Collects one person's keys. It crosses at most one address, so that doubtful links cannot chain."""

    def __init__(self, *, for_access: bool) -> None:
        self.for_access = for_access
        self.person = Person()

    def run(self, subject: Subject) -> Person:
        if subject.is_account:
            self._from_account(subject)
        elif is_address(subject.key):
            self._from_address(subject.key)
        elif subject.key.startswith(VISITOR_PREFIX):
            self._from_guest(subject.key)
        else:
            self._from_file_id(subject.key)
        self.person.possible_keys -= self.person.keys
        return self.person

    def _from_account(self, account: Subject) -> None:
        self._add_account(account)
        addresses = dict.fromkeys(_linked_digests(account.key), "")
        if account.address:
            addresses[address_digest(account.address)] = account.address
        for digest, address in addresses.items():
            users = users_of_address(digest, address)
            is_shared = bool(users.accounts - {account.key}) or users.is_placeholder
            self._note_possible(users)
            if not (is_shared or self.for_access):
                self._add_address(users)
                self._add_file_ids(users)

    def _from_address(self, address: str) -> None:
        users = users_of_address(address_digest(address), address)
        self._note_possible(users)
        self._add_key(address)
        self._add_address(users)
        if not users.is_placeholder:
            self._add_file_ids(users)
            self._add_sole_account(users)

    def _from_guest(self, visitor: str) -> None:
        self._add_key(visitor)
        for account in _accounts_linked_to(visitor):
            # Signing in moved the guest's rows to the account. But a browser may be shared.
            if self.for_access:
                self.person.possible_keys.add(account)
            else:
                self._add_account(Subject.of(account))

    def _from_file_id(self, file_id: str) -> None:
        self._add_key(file_id)
        for key in _accounts_linked_to(file_alias(file_id)):
            account = Subject.of(key)
            if _is_same_customer(file_id, account):
                self._add_account(account)
            else:
                self.person.possible_keys.add(key)

        digests = _linked_digests(file_id)
        addresses = _account_addresses(digests)
        for digest in digests:
            users = users_of_address(digest, addresses.get(digest, ""))
            is_shared = len(users.file_ids) > 1 or len(users.accounts) > 1
            self._note_possible(users)
            if is_shared or _is_ambiguous(file_id):
                continue
            self._add_address(users)
            if not self.for_access:
                self._add_sole_account(users)

    def _add_key(self, key: str) -> None:
        """Adds a key, with the guest ids and the files' aliases that are linked to it."""
        self.person.keys.add(key)
        self.person.keys.update(_linked_visitors(key))

    def _add_account(self, account: Subject) -> None:
        self._add_key(account.key)
        for account_id in account.account_ids:
            self.person.aliases.add(OptOut.digest_of(account_id_alias(account_id)))
        for alias in _linked_visitors(account.key):
            file_id = alias.removeprefix(FILE_PREFIX)
            if alias.startswith(FILE_PREFIX) and _is_same_customer(file_id, account):
                self._add_key(file_id)

    def _add_sole_account(self, users: AddressUsers) -> None:
        if len(users.accounts) == 1:
            (key,) = users.accounts
            self._add_account(Subject.of(key))

    def _add_address(self, users: AddressUsers) -> None:
        self.person.aliases.add(users.digest)
        for spelling in users.spellings:
            self._add_key(spelling)

    def _add_file_ids(self, users: AddressUsers) -> None:
        for file_id in users.file_ids:
            if not (self.for_access and _is_ambiguous(file_id)):
                self._add_key(file_id)

    def _note_possible(self, users: AddressUsers) -> None:
        self.person.possible_keys |= users.spellings | users.file_ids | users.accounts


def _linked_visitors(key: str) -> list[str]:
    return list(VisitorLink.objects.filter(person=key).values_list("visitor", flat=True))


def _accounts_linked_to(visitor: str) -> list[str]:
    return list(VisitorLink.objects.filter(visitor=visitor).values_list("person", flat=True))


def _linked_digests(key: str) -> set[str]:
    return set(AddressLink.objects.filter(person=key).values_list("digest", flat=True))


def _account_addresses(digests: set[str]) -> dict[str, str]:
    """Returns the accounts' addresses that have these digests. A hash can only be matched by trying each."""
    found = {}
    if digests:
        for address in all_account_addresses():
            digest = address_digest(address)
            if digest in digests:
                found[digest] = address
    return found


def _is_ambiguous(file_id: str) -> bool:
    """Whether two files gave this id different addresses, as when two systems each have a customer 41."""
    batches = AddressLink.objects.filter(person=file_id).values_list("batch", flat=True)
    return len(set(batches)) > 1


def _is_same_customer(file_id: str, account: Subject) -> bool:
    """Whether the rows stored under an id belong to the account that some file's same id was matched to."""
    id_digests = _linked_digests(file_id)
    if id_digests:
        account_digests = _linked_digests(account.key) | {address_digest(account.address)}
        return id_digests <= account_digests
    # The match was by primary key, and an old shop's customer 41 need not be this shop's user 41.
    return file_id != account.key.rpartition(":")[2]
