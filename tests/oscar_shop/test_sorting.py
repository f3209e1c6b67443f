import re
from html import unescape

import haystack
import pytest
from django.core.management import call_command
from oscar.core.loading import get_class

from recommender.contrib.oscar.catalog import OscarCatalog
from recommender.models import Click, Placement, Rule
from recommender.testing import widgets_on
from tests.helpers import impressions, the_impression
from tests.oscar_shop.conftest import KITCHEN

pytestmark = pytest.mark.django_db(transaction=True)

_CARD = re.compile(r'<a href="([^"]+)" title="([^"]+)">')


@pytest.fixture(autouse=True)
def _indexed(shelf, monkeypatch):
    call_command("rebuild_index", interactive=False, verbosity=0)
    monkeypatch.setattr(get_class("search.views.base", "BaseSearchView"), "paginate_by", 3)


def cards(client, url, **query):
    """Each product's link, by its title."""
    html = client.get(url, query).text
    return {title: unescape(link) for link, title in _CARD.findall(html) if title in (*KITCHEN, "Shirt")}


def test_a_category_is_paged_in_the_recommended_order_and_counts_clicks(client, shelf, place_order, train):
    for _ in range(3):
        place_order(["Tray"])
    train()
    url = shelf["Tray"].categories.get().get_absolute_url()

    pages = [cards(client, url, sort_by="recommended", page=number) for number in (1, 2, 3)]

    titles = [title for page in pages for title in page]
    assert titles[0] == "Tray"
    assert sorted(titles) == sorted(KITCHEN)
    client.get(pages[0]["Tray"])
    assert Click.objects.values_list("placement", "product").get() == ("listing", str(shelf["Tray"].pk))


def test_a_search_keeps_to_its_results(client, shelf):
    listing = Placement.objects.get(slug="listing")
    for title in ("Mug", "Tray"):
        Rule.objects.create(action="pin", placement=listing, product=shelf[title].pk)

    assert list(cards(client, "/search/", q="tray", sort_by="recommended")) == ["Tray"]
    assert cards(client, "/search/", q="nothing", sort_by="recommended") == {}


def test_it_is_offered_and_other_orders_are_left_alone(client):
    assert '<option value="recommended">Recommended</option>' in client.get("/catalogue/").text
    found = cards(client, "/catalogue/", sort_by="title-asc")

    assert list(found) == ["Caddy", "Kettle", "Mug"]
    assert "rec=" not in found["Mug"]
    assert not impressions()


def test_a_shop_can_make_it_the_default(client, monkeypatch):
    monkeypatch.setattr(OscarCatalog, "sorts_by_recommendation", True)

    assert re.search(r'<option value="([^"]+)"', client.get("/catalogue/").text.split('name="sort_by"')[1])[
        1
    ] == ("recommended")
    assert the_impression().placement == "listing"


@pytest.mark.parametrize("in_category", [False, True])
def test_a_widget_does_not_repeat_what_the_page_lists(client, shelf, in_category):
    url = shelf["Tray"].categories.get().get_absolute_url() if in_category else "/catalogue/"
    Placement.objects.update(count=10)

    (html,) = widgets_on(client, client.get(url, {"sort_by": "title-asc"})).values()

    in_widget = {title for _link, title in _CARD.findall(html)}
    assert in_widget - {"Shirt"} == set(KITCHEN) - {"Caddy", "Kettle", "Mug"}


def test_haystacks_simple_backend_keeps_its_results(client, monkeypatch):
    engine = {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}
    monkeypatch.setitem(haystack.connections.connections_info, "default", engine)
    haystack.connections.reload("default")
    try:
        found = cards(client, "/search/", q="Mug", sort_by="recommended")
    finally:
        monkeypatch.undo()
        haystack.connections.reload("default")

    assert list(found) == ["Mug"]
