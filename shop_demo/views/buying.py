from collections.abc import Callable

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from shop_demo.cart import Cart, SoldOutError
from shop_demo.forms import AddForm, ChangeForm
from shop_demo.models import Order, Product


def cart(request: HttpRequest) -> HttpResponse:
    contents = Cart(request)
    lines = contents.lines()
    context = {"lines": lines, "total": contents.total(), "cart_products": [line.product for line in lines]}
    return render(request, "shop/cart.html", context)


@require_POST
def add_to_cart(request: HttpRequest) -> HttpResponse:
    return _edit_cart(request, AddForm(request.POST), Cart(request).add)


@require_POST
def change_cart(request: HttpRequest) -> HttpResponse:
    return _edit_cart(request, ChangeForm(request.POST), Cart(request).set)


def checkout(request: HttpRequest) -> HttpResponse:
    contents = Cart(request)
    if not (lines := contents.lines()):
        return redirect("cart")
    if request.method != "POST":
        return render(request, "shop/checkout.html", {"lines": lines, "total": contents.total()})
    try:
        order = contents.check_out()
    except SoldOutError as error:
        messages.error(request, str(error))
        return redirect("cart")
    request.session["orders"] = [*request.session.get("orders", []), order.pk]
    messages.success(request, f"Thank you. Order {order.pk} is placed.")
    return redirect("orders")


def orders(request: HttpRequest) -> HttpResponse:
    own = Q(pk__in=request.session.get("orders", []))
    if request.user.is_authenticated:
        own |= Q(user=request.user)
    latest = Order.objects.filter(own).order_by("-placed_at").prefetch_related("lines__product")[:20]
    return render(request, "shop/orders.html", {"orders": latest})


def _edit_cart(request: HttpRequest, form: AddForm, edit: Callable[[Product, int], None]) -> HttpResponse:
    if not form.is_valid():
        messages.error(request, "Choose a product and a whole number of it.")
        return redirect("cart")
    try:
        edit(form.cleaned_data["product"], form.cleaned_data["quantity"])
    except SoldOutError as error:
        messages.error(request, str(error))
    return redirect("cart")
