"""Which of the stored models are kept, and which one is live."""

from collections import Counter

from recommender import live
from recommender.database import atomic
from recommender.models import ModelVersion

Status = ModelVersion.Status

KEPT_VERSIONS = 3


def make_live(version: ModelVersion) -> None:
    """Rolls back to an earlier model, or publishes one that was kept back or rolled back."""
    if not version.manifest:
        raise ValueError(f"The files of {version} are no longer kept.")
    with atomic():
        newer = ModelVersion.objects.published().filter(recipe=version.recipe, pk__gt=version.pk)
        newer.update(status=Status.ROLLED_BACK)
        ModelVersion.objects.filter(pk=version.pk).update(status=Status.PUBLISHED)
        live.touch()


def retire_old_versions() -> None:
    """Of each recipe, three published models keep their files, and the newest that is not published."""
    kept: Counter[tuple[str, bool]] = Counter()
    for version in ModelVersion.objects.exclude(manifest="").order_by("-pk"):
        is_published = version.status == Status.PUBLISHED
        kept[version.recipe, is_published] += 1
        if kept[version.recipe, is_published] > (KEPT_VERSIONS if is_published else 1):
            version.manifest, version.status = "", Status.RETIRED if is_published else version.status
            version.save(update_fields=["manifest", "status"])
