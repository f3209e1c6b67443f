"""A product that someone keeps ignoring gives way."""

from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.models import Click, Impression
from recommender.serving import recommend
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


def test_a_list_is_not_left_short_for_it(best):
    show(best, 10)

    assert skus(recommend("trending", customer="ann", count=40))[-1] == best.sku
