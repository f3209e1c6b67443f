"""A purchase is real whatever its user agent, unless its buyer has refused tracking."""

import pytest

from tests.helpers import events
from tests.shop.catalog import ShopCatalog

STRIPE = {"User-Agent": "Stripe/1.0 (+https://stripe.com/docs/webhooks)"}


@pytest.mark.parametrize(
    ("headers", "is_stored"),
    [
        (STRIPE, True),
        ({"User-Agent": ""}, True),
        (STRIPE | {"Sec-GPC": "1"}, False),
        ({"User-Agent": "okhttp/4.12.0", "Cookie": "consent=no"}, False),
        ({"User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"}, False),
    ],
)
def test_a_webhook_is_not_asked_for_consent(client, products, monkeypatch, headers, is_stored):
    monkeypatch.setattr(ShopCatalog, "may_track", lambda self, request: "yes" in request.COOKIES.values())

    for kind in ("cart", "purchase"):
        response = client.post(f"/act/{kind}/tea-1/", {"order": 1, "customer": "ann"}, headers=headers)

    assert [(event.person, event.order) for event in events()] == [("ann", "1")] * is_stored
    assert not response.cookies
