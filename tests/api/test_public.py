"""The API is closed to guests unless the shop opens it."""

import pytest

from tests.helpers import events
from tests.shop.catalog import ShopCatalog


@pytest.fixture
def closed(guest, settings):
    """The default. The guest got their token while the API was open."""
    del settings.RECOMMENDER_PUBLIC_API


def test_guests_can_neither_read_nor_write(closed, api, guest):
    for caller in (api(), guest):
        responses = [
            caller.get("lists/trending/"),
            caller.get("lists/similar/", product="no-such-product"),
            caller.post("visitors/"),
            caller.view(),
            caller.post("events/batch/", events=[{"kind": "view", "product": "tea-1"}]),
            caller.post("ratings/", product="tea-1", rating=5),
        ]
        assert {response.status_code for response in responses} == {401}
        assert "RECOMMENDER_PUBLIC_API" in responses[0].json()["detail"]
    assert not events()


def test_keys_sessions_and_customers_are_admitted(closed, server, app_of, admin_client):
    visitor = server.post("visitors/").json()["visitor"]

    assert server.view(visitor=visitor).json()["stored"]
    assert server.skus("recently-viewed", visitor=visitor) == ["tea-1"]
    assert app_of("c1").skus("trending")
    assert admin_client.get("/recommender/api/v1/lists/trending/").json()["recommendations"]


@pytest.mark.parametrize("key", ["user:{0.pk}", "{0.username}", "crm:{0.username}"])
def test_a_deactivated_customers_token_stops_working(app_of, django_user_model, monkeypatch, key):
    monkeypatch.setattr(ShopCatalog, "customer_key", lambda self, user: key.format(user))
    ann = django_user_model.objects.create(username="ann")
    app = app_of(key.format(ann))
    assert app.view().status_code == 200

    django_user_model.objects.filter(pk=ann.pk).update(is_active=False)

    assert app.view().status_code == app.get("lists/for-you/").status_code == 401
    assert len(events()) == 1
