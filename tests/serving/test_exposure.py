"""A product that someone keeps ignoring gives way."""

from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.models import Click, Impression
from recommender.serving import recommend
from recommender.tracking.impressions import record_impressions
from tests.helpers import load_widgets, shown, skus

PAGE = '{% load recommender %}{% recommendations "trending" count=3 %}'


def show(product, times, person="ann", **fields):
    lists = [Impression(person=person, products=[str(product.pk)], **fields) for _ in range(times)]
    return Impression.objects.bulk_create(lists)


@pytest.fixture
def best(trained):
    return recommend("trending", count=3)[0].product


def test_reloads_keep_a_list_until_it_has_been_ignored_ten_times(trained, client):
    lists = [shown(load_widgets(client, page=PAGE)[0]) for _ in range(12)]

    assert lists[:10] == [lists[0]] * 10
    assert lists[10] == lists[11]
    assert len(set(lists[0] + lists[10])) == 6


def test_it_gives_way_only_for_the_person_who_ignored_it(best):
    show(best, 10)

    assert best.sku not in skus(recommend("trending", customer="ann", count=3))
    assert best.sku in skus(recommend("trending", customer="bob", count=3))


def test_a_click_keeps_it(best):
    impression = show(best, 10)[0]
    Click.objects.create(impression=impression.pk, position=0, person="ann", product=best.pk)

    assert best.sku in skus(recommend("trending", customer="ann", count=3))


def test_it_returns_after_a_month(best):
    show(best, 10, time=timezone.now() - timedelta(days=31))

    assert best.sku in skus(recommend("trending", customer="ann", count=3))


def test_a_listing_tires_nobody(best):
    show(best, 10, placement="listing")

    assert best.sku in skus(recommend("trending", customer="ann", count=3))


@pytest.mark.parametrize(("later_lists", "gives_way"), [(90, True), (91, False)])
def test_only_the_newest_hundred_lists_count_however_they_share_pages(best, later_lists, gives_way):
    shown_keys = [str(best.pk)] * 10 + ["other"] * later_lists
    start = timezone.now() - timedelta(days=1)
    record_impressions(
        Impression(person="ann", products=[key], time=start + timedelta(seconds=number))
        for number, key in enumerate(shown_keys)
    )

    assert (best.sku not in skus(recommend("trending", customer="ann", count=3))) == gives_way


def test_a_list_is_not_left_short_for_it(best):
    show(best, 10)

    assert skus(recommend("trending", customer="ann", count=40))[-1] == best.sku
