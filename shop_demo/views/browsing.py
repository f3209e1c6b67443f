"""The pages that show products. The app's middleware records their views."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import cache_control

from recommender.serving import rank
from shop_demo.departments import Category
from shop_demo.forms import BrowseForm
from shop_demo.models import Product
from shop_demo.pictures import draw

PAGE_SIZE = 20


def home(request: HttpRequest) -> HttpResponse:
    return render(request, "shop/home.html", {"window": Product.objects.listed().order_by("pk")[:3]})


def products(request: HttpRequest) -> HttpResponse:
    category = Category.at(_asked(request, "category"))
    if not category.exists:
        raise Http404
    found = Product.objects.in_category(category.path) if category.names else Product.objects.all()
    siblings = category.children() or Category(category.names[:-1]).children()
    context = {"category": category, "branches": siblings[:24], "page": _page(request, found)}
    return render(request, "shop/products.html", context)


def search(request: HttpRequest) -> HttpResponse:
    words = _asked(request, "q")
    found = Product.objects.matching(words) if words else Product.objects.none()
    return render(request, "shop/search.html", {"words": words, "page": _page(request, found)})


def product(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Product.objects.rated(), pk=pk)
    if shown.parent:
        return redirect(shown.parent)
    context = {
        "product": shown,
        "category": Category.at(shown.category),
        "variants": shown.variants.order_by("pk"),
        "is_wished": pk in request.session.get("wishes", []),
        "reviews": shown.reviews.exclude(text="")[:4],
    }
    return render(request, "shop/product.html", context)


@cache_control(public=True, max_age=600)
def picture(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Product, pk=pk)
    return HttpResponse(draw(str(shown), pk, shown.category), content_type="image/svg+xml")


def _asked(request: HttpRequest, name: str) -> str:
    form = BrowseForm(request.GET)
    return form.cleaned_data[name] if form.is_valid() else ""


def _page(request: HttpRequest, found: QuerySet[Product]) -> Any:
    """Returns a page in the shopper's order. Ratings are averaged only for the products of this page."""
    ranked = rank(found.filter(parent=None, is_published=True).order_by("pk"), request=request)
    page: Any = Paginator(ranked, PAGE_SIZE).get_page(request.GET.get("page"))
    rated = Product.objects.rated().in_bulk([product.pk for product in page])
    page.object_list = [rated[product.pk] for product in page if product.pk in rated]
    return page
