"""Stores each test's report, and decides when it is computed again and when it is final."""

from datetime import datetime, timedelta

from django.db.models import Exists, Min, OuterRef, QuerySet
from django.utils import timezone

from recommender.core.db import atomic
from recommender.core.errors import log_errors
from recommender.experiments.figures import DAYS_BEFORE, Report
from recommender.models import Experiment, Placement, StoredReport

SETTLING = timedelta(days=30)  # for so long after the end, late orders and refunds still count

_RECOUNT_AFTER = timedelta(hours=1)
_SHOWN_FOR = 2 * _RECOUNT_AFTER  # so that the tick, and not the owner, waits for a large test to be counted
LARGE_TEST_VISITORS = 100_000


def report_of(experiment: Experiment) -> StoredReport:
    """Returns an up-to-date report or, for a large test, the one that the last tick computed."""
    stored = _stored(experiment)
    is_large = stored and sum(Report.from_json(stored.figures).visitors) >= LARGE_TEST_VISITORS
    if stored and is_large and not _is_due(stored, experiment, _SHOWN_FOR):
        return stored
    return refresh(experiment)


def refresh_reports() -> None:
    """Computes the reports that are due, for the periodic tick. It loads numpy only if a report is due."""
    for experiment in _unsettled():
        with log_errors(f"report on the test {experiment.pk}"):
            stored = _stored(experiment)
            if not stored or _is_due(stored, experiment, _RECOUNT_AFTER):
                refresh(experiment)


def clicks_needed_since() -> datetime | None:
    """Returns the time from which clicks must be kept, because a test has yet to count them."""
    covers_end = _reports(made__gte=OuterRef("ends"))
    return _begun().exclude(Exists(covers_end)).aggregate(first=Min("starts"))["first"]


def purchases_needed_since() -> datetime | None:
    """Returns the time from which purchases must be kept, because a test has not settled yet."""
    start = _unsettled().aggregate(first=Min("starts"))["first"]
    if start is None:
        return None
    return start - timedelta(days=DAYS_BEFORE)


def is_needed_by_a_test(placement: Placement) -> bool:
    """Whether a test of the placement is waiting, is running or has not settled yet."""
    launched = Experiment.objects.filter(launched=True, placements=placement)
    return launched.exclude(Exists(_reports(is_final=True))).exists()


def refresh(experiment: Experiment) -> StoredReport:
    """Computes and stores a test's report, unless it is final."""
    from recommender.experiments.analysis import analyse
    from recommender.experiments.observations import read_observations

    now = timezone.now()
    stored = _stored(experiment)
    if stored and stored.is_final:
        return stored
    if stored and _covers_end(stored, experiment):
        at_end = Report.from_json(stored.figures)
        report = analyse(experiment, read_observations(experiment, at_end.clickers)).with_clicks_of(at_end)
    else:
        report = analyse(experiment, read_observations(experiment))
    return keep(experiment, report, made=now)


def keep(experiment: Experiment, report: Report, *, made: datetime) -> StoredReport:
    """Stores a report. Once the test has settled the report is final, and the enrolments are deleted."""
    settling = timedelta() if experiment.is_interleaved else SETTLING
    is_final = experiment.ends is not None and experiment.ends + settling <= made
    fields = {"figures": report.to_json(), "made": made, "is_final": is_final}
    stored = StoredReport.objects.filter(experiment=experiment)
    with atomic():
        StoredReport.objects.bulk_create(
            [StoredReport(experiment=experiment, **fields)], ignore_conflicts=True
        )
        # Another process may have made it final meanwhile, and deleted the rows that this one was reading.
        stored.filter(is_final=False, made__lte=made).update(**fields)
        if is_final:
            experiment.enrolments.all().delete()
            experiment.interleavings.all().delete()
        return stored.get()


def _begun() -> QuerySet[Experiment]:
    return Experiment.objects.filter(launched=True, starts__lte=timezone.now())


def _unsettled() -> QuerySet[Experiment]:
    return _begun().exclude(Exists(_reports(is_final=True)))


def _reports(**conditions: object) -> QuerySet[StoredReport]:
    return StoredReport.objects.filter(experiment=OuterRef("pk"), **conditions)


def _stored(experiment: Experiment) -> StoredReport | None:
    return StoredReport.objects.filter(experiment=experiment).first()


def _covers_end(stored: StoredReport, experiment: Experiment) -> bool:
    return experiment.ends is not None and stored.made >= experiment.ends


def _is_due(stored: StoredReport, experiment: Experiment, after: timedelta) -> bool:
    has_just_ended = experiment.state == Experiment.State.FINISHED and not _covers_end(stored, experiment)
    return has_just_ended or stored.made + after <= timezone.now()
