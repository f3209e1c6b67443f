from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommender.models.base import KeyField


class Import(models.Model):
    """One loading of a file. Its events and ratings have its id as their `batch`."""

    class Status(models.TextChoices):
        UPLOADED = "uploaded", _("not imported yet")
        WAITING = "waiting", _("waiting")
        RUNNING = "running", _("importing")
        DONE = "done", _("imported")
        FAILED = "failed", _("failed")
        UNDOING = "undoing", _("being undone")
        UNDONE = "undone", _("undone")

    name = models.CharField(_("file"), max_length=255)
    author = models.CharField(_("by"), max_length=255, blank=True)  # empty for the command
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.UPLOADED)
    created = models.DateTimeField(_("date"), default=timezone.now)
    changed = models.DateTimeField(default=timezone.now)  # when the status last did
    progress = models.FloatField(default=0)  # from 0 to 1
    error = models.TextField(blank=True)
    options = models.JSONField(default=dict)  # `importing.Options`
    report = models.JSONField(default=dict)  # `importing.Report`
    after_event = models.BigIntegerField(default=0)  # its events have higher ids
    since = models.DateTimeField(null=True)  # the time of its oldest event that the reports count

    class Meta:
        ordering = ["-pk"]
        default_permissions = ("add", "delete", "view")
        verbose_name = _("import")
        verbose_name_plural = _("imports")

    def __str__(self) -> str:
        return self.name

    @property
    def is_busy(self) -> bool:
        return self.status in (self.Status.WAITING, self.Status.RUNNING, self.Status.UNDOING)

    @property
    def changed_nothing(self) -> bool:
        changes = (self.report.get(name) for name in ("added", "refunds", "moved"))
        return self.status == self.Status.DONE and not any(changes)

    @property
    def outcome(self) -> str:
        """Its status in words."""
        return str(_("nothing added")) if self.changed_nothing else self.get_status_display()

    @property
    def can_start(self) -> bool:
        return self.status in (self.Status.UPLOADED, self.Status.FAILED) and self.pieces.exists()

    def note(self, **values: object) -> None:
        self.__dict__.update(values)
        Import.objects.filter(pk=self.pk).update(**values)

    def move(self, status: Status, **values: object) -> bool:
        """False if someone else has changed the status first."""
        values |= {"status": status, "changed": timezone.now(), "progress": 0}
        if moved := Import.objects.filter(pk=self.pk, status=self.status).update(**values):
            self.__dict__.update(values)
        return bool(moved)


class UploadPiece(models.Model):
    """Part of a file that waits to be imported. The database is the one private place that workers share."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="pieces")
    data = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"piece {self.pk}"


class SkippedRow(models.Model):
    """Kept for a while after an upload, for the owner to download and mend."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="skipped_rows")
    person = KeyField(blank=True, db_index=True)
    number = models.IntegerField()  # of its line in the file
    cause = models.CharField(max_length=20)
    cells = models.TextField()  # a JSON list

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"line {self.number}: {self.cause}"


class Refund(models.Model):
    """What a file said was given back of a purchase: see `importing.storing.refunds`."""

    batch = models.IntegerField(db_index=True)
    person = KeyField(blank=True, db_index=True)
    event = models.BigIntegerField(db_index=True)
    quantity = models.DecimalField(max_digits=12, decimal_places=3)
    fingerprint = models.BigIntegerField(null=True, db_index=True)  # of a return; None for a running total
    before = models.DecimalField(max_digits=12, decimal_places=3)  # `Event.refunded` without any such row

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.quantity} of event {self.event}"


class ReplacedRating(models.Model):
    """A rating that an imported one has replaced, and that comes back if that import is undone."""

    person = KeyField(db_index=True)
    product = KeyField()
    value = models.FloatField()
    review = models.TextField(blank=True)
    time = models.DateTimeField()
    batch = models.IntegerField(null=True)  # the import that had brought this one

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.value:g} for {self.product}"


class SharedRows(models.Model):
    """A run of rows that an import's file held, but that were stored already.

    If the import that stored them is undone, they pass to this one.
    """

    batch = models.IntegerField(db_index=True)
    table = models.CharField(max_length=10)  # "event", "rating" or "refund"
    first = models.BigIntegerField()  # ids, both included
    last = models.BigIntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.table} {self.first} to {self.last}"


class MovedRow(models.Model):
    """A row that an import moved from a file's id to an account. It moves back if that import is undone."""

    batch = models.IntegerField(db_index=True)
    table = models.CharField(max_length=10)  # "event" or "rating"
    row = models.BigIntegerField()
    person = KeyField(db_index=True)  # the account
    former_person = KeyField(blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.table} {self.row}"
