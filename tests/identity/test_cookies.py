import time

import pytest

from tests.helpers import COOKIE, events, load_widgets, shown

pytestmark = pytest.mark.usefixtures("products")

PAGE = "/products/tea-1/"


def test_a_guest_outlasts_a_change_of_secret_key(client, settings):
    load_widgets(client, PAGE)
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "the next key", [settings.SECRET_KEY]
    load_widgets(client)

    settings.SECRET_KEY_FALLBACKS = []

    assert shown(load_widgets(client)[1]) == ["tea-1"]


def test_a_cookie_is_renewed_after_a_week_but_not_on_a_cacheable_page(client, monkeypatch):
    load_widgets(client, PAGE)
    assert COOKIE not in client.get(PAGE).cookies
    later = time.time() + 8 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)

    assert COOKIE not in client.get(f"{PAGE}?cached").cookies
    assert client.get(PAGE).cookies[COOKIE]["max-age"] == 365 * 24 * 3600
    assert len({view.person for view in events()}) == 1


def test_a_cookie_is_not_renewed_without_consent(client):
    client.get(PAGE)

    assert COOKIE not in client.get(PAGE, headers={"Sec-GPC": "1"}).cookies
