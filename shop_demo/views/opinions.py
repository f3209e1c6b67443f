"""Wishes, reviews, and whether to be tracked at all.

Each button posts the state that it wants. A second click, or one in an old tab, then changes nothing.
"""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from recommender.tracking import track
from shop_demo.accounts import review_author
from shop_demo.consent import opt_in, opt_out
from shop_demo.forms import ReviewForm
from shop_demo.models import Product, Review
from shop_demo.wishes import add_wish, remove_wish, wished_products


def wishes(request: HttpRequest) -> HttpResponse:
    return render(request, "shop/wishes.html", {"products": wished_products(request).order_by("pk")})


@require_POST
def set_wish(request: HttpRequest, pk: int) -> HttpResponse:
    product = get_object_or_404(Product.objects.published(), pk=pk)
    if request.POST.get("wished") == "no":
        remove_wish(request, product)
    else:
        add_wish(request, product)
    return redirect("wishes")


def review(request: HttpRequest, pk: int) -> HttpResponse:
    """Saves the shopper's review of a product, in place of any earlier one."""
    product = get_object_or_404(Product.objects.published(), pk=pk)
    if request.method != "POST":
        # A rejected review is shown at this address, so signing in or Back can return here.
        return redirect(product)
    form = ReviewForm(request.POST)
    if not form.is_valid():
        return render(request, "shop/review.html", {"product": product, "review_form": form})

    rating = form.cleaned_data["rating"]
    text = form.cleaned_data["text"]
    Review.objects.update_or_create(
        product=product,
        author=review_author(request),
        defaults={"rating": rating, "text": text, "written_at": timezone.now()},
    )
    Product.objects.filter(pk=pk).add_up_reviews()
    track(request, "rating", product, rating=rating, review=text)
    messages.success(request, "Thank you for your review.")
    return redirect(product)


@require_POST
def set_tracking(request: HttpRequest) -> HttpResponse:
    response = redirect("home")
    if request.POST.get("personal") == "on":
        opt_in(request, response)
        messages.success(request, "Recommendations follow what you look at and buy.")
    else:
        opt_out(request, response)
        messages.success(request, "Recommendations are no longer personal, and learn nothing from you.")
    return response
