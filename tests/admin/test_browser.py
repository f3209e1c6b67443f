"""The owner's main errands, in Chromium and under a strict content security policy."""

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.middleware import SessionMiddleware
from playwright.sync_api import expect

from recommender.models import ModelVersion, Rule, Run
from tests.admin.pages import PAGES, placement_url, url
from tests.helpers import impressions
from tests.waiting import eventually

pytestmark = pytest.mark.django_db(transaction=True)

TRAINING = 180_000  # milliseconds


@pytest.fixture
def _strict_policy(monkeypatch):
    """The live server has loaded its middleware already, so one of those adds the header."""
    process = SessionMiddleware.process_response

    def with_policy(self, request, response):
        response["Content-Security-Policy"] = "default-src 'self'"
        return process(self, request, response)

    monkeypatch.setattr(SessionMiddleware, "process_response", with_policy)


@pytest.fixture
def owner(new_page, live_server, client, history, _strict_policy):
    client.force_login(User.objects.create_superuser("owner"))
    page = new_page(base_url=live_server.url)
    page.context.add_cookies(
        [{"name": "sessionid", "value": client.session.session_key, "url": live_server.url}]
    )
    yield page
    page.close()
    eventually(lambda: not Run.objects.filter(finished=None).exists())


@pytest.fixture
def first_in_shop(new_page, live_server):
    shopper = new_page(base_url=live_server.url)

    def look():
        shopper.goto("/")
        return shopper.locator("a[href*='/products/']").first.inner_text()

    return look


def test_choosing_an_algorithm_trains_it(owner, first_in_shop):
    owner.goto(url("placement_changelist"))
    owner.get_by_role("link", name="Recommended for you").click()
    neighbours = owner.locator("[name='item-cf.neighbours']")
    expect(neighbours).to_be_hidden()
    owner.locator("[value='item-cf']").check()
    neighbours.fill("12")
    owner.get_by_role("button", name="Save").click()

    row = owner.get_by_role("row", name="Recommended for you")
    expect(row).to_contain_text("Item-based collaborative filtering")
    expect(row).to_contain_text("Not in use", timeout=TRAINING)
    assert ModelVersion.objects.published().get(algorithm="item-cf").settings == {"neighbours": 12}
    eventually(lambda: first_in_shop() and impressions(algorithm="item-cf"))
    owner.reload()
    expect(row).to_contain_text("Live")


def test_training_and_rolling_back(owner, train):
    train("--algorithm", "trending")
    first = Run.objects.get()
    owner.goto(url("run_changelist"))

    owner.get_by_role("button", name="Train now").click()
    expect(owner.get_by_role("progressbar")).to_be_visible()
    expect(owner.get_by_role("row", name="Full training")).to_contain_text("Succeeded", timeout=TRAINING)
    owner.get_by_role("button", name=f"Roll back to run {first.pk}").click()

    expect(owner.get_by_text(f"“Trending” from run {first.pk} is live.")).to_be_visible()
    assert ModelVersion.objects.published().filter(config_key="trending").first().run == first


def test_a_pinned_product_shows_in_the_shop(owner, first_in_shop):
    assert "Bike tin" not in first_in_shop()
    owner.goto(url("rule_changelist"))
    owner.get_by_role("link", name="Add a rule").click()
    expect(owner.get_by_label("Lowest price")).to_be_hidden()

    search = owner.get_by_role("combobox", name="Product")
    search.fill("tea lamp")
    owner.get_by_role("option", name="Tea lamp").click()
    owner.locator(".rec-chip").click()
    search.fill("bike tin")
    expect(owner.get_by_role("option", name="Bike tin")).to_be_visible()
    search.press("ArrowDown")
    search.press("Enter")
    owner.get_by_role("button", name="Save").click()

    expect(owner.locator("tbody tr")).to_have_text(["Pin “Bike tin” Everywhere Active"])
    assert "Bike tin" in first_in_shop()


def test_two_requests_at_once_save_one_rule(owner, products):
    owner.goto(url("rule_add"))
    owner.get_by_role("combobox", name="Brand").fill("Tea & Co")

    statuses = owner.evaluate(
        """() => {
            const body = new FormData(document.querySelector("form[data-choice]"));
            const send = async () => (await fetch("", {method: "POST", body})).status;
            return Promise.all([send(), send(), send()]);
        }"""
    )

    assert statuses == [200] * 3
    assert Rule.objects.count() == 1


def test_every_page_fits_a_phone(owner, train, first_in_shop):
    train("--algorithm", "trending")
    first_in_shop()
    owner.set_viewport_size({"width": 360, "height": 700})
    for address in [*map(url, PAGES.keys() - {"overview_csv"}), placement_url("for-you")]:
        assert owner.goto(address).headers["content-security-policy"]
        assert owner.evaluate("document.documentElement.scrollWidth") <= 360, address
