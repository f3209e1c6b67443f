from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommender.core.algorithm_config import AlgorithmConfig
from recommender.models.base import CachedConfig

# Raise this when a release changes what a model's files hold. Older models are then trained again.
MODEL_FORMAT = 2


class Run(models.Model):
    """One training of one or more configs, or one comparison. Runs take turns."""

    class Kind(models.TextChoices):
        FULL = "full", _("full training")
        PARTIAL = "partial", _("partial training")
        COMPARISON = "comparison", _("comparison")

    class Status(models.TextChoices):
        WAITING = "waiting", _("waiting")
        RUNNING = "running", _("running")
        SUCCEEDED = "succeeded", _("succeeded")
        FAILED = "failed", _("failed")

    kind = models.CharField(_("kind"), max_length=10, choices=Kind, default=Kind.FULL)
    algorithms = models.JSONField(default=list)  # those to compare; none stands for all
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.WAITING)
    spread = models.BooleanField(default=False)  # whether each version has a task of its own
    progress = models.FloatField(_("progress"), default=0)  # from 0 to 1
    step = models.CharField(_("step"), max_length=200, blank=True)
    error = models.TextField(_("error"), blank=True)
    lacked_data = models.BooleanField(default=False)  # it failed only because the shop has too little history
    created = models.DateTimeField(_("asked for"), default=timezone.now)
    started = models.DateTimeField(_("started"), null=True)
    finished = models.DateTimeField(_("finished"), null=True)
    events = models.BigIntegerField(_("events"), default=0)
    customers = models.IntegerField(_("customers"), default=0)
    products = models.IntegerField(_("products"), default=0)

    class Meta:
        ordering = ["-pk"]
        verbose_name = _("training run")
        verbose_name_plural = _("training runs")

    def __str__(self) -> str:
        return _("Run %(number)s") % {"number": self.pk}

    @property
    def step_text(self) -> str:
        """The step for an owner: it may begin with an algorithm's name or key, which becomes its title."""
        key, colon, step = self.step.partition(": ")
        if not colon:
            return self.step
        return f"{AlgorithmConfig(key.partition(':')[0]).title}: {step}"

    @property
    def duration(self) -> timedelta | None:
        return (self.finished or timezone.now()) - self.started if self.started else None


class Versions(models.QuerySet["ModelVersion"]):
    def stored(self) -> Self:
        return self.exclude(manifest="")

    def outdated(self) -> Self:
        """Those whose files an earlier release wrote, in a format that this one does not read."""
        return self.stored().filter(format__lt=MODEL_FORMAT)

    def usable(self) -> Self:
        """Those that can be made live."""
        return self.stored().filter(format__gte=MODEL_FORMAT)

    def published(self) -> Self:
        """Newest first. A config's first is its live model, and the others stand by."""
        return self.usable().filter(status=ModelVersion.Status.PUBLISHED).order_by("-pk")

    def live(self) -> dict[str, "ModelVersion"]:
        """Each config's live model, by the config's key."""
        return {version.config_key: version for version in self.published().reverse()}

    def unfinished(self) -> Self:
        return self.filter(status__in=[ModelVersion.Status.WAITING, ModelVersion.Status.TRAINING])


class ModelVersion(CachedConfig):
    """What became of one config in one run, with the model itself while that is kept."""

    class Status(models.TextChoices):
        WAITING = "waiting", _("waiting")
        TRAINING = "training", _("training")
        PUBLISHED = "published", _("published")
        KEPT_BACK = "kept-back", _("kept back")
        SKIPPED = "skipped", _("not enough data")
        FAILED = "failed", _("failed")
        ROLLED_BACK = "rolled-back", _("rolled back")
        RETIRED = "retired", _("retired")

    run = models.ForeignKey(Run, models.CASCADE, related_name="versions")
    config_key = models.CharField(max_length=70, db_index=True)  # `AlgorithmConfig.key`
    algorithm = models.CharField(_("algorithm"), max_length=50)
    settings = models.JSONField(default=dict)
    status = models.CharField(_("status"), max_length=12, choices=Status, default=Status.WAITING)
    message = models.TextField(_("message"), blank=True)  # why it was not published
    fault = models.TextField(_("fault"), blank=True)  # why a worker could not load it
    notes = models.JSONField(default=dict)  # validation scores, and the algorithm's own notes
    seconds = models.FloatField(_("seconds to train"), default=0)
    trained = models.DateTimeField(_("trained"), null=True)
    refreshed = models.DateTimeField(_("refreshed"), null=True)
    last_event = models.BigIntegerField(default=0)  # the highest ids that it has taken in
    last_rating = models.BigIntegerField(default=0)
    format = models.SmallIntegerField(default=0)
    manifest = models.CharField(max_length=80, blank=True)  # a stored file, which names the others

    objects = Versions.as_manager()

    class Meta:
        ordering = ["-pk"]
        verbose_name = _("model")
        verbose_name_plural = _("models")

    def __str__(self) -> str:
        return f"{self.algorithm} #{self.pk}"

    @property
    def config(self) -> AlgorithmConfig:
        return AlgorithmConfig(self.algorithm, self.settings)


class Chunk(models.Model):
    """A piece of a model's file, where models are stored in the database."""

    name = models.CharField(max_length=80)
    index = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "index"], name="recommender_one_chunk")]

    def __str__(self) -> str:
        return f"{self.name} [{self.index}]"


class Lock(models.Model):
    """Held by one piece of work at a time, for as long as that keeps renewing it."""

    name = models.CharField(max_length=50, primary_key=True)
    holder = models.CharField(max_length=200)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
