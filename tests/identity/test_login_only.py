"""The widgets' own URLs give guests nothing of a shop whose pages need a login."""

import re

import pytest
from django.contrib.auth.decorators import login_not_required, login_required
from django.contrib.auth.mixins import LoginRequiredMixin
from django.test import Client
from django.urls import include, path
from django.views import View

from tests.helpers import events
from tests.shop import urls as shop


class ProductView(LoginRequiredMixin, View):
    def get(self, request, slug):
        return shop.product(request, slug=slug)


urlpatterns = [
    path("decorator/<slug:slug>/", login_required(shop.product), name="product"),
    path("mixin/<slug:slug>/", ProductView.as_view(), name="product"),
    path("products/<slug:slug>/", shop.product, name="product"),
    path("public/", login_not_required(lambda request: shop.page(request))),
    path("recommender/", include("recommender.urls")),
]

pytestmark = [pytest.mark.urls(__name__), pytest.mark.usefixtures("products")]

LOGIN_MIDDLEWARE = "django.contrib.auth.middleware.LoginRequiredMiddleware"


def placeholders(client, url):
    return re.findall(r'data-recommender-widget="([^"]+)"', client.get(url).text)


def fill(client, signed, url):
    body = {"widgets": signed, "path": url, "arrived": True}
    return client.post("/recommender/widgets/", body, content_type="application/json").json()


@pytest.mark.parametrize("guard", ["decorator", "mixin", "products"])
def test_a_members_page_shows_and_records_nothing_for_a_guest(client, settings, django_user_model, guard):
    if guard == "products":
        settings.MIDDLEWARE = [*settings.MIDDLEWARE, LOGIN_MIDDLEWARE]
    client.force_login(django_user_model.objects.create(username="ann"))
    url = f"/{guard}/tea-1/"
    signed = placeholders(client, url)

    for_member, for_guest = fill(client, signed, url), fill(Client(), signed, url)

    assert "£" in for_member["widgets"][0]
    assert (for_guest["widgets"], for_guest["product"]) == (["", ""], False)
    assert len(events()) == 1


def test_a_public_page_of_such_a_shop_keeps_its_widgets(client, settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, LOGIN_MIDDLEWARE]

    assert "£" in fill(client, placeholders(client, "/public/"), "/public/")["widgets"][0]
