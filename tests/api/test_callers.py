from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication

from recommender.models import Preferences, Rating
from recommender.privacy import forget
from tests.helpers import events, impressions
from tests.shop.catalog import ShopCatalog

PURCHASE = {"kind": "purchase", "product": "tea-1", "order": 1}


def server_only_calls(caller):
    visitor = "visitor:" + "a" * 32
    return {
        caller.post("events/", **PURCHASE).status_code,
        caller.post("events/batch/", events=[PURCHASE]).status_code,
        caller.view(customer="c2").status_code,
        caller.view(visitor=visitor).status_code,
        caller.post("ratings/", product="tea-1", rating=1, customer="c2").status_code,
        caller.get("lists/for-you/", customer="c2").status_code,
        caller.get("lists/for-you/", visitor=visitor).status_code,
        caller.post("tokens/", customer="c2").status_code,
        caller.post("joins/", customer="c3", visitor=visitor).status_code,
        caller.get("objection/", customer="c2").status_code,
        caller.call("put", "objection/", {"customer": "c2", "objects_to_profiling": True}).status_code,
    }


def test_only_a_server_with_the_permission_acts_for_others(api, guest, app_of, new_server, server):
    assert server_only_calls(api()) == {401}
    for caller in (guest, app_of("c1"), new_server("reports", "view_run")):
        assert server_only_calls(caller) == {403}
    assert not events()
    assert server_only_calls(server) == {200}


def test_a_session_is_its_customer_and_never_a_server(products, admin_client, admin_user):
    def post(client, **body):
        return client.post("/recommender/api/v1/events/", body, content_type="application/json").status_code

    cross_site = Client(enforce_csrf_checks=True)
    cross_site.force_login(admin_user)

    assert post(admin_client, **PURCHASE) == 403
    assert admin_client.get("/recommender/api/v1/lists/for-you/?customer=c1").status_code == 403
    assert post(cross_site, kind="view", product="tea-1") == 403
    assert post(admin_client, kind="view", product="tea-1") == 200
    assert [event.person for event in events()] == [f"user:{admin_user.pk}"]


class ShopsOwnTokens(BaseAuthentication):
    def authenticate(self, request):
        from django.contrib.auth.models import User

        return User.objects.get(username=request.headers["Authorization"].split()[1]), None


def test_the_shop_can_add_its_own_authentication(api, products, admin_user, settings):
    settings.RECOMMENDER_API_AUTHENTICATION = [f"{__name__}.ShopsOwnTokens"]

    assert api("admin").post("events/", **PURCHASE).status_code == 403
    api("admin").view()
    assert [event.person for event in events()] == [f"user:{admin_user.pk}"]


def test_a_token_that_was_altered_is_refused(api, guest):
    as_customer = guest.token.replace("visitor", "customer", 1)
    for token in (guest.token[:-2], as_customer, guest.visitor, "rec-key.", "rec-visitor.é.é"):
        response = api(token).view()
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_tokens_outlive_a_change_of_secret_key(guest, server, settings):
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "new", [settings.SECRET_KEY]

    assert guest.view().status_code == server.view(customer="c1").status_code == 200


@pytest.mark.parametrize("change", [{"is_active": False}, {"password": "!another"}])
def test_a_key_can_be_revoked(server, django_user_model, change):
    django_user_model.objects.update(**change)

    assert server.view(customer="c1").status_code == 401


def test_a_key_needs_a_user_and_real_permissions(admin_user):
    with pytest.raises(CommandError, match="no user 'nobody'"):
        call_command("recommender_api_key", "nobody")
    with pytest.raises(CommandError, match="no permission 'fly'"):
        call_command("recommender_api_key", "admin", "--grant", "fly")


def test_a_customers_token_ends_with_its_day_or_their_erasure(app_of, monkeypatch):
    erased, other = app_of("c1"), app_of("c2")
    forget("c1")
    assert (erased.view().status_code, other.view().status_code) == (401, 200)

    tomorrow = timezone.now() + timedelta(hours=25)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    assert other.view().status_code == 401


def test_signing_in_moves_the_history_and_ends_the_guests_token(guest, server, app_of):
    guest.view("tea-1")
    for _ in range(2):
        assert server.post("joins/", visitor=guest.visitor, customer="c1").json()["stored"]
    server.view("tea-2", visitor=guest.visitor)

    assert app_of("c1").skus("recently-viewed") == ["tea-2", "tea-1"]
    assert not guest.skus("recently-viewed")
    assert guest.post("ratings/", product="tea-1", rating=1).status_code == 401
    assert not Rating.objects.exists()
    assert server.post("joins/", visitor=guest.visitor, customer="c2").status_code == 422


def test_an_account_cannot_be_joined_to_another(server):
    assert server.post("joins/", visitor="user:1", customer="user:2").status_code == 400


@pytest.mark.parametrize(
    ("headers", "of_guest", "of_server"),
    [
        ({"Sec-GPC": "1"}, "gpc", "gpc"),
        ({"Cookie": "consent=no"}, "no_consent", "no_consent"),
        ({"User-Agent": "Googlebot/2.1"}, "bot", None),
        ({"User-Agent": "python-requests/2.32"}, "bot", None),
        ({"User-Agent": "okhttp/4.12.0"}, None, None),
    ],
)
def test_consent_holds_as_on_pages(guest, server, headers, of_guest, of_server):
    guest.view()
    listed = guest.get("lists/recently-viewed/", headers).json()

    assert guest.view(headers=headers).json()["untracked"] == listed["untracked"] == of_guest
    assert server.view(headers=headers, customer="c1").json()["untracked"] == of_server
    assert len(listed["recommendations"]) == len(impressions()) == (of_guest is None)
    assert len(events()) == 1 + (of_guest is None) + (of_server is None)


def test_the_shop_can_take_a_servers_word_for_consent(guest, server, monkeypatch):
    monkeypatch.setattr(ShopCatalog, "may_track", lambda self, request: bool(request.recommender_server))

    assert server.view(customer="c1").json()["stored"]
    assert not guest.view().json()["stored"]


def test_the_tracking_switch_holds(server):
    Preferences(pk=1, tracking_on=False).save()

    assert server.post("events/", **PURCHASE).json() == {"stored": False, "untracked": "tracking_off"}


def test_a_customer_can_object(app_of, server, guest):
    app = app_of("c1")
    app.view()
    server.post("joins/", visitor=guest.visitor, customer="c1")
    app.call("put", "objection/", {"objects_to_profiling": True})

    assert app.get("objection/").json() == {"objects_to_profiling": True}
    assert not app.skus("recently-viewed")
    assert app.view().json()["untracked"] == "objection"
    assert server.post("events/", **PURCHASE, visitor=guest.visitor).json()["untracked"] == "objection"
    assert len(events()) == 1


def test_a_server_can_name_a_browsers_guest(server, client):
    client.get("/products/tea-1/")
    (view,) = events()

    assert server.view(visitor=view.person).json()["stored"]
    assert [event.person for event in events()] == [view.person] * 2
