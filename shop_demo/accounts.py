"""Gives a guest's orders, wishes and reviews to the account that they sign in to.

These are the shop's own rows. The app moves the history that it has recorded by itself.
"""

from secrets import token_hex
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest

from shop_demo.models import Order, Product, Review, Wish


def review_author(request: HttpRequest) -> str:
    """Returns the shopper's value for `Review.author`. A guest gets a random one."""
    if request.user.is_authenticated:
        return _author_of(request.user)
    return str(request.session.setdefault("reviewer", token_hex(16)))


def join_guest_to_account(request: HttpRequest, user: User, **signal: Any) -> None:
    """Receives `user_logged_in`. Django keeps a guest's session data when they sign in."""
    order_ids = request.session.pop("orders", [])
    wished_ids = request.session.pop("wishes", [])
    guest_author = request.session.pop("reviewer", None)
    with transaction.atomic():
        Order.objects.filter(pk__in=order_ids, user=None).update(user=user)
        for product in Product.objects.filter(pk__in=wished_ids):
            Wish.objects.get_or_create(user=user, product=product)
        if guest_author:
            _move_reviews(guest_author, _author_of(user))


def _move_reviews(guest_author: str, account_author: str) -> None:
    """Gives the guest's reviews to the account. Of two reviews of one product, the later one stays."""
    for review in Review.objects.filter(author=guest_author):
        both = Review.objects.filter(product=review.product_id, author__in=[guest_author, account_author])
        latest = both.latest("written_at")
        both.exclude(pk=latest.pk).delete()
        both.update(author=account_author)
        Product.objects.filter(pk=review.product_id).add_up_reviews()


def _author_of(user: User) -> str:
    return f"user:{user.pk}"
