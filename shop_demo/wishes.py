"""The wish list. A customer's is in the database, and a guest's is in the session until they sign in."""

from django.http import HttpRequest

from recommender.tracking import track
from shop_demo.models import Product, ProductQuerySet, Wish


def wished_products(request: HttpRequest) -> ProductQuerySet:
    if request.user.is_authenticated:
        return Product.objects.published().filter(wishes__user=request.user)
    return Product.objects.published().filter(pk__in=request.session.get("wishes", []))


def add_wish(request: HttpRequest, product: Product) -> None:
    """Puts a product on the list. If it is there already, nothing changes and nothing is tracked."""
    if request.user.is_authenticated:
        _, is_new = Wish.objects.get_or_create(user=request.user, product=product)
    else:
        wishes = request.session.get("wishes", [])
        is_new = product.pk not in wishes
        request.session["wishes"] = sorted({*wishes, product.pk})
    if is_new:
        track(request, "wishlist", product)


def remove_wish(request: HttpRequest, product: Product) -> None:
    if not wished_products(request).contains(product):
        return
    if request.user.is_authenticated:
        Wish.objects.filter(user=request.user, product=product).delete()
    else:
        request.session["wishes"] = [pk for pk in request.session["wishes"] if pk != product.pk]
    track(request, "unwishlist", product)
