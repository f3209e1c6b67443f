from collections.abc import Iterable
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.db import models
from django.db.models.functions import Cast
from django.db.models.lookups import Exact
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommender.engine.terms import Kind, Route
from recommender.models.base import KeyField, choices

# An event's quantity less its refunds, for queries. `Event.net_quantity` is the same for a loaded row.
NET_QUANTITY = Cast(models.F("quantity") - models.F("refunded"), models.FloatField())
HAS_NET_QUANTITY = models.Q(quantity__gt=models.F("refunded"))


def is_kind(kind: Any) -> Exact:
    """Returns a filter by kind, for a query on one person's events.

    Adding 0 keeps the planner off the (kind, time) index, so that it uses (person, time).
    """
    return Exact(models.F("kind") + 0, kind)


class Event(models.Model):
    """A view, a wish, a cart addition or an order line. Ratings have their own table."""

    person = KeyField(_("person"), blank=True)  # a customer's or a visitor's key; empty for a nameless order
    product = KeyField(_("product"))  # the parent's key
    kind = models.SmallIntegerField(_("kind"), choices=choices(kind for kind in Kind if kind != Kind.RATING))
    time = models.DateTimeField(_("time"), default=timezone.now)

    route = models.SmallIntegerField(_("reached by"), choices=choices(Route), default=Route.UNKNOWN.value)
    seconds = models.FloatField(_("reading time"), default=0)

    order = KeyField(_("order"), blank=True, null=True)
    line = KeyField(_("order line"), blank=True)
    variant = KeyField(_("variant"), blank=True)
    quantity = models.DecimalField(_("quantity"), max_digits=12, decimal_places=3, default=1)
    refunded = models.DecimalField(_("quantity refunded"), max_digits=12, decimal_places=3, default=0)
    price = models.DecimalField(_("unit price"), max_digits=18, decimal_places=4, blank=True, null=True)
    currency = models.CharField(_("currency"), max_length=12, blank=True)

    fingerprint = models.BigIntegerField(unique=True, null=True, editable=False)
    batch = models.IntegerField(null=True, editable=False)  # the import that brought it

    class Meta:
        verbose_name = _("event")
        verbose_name_plural = _("events")
        indexes = [
            models.Index(fields=["person", "time"], name="recommender_event_person"),
            models.Index(fields=["kind", "time"], name="recommender_event_time"),
            models.Index(fields=["order"], name="recommender_event_order"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.product}"

    @property
    def net_quantity(self) -> Decimal:
        return self.quantity - self.refunded


class EventEdit(models.Model):
    """Says that a stored event of this person was changed, as by a refund.

    Workers keep long histories in memory (`serving/history_cache.py`). They notice rows that come and go by
    themselves, but whoever changes a stored event's quantities must `record` it afterwards.
    """

    KEPT_FOR = timedelta(hours=1)  # longer than a worker keeps a history

    person = KeyField(_("person"), db_index=True)
    time = models.DateTimeField(_("time"), default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.person} at {self.time}"

    @classmethod
    def record(cls, events: Iterable[Event]) -> None:
        people = {event.person for event in events if event.person}
        EventEdit.objects.bulk_create(EventEdit(person=person) for person in people)


class Rating(models.Model):
    """A person's latest rating of a product, on the catalogue's scale."""

    MAX_REVIEW = 10_000

    person = KeyField(_("person"))
    product = KeyField(_("product"))
    value = models.FloatField(_("rating"))
    review = models.TextField(_("review"), blank=True)
    time = models.DateTimeField(_("time"), default=timezone.now, db_index=True)
    batch = models.IntegerField(null=True, editable=False)

    class Meta:
        verbose_name = _("rating")
        verbose_name_plural = _("ratings")
        constraints = [models.UniqueConstraint(fields=["person", "product"], name="recommender_one_rating")]

    def __str__(self) -> str:
        return f"{self.value:g} for {self.product}"
