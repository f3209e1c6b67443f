"""Wishes, reviews, and whether to be tracked at all."""

from secrets import token_hex

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from recommender.tracking import track
from shop_demo.forms import ReviewForm
from shop_demo.models import Product, Review
from shop_demo.recommendations import OPT_OUT_COOKIE

_YEAR = 365 * 24 * 3600


def wishes(request: HttpRequest) -> HttpResponse:
    wished = Product.objects.filter(pk__in=request.session.get("wishes", [])).rated()
    return render(request, "shop/wishes.html", {"products": wished})


@require_POST
def toggle_wish(request: HttpRequest, pk: int) -> HttpResponse:
    product = get_object_or_404(Product, pk=pk)
    request.session["wishes"] = wished = sorted(set(request.session.get("wishes", [])) ^ {pk})
    track(request, "wishlist" if pk in wished else "unwishlist", product)
    return redirect("wishes")


@require_POST
def review(request: HttpRequest, pk: int) -> HttpResponse:
    """A second review replaces the first, also if that was written before signing in."""
    product, form = get_object_or_404(Product, pk=pk), ReviewForm(request.POST)
    if form.is_valid():
        guest = request.session.setdefault("reviewer", token_hex(16))
        author = f"user:{request.user.pk}" if request.user.is_authenticated else guest
        product.reviews.filter(author=guest).delete()
        written = {**form.cleaned_data, "written_at": timezone.now()}
        saved, _ = Review.objects.update_or_create(written, product=product, author=author)
        Product.objects.filter(pk=pk).add_up_reviews()
        track(request, "rating", product, rating=saved.rating, review=saved.text)
        messages.success(request, "Thank you for your review.")
    else:
        messages.error(request, "Give one to five stars, and write at most 2,000 characters.")
    return redirect(product)


@require_POST
def toggle_tracking(request: HttpRequest) -> HttpResponse:
    response = redirect("home")
    if OPT_OUT_COOKIE in request.COOKIES:
        response.delete_cookie(OPT_OUT_COOKIE, samesite="Lax")
        messages.success(request, "Recommendations follow what you look at and buy.")
    else:
        response.set_cookie(OPT_OUT_COOKIE, "1", max_age=_YEAR, httponly=True, samesite="Lax")
        messages.success(request, "Recommendations are no longer personal, and learn nothing from you.")
    return response
