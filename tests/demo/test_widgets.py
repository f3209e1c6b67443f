"""The layouts that the demo's pages give their widgets."""

from playwright.sync_api import expect


def test_the_home_pages_carousel_has_more_to_scroll_to(page):
    page.goto("/")
    carousel = page.locator(".recommender--trending")
    carousel.scroll_into_view_if_needed()
    last_card = carousel.locator(".recommender__card").last
    expect(last_card).not_to_be_in_viewport()

    carousel.get_by_role("button").last.click()

    expect(last_card).to_be_in_viewport()
