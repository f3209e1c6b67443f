"""Imports as lines of text."""

from collections.abc import Iterator

from recommender.importing import Report
from recommender.importing.errors import printable
from recommender.models import Import

_MAX_UNUSED_COLUMNS = 20


def report_lines(report: Report, users: str | None) -> list[str]:
    return [*_reading(report), *_result(report, users), *skip_lines(report), _next_step(report)]


def refusal_lines(report: Report) -> list[str]:
    return ["No row of the file could be used.", *_reading(report), *skip_lines(report)]


def _reading(report: Report) -> Iterator[str]:
    yield f"Read {report.rows:,} rows ({report.form})."
    names = [
        f"{role}={printable(report.header[place])}"
        for role, place in report.columns.items()
        if role != "paid_share"  # our own
    ]
    yield f"Columns: {', '.join(names)}."
    unused = report.unused_columns()
    if unused:
        ending = ", ..." if len(unused) > _MAX_UNUSED_COLUMNS else "."
        yield f"Not used: {', '.join(map(printable, unused[:_MAX_UNUSED_COLUMNS]))}{ending}"
    if report.statuses:
        counts = (
            f"{printable(word)}={meaning} ({rows:,})" for _column, word, rows, meaning in report.statuses
        )
        yield f"Statuses: {', '.join(counts)}."
    yield from report.remarks


def _result(report: Report, users: str | None) -> Iterator[str]:
    added = ", ".join(f"{count:,} {label}" for label, count in report.additions())
    yield f"{'Added' if report.batch else 'Would add'} {added or 'nothing'}."
    counts = {
        "Already there": report.known,
        f"Of these, {'moved' if report.batch else 'to move'} to their accounts": report.moved,
        "Older ratings replaced": report.replaced,
        f"Returns and refunds {'taken' if report.batch else 'to take'} off purchases": report.refunds,
        "Addresses tied to their customers": 0 if report.added else report.linked,
        "Stored rows erased, as their customer was erased under another key": report.erased,
    }
    yield from (f"{label}: {count:,}." for label, count in counts.items() if count)
    if report.added and not report.batch:
        revenue = f" Revenue: {report.revenue_text}." if report.revenue else ""
        yield f"Orders: {report.orders:,}. Customers: {report.customers:,}.{revenue}"
    if users:
        yield f"Customers matched to accounts by {users}: {report.accounts:,}."


def skip_lines(report: Report) -> Iterator[str]:
    if report.skipped:
        yield f"Skipped {report.total_skipped:,}:"
    for cause, count, examples in report.causes():
        places = [f"line {line} ({value})" if value else f"line {line}" for line, value in examples]
        if 0 < len(places) < count:
            places.append("...")
        yield f"  {count:,} {cause}: {', '.join(places)}".removesuffix(": ")


def _next_step(report: Report) -> str:
    if not report.batch:
        return "This was a dry run: nothing was stored."
    if report.changes_nothing:
        return "Nothing has changed."
    return (
        f"To learn from it, run recommender_train. To take it back: recommender_import --undo {report.batch}"
    )


def history_lines() -> list[str]:
    lines = []
    for batch in Import.objects.reverse():
        added = Report(**batch.report).total_added
        lines.append(
            f"{batch.pk:>5}  {batch.created:%Y-%m-%d %H:%M}  {batch.outcome:<17}{added:>12,}  {batch.name}"
        )
    return lines or ["Nothing has been imported."]
