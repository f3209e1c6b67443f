"""The cart, the checkout and the shopper's orders."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from shop_demo.cart import Cart, SoldOutError
from shop_demo.forms import AddForm, ChangeForm
from shop_demo.models import Order

ORDERS_SHOWN = 20
INVALID_LINE = "Choose a product and a whole number of it."


def show_cart(request: HttpRequest) -> HttpResponse:
    cart = Cart(request)
    products = [line.product for line in cart.lines]
    context = {"lines": cart.lines, "total": cart.total, "cart_products": products}
    return render(request, "shop/cart.html", context)


@require_POST
def add_to_cart(request: HttpRequest) -> HttpResponse:
    form = AddForm(request.POST)
    if not form.is_valid():
        messages.error(request, INVALID_LINE)
        return redirect("cart")
    product = form.cleaned_data["product"]
    if product.variants.exists():
        messages.info(request, "Choose which one you would like.")
        return redirect(product)
    try:
        Cart(request).add(product, form.cleaned_data["quantity"])
    except SoldOutError as error:
        messages.error(request, str(error))
    return redirect("cart")


@require_POST
def change_cart(request: HttpRequest) -> HttpResponse:
    form = ChangeForm(request.POST)
    if not form.is_valid():
        messages.error(request, INVALID_LINE)
        return redirect("cart")
    try:
        Cart(request).set_quantity(form.cleaned_data["product"], form.cleaned_data["quantity"])
    except SoldOutError as error:
        messages.error(request, str(error))
    return redirect("cart")


def checkout(request: HttpRequest) -> HttpResponse:
    cart = Cart(request)
    if request.method == "POST":
        return _place_order(request, cart)
    if not cart.lines:
        return redirect("cart")
    context = {"lines": cart.lines, "total": cart.total, "cart_token": cart.token}
    return render(request, "shop/checkout.html", context)


def _place_order(request: HttpRequest, cart: Cart) -> HttpResponse:
    """Orders the cart if it is the one that the form showed. A post with no token orders it as it is."""
    shown_token = request.POST.get("cart_token")
    if shown_token and shown_token != cart.token:
        return _refuse_outdated_form(request, shown_token)
    if not cart.lines:
        return redirect("cart")
    try:
        order = cart.check_out()
    except SoldOutError as error:
        messages.error(request, str(error))
        return redirect("cart")
    if not request.user.is_authenticated:
        request.session["orders"] = [*request.session.get("orders", []), order.pk]
    messages.success(request, f"Thank you. {order} is placed.")
    return redirect("orders")


def _refuse_outdated_form(request: HttpRequest, shown_token: str) -> HttpResponse:
    """Answers a checkout form whose cart has since been ordered or changed, perhaps in another tab."""
    if shown_token.isalnum() and Order.objects.filter(cart_token=shown_token).exists():
        messages.success(request, "Thank you. That order is placed already.")
        return redirect("orders")
    messages.error(request, "Your cart or its prices have changed, so nothing was ordered. Please check it.")
    return redirect("checkout")


def orders(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        own = Order.objects.filter(user=request.user)
    else:
        own = Order.objects.filter(pk__in=request.session.get("orders", []))
    latest = own.order_by("-placed_at").prefetch_related("lines__product")[:ORDERS_SHOWN]
    return render(request, "shop/orders.html", {"orders": latest})
