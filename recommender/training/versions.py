"""Which of the stored models are kept, and which one is live."""

from collections import Counter
from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from recommender.core import config_cache
from recommender.core.db import atomic
from recommender.models import Event, ModelVersion, Rating
from recommender.models.training import MODEL_FORMAT
from recommender.training.plans import needed_configs

Status = ModelVersion.Status

KEPT_VERSIONS = 3

_KEEP_UNUSED = timedelta(days=30)


def make_live(version: ModelVersion) -> None:
    """Rolls back to an earlier model, or publishes one that was kept back or rolled back."""
    with atomic():
        if not ModelVersion.objects.usable().filter(pk=version.pk).update(status=Status.PUBLISHED):
            raise ValueError(f"The files of {version} are no longer kept.")
        newer = ModelVersion.objects.published().filter(config_key=version.config_key, pk__gt=version.pk)
        if newer.update(status=Status.ROLLED_BACK):
            _skip_history_so_far(version)
        config_cache.touch()


def _skip_history_so_far(version: ModelVersion) -> None:
    """Has refreshes take in only what comes after a rollback.

    Otherwise the next one would teach the model the very events that made its successor worse.
    """
    last_event = Event.objects.aggregate(last=Max("pk"))["last"] or 0
    last_rating = Rating.objects.aggregate(last=Max("pk"))["last"] or 0
    ModelVersion.objects.filter(pk=version.pk).update(
        last_event=max(last_event, version.last_event), last_rating=max(last_rating, version.last_rating)
    )


def retire_old_versions() -> None:
    """Gives up the files of old models, which the next `store.sweep` deletes.

    Of each configuration, three published models keep their files, and the newest that is not published.
    A configuration that nothing uses keeps them for a month.
    """
    _retire_outdated_versions()
    needed = {config.key for config in needed_configs()}
    unused_before = timezone.now() - _KEEP_UNUSED
    seen: Counter[tuple[str, bool]] = Counter()
    for version in ModelVersion.objects.stored().select_related("run").order_by("-pk"):
        is_published = version.status == Status.PUBLISHED
        seen[version.config_key, is_published] += 1
        limit = KEPT_VERSIONS if is_published else 1
        is_unused = version.config_key not in needed and version.run.created < unused_before
        if is_unused or seen[version.config_key, is_published] > limit:
            _retire(version)


def _retire(version: ModelVersion) -> None:
    status = Status.RETIRED if version.status == Status.PUBLISHED else version.status
    # The filter spares a version that the owner has just made live.
    ModelVersion.objects.filter(pk=version.pk, status=version.status).update(manifest="", status=status)
    config_cache.touch()


def _retire_outdated_versions() -> None:
    """Retires models of an older format. A published one stays until it has been trained again."""
    attempts = ModelVersion.objects.filter(format__gte=MODEL_FORMAT)
    settled = set(
        attempts.filter(status__in=[Status.PUBLISHED, Status.SKIPPED]).values_list("config_key", flat=True)
    )
    outdated = ModelVersion.objects.outdated()
    outdated.filter(status=Status.PUBLISHED, config_key__in=settled).update(status=Status.RETIRED)
    outdated.exclude(status=Status.PUBLISHED).update(manifest="")
