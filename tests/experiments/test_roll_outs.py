"""What the admin does, and refuses, around a running or finished test."""

import re

import pytest

from recommender.experiments import lifecycle
from recommender.models import Arm, Enrolment, Experiment, Placement
from tests.admin.pages import url, words
from tests.experiments.crowds import backdated, day, enrol, sell


def algorithm():
    return Placement.objects.get(slug="for-you").algorithm


def roll_out(client, test, **form):
    return words(client.post(url("experiment_roll_out", test.pk, test.arms.last().pk), form, follow=True))


def test_use_this_one_waits_for_a_running_test(admin_client, launch):
    test = launch()
    choice = {"purpose": "for-you", "algorithm": "item-cf"}

    page = words(admin_client.post(url("use_algorithm"), choice, follow=True))

    assert "stays as it is while the A/B test “Spring” decides" in page
    assert "“Recommended for you” now uses" not in page
    assert algorithm() == "auto"
    lifecycle.stop(test)
    admin_client.post(url("use_algorithm"), choice)
    assert algorithm() == "item-cf"


def test_a_roll_out_is_recorded_and_an_older_test_must_ask(admin_client, launch):
    older = backdated(launch(Arm(shows="nothing"), Arm(shows="best-sellers")), ends=day(5))
    newer = launch(Arm(shows="nothing"), Arm(shows="algorithm", algorithm="item-cf"))
    assert "“Item-based collaborative filtering” was rolled out on" in roll_out(admin_client, newer)
    assert "was rolled out on" in words(admin_client.get(url("experiment_changelist")))

    question = roll_out(admin_client, older)
    assert "This undoes a newer test" in question
    assert "Recommended for you Item-based collaborative filtering Trending" in question
    assert algorithm() == "item-cf"

    roll_out(admin_client, older, replace="on")
    assert algorithm() == "trending"
    assert "Changed since then: Recommended for you." in words(admin_client.get(url("experiment", newer.pk)))


@pytest.mark.parametrize(
    "arms",
    [
        [{"shows": "nothing"}, {"shows": "current"}, {"shows": "nothing"}],
        [{"shows": "current"}, {"shows": "algorithm", "algorithm": "auto", "name": "New"}],
        [{"shows": "best-sellers"}, {"shows": "algorithm", "algorithm": "trending"}],
    ],
)
def test_identical_arms_do_not_start(admin_client, arms):
    test = lifecycle.create("Twins", ["for-you"], [Arm(**arm) for arm in arms])

    assert "would show the same" in words(admin_client.post(url("experiment_start", test.pk), follow=True))
    assert not Experiment.objects.get().launched


def test_stopping_profiling_asks_first_and_keeps_a_finished_tests_figures(admin_client, launch):
    finished = backdated(launch(), ends=day(9.5))
    running = launch()
    enrol(finished, 40, 40)
    enrol(running, 1, 1)
    sell(5, 9)
    before = admin_client.get(url("experiment_csv", finished.pk)).text
    address = url("customer_objection") + "?customer=1-0"

    assert f'href="{address}"' in admin_client.get(url("customer"), {"customer": "1-0"}).text
    assert "Stop profiling 1-0?" in words(admin_client.get(address))
    assert "Objects to profiling" in words(admin_client.post(address, {"objects": "yes"}, follow=True))

    assert admin_client.get(url("experiment_csv", finished.pk)).text == before
    assert Enrolment.objects.get(person="1-0").experiment == finished


@pytest.mark.parametrize("buyers", [(1, 3), (2, 12), (4, 6), (6, 30), (12, 14), (30, 90)])
def test_a_few_orders_give_no_absurd_percentages(admin_client, launch, buyers):
    test = backdated(launch())
    enrol(test, 300, 300)
    sell(*buyers)

    page = words(admin_client.get(url("experiment", test.pk)))

    for sign, size in re.findall(r"([+−])([\d,.]+)%", page):
        assert float(size.replace(",", "")) <= (100 if sign == "−" else 1000)
