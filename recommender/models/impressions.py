from secrets import randbits
from time import time_ns
from uuid import UUID

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommender.models.base import KeyField


def timely_id() -> UUID:
    """A version 7 UUID: links can carry it before the row is written, and it sorts by time in an index."""
    high, low = divmod(randbits(74), 2**62)
    return UUID(int=(time_ns() // 1_000_000) << 80 | 7 << 76 | high << 64 | 2 << 62 | low)


class Fallback(models.TextChoices):
    """Why a list holds products that its algorithm did not choose."""

    NONE = "", _("no fallback")
    UNTRAINED = "untrained", _("the algorithm has no model yet")
    BROKEN = "broken", _("the model could not be used")
    SHORT = "short", _("the algorithm had too few available products to offer")
    BUSY = "busy", _("the server was too busy")


class Impression(models.Model):
    """One list that was served to one person."""

    id = models.UUIDField(primary_key=True, default=timely_id, editable=False)
    person = KeyField(_("person"))
    placement = models.CharField(_("placement"), max_length=50)
    algorithm = models.CharField(_("algorithm"), max_length=50)
    products = models.JSONField(_("products"))  # keys, in the order shown
    filled = models.SmallIntegerField(_("products from the fallback"), default=0)
    fallback = models.CharField(_("cause of the fallback"), max_length=12, choices=Fallback, blank=True)
    seen = models.BooleanField(_("came on screen"), default=False)
    time = models.DateTimeField(_("time"), default=timezone.now, db_index=True)

    class Meta:
        verbose_name = _("impression")
        verbose_name_plural = _("impressions")
        indexes = [models.Index(fields=["person", "time"], name="recommender_impression_shown")]

    def __str__(self) -> str:
        return f"{self.placement} at {self.time}"


class Click(models.Model):
    """`person` is whoever followed the link, who need not be the one it was served to."""

    impression = models.UUIDField()
    position = models.SmallIntegerField(_("position"))  # from 0
    person = KeyField(_("person"))
    product = KeyField(_("product"))
    placement = models.CharField(_("placement"), max_length=50)
    algorithm = models.CharField(_("algorithm"), max_length=50)
    time = models.DateTimeField(_("time"), default=timezone.now, db_index=True)

    class Meta:
        verbose_name = _("click")
        verbose_name_plural = _("clicks")
        constraints = [
            models.UniqueConstraint(fields=["person", "impression", "position"], name="recommender_one_click")
        ]
        indexes = [models.Index(fields=["impression", "position"], name="recommender_click_link")]

    def __str__(self) -> str:
        return f"{self.product} in {self.placement}"
