"""What a served list leaves behind."""

import pytest

from recommender.models import Click, ServedPage
from tests.helpers import impressions, links, load_widgets, shown, the_impression

pytestmark = pytest.mark.usefixtures("products")


def test_each_list_is_one_impression(client, trained, products):
    html = load_widgets(client, page='{% recommendations "for-you" %}{% recommendations "buy-again" %}')

    impression = the_impression()
    assert (impression.placement, impression.algorithm) == ("for-you", "auto")
    assert impression.products == [str(products[sku].pk) for sku in shown(html[0])]


def test_an_impression_says_why_the_fallback_served(client):
    load_widgets(client)

    assert (the_impression().filled, the_impression().fallback) == (4, "untrained")


@pytest.mark.parametrize("options", ["", "inline=True"])
def test_a_pages_lists_share_one_row_and_count_their_own_clicks(client, trained, options):
    slugs = ["for-you", "trending", "new-arrivals"]
    page = "".join(f'{{% recommendations "{slug}" count=2 {options} %}}' for slug in slugs)

    html = client.get("/", {"page": page}).text if options else "".join(load_widgets(client, page=page))

    assert ServedPage.objects.count() == 1
    for link in links(html)[1::2]:
        client.get(link)
    clicks = Click.objects.order_by("pk").values_list("impression", "placement", "product")
    assert list(clicks) == [(one.id, one.placement, one.products[1]) for one in impressions()]
    assert [one.placement for one in impressions()] == slugs
