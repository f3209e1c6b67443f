"""Deletes what has been kept for long enough."""

from datetime import datetime, timedelta
from time import perf_counter, sleep

from django.db.models import Min, QuerySet
from django.utils import timezone

from recommender.conf import conf
from recommender.engine.terms import Kind
from recommender.experiments.reports import clicks_needed_since, purchases_needed_since, refresh_reports
from recommender.identity.addresses import unused_spellings
from recommender.identity.counting import unused_confirmations
from recommender.models import (
    Click,
    Event,
    EventEdit,
    HistoryRemoval,
    Import,
    ModelVersion,
    Preferences,
    Rating,
    Refund,
    ReplacedRating,
    SavedRanking,
    ServedPage,
    Watermark,
)
from recommender.models.totals import day_of
from recommender.privacy import pending
from recommender.privacy.expiry import expire_models
from recommender.privacy.uploads import discard_uploads
from recommender.reports import totals
from recommender.reports.days import midnight

MAX_LATENESS = timedelta(days=7)  # of an event that the API takes, whose day is then counted again

_BATCH_SIZE = 900
_BROWSING_KINDS = (Kind.VIEW, Kind.WISHLIST, Kind.CART)
_BROWSING_PRUNED = "browsing pruned"


def prune() -> dict[str, int]:
    """Finishes pending erasures, and deletes expired models and old rows. Returns a count of each."""
    counts = {"people": pending.forget_all(), "uploads": discard_uploads(), "models": expire_models()}
    totals.roll_up()
    refresh_reports()
    _delete_in_batches(unused_confirmations())
    _delete_in_batches(_unneeded_removals())
    _delete_in_batches(SavedRanking.objects.filter(time__lt=timezone.now() - SavedRanking.KEPT_FOR))
    _delete_in_batches(EventEdit.objects.filter(time__lt=timezone.now() - EventEdit.KEPT_FOR))
    if conf.retention_days is not None:
        counts |= _prune_browsing(_cutoff(conf.retention_days))
    if conf.purchase_retention_days is not None:
        counts |= _prune_purchases(_cutoff(conf.purchase_retention_days))
    _delete_in_batches(unused_spellings(), order_by="id")
    return counts


def _prune_browsing(cutoff: datetime) -> dict[str, int]:
    clicks_cutoff = min(cutoff, clicks_needed_since() or cutoff)
    return {
        "events": _prune_browsing_events(cutoff),
        "impressions": _prune_impressions(cutoff),
        "clicks": _delete_in_batches(Click.objects.filter(time__lt=clicks_cutoff)),
    }


def _prune_impressions(cutoff: datetime) -> int:
    pages = ServedPage.objects.before(cutoff)
    impressions = sum(count.impressions for count in pages.count_impressions())
    _delete_in_batches(pages, order_by="id")
    return impressions


def _prune_browsing_events(cutoff: datetime) -> int:
    """Deletes old views, wishes and cart additions. An imported one ages from the day of its import."""
    recent_imports = Import.objects.filter(created__gte=cutoff)
    # Passing over a large import's old rows is slow, so it is done once for each cutoff, and not every tick.
    has_recent_imports = recent_imports.exists()
    if has_recent_imports and Watermark.read(_BROWSING_PRUNED) == cutoff:
        return 0

    deleted = 0
    for kind in _BROWSING_KINDS:
        events = Event.objects.filter(kind=kind.value, time__lt=cutoff)
        deleted += _delete_in_batches(events.exclude(batch__in=recent_imports.values("pk")))
    if has_recent_imports:
        Watermark.write(_BROWSING_PRUNED, cutoff)
    return deleted


def _prune_purchases(cutoff: datetime) -> dict[str, int]:
    purchases_cutoff = min(cutoff, purchases_needed_since() or cutoff)
    purchases = Event.objects.filter(kind=Kind.PURCHASE.value, time__lt=purchases_cutoff)
    refunds = Refund.objects.filter(event__in=purchases.values("pk"))
    return {
        "refunds": _delete_in_batches(refunds, order_by="pk"),
        "purchases": _delete_in_batches(purchases),
        "ratings": _delete_in_batches(Rating.objects.filter(time__lt=cutoff)),
        "replaced ratings": _delete_in_batches(ReplacedRating.objects.filter(time__lt=cutoff)),
    }


def _unneeded_removals() -> QuerySet[HistoryRemoval]:
    """Returns the counts of removed history that are older than every model, so that no training asks."""
    versions = ModelVersion.objects.stored() | ModelVersion.objects.unfinished()
    oldest = versions.aggregate(oldest=Min("run__created"))["oldest"]
    return HistoryRemoval.objects.filter(time__lt=oldest or timezone.now())


def _cutoff(days: int) -> datetime:
    """Returns the time before which rows go. It is a midnight, so that no day is recounted from a part."""
    needed_for_totals = MAX_LATENESS + timedelta(days=Preferences.load().attribution_days)
    return midnight(day_of(timezone.now() - max(timedelta(days=days), needed_for_totals)))


def _delete_in_batches(rows: QuerySet, order_by: str = "time") -> int:
    """Deletes the rows and returns their number.

    Each batch is a transaction of its own, and then leaves the table to others for as long as it took.
    """
    deleted = 0
    remaining = rows
    while True:
        batch = dict(remaining.order_by(order_by).values_list("pk", order_by)[:_BATCH_SIZE])
        if not batch:
            return deleted
        started = perf_counter()
        count, _ = rows.filter(pk__in=batch).delete()
        if rows.model in (Event, Rating):
            HistoryRemoval.record(count)
        deleted += count
        # The next batch starts where this one ended, so that the rows which stay are passed over only once.
        remaining = rows.filter(**{f"{order_by}__gte": max(batch.values())})
        sleep(perf_counter() - started)
