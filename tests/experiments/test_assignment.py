import csv
from collections import Counter
from datetime import timedelta
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommender.core import config_cache
from recommender.core.algorithm_config import AlgorithmConfig
from recommender.core.db import our_connection
from recommender.experiments import lifecycle
from recommender.experiments.running import active_experiment, configs_under_test
from recommender.models import (
    Arm,
    Enrolment,
    Experiment,
    Interleaving,
    ModelVersion,
    Placement,
    Preferences,
)
from recommender.serving import recommend
from tests.helpers import impressions, load_widgets, shown, skus, the_impression

pytestmark = pytest.mark.usefixtures("trained")

PAGE = '{% recommendations "for-you" count=4 %}{% recommendations "trending" count=4 %}'
CONTROL, TREATMENT = 0, 1


def guest_in(arm):
    """A browser whose first page put it in this arm, and that enrolment."""
    while True:
        client = Client()
        load_widgets(client, page=PAGE)
        enrolment = Enrolment.objects.latest("pk")
        if enrolment.arm == arm:
            return client, enrolment
        enrolment.delete()


def test_control_is_enrolled_alike_and_loses_only_the_tested_widget(launch):
    launch()
    for arm, counts in ((CONTROL, [0, 4]), (TREATMENT, [4, 4])):
        client, enrolment = guest_in(arm)
        for _ in range(2):
            assert [len(shown(html)) for html in load_widgets(client, page=PAGE)] == counts
        assert bool(impressions(person=enrolment.person, placement="for-you")) == bool(arm)
    assert Enrolment.objects.count() == 2


def test_a_withheld_widget_still_keeps_its_cart_out_of_the_other_lists(launch, products):
    launch(placements=["cart"])
    client = Client()
    (best,) = shown(load_widgets(client, page='{% recommendations "trending" count=1 %}')[0])
    page = f'{{% recommendations "cart" product={products[best].pk} %}}{{% recommendations "trending" %}}'
    load_widgets(client, page=page)
    Enrolment.objects.update(arm=CONTROL)
    cart, trending = load_widgets(client, page=page)
    assert not cart
    assert best not in shown(trending)


def test_arms_follow_their_shares_and_tests_are_unrelated(launch):
    launch(Arm(shows="nothing", share=10), Arm(share=30), Arm(shows="best-sellers", share=60))
    other = lifecycle.create("Other", ["similar"], salt="another")
    lifecycle.start(other)
    people = [f"user:{number}" for number in range(10_000)]
    drawn = Counter(
        (active_experiment("for-you").draw(one), active_experiment("similar").draw(one)) for one in people
    )
    for (arm, _), count in drawn.items():
        assert count == pytest.approx([500, 1500, 3000][arm], rel=0.12)


def test_each_arm_is_served_by_its_own_algorithm_whatever_becomes_of_the_placement(launch):
    launch(Arm(shows="best-sellers"), Arm())
    placement = Placement.objects.get(slug="for-you")
    placement.algorithm = "trending"
    placement.save()
    for arm, algorithm in enumerate(["trending", "auto"]):
        person = guest_in(arm)[1].person
        assert the_impression(person=person, placement="for-you").algorithm == algorithm


@pytest.mark.parametrize("arm", [CONTROL, TREATMENT])
def test_a_guest_who_signs_in_keeps_their_arm_and_counts_once(launch, arm):
    launch()
    client, enrolment = guest_in(arm)
    user = User.objects.create(username="ann")
    client.force_login(user)
    for _ in range(2):  # the first page comes before the join
        assert bool(load_widgets(client, page=PAGE)[0]) == bool(arm)
    kept = Enrolment.objects.get()
    assert (kept.person, kept.arm, kept.time, kept.crossed) == (f"user:{user.pk}", arm, enrolment.time, False)


@pytest.mark.parametrize("first", [CONTROL, TREATMENT])
@pytest.mark.parametrize("order", [1, -1])
def test_of_two_arms_on_two_devices_the_earlier_stands(launch, first, order):
    launch()
    devices = [guest_in(first)[0], guest_in(1 - first)[0]]
    for device in devices[::order]:
        device.get("/login/ann/")
    assert list(Enrolment.objects.values_list("arm", "crossed")) == [(first, True)]
    assert [bool(load_widgets(device, page=PAGE)[0]) for device in devices] == [bool(first)] * 2


def test_staff_bots_and_those_who_refuse_are_left_out_and_see_the_usual_widget(launch):
    launch(Arm(shows="nothing", share=100), Arm(share=1))
    staff, refuser = Client(), Client()
    staff.force_login(User.objects.create(username="boss", is_staff=True))
    refuser.cookies["consent"] = "no"
    for client in (staff, refuser, Client(headers={"User-Agent": "Googlebot/2.1"})):
        assert load_widgets(client, page=PAGE)[0]
    assert not Enrolment.objects.exists()


def test_a_visitor_is_enrolled_even_if_scoring_fails(launch, forgiving, monkeypatch):
    launch()
    monkeypatch.setattr("recommender.serving.pipeline.make_lists", lambda *arguments: 1 / 0)
    assert load_widgets(Client(), page=PAGE) == ["", ""]
    assert Enrolment.objects.count() == 1


def test_a_test_waits_for_its_models_and_notes_a_fallback_later(launch, train):
    launch(Arm(shows="nothing"), Arm(shows="algorithm", algorithm="content"))
    assert configs_under_test() == [AlgorithmConfig("content")]
    assert load_widgets(Client(), page=PAGE)[0]
    assert not Enrolment.objects.exists()
    train("--algorithm", "content")
    client, enrolment = guest_in(TREATMENT)
    assert not enrolment.met_fallback
    ModelVersion.objects.filter(algorithm="content").delete()
    load_widgets(client, page=PAGE)
    assert Enrolment.objects.get().met_fallback
    assert guest_in(TREATMENT)[1].met_fallback


def test_a_stop_in_another_worker_arrives_within_seconds(launch, monkeypatch):
    launch()
    client, _ = guest_in(CONTROL)
    # An update sends no signal, so this process learns of it only as it would of another worker's change.
    Experiment.objects.update(ends=timezone.now())
    Preferences.objects.update(revision=uuid4())

    later = config_cache.monotonic() + 2.1
    monkeypatch.setattr(config_cache, "monotonic", lambda: later)
    assert load_widgets(client, page=PAGE)[0]


def test_a_test_keeps_to_its_dates(launch, monkeypatch):
    now = timezone.now()
    launch(starts=now + timedelta(days=1), ends=now + timedelta(days=3))
    for days, is_on in ((0, False), (2, True), (4, False)):
        monkeypatch.setattr(timezone, "now", lambda days=days: now + timedelta(days=days))
        assert bool(active_experiment("for-you")) == is_on


def test_a_test_costs_one_query_and_no_test_none(launch):
    def queries(client):
        load_widgets(client, page=PAGE)
        with CaptureQueriesContext(our_connection()) as captured:
            load_widgets(client, page=PAGE)
        return [one for one in captured if any(name in one["sql"] for name in ("_enrolment", "_experiment"))]

    assert not queries(Client())
    launch(placements=["for-you", "trending"])
    assert len(queries(guest_in(TREATMENT)[0])) == 1


def test_two_tests_cannot_share_a_placement_at_one_time(launch):
    end = timezone.now() + timedelta(days=7)
    launch(ends=end)
    with pytest.raises(ValidationError, match="“Spring” is using “Recommended for you”"):
        launch(placements=["similar", "for-you"])
    assert launch(starts=end).state == "scheduled"


@pytest.mark.parametrize(
    ("arms", "fields", "message"),
    [
        ([{}], {}, "at least two arms"),
        ([], {"placements": []}, "at least one placement"),
        ([{}, {"shows": "nothing"}], {"metric": "clicks"}, "Nobody can click"),
        ([{}, {"shows": "nothing"}], {"method": "interleaved"}, "both must show a widget"),
        ([{}, {"shows": "algorithm", "algorithm": "magic"}], {}, "no algorithm 'magic'"),
        ([{}, {"shows": "best-sellers"}], {"placements": ["recently-viewed"]}, "cannot fill"),
    ],
)
def test_an_unsound_test_does_not_start(launch, arms, fields, message):
    with pytest.raises(ValidationError, match=message):
        launch(*(Arm(**arm) for arm in arms), **fields)


def test_arms_are_frozen_once_it_starts(launch):
    experiment = launch()
    arm, experiment.metric = experiment.arms.first(), "items"
    for change in (arm.save, arm.delete, Arm(experiment=experiment).save, experiment.save):
        with pytest.raises(ValidationError, match="cannot be changed"):
            change()


@pytest.mark.parametrize(("position", "expected"), [(0, (False, "auto")), (1, (True, "trending"))])
def test_rolling_out_an_arm_ends_the_test_and_sets_the_placement(launch, position, expected):
    experiment = launch(Arm(shows="nothing"), Arm(shows="best-sellers"))
    lifecycle.roll_out(experiment.arms.all()[position])
    assert Placement.objects.values_list("enabled", "algorithm").get(slug="for-you") == expected
    assert Experiment.objects.get().state == "finished"


def test_an_interleaved_list_mixes_both_arms_and_is_the_same_on_a_reload(launch, client):
    launch(Arm(shows="best-sellers"), Arm(), method="interleaved")
    client.get("/products/bike-7/")
    mixed, other = map(shown, load_widgets(client, page=PAGE))
    assert len({*mixed, *other}) == 8
    teams = Interleaving.objects.get().teams
    assert (len(teams), {*teams} - {"-"}) == (4, {"0", "1"})
    assert shown(load_widgets(client, page=PAGE)[0]) == mixed


def exported(path, *options):
    call_command("recommender_export", "for-you", "--output", path, *options, verbosity=0)
    with path.open() as file:
        return {row["for"] for row in csv.DictReader(file)}


def test_an_export_enrols_in_every_arm_only_when_asked_and_then_honours_the_arms(launch, tmp_path):
    path = tmp_path / "lists.csv"
    with pytest.raises(CommandError, match="No split test"):
        exported(path, "--enrol")
    launch()
    assert len(exported(path)) == 120
    with pytest.raises(CommandError):
        exported(tmp_path / "missing" / "lists.csv", "--enrol")
    assert not Enrolment.objects.exists()
    mailed = exported(path, "--enrol")
    assert Enrolment.objects.count() == 120
    assert mailed == set(Enrolment.objects.filter(arm=TREATMENT).values_list("person", flat=True))
    assert 40 < len(mailed) < 80
    assert exported(path) == mailed


def test_recommend_follows_an_enrolment_and_makes_none(launch):
    experiment = launch(Arm(shows="nothing", share=100), Arm(shows="best-sellers", share=1))
    usual = skus(recommend("for-you", customer="c2"))
    assert usual
    assert not Enrolment.objects.exists()
    Enrolment.objects.create(experiment=experiment, person="c2", arm=CONTROL)
    assert recommend("for-you", customer="c2") == []
    Enrolment.objects.update(arm=TREATMENT)
    assert skus(recommend("for-you", customer="c2")) not in ([], usual)


@pytest.mark.parametrize("arm", [CONTROL, TREATMENT])
@pytest.mark.parametrize("leaves_by", ["signing out", "an expired session"])
def test_a_browser_keeps_its_arm_and_no_history_when_its_customer_leaves(launch, arm, leaves_by):
    launch()
    client, _ = guest_in(arm)
    for _ in range(6):  # each new guest would draw the other arm half of the time
        client.get("/login/ann/")
        client.get("/products/tea-1/")
        if leaves_by == "signing out":
            client.get("/logout/")
        else:
            del client.cookies["sessionid"]

        for_you, viewed = load_widgets(client)

        assert bool(for_you) == (arm == TREATMENT)
        assert not viewed
        assert Enrolment.objects.get().arm == arm
