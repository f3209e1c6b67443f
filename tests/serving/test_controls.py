"""The carousel, "Show more", the cart button and the bundle, in a browser under a strict CSP."""

from decimal import Decimal
from urllib.parse import urlencode

import pytest
from django.core.exceptions import ImproperlyConfigured
from playwright.sync_api import expect

from recommender.models import Click
from recommender.testing import recommending
from tests.helpers import events, impressions, load_widgets, the_impression
from tests.shop.catalog import ShopCatalog
from tests.shop.models import Product
from tests.waiting import eventually

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("products")]

BUNDLE = '{% recommendations "bought-together" product=product count=2 layout="bundle" %}'


@pytest.fixture
def open_page(live_server, new_page):
    def open_page(body, path="/?", width=1000):
        page = new_page(viewport={"width": width, "height": 800})
        page.goto(live_server.url + path + urlencode({"page": body}))
        return page

    return open_page


@pytest.fixture
def companions(products):
    with recommending("bought-together", [products["bike-2"], products["paint-3"]]):
        yield


@pytest.mark.parametrize("direction", ["ltr", "rtl"])
def test_a_carousel_is_one_row_that_its_arrows_move(open_page, direction):
    page = open_page(f'<div dir="{direction}">{{% recommendations "for-you" count=8 layout="carousel" %}}')
    previous, following = page.get_by_label("Previous products"), page.get_by_label("Next products")
    last = page.locator(".recommender__card").last
    expect(previous).to_be_disabled()
    expect(last).not_to_be_in_viewport()

    following.click()

    expect(last).to_be_in_viewport(ratio=0.9)
    expect(following).to_be_disabled()
    expect(previous).to_be_enabled()


def test_show_more_adds_other_products_until_there_are_none(open_page):
    page = open_page('{% recommendations "for-you" count=4 category="Tea" show_more=True %}')
    names, more = page.locator("ul .recommender__name"), page.get_by_role("button", name="Show more")

    for count in (8, 10):
        more.click()
        expect(names).to_have_count(count)

    expect(more).to_have_count(0)
    expect(page.get_by_role("list")).to_have_count(1)
    assert len({name for name in names.all_inner_texts() if name.startswith("Tea")}) == 10
    page.locator("ul a").nth(9).click()
    page.wait_for_url("**/products/**")
    click = Click.objects.get()
    assert (click.position, len(the_impression(id=click.impression).products)) == (1, 2)


def test_the_cart_button_passes_the_csrf_check_on_a_cached_page(open_page, products):
    body = '{% recommendations "for-you" count=2 add_to_cart=True %}'
    with recommending("for-you", [products["tea-4"]]):
        for _ in range(2):  # the second browser gets the first one's page
            page = open_page(body, "/cached/?")
            page.get_by_role("button", name="Add to cart").first.click()
            expect(page.locator("body")).to_have_text("Cart: tea-4")

    assert Click.objects.count() == len({event.person for event in events("cart")}) == 2


@pytest.mark.usefixtures("companions")
def test_a_bundle_adds_what_is_ticked_in_the_variants_that_were_chosen(open_page, products):
    for size, price, in_stock in (
        ("small", 5, True),
        ("medium", 7, False),
        ("large", Decimal("1234.5"), True),
    ):
        Product.objects.create(
            sku=size, slug=size, title=size, price=price, in_stock=in_stock, parent=products["tea-0"]
        )
    page = open_page(BUNDLE, "/products/tea-0/?")
    total, add = page.locator("strong"), page.get_by_role("button", name="Add selected to cart")
    expect(total).to_have_text("£40.00")
    expect(page.locator("option")).to_have_text(["Choose an option", "small", "large, £1,234.50"])

    add.click()  # with no size, nothing is added
    page.get_by_role("combobox").select_option(index=2)
    page.get_by_role("checkbox", name="Bike brush").uncheck()
    expect(total).to_have_text("£1,254.50")
    add.click()

    expect(page.locator("body")).to_have_text("Cart: large, paint-3")
    assert Click.objects.get().product == str(products["paint-3"].pk)


@pytest.mark.usefixtures("companions")
def test_a_bundle_that_fails_halfway_says_so_and_adds_nothing_twice(open_page):
    page = open_page(BUNDLE, "/products/tea-0/?")
    add = page.get_by_role("button", name="Add selected to cart")
    expect(add).to_be_visible()
    second = page.get_by_role("checkbox").nth(1)
    Product.objects.filter(title=second.get_attribute("aria-label")).update(in_stock=False)

    add.click()
    expect(page.get_by_role("alert")).to_be_visible()
    second.uncheck()
    add.click()

    expect(page.locator("body")).to_contain_text("Cart: tea-0, ")
    assert len(events("cart")) == 2


def test_cards_keep_their_size_under_a_root_font_of_ten_pixels(open_page):
    page = open_page('{% recommendations "for-you" count=7 %}')
    card = page.locator(".recommender__card").first
    usual = card.bounding_box()["width"]

    page.evaluate("document.documentElement.style.fontSize = '10px'; document.body.style.fontSize = '14px'")

    assert card.bounding_box()["width"] == usual >= 176


def test_a_cart_button_needs_the_carts_url(client, monkeypatch, settings, caplog):
    monkeypatch.setattr(ShopCatalog, "cart_url", "")
    body = '{% recommendations "for-you" add_to_cart=True %}'
    with pytest.raises(ImproperlyConfigured, match="cart_url"):
        load_widgets(client, page=body)

    settings.RECOMMENDER_STRICT = False
    (html,) = load_widgets(client, page=body)

    assert "recommender__card" in html
    assert "<form" not in html


def test_a_double_click_on_show_more_asks_for_one_list(open_page):
    page = open_page('{% recommendations "for-you" count=4 show_more=True %}')
    more = page.get_by_role("button", name="Show more")
    expect(more).to_be_visible()
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    more.dblclick()

    expect(page.locator("ul .recommender__card")).to_have_count(8)
    assert sum(address.endswith("/widgets/") for address in requests) == 1


@pytest.mark.usefixtures("companions")
def test_a_bundle_can_be_used_again_if_the_shops_script_takes_the_form_over(open_page):
    page = open_page(BUNDLE, "/products/tea-0/?")
    add = page.get_by_role("button", name="Add selected to cart")
    expect(add).to_be_visible()
    page.evaluate(
        "addEventListener('submit', (event) => { event.preventDefault(); document.title = 'Sent'; })"
    )

    add.click()

    expect(page).to_have_title("Sent")
    expect(add).to_be_enabled()
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(3)


def test_the_cards_of_show_more_count_as_seen_at_the_foot_of_a_page(open_page):
    page = open_page("<br>" * 100 + '{% recommendations "for-you" count=4 show_more=True %}')

    page.get_by_role("button", name="Show more").click()

    eventually(lambda: [one.seen for one in impressions()] == [True, True])
