from datetime import datetime
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from recommender.catalog import Item
from recommender.engine.filters import (
    Between,
    Condition,
    InCategory,
    OneOf,
    ProductFilter,
    as_number,
    value_key,
)
from recommender.models.base import CachedConfig, KeyField
from recommender.models.placements import Placement
from recommender.models.stored_products import StoredProduct

_SENTENCES = {
    "pin": _("Pin %(what)s"),
    "boost": _("Boost %(what)s"),
    "bury": _("Bury %(what)s"),
    "block": _("Block %(what)s"),
    "price": _("Show %(what)s only at prices from %(low)s to %(high)s"),
    "cap": _("Show at most %(limit)s %(what)s"),
    "companion": _("Show %(what)s beside %(beside)s"),
    "only": _("Show only %(what)s"),
    "favour": _("Favour a high %(attribute)s, with strength %(strength)s"),
    "same": _("Show only products with the same %(attribute)s as the page’s product"),
    "dearer": _("Show only products that are dearer than the page’s product"),
}
_CONDITIONS = {
    "": _("whose %(attribute)s is %(value)s"),
    "gte": _("whose %(attribute)s is at least %(value)s"),
    "lte": _("whose %(attribute)s is at most %(value)s"),
}


class Rule(CachedConfig):
    """The owner's say in a list. It applies to the products that match all of its filled-in targets."""

    class Action(models.TextChoices):
        PIN = "pin", _("Pin: show it first")
        BOOST = "boost", _("Boost: move it up")
        BURY = "bury", _("Bury: move it down")
        BLOCK = "block", _("Block: never show it")
        PRICE = "price", _("Limit the price")
        CAP = "cap", _("Limit how many come from one category, or share an attribute")
        COMPANION = "companion", _("Companion: show it first beside another product")
        ONLY = "only", _("Only: show nothing else")
        FAVOUR = "favour", _("Favour a high number, such as the margin")
        SAME = "same", _("Keep to the attribute of the page’s product")
        DEARER = "dearer", _("Keep to what is dearer than the page’s product")

    class Comparison(models.TextChoices):
        IS = "", _("is")
        AT_LEAST = "gte", _("is at least")
        AT_MOST = "lte", _("is at most")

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
    attribute = models.CharField(_("attribute"), max_length=200, blank=True)
    comparison = models.CharField(_("comparison"), max_length=3, choices=Comparison, blank=True)
    value = models.CharField(
        _("value"), max_length=200, blank=True, help_text=_("Separate several with commas.")
    )
    strength = models.PositiveSmallIntegerField(
        _("strength"),
        blank=True,
        null=True,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text=_("From 1 to 100. At 50, the highest number counts as much as a boost."),
    )
    beside = KeyField(_("beside this product"), blank=True)
    min_price = models.DecimalField(_("lowest price"), max_digits=16, decimal_places=2, blank=True, null=True)
    max_price = models.DecimalField(
        _("highest price"), max_digits=16, decimal_places=2, blank=True, null=True
    )
    limit = models.PositiveSmallIntegerField(
        _("at most"), blank=True, null=True, validators=[MinValueValidator(1)]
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
        words |= {"attribute": self.attribute, "strength": self.strength}
        return str(self._wording() % (words | {"low": self.min_price, "high": self.max_price}))

    @cached_property
    def titles(self) -> dict[str, str]:
        """By key. It may be assigned, to spare each of many rules its own query."""
        return dict(
            StoredProduct.objects.filter(key__in=[self.product, self.beside]).values_list("key", "title")
        )

    def _title(self, key: str) -> str:
        return key and f"“{self.titles.get(key, key)}”"

    def _targets(self) -> str:
        parts = [
            self._title(self.product) or _("products"),
            self.brand and _("by %s") % self.brand,
            self.category and _("in %s") % self.category,
        ]
        if self.attribute and self.value:
            condition = _CONDITIONS[self.comparison]
            parts.append(condition % {"attribute": self.attribute, "value": self.value})
        return " ".join(str(part) for part in parts if part)

    def _wording(self) -> Any:
        match self.action:
            case self.Action.PRICE if self.min_price is None:
                return _("Show %(what)s only up to a price of %(high)s")
            case self.Action.PRICE if self.max_price is None:
                return _("Show %(what)s only from a price of %(low)s")
            case self.Action.CAP if self.attribute and not self.value:
                return _("Show at most %(limit)s %(what)s of any one %(attribute)s")
            case self.Action.CAP if not self.category and not self.attribute:
                return _("Show at most %(limit)s %(what)s from any one category")
        return _SENTENCES.get(self.action, "%(what)s")

    def is_active(self, now: datetime) -> bool:
        return self.enabled and (self.starts or now) <= now and (self.ends is None or now < self.ends)

    @property
    def target(self) -> ProductFilter:
        """The rule's brand, category and value of an attribute, as far as it names them."""
        return _target(self.brand, self.category, self.attribute, self.comparison, self.value)

    def matches_item(self, item: Item) -> bool:
        return self.target.accepts(item)

    def is_outside_price_range(self, price: Decimal | float | None) -> bool:
        if price is None:
            return False
        if self.max_price is not None and price > self.max_price:
            return True
        return price < (self.min_price or 0)

    def clean(self) -> None:
        if self.starts and self.ends and self.ends <= self.starts:
            raise ValidationError({"ends": _("The end must come after the start.")})
        self._clean_attribute()
        self._clean_target()
        match self.action:
            case self.Action.PRICE:
                if self.min_price is None and self.max_price is None:
                    raise ValidationError({"max_price": _("Give a lowest price, a highest price or both.")})
                if self.max_price is not None and self.max_price < (self.min_price or 0):
                    raise ValidationError({"max_price": _("The highest price is below the lowest.")})
            case self.Action.CAP if not self.limit:
                raise ValidationError({"limit": _("Say how many a list may hold.")})
            case self.Action.COMPANION:
                if not self.product or not self.beside or self.product == self.beside:
                    raise ValidationError({"beside": _("Pick a product, and another to show it beside.")})
            case self.Action.FAVOUR if not self.strength:
                raise ValidationError({"strength": _("Give a strength from 1 to 100.")})

    def _clean_target(self) -> None:
        if self.target:
            return
        if self.action == self.Action.ONLY:
            raise ValidationError({"category": _("Pick a brand, a category or an attribute.")})
        needs_target = self.action in (
            self.Action.PIN,
            self.Action.BOOST,
            self.Action.BURY,
            self.Action.BLOCK,
        )
        if needs_target and not self.product:
            raise ValidationError({"product": _("Pick a product, a brand, a category or an attribute.")})

    def _clean_attribute(self) -> None:
        is_about_attribute = self.action in (self.Action.FAVOUR, self.Action.SAME)
        if not self.attribute and (self.value or is_about_attribute):
            raise ValidationError({"attribute": _("Name an attribute.")})
        if self.attribute and not self.value and not is_about_attribute and self.action != self.Action.CAP:
            raise ValidationError({"value": _("Give a value for the attribute.")})
        is_range = self.comparison in (self.Comparison.AT_LEAST, self.Comparison.AT_MOST)
        if self.value and is_range and as_number(self.value) is None:
            raise ValidationError({"value": _("Give one number, such as 0.4.")})


@lru_cache(1000)
def _target(brand: str, category: str, attribute: str, comparison: str, value: str) -> ProductFilter:
    conditions: list[Condition] = []
    if brand:
        conditions.append(OneOf("brand", frozenset([value_key(brand)])))
    if category:
        conditions.append(InCategory.of(category))
    if attribute and value:
        conditions.append(_attribute_condition(attribute, comparison, value))
    return ProductFilter(tuple(conditions))


def _attribute_condition(attribute: str, comparison: str, value: str) -> Condition:
    number = as_number(value)
    if number is not None and comparison == Rule.Comparison.AT_LEAST:
        return Between(attribute, low=number)
    if number is not None and comparison == Rule.Comparison.AT_MOST:
        return Between(attribute, high=number)
    # A value may have a comma of its own, so the whole text counts as well as its parts.
    return OneOf(attribute, frozenset(map(value_key, [value, *value.split(",")])))
