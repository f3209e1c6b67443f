"""For each contender, a product page with three lists, and a page that holds one customer's list."""

from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from benchmarks.speed import pages
from benchmarks.speed.contenders import CONTENDERS


def widget(request: HttpRequest, contender: str) -> HttpResponse:
    return HttpResponse(CONTENDERS[contender](request.GET["customer"]))


urlpatterns = [
    path("contenders/<contender>/", widget),
    path("products/<pk>/", pages.ours, name="product"),
    path("peer/products/<pk>/", pages.peer),
    path("", include("shop_demo.urls")),
]
