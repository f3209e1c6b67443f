"""The API in shops that are set up differently, and when the database is away."""

import os
import subprocess
import sys

import pytest
from django.db import connection

from recommender.models import Event
from tests.helpers import events
from tests.outages import locked, missing

# REST framework copies its settings into its classes on import, so this takes a process of its own.
OPINIONATED_SHOP = """
import sys, django
from django.conf import settings
settings.DATABASES["default"]["NAME"] = sys.argv[1]
settings.REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.BasicAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAdminUser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.BrowsableAPIRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.FormParser"],
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.AnonRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"anon": "1/day"},
    "DEFAULT_VERSIONING_CLASS": "rest_framework.versioning.NamespaceVersioning",
    "ALLOWED_VERSIONS": ["v9"],
    "EXCEPTION_HANDLER": "sys.exit",
    "NON_FIELD_ERRORS_KEY": "errors",
    "UNAUTHENTICATED_USER": None,
    "DATETIME_INPUT_FORMATS": ["%d.%m.%Y"],
}
django.setup()
from django.test import Client
from django.urls import reverse
from django.utils import timezone

reverse("recommender:api-event")
assert "rest_framework.views" not in sys.modules

def post(path, body, **headers):
    url = f"/recommender/api/v1/{path}/?format=xml"
    return Client().post(url, body, "application/json", headers={"Accept": "text/html", **headers}).json()

bearer = "Bearer " + post("visitors", {})["token"]
view = {"kind": "view", "product": "tea-1", "time": timezone.now().isoformat()}
assert post("events", view, Authorization=bearer)["stored"]
assert list(post("events", [], Authorization=bearer)["fields"]) == ["body"]
assert post("events", view, Authorization="Bearer forged")["code"] == "authentication_failed"
"""


def test_it_loads_on_first_use_and_ignores_the_shops_rest_framework_settings(transactional_db, products):
    command = [sys.executable, "-c", OPINIONATED_SHOP, connection.settings_dict["NAME"]]
    subprocess.run(command, env=os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}, check=True)

    assert len(events()) == 1


def test_it_works_where_every_page_needs_a_login(guest, settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "django.contrib.auth.middleware.LoginRequiredMiddleware"]
    guest.view()

    assert guest.skus("recently-viewed") == ["tea-1"]


@pytest.mark.parametrize("outage", [locked, missing])
def test_an_event_that_cannot_be_stored_is_asked_for_again(
    transactional_db, guest, outage, monkeypatch, forgiving
):
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
    with outage(Event):
        response, listed = guest.view(idempotency_key="a"), guest.get("lists/for-you/")

    assert (response.status_code, response["Retry-After"]) == (429, "1")
    assert response.json()["code"] == "retry_later"
    assert listed.status_code == 200
    assert not events()
    assert guest.view(idempotency_key="a").json()["stored"]
    assert len(events()) == 1
