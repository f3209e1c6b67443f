"""Moves a file's lines from the stage into our tables, a small step at a time."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from recommender.core.db import analyze, insert
from recommender.engine.terms import Kind
from recommender.identity.file_customers import extend_opt_outs, link_customers, repeat_erasures
from recommender.importing.errors import Cause
from recommender.importing.lines import CANCELLED, RETURN, Line, Skip
from recommender.importing.report import Report
from recommender.importing.stage import Stage
from recommender.importing.storing.duplicates import Duplicate, DuplicateFinder
from recommender.importing.storing.moving import Move, move, ratings_to_move
from recommender.importing.storing.ratings import StoredRatings, save_ratings
from recommender.importing.storing.refunds import RefundUpdater
from recommender.importing.storing.returns import apply_returns, stored_returns
from recommender.importing.storing.sharing import share
from recommender.models import Event, Rating, Refund

LINES_PER_STEP = 5000
_RETURNS_STEP = 500
_LARGE = 150_000  # rows, beside which analysing their table takes little time
_STORED = Line._fields.index("number")


def store(stage: Stage, report: Report) -> Iterator[int]:
    """Yields how many lines each step took. If the report has no batch, they are only counted in it."""
    yield from _store_events(stage, report)
    yield from _store_returns(stage, report)
    yield from _store_ratings(stage, report)
    yield from _store_customers(stage, report)
    if not report.batch:
        report.orders, report.customers, report.revenue = stage.summary()


def _store_customers(stage: Stage, report: Report) -> Iterator[int]:
    """Records which ids, addresses and accounts are one person, and applies their opt-outs to all of them."""
    matched_names: set[str] = set()
    for customers in stage.customers(LINES_PER_STEP):
        matched_names.update(customer.name for customer in customers if customer.has_account)
        if report.batch:
            report.linked += link_customers(customers, report.batch)
        yield 0
    report.accounts = len(matched_names)
    if report.batch:
        for customers in stage.customers(LINES_PER_STEP):
            report.erased += extend_opt_outs(customers)
            yield 0
        repeat_erasures(report.batch, since=stage.created)


def _store_events(stage: Stage, report: Report) -> Iterator[int]:
    span = stage.span()
    if not span:
        return
    # An export with statuses shows each order as it stands now, which may be after an edit.
    may_change = bool({"status", "payment_status", "line_status", "net_quantity"} & report.columns.keys())
    finder = DuplicateFinder(span, stage.original, orders_may_change=may_change)
    for lines in stage.events(LINES_PER_STEP):
        duplicates = finder.find(lines)
        new = lines
        if duplicates:
            new = [line for line in lines if line.fingerprint not in duplicates]
            known = [(line, duplicates[line.fingerprint]) for line in lines if line.fingerprint in duplicates]
            _update_stored(known, stage, report)
        stage.add("returns", [line for line in new if line.kind == CANCELLED])
        for kind, count in Counter(line.kind for line in new if line.kind != CANCELLED).items():
            report.add(Kind(kind).name.lower(), count)
        if report.batch:
            rows = [line[:_STORED] for line in new if line.kind != CANCELLED]
            insert(Event, Line._fields[:_STORED], rows, batch=report.batch)
        yield len(lines)
    # Returns are about to be looked up, and after a large file so is whatever comes next.
    if report.batch and report.total_added > (LINES_PER_STEP if stage.count("returns") else _LARGE):
        analyze(Event)


def _update_stored(known: list[tuple[Line, Duplicate]], stage: Stage, report: Report) -> None:
    """Applies what lines say about the events that stand for them: a refund, or the customer's account."""
    fetched = [(line, duplicate.event) for line, duplicate in known if duplicate.event]
    updater = RefundUpdater([event for _line, event in fetched])
    refunds = sum(
        updater.add_total(event, _refunded_total(line, event), report.batch or 0) for line, event in fetched
    )
    report.refunds += refunds
    report.known += len(known) - refunds

    imported = [(line, duplicate) for line, duplicate in known if duplicate.batch]
    moves = []
    names = stage.names_of_accounts(line.person for line, _duplicate in imported)
    for line, duplicate in imported:
        if duplicate.person in names.get(line.person, ()):
            moves.append(Move(duplicate.pk, duplicate.person, line.person))
    report.moved += len(moves)

    if report.batch:
        updater.save()
        share(Event, [duplicate.pk for line, duplicate in imported if line.kind != CANCELLED], report.batch)
        move(Event, moves, report.batch)
    else:
        stage.add("duplicates", [(line.fingerprint,) for line, _duplicate in known])


def _refunded_total(line: Line, event: Event) -> Decimal:
    """An imported line that has shrunk was partly refunded. The shop may just split its own differently."""
    if line.kind == CANCELLED:
        return event.quantity
    shrunk = event.quantity - Decimal(line.quantity) if event.batch else 0
    return Decimal(line.refunded) + max(shrunk, 0)


def _store_returns(stage: Stage, report: Report) -> Iterator[int]:
    cancelled = stage.cancelled_lines()
    for lines in stage.returns(_RETURNS_STEP):
        stored = stored_returns(lines)
        known = set(stored.values())
        new = [line for line in lines if line.fingerprint not in known]
        # A dry run has not stored the purchases, and so takes each return to have one.
        unmatched = [line for line in new if line.kind != RETURN]
        if report.batch:
            unmatched = apply_returns(new, report.batch, cancelled)
            share(Refund, stored, report.batch)
        report.known += len(lines) - len(new)
        report.refunds += len(new) - len(unmatched)
        stage.add("skips", [_skip(line) for line in unmatched])
        yield sum(line.kind == RETURN for line in lines)


def _skip(line: Line) -> Skip:
    cause = Cause.STRAY_RETURN if line.kind == RETURN else Cause.CANCELLED
    return Skip(line.number, cause.value, "", line.person, line.cells)


def _store_ratings(stage: Stage, report: Report) -> Iterator[int]:
    ratings = StoredRatings()
    for lines in stage.ratings(LINES_PER_STEP):
        moves = ratings_to_move(lines, stage.names_of_accounts(line.person for line in lines))
        report.moved += len(moves)
        if report.batch:
            move(Rating, list(moves.values()), report.batch)
        new, newer, same = ratings.sort(lines)
        if moves:  # a dry run has not moved them
            new = [line for line in new if (line.person, line.product) not in moves]
        report.add("rating", len(new) + len(newer))
        report.replaced += len(newer)
        report.known += len(lines) - len(new) - len(newer)
        if report.batch:
            save_ratings(new, newer, report.batch)
            share(Rating, same, report.batch)
        else:
            stage.add("raters", [(line.person,) for line in [*new, *newer.values()]])
        yield len(lines)
    if report.batch and report.added.get("rating", 0) > _LARGE:
        analyze(Rating)
