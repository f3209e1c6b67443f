from django.contrib import admin
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import include, path

from recommender.tracking import track
from tests.fashion_shop.models import Garment


def garment(request, pk):
    return render(request, "fashion/garment.html", {"garment": get_object_or_404(Garment, pk=pk)})


def cart(request):
    """The session holds the cart as a list of SKUs."""
    skus = request.session.get("cart", [])
    if request.method == "POST":
        request.session["cart"] = [*skus, request.POST["sku"]]
        track(request, "cart", request.POST["sku"])
        return redirect("cart")
    return render(request, "fashion/cart.html", {"skus": skus})


urlpatterns = [
    path("garments/<int:pk>/", garment, name="garment"),
    path("cart/", cart, name="cart"),
    path("admin/", admin.site.urls),
    path("recommender/", include("recommender.urls")),
]
