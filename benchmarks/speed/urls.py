"""One page for each contender, which holds nothing but its widget for the customer in the address."""

from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from benchmarks.speed.contenders import CONTENDERS


def widget(request: HttpRequest, contender: str) -> HttpResponse:
    return HttpResponse(CONTENDERS[contender](request.GET["customer"]))


urlpatterns = [path("contenders/<contender>/", widget), path("", include("shop_demo.urls"))]
