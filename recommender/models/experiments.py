from collections.abc import Iterable
from datetime import datetime
from secrets import token_hex
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommender.core.algorithm_config import TRENDING, AlgorithmConfig
from recommender.models.base import CachedConfig, KeyField
from recommender.models.placements import Placement

_FROZEN = _("A test cannot be changed once it has started. Stop it and make another.")


def new_salt() -> str:
    return token_hex(8)


class Metric(models.TextChoices):
    REVENUE = "revenue", _("revenue per visitor")
    CONVERSION = "conversion", _("conversion")
    ITEMS = "items", _("items per visitor")
    ORDER_VALUE = "order-value", _("order value")
    CLICKS = "clicks", _("click rate")


class Experiments(models.QuerySet["Experiment"]):
    def unfinished(self) -> Self:
        """Those that run now or are set to."""
        return self.filter(launched=True).exclude(ends__lte=timezone.now())


class Experiment(CachedConfig):
    """An A/B test. Its first arm is the control."""

    class Method(models.TextChoices):
        SPLIT = "split", _("Split: each visitor gets one arm, and what they buy is compared")
        INTERLEAVED = "interleaved", _("Interleaved: two algorithms share each list, and clicks are compared")

    class State(models.TextChoices):
        DRAFT = "draft", _("not started")
        SCHEDULED = "scheduled", _("scheduled")
        RUNNING = "running", _("running")
        FINISHED = "finished", _("finished")

    FROZEN_FIELDS = ("method", "metric", "starts", "salt", "launched")

    name = models.CharField(_("name"), max_length=100)
    method = models.CharField(_("method"), max_length=12, choices=Method, default=Method.SPLIT)
    placements = models.ManyToManyField(Placement, related_name="experiments", verbose_name=_("placements"))
    metric = models.CharField(
        _("main metric"),
        max_length=12,
        choices=Metric,
        default=Metric.REVENUE,
        help_text=_("The verdict rests on this one. An interleaved test always goes by clicks."),
    )
    target = models.PositiveSmallIntegerField(
        _("smallest lift that matters, in %"),
        default=10,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
        help_text=_("It sets how long the test should run. Half the lift takes four times the visitors."),
    )
    starts = models.DateTimeField(
        _("start"), blank=True, null=True, help_text=_("Leave it empty to start when you press Start.")
    )
    ends = models.DateTimeField(
        _("end"), blank=True, null=True, help_text=_("Leave it empty to run until you press Stop.")
    )
    launched = models.BooleanField(default=False, editable=False)
    salt = models.CharField(max_length=32, default=new_salt, editable=False)

    objects = Experiments.as_manager()

    class Meta:
        ordering = ["-pk"]
        verbose_name = _("A/B test")
        verbose_name_plural = _("A/B tests")

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        stored = Experiment.objects.filter(pk=self.pk, launched=True).first() if self.pk else None
        if stored and any(getattr(stored, name) != getattr(self, name) for name in self.FROZEN_FIELDS):
            raise ValidationError(_FROZEN)
        super().save(*args, **kwargs)

    @property
    def state(self) -> State:
        now = timezone.now()
        if not (self.launched and self.starts):
            return self.State.DRAFT
        if self.ends and self.ends <= now:
            return self.State.FINISHED
        return self.State.RUNNING if self.starts <= now else self.State.SCHEDULED

    @property
    def is_interleaved(self) -> bool:
        return self.method == self.Method.INTERLEAVED

    @property
    def goes_by_clicks(self) -> bool:
        return self.is_interleaved or self.metric == Metric.CLICKS

    def period(self) -> tuple[datetime, datetime]:
        """The time that it has run for, so far."""
        now = timezone.now()
        end = min(self.ends or now, now)
        return min(self.starts or end, end), end


class Arm(models.Model):
    """What one group of visitors gets in the test's placements."""

    class Shows(models.TextChoices):
        NOTHING = "nothing", _("No widget")
        CURRENT = "current", _("Recommendations")
        BEST_SELLERS = "best-sellers", _("Best sellers")
        ALGORITHM = "algorithm", _("An algorithm of your choice")

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="arms")
    name = models.CharField(_("name"), max_length=100, blank=True)
    shows = models.CharField(_("shows"), max_length=12, choices=Shows, default=Shows.CURRENT)
    algorithm = models.CharField(_("algorithm"), max_length=50, blank=True)
    settings = models.JSONField(default=dict, blank=True)
    share = models.PositiveSmallIntegerField(
        _("share of visitors"), default=50, validators=[MinValueValidator(1), MaxValueValidator(100)]
    )
    # Algorithm and settings by placement id, as of the start: editing a placement does not change the arm.
    frozen = models.JSONField(default=dict, editable=False)
    rolled_out = models.DateTimeField(null=True, editable=False)  # of a test's arms, at most one has it

    class Meta:
        ordering = ["pk"]
        verbose_name = _("arm")
        verbose_name_plural = _("arms")
        default_permissions = ()  # those of the test cover it

    def __str__(self) -> str:
        if not self.name and self._is_shops_own_order():
            return str(_("The shop’s own order"))
        return self.name or self.choice or str(self.get_shows_display())

    def save(self, *args: Any, **kwargs: Any) -> None:
        self._require_draft()
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> Any:
        self._require_draft()
        return super().delete(*args, **kwargs)

    def _is_shops_own_order(self) -> bool:
        """Whether this is the arm with no recommendations in a test of category and search pages alone."""
        if self.has_widget or not self.experiment_id:
            return False
        return {placement.is_listing for placement in self.experiment.placements.all()} == {True}

    def _require_draft(self) -> None:
        if Experiment.objects.filter(pk=self.experiment_id, launched=True).exists():
            raise ValidationError(_FROZEN)

    @property
    def choice(self) -> str:
        """The chosen algorithm, if any, with the settings that tell it from another arm's."""
        return self.algorithm and str(AlgorithmConfig(self.algorithm, self.settings))

    @property
    def has_widget(self) -> bool:
        return self.shows != self.Shows.NOTHING

    def config_for(self, placement: Placement) -> AlgorithmConfig:
        """For an arm that has a widget."""
        if frozen := self.frozen.get(str(placement.pk)):
            return AlgorithmConfig(*frozen)
        if self.shows == self.Shows.ALGORITHM:
            return AlgorithmConfig(self.algorithm, self.settings)
        return TRENDING if self.shows == self.Shows.BEST_SELLERS else placement.config

    def configs(self, placements: Iterable[Placement]) -> list[AlgorithmConfig]:
        """Those that need a model."""
        return [self.config_for(one) for one in placements if one.is_learnt and self.has_widget]


class Enrolment(models.Model):
    """A person's place in a test, from the moment that one of its widgets was first due to them."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="enrolments", db_index=False)
    person = KeyField(_("person"))
    arm = models.SmallIntegerField(_("arm"))  # its position, from 0
    time = models.DateTimeField(_("time"), default=timezone.now)
    as_guest = models.BooleanField(_("enrolled as a guest"), default=False)
    crossed = models.BooleanField(_("met another arm on another device"), default=False)
    met_fallback = models.BooleanField(_("got a fallback instead of the arm's list"), default=False)

    class Meta:
        verbose_name = _("enrolment")
        verbose_name_plural = _("enrolments")
        constraints = [
            models.UniqueConstraint(fields=["person", "experiment"], name="recommender_one_enrolment")
        ]
        indexes = [models.Index(fields=["experiment", "arm", "time"], name="recommender_enrolment_arm")]

    def __str__(self) -> str:
        return f"{self.person} in arm {self.arm}"


class Interleaving(models.Model):
    """Which arm picked each product of an impression."""

    NOBODY = "-"

    impression = models.UUIDField(primary_key=True)
    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="interleavings")
    teams = models.CharField(max_length=Placement.MAX_COUNT)  # by position: "0", "1" or NOBODY

    def __str__(self) -> str:
        return self.teams


class StoredReport(models.Model):
    """A test's latest figures. They name nobody, and outlive the rows that they were made from."""

    experiment = models.OneToOneField(
        Experiment, models.CASCADE, primary_key=True, related_name="stored_report"
    )
    figures = models.TextField()  # JSON with infinities, which no database's JSON type takes
    made = models.DateTimeField()
    is_final = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Report of {self.made}"
