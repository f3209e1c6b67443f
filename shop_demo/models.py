"""The shop's own tables. None of them knows about recommendations, but for `Order.visitor`."""

from decimal import Decimal
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Avg, Count, F, Q, Sum
from django.utils import timezone

CATEGORY_SEPARATOR = " > "
SYNTHETIC_PREFIX = "SYNTHETIC-"  # of the SKUs that `manage.py demo` makes up


class ExactCharField(models.CharField):
    """Tells "85123a" from "85123A" on MariaDB and MySQL too."""

    def db_parameters(self, connection: Any) -> Any:
        parameters = super().db_parameters(connection)
        return {**parameters, "collation": "utf8mb4_bin"} if connection.vendor == "mysql" else parameters


class ProductQuerySet(models.QuerySet["Product"]):
    def published(self) -> "ProductQuerySet":
        """Returns the products that shoppers may open and buy. A variant needs a published parent too."""
        return self.filter(Q(parent=None) | Q(parent__is_published=True), is_published=True)

    def listed(self) -> "ProductQuerySet":
        """Returns the products that have a card in the shop. Variants have none."""
        return self.filter(parent=None, is_published=True)

    def on_sale(self) -> "ProductQuerySet":
        return self.filter(is_published=True, stock__gt=0)

    def add_up_variants(self) -> None:
        """Stores the sum of each parent's variants as its stock, so that `on_sale` reads one column."""
        totals = self.annotate(total=Sum("variants__stock")).filter(total__isnull=False)
        for pk, total in totals.exclude(stock=F("total")).values_list("pk", "total"):
            self.filter(pk=pk).update(stock=total)

    def add_up_reviews(self) -> None:
        """Stores each product's average rating, so that a card needs no join."""
        reviews = Review.objects.filter(product__in=self).order_by().values_list("product")
        for pk, rating, count in reviews.annotate(average=Avg("rating"), count=Count("pk")):
            self.filter(pk=pk).update(average_rating=rating, review_count=count)

    def in_category(self, path: str) -> "ProductQuerySet":
        return self.filter(Q(category=path) | Q(category__startswith=path + CATEGORY_SEPARATOR))

    def matching(self, words: str) -> "ProductQuerySet":
        """Returns the products that have each word in their title, brand, category or SKU."""
        found = self
        for word in words.split():
            found = found.filter(
                Q(title__icontains=word)
                | Q(brand__icontains=word)
                | Q(category__icontains=word)
                | Q(sku__icontains=word)
            )
        return found

    def are_synthetic(self) -> bool:
        return self.filter(sku=f"{SYNTHETIC_PREFIX}1").exists()


class Product(models.Model):
    sku = ExactCharField("SKU", max_length=255, unique=True)
    title = models.TextField()
    description = models.TextField(blank=True)
    brand = models.TextField(blank=True)
    category = models.TextField(blank=True, help_text="From the widest to the narrowest: Kitchen > Coffee")
    also_in = models.JSONField(default=list, editable=False)  # further categories
    attributes = models.JSONField(default=dict, editable=False)  # a list of values by name
    price = models.DecimalField(max_digits=12, decimal_places=2, null=True, blank=True)
    former_price = models.DecimalField(max_digits=12, decimal_places=2, null=True, blank=True)
    stock = models.PositiveIntegerField(default=1000)
    is_published = models.BooleanField("published", default=True)
    average_rating = models.FloatField(null=True, editable=False)
    review_count = models.PositiveIntegerField(default=0, editable=False)
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="variants")

    objects = ProductQuerySet.as_manager()

    def __str__(self) -> str:
        return self.title or self.sku

    def get_absolute_url(self) -> str:
        return f"/products/{self.pk}/"

    def clean(self) -> None:
        """Refuses a new stock for a product with variants, because their sum would replace it."""
        stored = Product.objects.filter(pk=self.pk, variants__isnull=False).first()
        if stored is not None and self.stock != stored.stock:
            message = f"This is the sum of its variants' stock, now {stored.stock}. Change theirs instead."
            raise ValidationError({"stock": message})

    def add_stock(self, quantity: int) -> bool:
        """Adds to this product's stock and its parent's. A negative quantity takes stock away.

        Returns False, and changes nothing, if that would take more than there is.
        """
        with_enough = Product.objects.filter(stock__gte=-quantity)
        new_stock = F("stock") + quantity
        if not with_enough.filter(pk=self.pk).update(stock=new_stock):
            return False
        if self.parent_id:
            with_enough.filter(pk=self.parent_id).update(stock=new_stock)
        return True

    @property
    def picture_url(self) -> str:
        return f"/pictures/{self.parent_id or self.pk}.svg"


class Order(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    visitor = models.CharField(max_length=64, blank=True, help_text="Empty if placed without consent.")
    placed_at = models.DateTimeField(default=timezone.now, db_index=True)
    cart_token = models.CharField(max_length=64, null=True, blank=True, unique=True, editable=False)

    def __str__(self) -> str:
        return f"Order {self.pk}"

    @property
    def total(self) -> Decimal:
        return sum((line.total for line in self.lines.all()), Decimal(0))


class OrderLine(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="lines")
    product = models.ForeignKey(Product, models.PROTECT)
    quantity = models.PositiveIntegerField(default=1)
    price = models.DecimalField(max_digits=12, decimal_places=2, null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.quantity} × {self.product}"

    @property
    def total(self) -> Decimal:
        return self.quantity * (self.price or Decimal(0))


class Wish(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    product = models.ForeignKey(Product, models.CASCADE, related_name="wishes")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "product"], name="one_wish_each")]

    def __str__(self) -> str:
        return f"Wish for {self.product}"


class Review(models.Model):
    product = models.ForeignKey(Product, models.CASCADE, related_name="reviews")
    author = models.CharField(max_length=64, help_text="user:<pk>, or a guest's random id.")
    rating = models.PositiveSmallIntegerField(choices=[(stars, stars) for stars in range(1, 6)])
    text = models.TextField(blank=True, max_length=2000)
    written_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-written_at"]
        constraints = [models.UniqueConstraint(fields=["product", "author"], name="one_review_each")]

    def __str__(self) -> str:
        return f"{self.rating} of 5 for {self.product}"
