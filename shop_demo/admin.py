from collections.abc import Iterable

from django.contrib import admin
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest

from shop_demo.models import Order, OrderLine, Product


@admin.register(Product)
class ProductAdmin(admin.ModelAdmin):
    list_display = ["sku", "title", "category", "price", "stock"]
    list_editable = ["stock"]
    search_fields = ["sku", "title", "brand"]
    autocomplete_fields = ["parent"]
    ordering = ["pk"]

    def save_model(self, request: HttpRequest, obj: Product, form: ModelForm, change: bool) -> None:
        old_parent_id = form.initial.get("parent")
        super().save_model(request, obj, form, change)
        _recount_stock([old_parent_id, obj.parent_id])

    def delete_model(self, request: HttpRequest, obj: Product) -> None:
        super().delete_model(request, obj)
        _recount_stock([obj.parent_id])

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Product]) -> None:
        parent_ids = set(queryset.values_list("parent", flat=True))
        super().delete_queryset(request, queryset)
        _recount_stock(parent_ids)


def _recount_stock(parent_ids: Iterable[int | None]) -> None:
    """Adds up these parents' variants again. One that has lost its last variant has no stock left."""
    parents = Product.objects.filter(pk__in=[pk for pk in parent_ids if pk is not None])
    parents.add_up_variants()
    parents.filter(variants=None).update(stock=0)


class OrderLineInline(admin.TabularInline):
    model = OrderLine
    autocomplete_fields = ["product"]
    extra = 0


@admin.register(Order)
class OrderAdmin(admin.ModelAdmin):
    list_display = ["__str__", "user", "placed_at"]
    list_select_related = ["user"]
    raw_id_fields = ["user"]
    inlines = [OrderLineInline]
