"""Stores what a caller has reported, all or none, and each thing once."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.db.models import Model
from django.utils import timezone
from rest_framework.exceptions import AuthenticationFailed

from recommender.api.callers import Caller
from recommender.api.reported import Reported
from recommender.database import atomic, impatient
from recommender.models import Event, StaleDay, VisitorLink
from recommender.models.base import fingerprint
from recommender.models.totals import day_of
from recommender.optouts import Gate, objects_to_profiling
from recommender.reports import totals
from recommender.tracking import pages
from recommender.tracking.writing import write
from recommender.visitors import VISITOR_PREFIX

_LATE = timedelta(minutes=10)  # the totals may have passed a row that is older


def store(reports: Sequence[Reported], caller: Caller) -> None:
    """When it returns, each is committed, or has an obstacle."""
    if not (reports := _unhindered(reports)):
        return
    originals = _originals(reports, caller)
    with impatient():
        _follow_links(reports, caller)
        _ask_gate(reports)
        rows = [row for report in _unhindered(originals) for row in _rows(report)]
        with atomic():
            write(rows)
            _tell_totals(_unhindered(originals))
            for report in _unhindered(originals):
                if report.slot:
                    pages.note_seen(report.person, [report.slot[0]])


def _unhindered(reports: Sequence[Reported]) -> list[Reported]:
    return [report for report in reports if not report.obstacle]


def _originals(reports: Sequence[Reported], caller: Caller) -> list[Reported]:
    """Marks rows with their keys. A key is one caller's, for one person, so none can swallow another's."""
    sender = caller.user.pk if caller.is_server else ""
    first: dict[object, Reported] = {}
    for report in reports:
        key = report.fields.get("idempotency_key")
        mark = fingerprint("api", repr((str(sender), report.person, key))) if key else None
        if isinstance(report.row, Event):
            report.row.fingerprint = mark
        first.setdefault(report if mark is None else mark, report)
    return list(first.values())


def _follow_links(reports: Sequence[Reported], caller: Caller) -> None:
    """A guest's token must not write to the account: the device may have changed hands."""
    visitors = {report.person for report in reports if report.person.startswith(VISITOR_PREFIX)}
    accounts = dict(VisitorLink.objects.filter(visitor__in=visitors).values_list("visitor", "person"))
    if caller.person in accounts:
        raise AuthenticationFailed("This visitor has signed in. Use the customer's token, or get a new one.")
    for report in reports:
        report.belongs_to(accounts.get(report.person, report.person))


def _ask_gate(reports: Sequence[Reported]) -> None:
    orders = filter(None, (report.fields.get("order") for report in reports))
    gate = Gate.of((report.person for report in reports), orders)
    for report in reports:
        if not gate.admits(report.person, report.time, getattr(report.row, "order", None)):
            report.obstacle = "objection" if objects_to_profiling(report.person) else "erased"


def _rows(report: Reported) -> Iterator[Model]:
    """A view that a list led to is also its click, as on a page."""
    if report.row:
        yield report.row
    if report.slot and report.kind != "seen":
        if click := pages.click_row(report.person, *report.slot):
            click.time = report.time
            yield click
        elif not report.row:
            report.obstacle = "unknown_list"


def _tell_totals(reports: Sequence[Reported]) -> None:
    StaleDay.note(report.time for report in reports if report.kind == "cart")
    times = [report.time for report in reports if report.slot]
    if times and min(times) < timezone.now() - _LATE:
        totals.rewind(day_of(min(times)))
