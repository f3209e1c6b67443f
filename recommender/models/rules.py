from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from recommender.catalog import Item
from recommender.engine.filters import InCategory
from recommender.models.base import KeyField, Steering
from recommender.models.listings import Listing
from recommender.models.placements import Placement

_SENTENCES = {
    "pin": _("Pin %(what)s"),
    "boost": _("Boost %(what)s"),
    "bury": _("Bury %(what)s"),
    "block": _("Block %(what)s"),
    "price": _("Show %(what)s only at prices from %(low)s to %(high)s"),
    "cap": _("Show at most %(limit)s %(what)s"),
    "companion": _("Show %(what)s beside %(beside)s"),
}


class Rule(Steering):
    """The owner's say in a list. It applies to the products that match all of its filled-in targets."""

    class Action(models.TextChoices):
        PIN = "pin", _("Pin: show it first")
        BOOST = "boost", _("Boost: move it up")
        BURY = "bury", _("Bury: move it down")
        BLOCK = "block", _("Block: never show it")
        PRICE = "price", _("Limit the price")
        CAP = "cap", _("Limit how many come from one category")
        COMPANION = "companion", _("Companion: show it first beside another product")

    action = models.CharField(_("action"), max_length=10, choices=Action)
    placement = models.ForeignKey(
        Placement,
        models.CASCADE,
        blank=True,
        null=True,
        related_name="rules",
        verbose_name=_("placement"),
        help_text=_("Leave it empty for everywhere."),
    )
    product = KeyField(_("product"), blank=True)
    brand = models.CharField(_("brand"), max_length=200, blank=True)
    category = models.CharField(_("category"), max_length=200, blank=True)
    beside = KeyField(_("beside this product"), blank=True)
    min_price = models.DecimalField(_("lowest price"), max_digits=16, decimal_places=2, blank=True, null=True)
    max_price = models.DecimalField(
        _("highest price"), max_digits=16, decimal_places=2, blank=True, null=True
    )
    limit = models.PositiveSmallIntegerField(
        _("most from one category"), blank=True, null=True, validators=[MinValueValidator(1)]
    )
    starts = models.DateTimeField(_("starts"), blank=True, null=True)
    ends = models.DateTimeField(_("ends"), blank=True, null=True)
    enabled = models.BooleanField(_("on"), default=True)

    class Meta:
        ordering = ["pk"]
        verbose_name = _("rule")
        verbose_name_plural = _("rules")

    def __str__(self) -> str:
        """The rule as a sentence."""
        words = {"what": self._targets(), "beside": self._title(self.beside), "limit": self.limit}
        return str(self._wording() % (words | {"low": self.min_price, "high": self.max_price}))

    @cached_property
    def titles(self) -> dict[str, str]:
        """By key. It may be assigned, to spare each of many rules its own query."""
        return dict(Listing.objects.filter(key__in=[self.product, self.beside]).values_list("key", "title"))

    def _title(self, key: str) -> str:
        return key and f"“{self.titles.get(key, key)}”"

    def _targets(self) -> str:
        parts = [
            self._title(self.product) or _("products"),
            self.brand and _("by %s") % self.brand,
            self.category and _("in %s") % self.category,
        ]
        return " ".join(str(part) for part in parts if part)

    def _wording(self) -> Any:
        match self.action:
            case self.Action.PRICE if self.min_price is None:
                return _("Show %(what)s only up to a price of %(high)s")
            case self.Action.PRICE if self.max_price is None:
                return _("Show %(what)s only from a price of %(low)s")
            case self.Action.CAP if not self.category:
                return _("Show at most %(limit)s %(what)s from any one category")
        return _SENTENCES.get(self.action, "%(what)s")

    def is_active(self, now: datetime) -> bool:
        return self.enabled and (self.starts or now) <= now and (self.ends is None or now < self.ends)

    def matches_item(self, item: Item) -> bool:
        """Whether a product is of the rule's brand and category, as far as it names them."""
        if self.brand and self.brand.casefold() != item.brand.casefold():
            return False
        return not self.category or InCategory.of(self.category).accepts(item)

    def is_outside_price_range(self, price: Decimal | float | None) -> bool:
        if price is None:
            return False
        if self.max_price is not None and price > self.max_price:
            return True
        return price < (self.min_price or 0)

    def clean(self) -> None:
        if self.starts and self.ends and self.ends <= self.starts:
            raise ValidationError({"ends": _("The end must come after the start.")})
        match self.action:
            case self.Action.PRICE:
                if self.min_price is None and self.max_price is None:
                    raise ValidationError({"max_price": _("Give a lowest price, a highest price or both.")})
                if self.max_price is not None and self.max_price < (self.min_price or 0):
                    raise ValidationError({"max_price": _("The highest price is below the lowest.")})
            case self.Action.CAP:
                if not self.limit:
                    raise ValidationError({"limit": _("Say how many may come from one category.")})
            case self.Action.COMPANION:
                if not self.product or not self.beside or self.product == self.beside:
                    raise ValidationError({"beside": _("Pick a product, and another to show it beside.")})
            case action if action and not (self.product or self.brand or self.category):
                raise ValidationError({"product": _("Pick a product, a brand or a category.")})
