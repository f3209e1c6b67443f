from datetime import datetime
from hashlib import sha256

from django.db import models
from django.utils import timezone

from recommender.models.base import CachedConfig, KeyField


class VisitorLink(models.Model):
    """Says whose account a guest turned out to have, for an order that is paid after they signed in."""

    visitor = KeyField(unique=True)
    person = KeyField()
    time = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["person"], name="recommender_link_person")]
        permissions = [("act_for_customers", "Can act for any customer through the API")]

    def __str__(self) -> str:
        return f"{self.visitor} is {self.person}"


class ConfirmedVisitor(models.Model):
    """A guest whose browser has sent our cookie back: see `recommender.identity.counting`."""

    person = KeyField(primary_key=True)
    time = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.person


class OptOut(CachedConfig):
    """A person who was erased or who objects to profiling, or an erased order. Only a hash names them."""

    digest = models.CharField(max_length=64, primary_key=True)
    # Nothing that is dated between these times may be stored again. Only an order has the first.
    erased_from = models.DateTimeField(null=True)
    erased_until = models.DateTimeField(null=True)
    objects_to_profiling = models.BooleanField(default=False, db_index=True)

    def __str__(self) -> str:
        return self.digest

    def refuses(self, time: datetime) -> bool:
        is_erased = self.erased_until is not None and (self.erased_from or time) <= time <= self.erased_until
        return is_erased or self.objects_to_profiling

    @staticmethod
    def digest_of(person: str) -> str:
        """Unkeyed, since a new SECRET_KEY must not bring anyone back."""
        return sha256(f"person:{person}".encode()).hexdigest()

    @staticmethod
    def digest_of_order(order: str) -> str:
        return sha256(f"order:{order}".encode()).hexdigest()


class Withdrawal(models.Model):
    """Someone was erased or began to object at this time, so the models from before it have to go."""

    time = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return str(self.time)
