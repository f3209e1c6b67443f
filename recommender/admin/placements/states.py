"""What shoppers get from a placement now, in an owner's words."""

from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone
from django.utils.translation import gettext as _

from recommender.admin.algorithms import serving_version, title_of
from recommender.core.config_cache import preferences
from recommender.models import Experiment, ModelVersion, Placement, TrafficTotal
from recommender.models.totals import day_of

Status = ModelVersion.Status

_UNUSED_AFTER = timedelta(days=30)


class PlacementState(NamedTuple):
    label: str
    tone: str = "plain"
    detail: str = ""
    is_training: bool = False


class PlacementStates:
    """Reads once what the states of all placements depend on."""

    def __init__(self) -> None:
        self.live = ModelVersion.objects.live()
        self.tests = running_tests()
        self.used_since = timezone.now() - _UNUSED_AFTER
        # These cover the time before `Placement.last_used` was kept, and lists that a shop has imported.
        recent = TrafficTotal.objects.filter(day__gte=day_of(self.used_since))
        self.counted_slugs = set(recent.values_list("placement", flat=True).distinct())

    def of(self, placement: Placement) -> PlacementState:
        if not placement.enabled:
            return PlacementState(_("Off"))
        if not preferences().widgets_on:
            return PlacementState(_("Off"), detail=_("All widgets are switched off."))
        if placement.is_learnt and placement.config.key not in self.live:
            return self._without_model(placement)
        if placement.is_learnt and self.live[placement.config.key].fault:
            return PlacementState(_("Model not loaded"), "bad", _("Train again, or roll back."))
        if not self._is_used(placement):
            if placement.last_used:
                return PlacementState(_("Not in use"), detail=_("No page has asked for it in 30 days."))
            return PlacementState(_("Not in use"), detail=_("No page has asked for it yet."))
        if placement.pk in self.tests:
            detail = _("“%s” decides what shoppers get.") % self.tests[placement.pk]
            return PlacementState(_("In an A/B test"), "info", detail)
        return PlacementState(_("Live"), "good")

    def _is_used(self, placement: Placement) -> bool:
        if placement.last_used and placement.last_used >= self.used_since:
            return True
        return placement.slug in self.counted_slugs

    def _without_model(self, placement: Placement) -> PlacementState:
        detail = what_serves_meanwhile(placement, self.live)
        if not self._is_used(placement):
            detail = _("No page has asked for it yet.")
        versions = ModelVersion.objects.filter(config_key=placement.config.key)
        match versions.values_list("status", flat=True).first():
            case Status.WAITING | Status.TRAINING:
                return PlacementState(_("Training"), "info", detail, is_training=True)
            case Status.FAILED:
                return PlacementState(_("Training failed"), "bad", detail)
            case Status.SKIPPED:
                return PlacementState(_("Too little data"), "warn", detail)
        return PlacementState(_("Not trained"), "warn", detail)


def running_tests() -> dict[int, Experiment]:
    """Returns the A/B test that each placement is in now, by the placement's primary key."""
    tests = {}
    for test in Experiment.objects.unfinished().prefetch_related("placements"):
        if test.state == Experiment.State.RUNNING:
            for placement in test.placements.all():
                tests[placement.pk] = test
    return tests


def what_serves_meanwhile(placement: Placement, live: dict[str, ModelVersion]) -> str:
    earlier = serving_version(placement, live)
    if earlier:
        return _("“%s” serves meanwhile.") % title_of(earlier.algorithm)
    return _("Popular products are shown meanwhile.")
