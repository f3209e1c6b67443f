from typing import Any

from django.contrib import admin

from shop_demo.models import Order, OrderLine, Product


@admin.register(Product)
class ProductAdmin(admin.ModelAdmin):
    list_display = ["sku", "title", "category", "price", "stock"]
    list_editable = ["stock"]
    search_fields = ["sku", "title", "brand"]
    autocomplete_fields = ["parent"]
    ordering = ["pk"]

    def save_model(self, *arguments: Any, **named: Any) -> None:
        super().save_model(*arguments, **named)
        Product.objects.add_up_variants()

    def delete_model(self, request: Any, obj: Product) -> None:
        self.delete_queryset(request, Product.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: Any, queryset: Any) -> None:
        super().delete_queryset(request, queryset)
        Product.objects.add_up_variants()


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
