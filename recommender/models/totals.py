"""What the reports read. None of it names a person, so it stays when raw rows are pruned or erased."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommender.models.base import KeyField


def day_of(time: datetime) -> date:
    """Returns the day in the shop's time zone, whichever zone the current request has activated."""
    if time.tzinfo is None:
        return time.date()
    return timezone.localdate(time, timezone.get_default_timezone())


class TrafficTotal(models.Model):
    """The lists and clicks of a day or, until that day is over, of a part of it."""

    day = models.DateField(db_index=True)
    since = models.DateTimeField()
    placement = KeyField(max_length=50)
    algorithm = KeyField(max_length=50)
    fallback = models.CharField(max_length=12, blank=True)
    impressions = models.BigIntegerField(default=0)
    seen = models.BigIntegerField(default=0)
    clicks = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.placement} since {self.since}"


class SalesTotal(models.Model):
    """The sum of a day's attributions. Its permission opens the overview."""

    day = models.DateField(db_index=True)
    placement = KeyField(max_length=50)
    algorithm = KeyField(max_length=50)
    currency = models.CharField(max_length=12, blank=True)
    carts = models.BigIntegerField(default=0)
    orders = models.BigIntegerField(default=0)
    revenue = models.DecimalField(max_digits=32, decimal_places=4, default=0)

    class Meta:
        default_permissions = ("view",)
        verbose_name = verbose_name_plural = _("overview")

    def __str__(self) -> str:
        return f"{self.placement} on {self.day}"


class Attribution(models.Model):
    """Ties a cart addition or an order line to the widget whose click came before it.

    It is stored so that a late refund can still correct the totals once the click has been pruned.
    """

    event = models.BigIntegerField(primary_key=True)
    day = models.DateField(db_index=True)
    placement = KeyField(max_length=50)
    algorithm = KeyField(max_length=50)
    wait = models.DurationField()  # since the click
    imported = models.BooleanField(default=False)
    currency = models.CharField(max_length=12, blank=True)
    carts = models.SmallIntegerField(default=0)
    orders = models.SmallIntegerField(default=0)  # 1 for one line of each order
    revenue = models.DecimalField(max_digits=32, decimal_places=4, default=0)

    class Meta:
        db_table = "recommender_credit"
        default_permissions = ()

    def __str__(self) -> str:
        return f"event {self.event} for {self.placement}"


class StaleDay(models.Model):
    """A day whose sales have changed since they may have been counted."""

    # Younger rows need no note: every roll-up reads at least this far back.
    GRACE = timedelta(minutes=10)

    day = models.DateField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.day)

    @classmethod
    def note(cls, times: Iterable[datetime]) -> None:
        """Marks the days of events that have just been written or changed, given their times."""
        late = timezone.now() - cls.GRACE
        days = {day_of(time) for time in times if time < late}
        StaleDay.objects.bulk_create(StaleDay(day=day) for day in days)
