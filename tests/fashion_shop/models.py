from django.conf import settings
from django.db import models
from django.urls import reverse


class Garment(models.Model):
    name = models.CharField(max_length=100)
    category = models.CharField(max_length=100)
    price = models.DecimalField(max_digits=8, decimal_places=2)
    euro_price = models.DecimalField(max_digits=8, decimal_places=2)
    former_price = models.DecimalField(max_digits=8, decimal_places=2, null=True)
    margin = models.FloatField(default=0.4)
    rating = models.FloatField(null=True)
    review_count = models.IntegerField(default=0)
    created_at = models.DateTimeField(null=True)

    def __str__(self):
        return self.name

    def get_absolute_url(self):
        return reverse("garment", args=[self.pk])


class Variant(models.Model):
    garment = models.ForeignKey(Garment, models.CASCADE, related_name="variants")
    sku = models.CharField(max_length=30, unique=True)
    size = models.CharField(max_length=5)
    stock = models.IntegerField(default=5)

    def __str__(self):
        return f"{self.garment}, size {self.size}"


class SoldLine(models.Model):
    order = models.IntegerField()
    variant = models.ForeignKey(Variant, models.CASCADE)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, db_constraint=False)
    paid_at = models.DateTimeField(auto_now_add=True)

    def __str__(self):
        return f"{self.order}: {self.variant}"
