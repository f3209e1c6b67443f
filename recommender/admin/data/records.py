"""The records that are, or may be, one customer's, as far as this member of staff may see them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Count
from django.http import HttpRequest

from recommender.admin.search import customer_names, may_see_accounts
from recommender.identity.accounts import accounts_of
from recommender.identity.addresses import is_address
from recommender.identity.people import Subject, person_for_opt_out
from recommender.identity.records import keys_with_history
from recommender.models import Event, Rating

_MAX_POSSIBLE = 50  # a placeholder address may have thousands


class Record(NamedTuple):
    """What is stored under one key."""

    key: str
    name: str
    row_count: int  # of events and ratings


@dataclass
class OtherRecords:
    """A customer's records under other keys than the one that was asked for."""

    linked: list[Record] = field(default_factory=list)  # erasing the customer covers these
    possible: list[Record] = field(default_factory=list)  # they share an address, and may be someone else's
    hidden_count: int = 0  # of records that would tell which account has which address

    def __bool__(self) -> bool:
        return bool(self.linked or self.possible or self.hidden_count)


def other_records(request: HttpRequest, key: str) -> OtherRecords:
    subject = Subject.of(key)
    person = person_for_opt_out(subject)
    linked = sorted(keys_with_history(person.keys - {key}))
    possible = sorted(keys_with_history(person.possible_keys))[:_MAX_POSSIBLE]
    hidden = hidden_keys(request, subject, [*linked, *possible])
    return OtherRecords(
        linked=_records(request, [other for other in linked if other not in hidden]),
        possible=_records(request, [other for other in possible if other not in hidden]),
        hidden_count=len(hidden),
    )


def hidden_keys(request: HttpRequest, subject: Subject, keys: list[str]) -> set[str]:
    """Returns those keys that would tie an account to an address, for staff who may not view accounts."""
    if may_see_accounts(request):
        return set()
    if subject.is_account:
        return {key for key in keys if is_address(key)}
    if is_address(subject.key):
        return set(accounts_of(keys))
    return set()


def _records(request: HttpRequest, keys: list[str]) -> list[Record]:
    counts = dict.fromkeys(keys, 0)
    for model in (Event, Rating):
        for key, count in model.objects.filter(person__in=keys).values_list("person").annotate(Count("pk")):
            counts[key] += count
    names = customer_names(request, keys)
    return [Record(key, names[key], counts[key]) for key in keys]
