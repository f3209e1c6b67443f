from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext, gettext_noop
from django.utils.translation import gettext_lazy as _

from recommender.core.algorithm_config import AlgorithmConfig
from recommender.engine.terms import DEFAULT_DIVERSITY, Purpose
from recommender.models.base import CachedConfig
from recommender.models.training import ModelVersion

_SHARE = [MinValueValidator(0), MaxValueValidator(1)]

PURPOSES = {
    Purpose.FOR_YOU.value: _("What this visitor is most likely to buy next"),
    Purpose.DISCOVER.value: _("What they would like among products that are new to them"),
    Purpose.SIMILAR.value: _("Alternatives to a product"),
    Purpose.COMPLEMENTS.value: _("What goes with a product or a cart"),
    Purpose.BUY_AGAIN.value: _("Past purchases that are due again"),
    Purpose.TRENDING.value: _("What sells now"),
    Purpose.RECENTLY_VIEWED.value: _("The visitor's own views"),
    Purpose.NEW_ARRIVALS.value: _("Recently added products, in the visitor's order"),
}

LISTING = "listing"  # the placement behind `rank`, which orders the shop's own pages and has no widget

# slug: title, purpose, algorithm
BUILT_IN_PLACEMENTS = {
    "for-you": (gettext_noop("Recommended for you"), Purpose.FOR_YOU, "auto"),
    "discover": (gettext_noop("Something new for you"), Purpose.DISCOVER, "auto"),
    "similar": (gettext_noop("Similar products"), Purpose.SIMILAR, "auto"),
    "bought-together": (gettext_noop("Goes well with this"), Purpose.COMPLEMENTS, "auto"),
    "cart": (gettext_noop("Goes well with your cart"), Purpose.COMPLEMENTS, "auto"),
    "buy-again": (gettext_noop("Buy it again"), Purpose.BUY_AGAIN, "buy-again"),
    "trending": (gettext_noop("Trending now"), Purpose.TRENDING, "trending"),
    "recently-viewed": (gettext_noop("Recently viewed"), Purpose.RECENTLY_VIEWED, ""),
    "new-arrivals": (gettext_noop("New arrivals"), Purpose.NEW_ARRIVALS, ""),
    LISTING: (gettext_noop("Category and search pages"), Purpose.FOR_YOU, "auto"),
}


class Placement(CachedConfig):
    """A named slot in the shop's pages."""

    MAX_COUNT = 100

    slug = models.SlugField(_("name in templates"), unique=True)
    title = models.CharField(_("heading"), max_length=200, blank=True)
    purpose = models.CharField(_("shows"), max_length=20, choices=PURPOSES, default=Purpose.FOR_YOU.value)
    enabled = models.BooleanField(_("on"), default=True)
    count = models.PositiveSmallIntegerField(
        _("number of products"), default=10, validators=[MinValueValidator(1), MaxValueValidator(MAX_COUNT)]
    )
    algorithm = models.CharField(_("algorithm"), max_length=50, default="auto", blank=True)
    settings = models.JSONField(default=dict, blank=True)
    # The key of the config that serves until the chosen one has a model.
    stand_in = models.CharField(max_length=70, blank=True, editable=False)
    # When a page, or any other caller, last asked for a list, to within a day.
    last_used = models.DateTimeField(null=True, editable=False)
    diversity = models.FloatField(
        _("variety"),
        default=DEFAULT_DIVERSITY,
        validators=_SHARE,
        help_text=_("From 0 to 1: how hard to avoid showing near-copies of one product side by side."),
    )
    newcomer_share = models.FloatField(
        _("room for new products"),
        default=0.1,
        validators=_SHARE,
        help_text=_("From 0 to 1: the share of lists whose last slot goes to a product that is new."),
    )

    class Meta:
        ordering = ["pk"]
        verbose_name = _("placement")
        verbose_name_plural = _("placements")

    def __str__(self) -> str:
        return gettext(self.title) if self.title else self.slug

    def save(self, *args: Any, **kwargs: Any) -> None:
        before = Placement.objects.filter(pk=self.pk).first() if self.pk else None
        if before and before.config != self.config:
            self.stand_in = before.serving_key()
        super().save(*args, **kwargs)

    @property
    def config(self) -> AlgorithmConfig:
        return AlgorithmConfig(self.algorithm, self.settings)

    @property
    def is_learnt(self) -> bool:
        return self.purpose not in (Purpose.RECENTLY_VIEWED, Purpose.NEW_ARRIVALS)

    @property
    def is_listing(self) -> bool:
        return self.slug == LISTING

    def serving_key(self) -> str:
        """The key of the config whose model serves this placement now, if any does."""
        trained = ModelVersion.objects.published().filter(config_key=self.config.key).exists()
        return self.config.key if trained else self.stand_in
