from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone
from oscar.core.loading import get_class
from playwright.sync_api import expect

from recommender.experiments import lifecycle
from recommender.models import Click, Enrolment
from recommender.reports import totals
from recommender.testing import recommending
from recommender.tracking.orders import pull_orders
from tests.helpers import events

pytestmark = pytest.mark.django_db(transaction=True)

WIDGET = ".recommender--bought-together"


@pytest.fixture
def experiment(shelf, place_order, train):
    """Past orders pair the teapot with the strainer. A test of that widget against none is running."""
    for titles in [["Teapot", "Strainer"], ["Mug", "Spoon"], ["Kettle", "Tray"]] * 4:
        place_order(titles)
    train()
    experiment = lifecycle.create("Complements", ["bought-together"])
    lifecycle.start(experiment)
    return experiment


def arrive(page, url, arm):
    """A guest's first view, after which they are put in the arm that the test needs."""
    with page.expect_response("**/recommender/widgets/"):
        page.goto(url)
    Enrolment.objects.filter(person=events("view")[-1].person).update(arm=arm)
    with page.expect_response("**/recommender/widgets/"):
        page.reload()


def check_out(page, shop):
    page.goto(f"{shop}/checkout/")
    page.fill("#id_username", "guest@example.com")
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("link", name="Continue").click()
    page.get_by_role("button", name="Place order").click()
    expect(page).to_have_url(f"{shop}/checkout/thank-you/")


def test_from_a_guests_first_view_to_an_attributed_order_in_an_ab_test(
    live_server, new_page, shelf, experiment
):
    teapot, past = live_server.url + shelf["Teapot"].get_absolute_url(), len(events("purchase"))
    control, guest = new_page(), new_page()
    arrive(control, teapot, arm=0)
    arrive(guest, teapot, arm=1)

    expect(control.locator(".recommender--similar .product_pod")).to_have_count(4)
    expect(control.locator(WIDGET)).to_have_count(0)
    expect(guest.locator(f"{WIDGET} .product_pod h3").first).to_have_text("Strainer")
    guest.locator(f"{WIDGET} .product_pod h3 a").first.click()
    guest.locator("#add_to_basket_form button").click()
    check_out(guest, live_server.url)
    pull_orders()

    (bought,) = events("purchase")[past:]
    assert bought.product == Click.objects.get().product == str(shelf["Strainer"].pk)
    assert experiment.enrolments.get(arm=1).person == bought.person
    assert len(events("cart")) == 1
    totals.roll_up()
    today = timezone.localdate()
    total = totals.overview(today - timedelta(days=1), today).total
    assert (total.clicks, total.orders, dict(total.revenue)) == (1, 1, {"GBP": 12})


def test_a_cards_own_button_counts_as_a_click_and_an_addition(live_server, new_page, shelf):
    page = new_page()
    page.goto(f"{live_server.url}/basket/")

    with recommending("cart", [shelf[title] for title in ("Teapot", "Mug", "Tray", "Spoon", "Kettle")]):
        page.locator(".recommender--for-you").get_by_role("button").first.click()

        expect(page.locator(".recommender--cart .product_pod")).to_have_count(4)
    assert Click.objects.get().product == events("cart")[0].product
    today = timezone.localdate()
    total = totals.overview(today - timedelta(days=1), today).total
    assert (total.clicks, total.carts) == (1, 1)


def test_an_order_placed_without_consent_never_comes_in(live_server, new_page, shelf):
    page = new_page(extra_http_headers={"Sec-GPC": "1"})
    page.goto(live_server.url + shelf["Mug"].get_absolute_url())
    page.locator("#add_to_basket_form button").click()
    check_out(page, live_server.url)

    pull_orders()

    assert not events()


def test_the_catalogue_pages_have_widgets(live_server, new_page, shelf, monkeypatch):
    # A widget does not repeat what the page lists, so the page must leave it four products.
    call_command("rebuild_index", interactive=False, verbosity=0)
    monkeypatch.setattr(get_class("search.views.base", "BaseSearchView"), "paginate_by", 3)
    page = new_page()

    for path, placement in [
        ("/catalogue/", "for-you"),
        (shelf["Mug"].categories.get().get_absolute_url(), "trending"),
    ]:
        page.goto(live_server.url + path)
        expect(page.locator(f".recommender--{placement} .product_pod")).to_have_count(4)
