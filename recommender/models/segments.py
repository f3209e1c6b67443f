from django.db import models
from django.utils.translation import gettext_lazy as _

from recommender.models.base import KeyField


class Segment(models.Model):
    """A cluster of customers or a group of products. Each training run replaces them all."""

    class Of(models.TextChoices):
        CUSTOMERS = "customers", _("customer segment")
        PRODUCTS = "products", _("product group")

    of = models.CharField(_("kind"), max_length=10, choices=Of)
    number = models.SmallIntegerField(_("number"))  # from 1, the largest first
    size = models.IntegerField(_("size"))  # guests count here, but are not kept as members
    reachable = models.IntegerField(null=True)  # members who had an e-mail address when it was made
    products = models.JSONField(_("typical products"))  # each a "key" and a "title"
    brands = models.JSONField(_("brands"))
    keywords = models.JSONField(_("keywords"))
    made = models.DateTimeField(_("made"))
    current = models.BooleanField(default=False)  # False while its members are being written

    class Meta:
        ordering = ["of", "number"]
        verbose_name = _("segment")
        verbose_name_plural = _("segments")

    def __str__(self) -> str:
        return f"{self.get_of_display().capitalize()} {self.number}"

    def member_keys(self) -> "models.QuerySet":
        """The keys of its customers, or of its products."""
        if self.of == self.Of.CUSTOMERS:
            return self.customers.order_by("pk").values_list("person", flat=True)
        return self.grouped.order_by("pk").values_list("product", flat=True)


class SegmentMember(models.Model):
    segment = models.ForeignKey(Segment, models.CASCADE, related_name="customers")
    person = KeyField()

    class Meta:
        indexes = [models.Index(fields=["person"], name="recommender_member_person")]

    def __str__(self) -> str:
        return self.person


class GroupMember(models.Model):
    segment = models.ForeignKey(Segment, models.CASCADE, related_name="grouped")
    product = KeyField()

    def __str__(self) -> str:
        return self.product
