from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse


class Product(models.Model):
    sku = models.CharField(max_length=50, unique=True)
    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=200)
    brand = models.CharField(max_length=50, blank=True)
    category = models.CharField(max_length=100, blank=True)
    price = models.DecimalField(max_digits=10, decimal_places=2, default=10)
    in_stock = models.BooleanField(default=True)
    parent = models.ForeignKey("self", models.CASCADE, null=True)
    seller = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, db_constraint=False)

    def __str__(self):
        return self.title

    def get_absolute_url(self):
        return reverse("product", args=[self.slug])


class OrderLine(models.Model):
    order = models.IntegerField()
    product = models.ForeignKey(Product, models.CASCADE)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, db_constraint=False)
    visitor = models.CharField(max_length=100, blank=True)
    quantity = models.IntegerField(default=1)
    refunded = models.IntegerField(default=0)
    placed_at = models.DateTimeField(auto_now_add=True)
    changed_at = models.DateTimeField(auto_now=True)

    def __str__(self):
        return f"{self.order}: {self.product}"


class UUIDProduct(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    title = models.CharField(max_length=200)

    def __str__(self):
        return self.title

    def get_absolute_url(self):
        return reverse("uuid-product", args=[self.pk])


class CodeProduct(models.Model):
    code = models.CharField(primary_key=True, max_length=50)
    title = models.CharField(max_length=200)

    def __str__(self):
        return self.title

    def get_absolute_url(self):
        return reverse("code-product", args=[self.pk])
