"""Stores what a caller has reported, all or none, and each thing once."""

from collections.abc import Iterator, Sequence

from django.db.models import Model
from django.utils import timezone
from rest_framework.exceptions import AuthenticationFailed

from recommender.api.callers import Caller
from recommender.api.submissions import Submission
from recommender.core.db import atomic, db_timeout
from recommender.engine.terms import Route
from recommender.identity.opt_outs import OptOutFilter, objects_to_profiling
from recommender.identity.visitors import VISITOR_PREFIX
from recommender.models import Event, StaleDay, VisitorLink
from recommender.models.base import fingerprint
from recommender.models.totals import day_of
from recommender.reports import totals
from recommender.tracking import pages
from recommender.tracking.refunds import is_refund, refunded_lines
from recommender.tracking.writing import write


def store(submissions: Sequence[Submission], caller: Caller) -> None:
    """Commits the submissions. Each one that is left out gets an `untracked_reason`."""
    submissions = _tracked(submissions)
    if not submissions:
        return
    originals = _without_repeats(submissions, caller)
    with db_timeout():
        _follow_links(submissions, caller)
        _apply_opt_outs(submissions)
        rows = [row for submission in _tracked(originals) for row in _rows(submission)]
        with atomic():
            write(rows)
            _mark_unknown_orders(submissions)
            _mark_totals_stale(_tracked(originals))
            for submission in _tracked(originals):
                if submission.slot:
                    pages.mark_seen(submission.person, [submission.slot[0]])


def _tracked(submissions: Sequence[Submission]) -> list[Submission]:
    return [submission for submission in submissions if not submission.untracked_reason]


def _without_repeats(submissions: Sequence[Submission], caller: Caller) -> list[Submission]:
    """Returns the first submission with each idempotency key, and makes that key its row's fingerprint.

    A key is scoped to its caller and person, so that one caller's key cannot suppress another's event.
    """
    sender = caller.user.pk if caller.is_server else ""
    first: dict[object, Submission] = {}
    for submission in submissions:
        key = submission.fields.get("idempotency_key")
        mark = fingerprint("api", repr((str(sender), submission.person, key))) if key else None
        if isinstance(submission.row, Event):
            submission.row.fingerprint = mark
        first.setdefault(submission if mark is None else mark, submission)
    return list(first.values())


def _follow_links(submissions: Sequence[Submission], caller: Caller) -> None:
    """Moves guests' submissions to the accounts that they have joined.

    The guest's own token is refused instead, since the device may have changed hands.
    """
    visitors = {one.person for one in submissions if one.person.startswith(VISITOR_PREFIX)}
    accounts = dict(VisitorLink.objects.filter(visitor__in=visitors).values_list("visitor", "person"))
    if caller.person in accounts:
        raise AuthenticationFailed("This visitor has signed in. Use the customer's token, or get a new one.")
    for submission in submissions:
        submission.belongs_to(accounts.get(submission.person, submission.person))


def _apply_opt_outs(submissions: Sequence[Submission]) -> None:
    orders = filter(None, (submission.fields.get("order") for submission in submissions))
    opt_outs = OptOutFilter.of((submission.person for submission in submissions), orders)
    for submission in submissions:
        if not opt_outs.admits(submission.person, submission.time, getattr(submission.row, "order", None)):
            submission.untracked_reason = "objection" if objects_to_profiling(submission.person) else "erased"


def _rows(submission: Submission) -> Iterator[Model]:
    """Yields a submission's own row, and its click if it carries a recommendation's token."""
    row = submission.row
    click = None
    if submission.slot and submission.kind != "seen":
        click = pages.click_row(submission.person, *submission.slot)
        if isinstance(row, Event) and submission.kind == "view" and pages.is_from_widget(click):
            row.route = Route.WIDGET.value
        if click is None and row is None:
            submission.untracked_reason = "unknown_list"
    if row:
        yield row
    if click:
        click.time = submission.time
        yield click


def _mark_unknown_orders(submissions: Sequence[Submission]) -> None:
    for submission in _tracked(submissions):
        row = submission.row
        if isinstance(row, Event) and is_refund(row) and not refunded_lines(row):
            submission.untracked_reason = "unknown_order"


def _mark_totals_stale(submissions: Sequence[Submission]) -> None:
    StaleDay.note(submission.time for submission in submissions if submission.kind == "cart")
    times = [submission.time for submission in submissions if submission.slot]
    if times and min(times) < timezone.now() - StaleDay.GRACE:
        totals.rewind(day_of(min(times)))
