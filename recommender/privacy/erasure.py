"""Forgetting a person, and their objection to profiling."""

import json
from typing import Any

from django.utils import timezone

from recommender.core.db import atomic
from recommender.core.errors import log_errors
from recommender.identity.addresses import address_digest, is_address
from recommender.identity.opt_outs import objects_to_profiling, save_erasures, save_objections
from recommender.identity.people import Person, Subject, person_for_opt_out
from recommender.identity.records import erase_rows, rows_of
from recommender.identity.visitors import customer_key
from recommender.models import (
    AddressLink,
    ConfirmedVisitor,
    Enrolment,
    Event,
    Experiment,
    HistoryRemoval,
    MovedRow,
    OptOut,
    Rating,
    Refund,
    ReplacedRating,
    SkippedRow,
    VisitorLink,
    Withdrawal,
)
from recommender.privacy.uploads import discard_small_uploads

# What an objector keeps: their history, and the rows that say whose it is and that it counts.
_KEPT_ON_OBJECTION = (
    Event,
    Rating,
    Refund,
    ReplacedRating,
    MovedRow,
    VisitorLink,
    AddressLink,
    ConfirmedVisitor,
)


def forget(person: Any) -> int:
    """Erases a user, a key or an address, keeps their past out of later imports, and counts the rows."""
    deleted = erase(Subject.of(person))
    discard_small_uploads()
    return deleted


def erase(subject: Subject) -> int:
    """Erases the rows under all of the subject's keys in one transaction, and returns their number."""
    now = timezone.now()
    with atomic():
        # This comes first, as SQLite waits for its lock only if a transaction begins by writing.
        Withdrawal.objects.create()
        person = person_for_opt_out(subject)
        save_erasures(OptOut(digest, erased_until=now) for digest in person.digests)
        return erase_rows(person.keys, now) + _erase_skipped_rows(subject, person)


def _erase_skipped_rows(subject: Subject, person: Person) -> int:
    """Deletes the skipped rows that hold their address but not their key, as a malformed row may."""
    address = subject.address or subject.key
    if not (is_address(address) and address_digest(address) in person.digests):
        return 0
    return SkippedRow.objects.filter(cells__icontains=json.dumps(address)).delete()[0]


def has_objection(person: Any) -> bool:
    """Whether a user or a key objects to profiling. It is safe to call on every page.

    The answer is False for an anonymous user, and while our tables cannot be read.
    """
    with log_errors("read an objection"):
        key = customer_key(person)
        return bool(key) and objects_to_profiling(key)
    return False


def set_objection(person: Any, objects: bool) -> None:
    """Records or withdraws an objection to profiling.

    An objector's history is kept, unused, so that they can change their mind. What we made of it is deleted.
    """
    found = person_for_opt_out(Subject.of(person))
    with atomic():
        if objects:
            Withdrawal.objects.create()
            tables = rows_of(found.keys)
            HistoryRemoval.record(tables[Event].count() + tables[Rating].count())
            # A finished test's figures rest on these, until its report is final and they are deleted anyway.
            tables[Enrolment] = tables[Enrolment].filter(experiment__in=Experiment.objects.unfinished())
            for model, rows in tables.items():
                if model not in _KEPT_ON_OBJECTION:
                    rows.delete()
        save_objections(found.digests, objects)
