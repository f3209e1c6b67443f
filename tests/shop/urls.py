"""Any page shows the template source in `?page=`, so a test can put its own tags on it."""

from django.contrib import admin, auth
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import aget_object_or_404, get_object_or_404, redirect
from django.template import RequestContext, Template
from django.urls import include, path
from django.utils import translation
from django.views.decorators.cache import cache_page
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.generic import ListView

from recommender.catalog import get_catalog
from recommender.serving import rank
from recommender.tracking import track, visitor_key
from tests.shop.models import OrderLine, Product

DEFAULT_PAGE = '{% recommendations "for-you" count=4 %}{% recommendations "recently-viewed" %}'


def page(request, product=None):
    body = request.GET.get("page", DEFAULT_PAGE)
    template = Template(
        "{% load recommender %}<!doctype html><html lang=en><title>Shop</title><h1>Shop</h1>" + body
    )
    response = HttpResponse(template.render(RequestContext(request, {"product": product})))
    response["Content-Security-Policy"] = "default-src 'self'"
    return response


def product(request, **lookup):
    view = cache_page(60)(page) if "cached" in request.GET else page
    return view(request, get_object_or_404(get_catalog().queryset, **lookup))


class Department(ListView):
    paginate_by = 8

    def get_queryset(self):
        return rank(Product.objects.order_by("sku"), request=self.request)

    def render_to_response(self, context):
        links = '{% for one in product_list %}<a href="{% ranked_url one %}">{% endfor %}'
        return HttpResponse(
            Template("{% load recommender %}" + links).render(RequestContext(self.request, context))
        )


async def wish(request, slug):
    track(request, "wishlist", await aget_object_or_404(Product, slug=slug))
    return HttpResponse("Saved")


@csrf_exempt
def act(request, kind, slug):
    track(request, kind, get_object_or_404(Product, slug=slug), **request.POST.dict())
    return HttpResponse("Done")


@csrf_protect
def cart(request):
    """Takes one product at a time, and keeps SKUs in the session."""
    skus = request.session.get("cart", [])
    if request.method != "POST":
        return HttpResponse("Cart: " + ", ".join(skus))
    added = get_object_or_404(Product, pk=request.POST["product"], in_stock=True)
    request.session["cart"] = [*skus, added.sku]
    track(request, "cart", added)
    return redirect("cart")


@csrf_exempt
def checkout(request, order):
    with transaction.atomic():
        for sku in request.POST.getlist("sku"):
            bought = Product.objects.get(sku=sku)
            user = request.user if request.user.is_authenticated else None
            OrderLine.objects.create(order=order, product=bought, user=user, visitor=visitor_key(request))
            if "webhook" not in request.POST:
                track(request, "purchase", bought, order=order, price=bought.price)
        if "declined" in request.POST:
            transaction.set_rollback(True)
    return HttpResponse("Thank you")


def login(request, name):
    auth.login(request, auth.get_user_model().objects.get_or_create(username=name)[0])
    return HttpResponse("Welcome")


def logout(request):
    auth.logout(request)
    return HttpResponse("Goodbye")


urlpatterns = [
    path("", page),
    path("de/", translation.override("de")(page)),
    path("cached/", cache_page(60)(page)),
    path("products/<slug:slug>/", product, name="product"),
    path("uuid/<uuid:pk>/", product, name="uuid-product"),
    path("code/<str:code>/", product, name="code-product"),
    path("department/", Department.as_view()),
    path("department/cached/", cache_page(60)(Department.as_view())),
    path("wish/<slug:slug>/", wish),
    path("act/<kind>/<slug:slug>/", act),
    path("cart/", cart, name="cart"),
    path("checkout/<int:order>/", checkout),
    path("login/<name>/", login),
    path("logout/", logout),
    path("admin/", admin.site.urls),
    path("recommender/", include("recommender.urls")),
]
