"""Making, starting and ending a test. The admin's buttons call these, and so can a shop's code."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import combinations

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from recommender.core import config_cache
from recommender.core.algorithm_config import UnknownAlgorithmError
from recommender.core.db import atomic
from recommender.engine.terms import Purpose
from recommender.models import Arm, Experiment, Metric, Placement


def default_arms(experiment: Experiment) -> list[Arm]:
    """Returns recommendations against no widget or, where clicks decide, against best sellers."""
    control = Arm.Shows.BEST_SELLERS if experiment.goes_by_clicks else Arm.Shows.NOTHING
    return [Arm(experiment=experiment, shows=shows) for shows in (control, Arm.Shows.CURRENT)]


def create(name: str, placements: Iterable[str], arms: Sequence[Arm] = (), **fields: object) -> Experiment:
    """Creates a draft, on placements named by slug. The first arm is the control."""
    with atomic():
        experiment = Experiment.objects.create(name=name, **fields)
        experiment.placements.set(Placement.objects.get(slug=slug) for slug in placements)
        for arm in arms or default_arms(experiment):
            arm.experiment = experiment
            arm.save()
    return experiment


def start(experiment: Experiment) -> None:
    """Freezes the arms and runs the test from its start date, or now. May raise `ValidationError`."""
    with atomic():
        config_cache.touch()  # it locks one row, so two tests cannot both find a placement free
        experiment.refresh_from_db()
        if experiment.launched:
            raise ValidationError(_("This test has been started already."))
        errors = problems(experiment)
        if errors:
            raise ValidationError(errors)
        placements = experiment.placements.all()
        for arm in experiment.arms.exclude(shows=Arm.Shows.NOTHING):
            arm.frozen = {}
            for placement in placements:
                config = arm.config_for(placement)
                arm.frozen[str(placement.pk)] = [config.algorithm, config.settings]
            arm.save()
        now = timezone.now()
        experiment.launched = True
        experiment.starts = max(experiment.starts or now, now)
        if experiment.is_interleaved:
            experiment.metric = Metric.CLICKS
        experiment.save()


def stop(experiment: Experiment) -> None:
    if experiment.state in (Experiment.State.RUNNING, Experiment.State.SCHEDULED):
        experiment.ends = timezone.now()
        experiment.save(update_fields=["ends"])


def roll_out(arm: Arm) -> None:
    """Ends the test, gives every visitor what this arm had, and records that."""
    experiment = arm.experiment
    with atomic():
        stop(experiment)
        errors = list(clashes(experiment, None, timezone.now()))
        if errors:
            raise ValidationError(errors)
        for placement in experiment.placements.all():
            placement.enabled = arm.has_widget
            if arm.has_widget:
                config = arm.config_for(placement)
                placement.algorithm = config.algorithm
                placement.settings = dict(config.settings)
            placement.save()
        experiment.arms.update(rolled_out=None)
        experiment.arms.filter(pk=arm.pk).update(rolled_out=timezone.now())


def newer_roll_outs(experiment: Experiment) -> list[Arm]:
    """Returns the rolled-out arms of later tests that rolling out this test would replace."""
    later = Arm.objects.exclude(rolled_out=None).filter(experiment__starts__gt=experiment.starts)
    replaced = []
    for arm in later.select_related("experiment"):
        shared = arm.experiment.placements.filter(pk__in=experiment.placements.all())
        if any(is_in_force(arm, placement) for placement in shared):
            replaced.append(arm)
    return replaced


def is_in_force(arm: Arm, placement: Placement) -> bool:
    """Whether a placement is set to give everyone what an arm had."""
    if not arm.has_widget:
        return not placement.enabled
    return placement.enabled and placement.config == arm.config_for(placement)


def problems(experiment: Experiment) -> list[str]:
    """Why a draft cannot start now, or a started test misses visitors, in words for the owner."""
    arms, placements = list(experiment.arms.all()), list(experiment.placements.all())
    if experiment.state == Experiment.State.FINISHED:
        return []
    if experiment.launched:
        return list(_placement_problems(placements))
    return [
        *_placement_problems(placements),
        *_arm_problems(experiment, arms, placements),
        *date_problems(experiment.starts, experiment.ends),
        *clashes(experiment, experiment.starts, experiment.ends),
    ]


def date_problems(start: datetime | None, end: datetime | None) -> Iterator[str]:
    if end and end <= max(filter(None, [start, timezone.now()])):
        yield _("The end must come after the start, and lie in the future.")


def _placement_problems(placements: Sequence[Placement]) -> Iterator[str]:
    if not placements:
        yield _("Choose at least one placement.")
    for placement in placements:
        if not placement.enabled:
            yield _("“%s” is switched off.") % placement
    if not (config_cache.preferences().widgets_on and config_cache.preferences().tracking_on):
        yield _("A test needs both widgets and tracking to be switched on.")


def _arm_problems(
    experiment: Experiment, arms: Sequence[Arm], placements: Sequence[Placement]
) -> Iterator[str]:
    with_widgets = sum(arm.has_widget for arm in arms)
    if len(arms) < 2:
        yield _("A test needs at least two arms.")
    elif experiment.is_interleaved:
        if not len(arms) == with_widgets == 2:
            yield _("An interleaved test needs exactly two arms, and both must show a widget.")
        if any(placement.is_listing for placement in placements):
            yield _("Category and search pages cannot be interleaved. Split the visitors instead.")
    elif experiment.goes_by_clicks and with_widgets < len(arms):
        yield _("Nobody can click in an arm with no widget. Choose another main metric.")
    for arm in arms:
        if arm.shows in (Arm.Shows.ALGORITHM, Arm.Shows.BEST_SELLERS):
            yield from _algorithm_problems(arm, placements)
    for first, second in combinations(arms, 2):
        if first.has_widget == second.has_widget and first.configs(placements) == second.configs(placements):
            message = _("“%(first)s” and “%(second)s” would show the same. Change or remove one of them.")
            yield message % {"first": first, "second": second}


def _algorithm_problems(arm: Arm, placements: Sequence[Placement]) -> Iterator[str]:
    for placement in placements:
        try:
            algorithm = arm.config_for(placement).build()
        except (UnknownAlgorithmError, TypeError, ValueError) as error:
            yield f"{arm}: {error}"
            return
        if Purpose(placement.purpose) not in algorithm.purposes:
            yield _("%(arm)s cannot fill “%(placement)s”.") % {"arm": arm, "placement": placement}


def clashes(experiment: Experiment, start: datetime | None, end: datetime | None) -> Iterator[str]:
    """Yields a message for each other test that holds one of its placements within these dates."""
    others = Experiment.objects.unfinished().exclude(pk=experiment.pk)
    if start:
        others = others.exclude(ends__lte=start)
    if end:
        others = others.filter(starts__lt=end)
    own = set(experiment.placements.all())
    for other in others:
        shared = ", ".join(f"“{placement}”" for placement in other.placements.all() if placement in own)
        if shared:
            yield _("The test “%(test)s” is using %(placements)s.") % {"test": other, "placements": shared}
