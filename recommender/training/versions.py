"""Which of the stored models are kept, and which one is live."""

from collections import Counter
from datetime import timedelta

from django.utils import timezone

from recommender.core import config_cache
from recommender.core.db import atomic
from recommender.models import ModelVersion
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
        newer = ModelVersion.objects.published().filter(recipe=version.recipe, pk__gt=version.pk)
        newer.update(status=Status.ROLLED_BACK)
        config_cache.touch()


def retire_old_versions() -> None:
    """Of each config, three published models keep their files, and the newest that is not published.

    A config that nothing uses keeps them for a month.
    """
    _retire_outdated_versions()
    needed, long_ago = {config.key for config in needed_configs()}, timezone.now() - _KEEP_UNUSED
    kept: Counter[tuple[str, bool]] = Counter()
    for version in ModelVersion.objects.stored().select_related("run").order_by("-pk"):
        is_published = version.status == Status.PUBLISHED
        kept[version.recipe, is_published] += 1
        is_unused = version.recipe not in needed and version.run.created < long_ago
        if is_unused or kept[version.recipe, is_published] > (KEPT_VERSIONS if is_published else 1):
            unchanged = ModelVersion.objects.filter(pk=version.pk, status=version.status)
            unchanged.update(manifest="", status=Status.RETIRED if is_published else version.status)
            config_cache.touch()


def _retire_outdated_versions() -> None:
    """A published model of an older format stays until it has been trained again, as the reminder of that."""
    attempts = ModelVersion.objects.filter(format__gte=MODEL_FORMAT)
    settled = set(
        attempts.filter(status__in=[Status.PUBLISHED, Status.SKIPPED]).values_list("recipe", flat=True)
    )
    outdated = ModelVersion.objects.outdated()
    outdated.filter(status=Status.PUBLISHED, recipe__in=settled).update(status=Status.RETIRED)
    outdated.exclude(status=Status.PUBLISHED).update(manifest="")
