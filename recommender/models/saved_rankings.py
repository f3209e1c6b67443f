from datetime import timedelta

from django.db import models
from django.utils import timezone

from recommender.models.base import KeyField


class SavedRanking(models.Model):
    """The order in which a person is paging through a listing."""

    KEPT_FOR = timedelta(hours=2)  # after its last use

    person = KeyField(blank=True)  # empty for the order that everyone shares who is not tracked
    listing = models.BigIntegerField()  # a fingerprint of the listing's products
    size = models.IntegerField()  # how many products the listing had
    relevance = models.FloatField()
    products = models.JSONField()  # the keys of the best ones, in order, before any rule
    model_version = models.BigIntegerField(null=True)
    algorithm = models.CharField(max_length=50, blank=True)
    fallback = models.CharField(max_length=12, blank=True)
    is_paged = models.BooleanField(default=False)  # a page after the first has been shown
    made = models.DateTimeField(default=timezone.now)
    time = models.DateTimeField(default=timezone.now, db_index=True)  # of its last use, roughly

    class Meta:
        indexes = [models.Index(fields=["person", "listing"], name="recommender_saved_order")]

    def __str__(self) -> str:
        return f"{self.size} products for {self.person or 'anyone'}"
