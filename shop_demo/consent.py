"""The footer's switch for personal recommendations.

A guest's choice is a cookie, which `ShopCatalog.may_track` reads. A customer's choice is the app's
stored objection, which holds on all their devices.
"""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse

from recommender.privacy import has_objection, set_objection
from shop_demo.recommendations import OPT_OUT_COOKIE


def has_opted_out(request: HttpRequest) -> bool:
    return OPT_OUT_COOKIE in request.COOKIES or has_objection(request.user)


def opt_out(request: HttpRequest, response: HttpResponse) -> None:
    if request.user.is_authenticated:
        set_objection(request.user, True)
    else:
        response.set_cookie(OPT_OUT_COOKIE, "1", max_age=timedelta(days=365), httponly=True, samesite="Lax")


def opt_in(request: HttpRequest, response: HttpResponse) -> None:
    if request.user.is_authenticated:
        set_objection(request.user, False)
    # A customer may still have the cookie from before they signed in.
    response.delete_cookie(OPT_OUT_COOKIE, samesite="Lax")
