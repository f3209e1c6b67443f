from datetime import datetime
from typing import Self
from uuid import uuid4

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from recommender.models.base import CachedConfig


class Preferences(CachedConfig):
    """The one row of choices that hold for the whole shop."""

    widgets_on = models.BooleanField(_("show widgets"), default=True)
    tracking_on = models.BooleanField(_("track visitors"), default=True)
    attribution_days = models.PositiveSmallIntegerField(
        _("attribution window in days"),
        default=7,
        validators=[MinValueValidator(1), MaxValueValidator(90)],
        help_text=_("A purchase is credited to a widget if that product was clicked there within this time."),
    )
    train_every_hours = models.PositiveSmallIntegerField(
        _("hours between trainings"),
        default=24,
        validators=[MaxValueValidator(24 * 30)],
        help_text=_("0 trains only when you ask."),
    )
    train_at_hour = models.PositiveSmallIntegerField(
        _("hour of the day to train at"),
        default=3,
        validators=[MaxValueValidator(23)],
        help_text=_("From 0 to 23, in the shop's time zone. More frequent trainings count from this hour."),
    )
    revision = models.UUIDField(default=uuid4, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = _("preferences")

    def __str__(self) -> str:
        return str(_("Preferences"))

    @classmethod
    def load(cls) -> Self:
        return cls.objects.filter(pk=1).first() or cls(pk=1)


class Watermark(models.Model):
    """How far a recurring job has come."""

    name = models.CharField(max_length=50, primary_key=True)
    time = models.DateTimeField()

    class Meta:
        db_table = "recommender_bookmark"

    def __str__(self) -> str:
        return self.name

    @classmethod
    def read(cls, name: str) -> datetime | None:
        return cls.objects.filter(name=name).values_list("time", flat=True).first()

    @classmethod
    def write(cls, name: str, time: datetime) -> None:
        cls.objects.update_or_create(name=name, defaults={"time": time})
