"""Retires the models that have learnt from someone who was erased, or who objects, within a set time."""

from datetime import datetime, timedelta

from django.db.models import Max, QuerySet
from django.utils import timezone

from recommender.conf import conf
from recommender.core import config_cache
from recommender.core.db import atomic
from recommender.experiments.running import configs_under_test
from recommender.models import AudienceVersion, ModelVersion, Placement, Run, Withdrawal

Status = ModelVersion.Status

_RETRAIN_AHEAD = timedelta(days=7)  # of a live model's expiry


def expire_models() -> int:
    """Retires every expired model, even a live one, and counts them. The next sweep deletes their files."""
    now = timezone.now()
    overdue = _latest_overdue_withdrawal(now)
    if overdue is not None:
        AudienceVersion.objects.filter(trained__lte=overdue).delete()
    expired = _models_expired_at(now)
    with atomic():
        version_ids = list(expired.values_list("pk", flat=True))
        if version_ids:
            versions = ModelVersion.objects.filter(pk__in=version_ids)
            versions.filter(status=Status.PUBLISHED).update(status=Status.RETIRED)
            versions.update(manifest="", message="Deleted, as it had learnt from someone who has withdrawn.")
            config_cache.touch()
    return len(version_ids)


def needs_training() -> bool:
    """Whether a live model expires within a week, and no training was tried in the last day."""
    now = timezone.now()
    expiring = set(_models_expired_at(now + _RETRAIN_AHEAD).values_list("pk", flat=True))
    if not expiring:
        return False
    trainings = Run.objects.exclude(kind=Run.Kind.COMPARISON)
    if trainings.filter(created__gt=now - timedelta(days=1)).exists():
        return False
    return not expiring.isdisjoint(_serving_version_ids())


def _serving_version_ids() -> list[int]:
    """Returns the live models that a placement or an A/B test uses."""
    config_keys = {placement.serving_key() for placement in Placement.objects.filter(enabled=True)}
    config_keys.update(config.key for config in configs_under_test())
    live = ModelVersion.objects.live()
    return [live[key].pk for key in config_keys if key in live]


def _models_expired_at(time: datetime) -> QuerySet[ModelVersion]:
    """Returns the stored models whose training began before a withdrawal that is overdue at this time."""
    latest = _latest_overdue_withdrawal(time)
    if latest is None:
        return ModelVersion.objects.none()
    return ModelVersion.objects.stored().filter(run__started__lte=latest)


def _latest_overdue_withdrawal(time: datetime) -> datetime | None:
    overdue = Withdrawal.objects.filter(time__lte=time - timedelta(days=conf.erasure_days))
    return overdue.aggregate(latest=Max("time"))["latest"]
