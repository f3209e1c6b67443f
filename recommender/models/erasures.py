from datetime import datetime

from django.db import models
from django.utils import timezone


class PendingErasure(models.Model):
    """A deleted user whose rows are yet to be erased.

    This is the one table of ours that stays in the users' database, so that it is written in the
    transaction that deletes the user, even while our own database is down.
    """

    subject = models.JSONField()  # the fields of `identity.people.Subject`

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"erasure {self.pk}"


class HistoryRemoval(models.Model):
    """Counts the events and ratings that left the training data on purpose, as by pruning or erasure.

    Training keeps a model back if most of the history has vanished. These rows tell it what to expect.
    """

    time = models.DateTimeField(default=timezone.now, db_index=True)
    count = models.BigIntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.count} at {self.time}"

    @classmethod
    def record(cls, count: int) -> None:
        if count:
            cls.objects.create(count=count)

    @classmethod
    def total_since(cls, time: datetime) -> int:
        return int(cls.objects.filter(time__gte=time).aggregate(total=models.Sum("count"))["total"] or 0)
