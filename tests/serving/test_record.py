"""What a served list leaves behind."""

import pytest

from recommender.models import Impression
from tests.helpers import load_widgets, shown

pytestmark = pytest.mark.usefixtures("products")


def test_each_list_is_one_impression(client, trained, products):
    html = load_widgets(client, page='{% recommendations "for-you" %}{% recommendations "buy-again" %}')

    impression = Impression.objects.get()
    assert (impression.placement, impression.algorithm) == ("for-you", "auto")
    assert impression.products == [str(products[sku].pk) for sku in shown(html[0])]


def test_an_impression_says_why_the_fallback_served(client):
    load_widgets(client)

    assert list(Impression.objects.values_list("filled", "fallback")) == [(4, "untrained")]


def test_every_impression_id_is_one_that_the_database_takes():
    """MariaDB refuses a UUID whose version and variant bits are not in order."""
    Impression.objects.bulk_create(Impression(products=[]) for _ in range(200))

    assert {impression.pk.version for impression in Impression.objects.all()} == {7}


def test_a_pages_impressions_share_one_time(client, trained):
    load_widgets(client, page='{% recommendations "for-you" %}{% recommendations "trending" %}')

    first, second = Impression.objects.all()
    assert first.time == second.time
