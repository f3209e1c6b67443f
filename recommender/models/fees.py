from django.db import models
from django.utils.translation import gettext_lazy as _

from recommender.models.base import CachedConfig, KeyField


class Fee(CachedConfig):
    """A product that its orders show to be postage, a fee or the like. See `training.fees`."""

    class Evidence(models.TextChoices):
        ADDED_TO_ORDERS = "added", _("It is in far more orders than other products, and hardly ever alone.")
        NEVER_BROWSED = "unseen", _("It is often in orders, but customers do not look at it.")
        NO_FIXED_PRICE = "price", _("Its price is different from order to order.")

    product = KeyField(unique=True)
    evidence = models.CharField(max_length=10, choices=Evidence)
    order_share = models.FloatField()  # of the recent orders, those that hold it
    is_overruled = models.BooleanField(default=False)  # the owner says that it is goods after all

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.product

    @classmethod
    def keys(cls) -> frozenset[str]:
        """Returns the keys of the products to keep out of training and of lists."""
        return frozenset(cls.objects.filter(is_overruled=False).values_list("product", flat=True))
