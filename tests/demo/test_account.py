"""Signing in, wishes, reviews and the footer's switch, in Chromium."""

from playwright.sync_api import expect

from recommender.engine.terms import Kind
from tests.demo.pages import (
    add_to_cart,
    another_tab,
    check_out,
    fill_sign_in,
    new_product,
    press,
    sign_in,
    since_now,
)


def review(page, pk, stars, text):
    page.goto(f"/products/{pk}/")
    page.get_by_role("radio", name=f"{stars} stars").check()
    page.get_by_label("Your review").fill(text)
    press(page, "Send review")


def test_a_guests_order_wish_and_review_join_the_account_and_show_on_another_device(demo, page, new_page):
    lamp = new_product(demo, "Guest's Lamp")
    other_device = new_page(base_url=demo.url)
    sign_in(other_device, demo, "hiker")
    review(other_device, lamp, 2, "Dim at first")

    add_to_cart(page, lamp)
    check_out(page)
    review(page, lamp, 5, "Bright after all")
    press(page, "Add to wish list")
    sign_in(page, demo, "hiker")
    press(page, "Sign out")

    for path in ("/orders/", "/wishes/"):
        page.goto(path)
        expect(page.locator(".lines, .grid")).to_have_count(0)
        other_device.goto(path)
        expect(other_device.locator(".lines, .grid").first).to_contain_text("Guest's Lamp")
    other_device.goto(f"/products/{lamp}/")
    expect(other_device.locator(".review")).to_contain_text(["Bright after all"])
    expect(other_device.locator(".product")).to_contain_text("5.0 from 1 rating")
    review(other_device, lamp, 4, "Bright enough")
    expect(other_device.locator(".product")).to_contain_text("4.0 from 1 rating")


def test_a_wish_button_does_what_it_says_in_an_old_tab(demo, page):
    vase = new_product(demo, "Twice Wished Vase")
    events = since_now(demo, "recommender_event", "kind")
    for is_signed_in in (False, True):
        if is_signed_in:
            sign_in(page, demo, "gardener")
        for button, cards in (("Add to wish list", 1), ("Remove from wish list", 0)):
            page.goto(f"/products/{vase}/")
            old_tab = another_tab(page, f"/products/{vase}/")
            press(page, button)
            press(old_tab, button)
            expect(old_tab.locator(".grid li")).to_have_count(cards)
            if cards and not is_signed_in:
                assert events().count((Kind.WISHLIST,)) == 1
            old_tab.close()


def test_a_customers_switch_holds_on_every_device_and_in_an_old_tab(demo, page, new_page):
    mug = new_product(demo, "Unwatched Mug")
    other_device = new_page(base_url=demo.url)
    sign_in(page, demo, "decorator")
    sign_in(other_device, demo, "decorator")
    events = since_now(demo, "recommender_event", "kind, product")
    orders = since_now(demo, "shop_demo_order", "visitor")

    press(page, "Turn personal recommendations off")
    press(other_device, "Turn personal recommendations off")
    add_to_cart(other_device, mug)
    check_out(other_device)
    assert (events(), orders()) == ([], [("",)])

    press(other_device, "Turn personal recommendations on")
    press(page, "Turn personal recommendations on")
    page.goto(f"/products/{mug}/")
    assert events() == [(Kind.VIEW, str(mug))]


def test_a_guests_switch_holds_in_an_old_tab_and_after_signing_in(demo, page):
    page.goto("/cart/")
    old_tab = another_tab(page, "/cart/")
    press(page, "Turn personal recommendations off")
    press(old_tab, "Turn personal recommendations off")
    sign_in(page, demo, "home-cook")
    press(page, "Turn personal recommendations on")
    expect(page.locator("footer")).to_contain_text("Turn personal recommendations off")


def test_a_rejected_review_keeps_its_stars_and_text(demo, page):
    bowl = new_product(demo, "Much Discussed Bowl")
    text = "</textarea> & more\n" * 120
    page.goto(f"/products/{bowl}/")
    box = page.get_by_label("Your review")
    box.evaluate("box => box.removeAttribute('maxlength')")
    box.fill(text)
    page.get_by_label("3 stars").check()
    press(page, "Send review")
    expect(page.get_by_role("alert")).to_contain_text("at most 2000 characters")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(box).to_have_value(text)
    expect(page.get_by_label("3 stars")).to_be_checked()

    # All that the box takes is accepted, although a browser sends each line break as two characters.
    box.fill(text[:2000])
    press(page, "Send review")
    expect(page.get_by_role("status")).to_have_text("Thank you for your review.")
    assert page.request.get(f"/products/{bowl}/review/").url == page.url


def test_signing_in_returns_to_the_page_also_after_a_wrong_password(demo, page):
    page.goto("/search/?q=tea+%26+cake&page=2")
    address = page.url
    page.get_by_role("link", name="Sign in").click()
    fill_sign_in(page, demo, "writer")
    page.get_by_label("Password").fill("wrong")
    press(page, "Sign in")
    with page.expect_navigation():
        page.get_by_role("link", name="Sign in").click()
    fill_sign_in(page, demo, "writer")
    press(page, "Sign in")
    assert page.url == address
