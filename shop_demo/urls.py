from django.contrib import admin
from django.urls import include, path
from django.views.generic import DetailView

from shop_demo.models import Product

urlpatterns = [
    path(
        "products/<int:pk>/",
        DetailView.as_view(model=Product, template_name="shop/product.html"),
        name="product",
    ),
    path("admin/", admin.site.urls),
    path("recommender/", include("recommender.urls")),
]
