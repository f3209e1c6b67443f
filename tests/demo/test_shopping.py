"""A person in Chromium, in the running demo."""

from playwright.sync_api import expect

from recommender.engine.terms import Kind, Route
from recommender.models.placements import BUILT_IN_PLACEMENTS
from tests.demo.pages import add_to_cart, check_out, press, product, sign_in, since_now


def titles(page, placement):
    names = page.locator(f".recommender--{placement} .recommender__name")
    names.first.wait_for()
    return names.all_inner_texts()


def test_a_guest_browses_clicks_buys_rates_and_signs_in_and_each_step_is_recorded_once(demo, page):
    events = since_now(demo, "recommender_event", "person, kind, product, route")
    clicks = since_now(demo, "recommender_click", "person, placement, product, position")
    ratings = since_now(demo, "recommender_rating", "person, product, value, review")
    tent = str(product(demo, "Ridge Tent"))

    page.goto("/")
    before = titles(page, "for-you")
    page.get_by_role("searchbox").fill("ridge tent")
    page.keyboard.press("Enter")
    page.locator(f".grid a[href*='/products/{tent}/']").click()
    titles(page, "similar")
    page.goto("/")
    assert titles(page, "for-you") != before
    expect(page.locator(".recommender--for-you")).to_contain_text("Because you viewed Ridge Tent")

    page.locator(".recommender--for-you .recommender__reason").first.click(force=True)  # all of a card links
    titles(page, "similar")
    assert "rec=" not in page.url
    chosen = page.url.split("/")[-2]
    press(page, "Add to cart")
    titles(page, "cart")
    check_out(page)
    expect(page.get_by_role("status")).to_contain_text("is placed")
    page.locator(".lines a").click()
    page.get_by_label("4 stars").check()
    page.get_by_label("Your review").fill("Dry <b>all</b> night")
    press(page, "Send review")
    expect(page.locator(".review").first).to_contain_text("Dry <b>all</b> night")
    assert events()[0][0].startswith("visitor:")

    sign_in(page, demo, "writer")
    trained = demo.manage("recommender_train", "--algorithm", "trending")  # which reads the order again
    assert trained.returncode == 0, trained.stderr
    writer = f"user:{demo.value('select id from auth_user where username = ?', 'writer')}"
    assert events() == [
        (writer, Kind.VIEW, tent, Route.SEARCH),
        (writer, Kind.VIEW, chosen, Route.WIDGET),
        (writer, Kind.CART, chosen, Route.UNKNOWN),
        (writer, Kind.PURCHASE, chosen, Route.UNKNOWN),
        (writer, Kind.VIEW, chosen, Route.BROWSING),  # to write the review
        (writer, Kind.VIEW, chosen, Route.BROWSING),  # and to see it
    ]
    from_search, from_widget = clicks()
    assert from_search[:3] == (writer, "listing", tent)
    assert from_widget == (writer, "for-you", chosen, 0)
    assert ratings() == [(writer, chosen, 4, "Dry <b>all</b> night")]

    press(page, "Sign out")
    titles(page, "for-you")
    expect(page.locator(".recommender--recently-viewed")).to_have_count(0)


def test_an_order_without_consent_is_kept_by_the_shop_and_never_learnt(demo, page):
    events, orders = since_now(demo, "recommender_event", "id"), since_now(demo, "shop_demo_order", "visitor")
    page.goto("/checkout/")
    press(page, "Turn personal recommendations off")
    page.goto(f"/products/{product(demo, 'Round Teapot')}/")
    press(page, "Add to cart")
    check_out(page)
    assert demo.manage("recommender_train", "--algorithm", "trending").returncode == 0
    assert (orders(), events()) == ([("",)], [])


def test_a_size_is_sold_only_while_it_is_in_stock(demo, page):
    socks = product(demo, "Walking Socks")
    large = demo.value("select max(id) from shop_demo_product where parent_id = ?", socks)
    demo.rows("update shop_demo_product set stock = 1 where id = ?", large)
    page.goto(f"/products/{socks}/")
    page.get_by_label("Variant").select_option(str(large))
    press(page, "Add to cart")
    page.get_by_label("Quantity of").fill("2")
    press(page, "Update")
    expect(page.get_by_role("status")).to_contain_text("we have 1 left")

    demo.rows("update shop_demo_product set stock = 0 where id = ?", large)
    orders = demo.count("shop_demo_order")
    check_out(page)
    expect(page.get_by_role("status")).to_contain_text("we have none left")
    assert demo.count("shop_demo_order") == orders
    press(page, "Remove")
    expect(page.get_by_role("heading", level=1)).to_have_text("Your cart is empty")


def make_a_purchase_due(demo, username, pk):
    """Records two old purchases of a product. Which of the synthetic ones are due depends on today's date."""
    program = f"""
from datetime import timedelta
from django.contrib.auth.models import User
from django.utils import timezone
from recommender.models import Event
person = f"user:{{User.objects.get(username={username!r}).pk}}"
for days in (120, 80):
    time = timezone.now() - timedelta(days)
    Event.objects.create(person=person, product="{pk}", kind={Kind.PURCHASE.value}, time=time)
"""
    result = demo.manage("shell", "--no-imports", "--command", program)
    assert result.returncode == 0, result.stderr


def test_every_placement_is_on_a_page_and_every_page_fits_a_phone(demo, page):
    make_a_purchase_due(demo, "coffee-lover", product(demo, "Tomato Plant Feed"))
    page.set_viewport_size({"width": 340, "height": 700})
    sign_in(page, demo, "coffee-lover")
    kettle = f"/products/{product(demo, 'Gooseneck Kettle')}/"
    for button in ("Add to cart", "Add to wish list"):
        page.goto(kettle)
        press(page, button)
    expect(page.locator(".grid")).to_contain_text("Gooseneck Kettle")

    shown = set()
    for path in (
        "/",
        kettle,
        "/products/?category=Garden&page=2",
        "/search/?q=tea",
        "/wishes/",
        "/cart/",
        "/orders/",
    ):
        assert page.goto(path).ok
        page.locator(".recommender").first.wait_for()
        shown.update(page.locator(".recommender").evaluate_all("all => all.map(one => one.classList[1])"))
        assert page.evaluate("document.documentElement.scrollWidth") == 340, path
    assert shown == {f"recommender--{slug}" for slug in BUILT_IN_PLACEMENTS if slug != "listing"}


def test_the_carts_widget_adds_to_the_cart(demo, page):
    add_to_cart(page, product(demo, "Gooseneck Kettle"))
    with page.expect_navigation():
        page.locator(".recommender--cart").get_by_role("button", name="Add to cart").first.click()
    expect(page.locator(".lines li")).to_have_count(2)


def test_odd_addresses_get_a_page(page):
    statuses = {
        "/search/?q=%00": 200,
        "/search/?q=" + "a+" * 99: 200,
        "/products/?page=-1": 200,
        "/products/?category=Nowhere": 404,
        f"/products/{10**30}/": 404,
    }
    assert {path: page.request.get(path).status for path in statuses} == statuses


def test_the_admin_opens_on_labelled_traffic(demo, page):
    sign_in(page, demo, "admin")
    page.get_by_role("link", name="Open the admin").click()
    expect(page.locator("#content")).to_contain_text("Goes well with this")
    expect(page.locator("#site-name")).to_contain_text("synthetic data")
    assert demo.value("select count(distinct day) from recommender_traffictotal") > 50
    assert demo.value("select sum(orders) from recommender_salestotal") > 10


def test_a_parents_stock_is_the_sum_of_its_sizes(demo, tmp_path):
    shop = demo.copy(tmp_path)
    program = """
from django.contrib.auth.models import User
from django.test import Client
from shop_demo.models import Product
parent = Product.objects.filter(variants__isnull=False).exclude(brand="").last()
small, medium, large = parent.variants.order_by("pk")
client = Client(headers={"host": "localhost"})
client.force_login(User.objects.get(username="admin"))
def post(path, **fields):
    assert client.post(path, fields).status_code == 302
    print(Product.objects.get(pk=parent.pk).stock)
post("/cart/add/", product=small.pk, quantity=2)
post("/checkout/")
post(f"/admin/shop_demo/product/{medium.pk}/change/", sku="M", title="M", stock=5, parent=parent.pk)
large.orderline_set.all().delete()
post(f"/admin/shop_demo/product/{large.pk}/delete/", post="yes")
"""
    result = shop.manage("shell", "--no-imports", "--command", program)
    assert result.stdout.split() == ["3000", "2998", "2003", "1003"], result.stderr
