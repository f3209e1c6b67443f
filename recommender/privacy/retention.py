"""Deletes what has been kept for long enough."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from time import perf_counter, sleep

from django.db.models import QuerySet
from django.utils import timezone

from recommender.conf import conf
from recommender.engine.terms import Kind
from recommender.experiments.reports import clicks_needed_since, purchases_needed_since, refresh_reports
from recommender.identity.counting import unused_confirmations
from recommender.models import Click, Event, Impression, Preferences, Rating, Refund, ReplacedRating
from recommender.models.totals import day_of
from recommender.privacy import pending
from recommender.privacy.expiry import expire_models
from recommender.privacy.uploads import discard_uploads
from recommender.reports import totals
from recommender.reports.days import midnight

BATCH = 900
MAX_LATENESS = timedelta(days=7)  # of an event that the API takes, whose day is then counted again

_BROWSING = [Kind.VIEW.value, Kind.WISHLIST.value, Kind.CART.value]


def prune() -> dict[str, int]:
    """Finishes postponed erasures, gives up expired models and deletes old rows. Counts each."""
    done = {"people": pending.forget_all(), "uploads": discard_uploads(), "models": expire_models()}
    totals.roll_up()
    refresh_reports()
    _delete(unused_confirmations())
    return done | {name: _delete(rows) for name, rows in _old_rows()}


def _old_rows() -> Iterator[tuple[str, QuerySet]]:
    if conf.retention_days is not None:
        before = _horizon(conf.retention_days)
        yield "events", Event.objects.filter(kind__in=_BROWSING, time__lt=before)
        yield "impressions", Impression.objects.filter(time__lt=before)
        yield "clicks", Click.objects.filter(time__lt=min(before, clicks_needed_since() or before))
    if conf.purchase_retention_days is not None:
        before = _horizon(conf.purchase_retention_days)
        counted = min(before, purchases_needed_since() or before)
        purchases = Event.objects.filter(kind=Kind.PURCHASE.value, time__lt=counted)
        yield "refunds", Refund.objects.filter(event__in=purchases.values("pk"))
        yield "purchases", purchases
        yield "ratings", Rating.objects.filter(time__lt=before)
        yield "replaced ratings", ReplacedRating.objects.filter(time__lt=before)


def _horizon(days: int) -> datetime:
    """A midnight, so that no day is counted again from a part of its rows."""
    for_totals = MAX_LATENESS + timedelta(days=Preferences.load().attribution_days)
    return midnight(day_of(timezone.now() - max(timedelta(days=days), for_totals)))


def _delete(rows: QuerySet) -> int:
    """Each batch is a transaction of its own, and leaves the table to others for as long as it took."""
    deleted = 0
    while batch := list(rows.values_list("pk", flat=True)[:BATCH]):
        started = perf_counter()
        deleted += rows.filter(pk__in=batch).delete()[0]
        sleep(perf_counter() - started)
    return deleted
