from django.contrib import admin

from shop_demo.models import Order, OrderLine, Product


@admin.register(Product)
class ProductAdmin(admin.ModelAdmin):
    list_display = ["sku", "title", "category", "price", "stock"]
    list_editable = ["stock"]
    search_fields = ["sku", "title", "brand"]
    autocomplete_fields = ["parent"]
    ordering = ["pk"]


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
