"""The pages that show products. The app's middleware records their views."""

from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import cache_control

from recommender.serving import rank
from shop_demo.departments import Category
from shop_demo.forms import BrowseForm, ReviewForm
from shop_demo.models import Product, ProductQuerySet
from shop_demo.pictures import draw
from shop_demo.wishes import wished_products

PAGE_SIZE = 20


def home(request: HttpRequest) -> HttpResponse:
    window = Product.objects.listed().on_sale().order_by("pk")[:3]
    return render(request, "shop/home.html", {"window": window})


def products(request: HttpRequest) -> HttpResponse:
    category = Category.at(_query_parameter(request, "category"))
    if not category.exists:
        raise Http404
    found = Product.objects.in_category(category.path) if category.names else Product.objects.all()
    siblings = category.children() or Category(category.names[:-1]).children()
    context = {"category": category, "branches": siblings[:24], "page": _page(request, found)}
    return render(request, "shop/products.html", context)


def search(request: HttpRequest) -> HttpResponse:
    words = _query_parameter(request, "q")
    found = Product.objects.matching(words) if words else Product.objects.none()
    return render(request, "shop/search.html", {"words": words, "page": _page(request, found)})


def product(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Product.objects.published(), pk=pk)
    if shown.parent:
        return redirect(shown.parent)
    context = {
        "product": shown,
        "category": Category.at(shown.category),
        "variants": shown.variants.filter(is_published=True).order_by("pk"),
        "is_wished": wished_products(request).contains(shown),
        "reviews": shown.reviews.exclude(text="")[:4],
        "review_form": ReviewForm(),
    }
    return render(request, "shop/product.html", context)


@cache_control(public=True, max_age=600)
def picture(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Product, pk=pk)
    return HttpResponse(draw(str(shown), pk, shown.category), content_type="image/svg+xml")


def _query_parameter(request: HttpRequest, name: str) -> str:
    form = BrowseForm(request.GET)
    return form.cleaned_data[name] if form.is_valid() else ""


def _page(request: HttpRequest, found: ProductQuerySet) -> Page:
    """Returns the requested page of these products, in the order that suits the shopper."""
    ranked = rank(found.listed().order_by("pk"), request=request)
    return Paginator(ranked, PAGE_SIZE).get_page(request.GET.get("page"))
