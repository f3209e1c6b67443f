"""A model names nobody, but it has learnt from everybody. After a withdrawal its days are counted."""

from datetime import datetime, timedelta

from django.db.models import Max, QuerySet
from django.utils import timezone

from recommender.conf import conf
from recommender.core import config_cache
from recommender.core.db import atomic
from recommender.experiments.running import configs_under_test
from recommender.models import ModelVersion, Placement, Run, Withdrawal

Status = ModelVersion.Status

_NOTICE = timedelta(days=7)


def expire_models() -> int:
    """Gives up every model that is past its time, even a live one. The next sweep deletes its files."""
    expired = _from_before_withdrawals(until=_deadline())
    with atomic():
        numbers = list(expired.values_list("pk", flat=True))
        if numbers:
            versions = ModelVersion.objects.filter(pk__in=numbers)
            versions.filter(status=Status.PUBLISHED).update(status=Status.RETIRED)
            versions.update(manifest="", message="Deleted, as it had learnt from someone who has withdrawn.")
            config_cache.touch()
    return len(numbers)


def needs_training() -> bool:
    """Whether a model that serves expires within a week, and no training was tried in the last day."""
    expiring = set(_from_before_withdrawals(until=_deadline() + _NOTICE).values_list("pk", flat=True))
    trainings = Run.objects.exclude(kind=Run.Kind.COMPARISON)
    if not expiring or trainings.filter(created__gt=timezone.now() - timedelta(days=1)).exists():
        return False
    published = ModelVersion.objects.published().values_list("pk", flat=True)
    recipes = {placement.serving_key() for placement in Placement.objects.filter(enabled=True)}
    recipes |= {recipe.key for recipe in configs_under_test()}
    return any(published.filter(recipe=recipe).first() in expiring for recipe in recipes)


def _deadline() -> datetime:
    return timezone.now() - timedelta(days=conf.erasure_days)


def _from_before_withdrawals(until: datetime) -> QuerySet[ModelVersion]:
    latest = Withdrawal.objects.filter(time__lte=until).aggregate(latest=Max("time"))["latest"]
    stored = ModelVersion.objects.stored()
    return stored.filter(run__started__lte=latest) if latest else stored.none()
