"""Whose activity reaches other people's lists, the reports and the A/B tests."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from recommender.experiments import lifecycle
from recommender.models import ConfirmedVisitor, Enrolment, Event
from recommender.privacy import set_objection
from recommender.privacy.retention import prune
from recommender.reports.days import today
from recommender.reports.totals import overview
from recommender.serving import recommend
from recommender.testing import reset, widgets_on
from recommender.training.dataset import take_snapshot
from recommender.training.refresh import refresh
from recommender.training.stored_products import copy_new_products
from tests.experiments.crowds import report
from tests.helpers import COOKIE, events, links, load_widgets, shown, skus

pytestmark = pytest.mark.usefixtures("products")

PAGE = "/products/tea-1/"


def totals():
    return overview(today() - timedelta(days=1), today()).total


def first_link(client):
    return links(widgets_on(client, client.get("/"))["for-you"])[0]


def training_events():
    copy_new_products()
    return len(take_snapshot().data.events.time)


def sign_in_as_staff(client):
    User.objects.get_or_create(username="owner", is_staff=True)
    client.get("/login/owner/")


def test_a_client_that_keeps_no_cookies_reaches_neither_training_nor_the_reports():
    for _ in range(3):
        Client().get(PAGE)
        Client().post("/act/cart/tea-1/")
        Client().post("/act/rating/tea-1/", {"rating": 5})
        load_widgets(Client(), "/products/tea-2/?cached")

    assert len(events()) == 9
    assert training_events() == 0
    assert totals().impressions == 0


def test_a_refresh_takes_in_browsers_only(trained):
    before = skus(recommend("trending", count=100))
    last = f"/products/{before[-1]}/"

    for _ in range(30):
        Client().get(last)
    refresh()
    reset()
    assert skus(recommend("trending", count=100)) == before

    for _ in range(30):
        load_widgets(Client(), last, page="No widget")
    refresh()
    reset()
    assert skus(recommend("trending", count=100))[-1] != before[-1]


def test_a_first_view_shapes_the_next_list_and_counts_once_the_cookie_is_back(client):
    client.get(PAGE)
    assert training_events() == 0

    assert shown(load_widgets(client)[1]) == ["tea-1"]
    assert training_events() == 1


@pytest.mark.parametrize("passed_by", ["training", "refresh"])
@pytest.mark.parametrize("next_request", ["/products/tea-1/", "/login/ann/"])
def test_a_refresh_takes_in_a_first_view_that_was_passed_before_the_cookie_was_back(
    trained, train, client, passed_by, next_request
):
    def refreshed_score():
        refresh()
        reset()
        return next(one.score for one in recommend("trending", count=40) if one.product.sku == "paint-9")

    client.get("/products/paint-9/")
    if passed_by == "training":
        train("--algorithm", "trending")
    before = refreshed_score()

    client.get(next_request)
    after = refreshed_score()
    client.get("/products/tea-2/")

    assert after > before * 1.001
    assert refreshed_score() == pytest.approx(after, rel=0.001)


def test_a_guest_counts_again_once_they_withdraw_an_objection(client):
    load_widgets(client, PAGE)
    guest = Event.objects.get().person

    set_objection(guest, True)
    set_objection(guest, False)

    assert training_events() == 1


def test_only_browsers_move_the_fallback_of_an_untrained_shop():
    for _ in range(5):
        Client().get("/products/tea-2/")
    for _ in range(2):
        load_widgets(Client(), PAGE)

    assert skus(recommend("trending", count=1)) == ["tea-1"]


@pytest.mark.django_db(transaction=True)
def test_a_real_browser_counts_from_its_first_page_even_if_no_list_is_shown(live_server, new_page):
    page = new_page()

    with page.expect_response("**/recommender/widgets/attention/"):
        page.goto(live_server.url + '/?page={%25 recommendations "recently-viewed" %25}')

    assert ConfirmedVisitor.objects.count() == 1


def test_an_order_counts_without_a_cookie(client):
    client.post("/checkout/1/", {"sku": "tea-1"})

    assert training_events() == 1


def test_a_guest_from_the_api_or_from_before_the_upgrade_counts(products):
    Event.objects.create(person="visitor:" + "ab" * 16, product=str(products["tea-1"].pk), kind=1)

    assert training_events() == 1


def test_a_guest_is_confirmed_once_and_later_views_cost_nothing_more(client):
    for _ in range(2):
        client.get(PAGE)
    ConfirmedVisitor.objects.get().delete()

    assert COOKIE not in client.get(PAGE).cookies
    assert not ConfirmedVisitor.objects.exists()


def test_a_confirmation_is_pruned_after_the_guests_last_row():
    for _ in range(2):
        load_widgets(Client(), PAGE, page="No widget")
    ConfirmedVisitor.objects.update(time=timezone.now() - timedelta(days=500))
    gone, kept = events()
    gone.delete()

    prune()

    assert ConfirmedVisitor.objects.get().person == kept.person


@pytest.mark.parametrize(("keeps_cookies", "clicks"), [(False, 0), (True, 1)])
def test_a_link_is_one_click_however_many_load_it(client, keeps_cookies, clicks):
    link = first_link(client)

    for _ in range(4):
        other = Client()
        other.get(link)
        if keeps_cookies:
            other.get(link)

    assert totals().clicks == clicks


def test_a_mail_scanner_does_not_take_the_click_from_the_reader(client):
    link = first_link(client)

    Client().get(link)
    client.get(link)

    assert totals().clicks == 1


def test_a_widgets_own_button_is_a_click_and_an_addition(client):
    _, _, slug, query = first_link(client).split("/")

    client.post(f"/act/cart/{slug}/{query}")

    assert (totals().clicks, totals().carts) == (1, 1)


@pytest.mark.parametrize("signs_in_first", [True, False])
def test_staff_count_nowhere_but_in_their_own_lists(client, signs_in_first):
    if signs_in_first:
        sign_in_as_staff(client)
    link = first_link(client)
    slug = link.split("/")[2]
    client.get(link)
    client.post(f"/act/cart/{slug}/")
    client.post("/checkout/1/", {"sku": slug})
    if not signs_in_first:
        assert totals().orders == 1
        sign_in_as_staff(client)

    total = totals()
    assert (total.impressions, total.clicks, total.carts, total.orders, total.revenue) == (0, 0, 0, 0, {})
    assert training_events() == 0
    assert shown(load_widgets(client)[1]) == [slug]


def test_an_ab_test_counts_browsers_in_both_arms_and_no_cookieless_client(trained):
    experiment = lifecycle.create("Spring", ["for-you"])
    lifecycle.start(experiment)
    for _ in range(10):
        client = Client()
        widgets_on(client, client.get("/"))
    arms = list(Enrolment.objects.values_list("arm", flat=True))

    for _ in range(5):
        load_widgets(Client())

    assert report(experiment).visitors == [arms.count(0), arms.count(1)]
