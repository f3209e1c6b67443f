import re
from datetime import timedelta
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from recommender.engine.statistics import compare
from recommender.engine.terms import Kind
from recommender.experiments import lifecycle, reports
from recommender.experiments.planner import plan
from recommender.models import Arm, Click, Enrolment, Event, Fee, Impression, Interleaving, StoredReport
from recommender.privacy import forget, prune
from tests.experiments.crowds import backdated, day, enrol, judged, line, report, sell
from tests.helpers import links, load_widgets


@pytest.fixture
def experiment(launch):
    return backdated(launch())


def values(experiment):
    return {(one.metric, one.currency): one.values for one in report(experiment).results}


def click(person, when, **fields):
    fields = {"impression": uuid4(), "position": 0, "placement": "for-you", **fields}
    return Click.objects.create(person=person, time=day(when), **fields)


def test_everything_bought_after_enrolment_counts_net_of_refunds_and_by_currency(experiment):
    enrol(experiment, 4, 5)
    lines = [
        line("0-0", 1, 20),
        line("0-0", 1, 5, quantity=3, refunded=1),  # the same order
        line("0-0", 2, 10),
        line("0-1", 3, 99, refunded=1),
        line("0-3", 1, 99),  # before their enrolment
        line("0-2", -5, 7),
        line("0-2", -40, 99),
        line("1-0", 4, 50, currency=""),
        line("1-1", 4, 800, currency="SEK", order=None),
        line("1-1", 5, 200, currency="SEK", order=None),
        line("1-2", 4, None),
        line("stranger", 4, 99),
    ]
    Event.objects.bulk_create([*lines, Event(person="1-3", product="1", kind=Kind.CART)])
    for person, when, placement in [("1-0", 2, "for-you"), ("1-0", 3, "for-you"), ("1-1", 3, "cart")]:
        click(person, when, placement=placement)
    assert values(experiment) == {
        ("revenue", "GBP"): [10, 10],
        ("revenue", "SEK"): [0, 200],
        ("conversion", ""): [0.25, 0.6],
        ("items", ""): [1, 0.8],
        ("order-value", "GBP"): [20, 50],
        ("order-value", "SEK"): [None, 500],
        ("clicks", ""): [None, 0.2],
    }
    found = report(experiment)
    assert (found.before, found.during) == ([(1, 1, 1, 7), (0, 0, 0, 0)], [(1, 2, 4, 40), (3, 4, 4, 50)])


def test_the_lift_over_time_is_what_each_day_would_have_shown(experiment):
    enrol(experiment, 800, 800)
    Event.objects.bulk_create(
        line(f"{arm}-{n}", 0.6 + n % 8) for arm, count in enumerate([160, 240]) for n in range(count)
    )
    (history,) = report(experiment).history
    assert len(history) == 10
    for look, arrived in ((3, 0.5), (9, 1)):
        arms = ([n < buyers * arrived for n in range(int(800 * arrived))] for buyers in (160, 240))
        assert history[look] == pytest.approx(compare(*arms))


def test_one_huge_order_is_capped_but_stays_in_the_totals(experiment):
    enrol(experiment, 100, 100)
    sell(30, 30)
    line("1-99", 9, 50_000).save()
    found = report(experiment)
    assert (found.main.values, found.main.cap, found.during[1].revenue) == (
        pytest.approx([3, 3.1]),
        10,
        50_300,
    )


@pytest.mark.parametrize("as_guest", [False, True])
def test_earlier_purchases_narrow_the_interval_unless_signing_in_revealed_them(experiment, as_guest):
    enrol(experiment, 500, 500, as_guest=as_guest)
    sell(100, 110)
    plain = report(experiment).main.lifts[1]
    sell(90, 90, when=-3)
    informed = report(experiment).main.lifts[1]
    assert (
        informed == pytest.approx(plain)
        if as_guest
        else informed.high - informed.low < (plain.high - plain.low) / 2
    )


@pytest.mark.parametrize(
    ("sizes", "buyers", "fields", "sentence", "winner"),
    [
        ((0, 0), (), {}, r"Too early to tell", None),
        ((500, 500), (100, 200), {}, r"Recommendations raise revenue per visitor by \d\d to \d+%", 1),
        ((500, 500), (0, 100), {"metric": "conversion"}, r"Recommendations raise conversion by at least", 1),
        ((500, 500), (200, 100), {}, r"Recommendations lower revenue per visitor by \d\d to \d\d%", 0),
        ((500, 500), (200, 205), {}, r"Too early: about \d\d more days", None),
        ((500, 500), (5, 5), {}, r"Too early: .* more than a year", None),
        ((500, 500), (200, 205), {"target": 50}, r"No clear difference", None),
        ((500, 500), (200, 205), {"ends": day(9.5)}, r"No verdict: the test ended", None),
        ((400, 600), (50, 300), {}, r"No verdict: the arms did not get their planned shares", None),
    ],
)
def test_the_verdict(experiment, sizes, buyers, fields, sentence, winner):
    enrol(experiment, *sizes)
    sell(*buyers)
    found = judged(backdated(experiment, **fields))
    assert re.match(sentence, found.sentence)
    assert found.winner == winner


def test_the_best_of_several_arms_is_named(launch):
    experiment = backdated(launch(Arm(shows="nothing"), Arm(name="New"), Arm(shows="best-sellers")))
    enrol(experiment, 500, 500, 500)
    sell(50, 250, 150)
    found = judged(experiment)
    assert found.sentence.startswith("“New” raises")
    assert "Other arms" in found.advice


def test_staff_who_came_as_guests_are_dropped_and_crossings_are_counted(experiment):
    enrol(experiment, 3, 3)
    boss = User.objects.create(username="boss", is_staff=True)
    Enrolment.objects.filter(person="0-0").update(person=f"user:{boss.pk}")
    Enrolment.objects.filter(arm=1).update(crossed=True)
    found = report(experiment)
    assert (found.visitors, found.crossed) == ([2, 3], 3)


def test_a_finished_test_takes_late_news_for_a_month_and_outlives_its_rows(experiment, monkeypatch):
    enrol(experiment, 2, 2)
    sell(1, 2, when=5)
    click("1-0", 5)
    experiment = backdated(experiment, ends=day(8))
    assert reports.clicks_needed_since() == experiment.starts
    reports.refresh_reports()
    assert reports.clicks_needed_since() is None
    Click.objects.all().delete()
    Event.objects.filter(person="1-1").update(refunded=1)
    Event.objects.bulk_create([line("0-1", 7, 30), line("0-1", 9, 99)])
    settled = values(experiment)
    assert (settled["revenue", "GBP"], settled["clicks", ""]) == ([20, 5], [None, 0.5])

    later = timezone.now() + timedelta(days=29)
    monkeypatch.setattr(timezone, "now", lambda: later)
    reports.refresh_reports()
    Event.objects.all().delete()
    assert not Enrolment.objects.exists()
    assert values(experiment) == settled


def test_a_large_report_is_reused_for_a_while_but_not_past_the_end(experiment, monkeypatch):
    def is_reused(made):
        reports.refresh(experiment)
        StoredReport.objects.update(made=made)
        return reports.report_of(experiment).made == made

    enrol(experiment, 5, 5)
    assert not is_reused(day(10))
    monkeypatch.setattr(reports, "LARGE_TEST_VISITORS", 10)
    assert is_reused(day(10))
    assert not is_reused(day(9.9))
    lifecycle.stop(experiment)
    assert not is_reused(experiment.ends - timedelta(seconds=1))


def test_each_person_has_one_vote_in_an_interleaved_test(launch):
    experiment = backdated(launch(Arm(shows="best-sellers"), Arm(), method="interleaved"))
    enrol(experiment, 50)
    served = Interleaving.objects.create(impression=uuid4(), experiment=experiment, teams="-0110")
    clicks = [[0], [1, 2], [1, 4, 3], [1], *[[2, 3]] * 40]
    for person, positions in enumerate(clicks):
        for position in positions:
            click(f"0-{person}", 9, impression=served.pk, position=position)
    click("stranger", 9, impression=served.pk, position=1)
    assert report(experiment).main.values == [2, 40]
    assert re.search(r"[67]\d to (99|100)% prefer “Recommendations” to “Best", judged(experiment).sentence)


def test_clicks_and_orders_through_the_real_pages_reach_the_report(launch, trained):
    experiment = launch()
    for order in range(12):
        client = Client()
        for link in links(load_widgets(client)[0])[:1]:
            client.get(link)
        client.post("/act/purchase/tea-1/", {"order": order, "price": 10})
        client.get(f"/login/user{order}/")
    sizes = [Enrolment.objects.filter(arm=arm).count() for arm in (0, 1)]
    found = report(experiment)
    assert sum(sizes) == 12
    assert [arm.revenue for arm in found.during] == [10 * size for size in sizes]
    assert [sum(arm) for arm in found.clickers] == [0, sizes[1]]


def test_the_planner_works_from_the_placements_own_traffic(db):
    experiment = lifecycle.create("Draft", ["for-you"], metric="conversion")
    assert plan(experiment) is None
    Impression.objects.bulk_create(
        Impression(person=f"{arm}-{n}", placement=placement, products=[], time=day(n % 10))
        for arm, placement in [(0, "for-you"), (0, "for-you"), (1, "cart")]
        for n in range(1000)
    )
    assert plan(experiment) is None
    sell(20, 500, when=9.5)
    found = plan(experiment)
    assert (found.daily_visitors, found.conversion) == pytest.approx((100, 0.02), rel=0.001)
    assert found.visitors_for(0.1, one_look=True) / 2 == pytest.approx(80_000, rel=0.02)
    assert found.lift_after(found.days_for(0.1)) == pytest.approx(0.1, rel=0.001)


def test_pruning_spares_the_purchases_of_a_test_until_it_has_settled(experiment, settings, monkeypatch):
    settings.RECOMMENDER_PURCHASE_RETENTION_DAYS = 20
    enrol(experiment, 10, 10)
    sell(2, 5)
    sell(1, 3, when=-25)
    lifecycle.stop(experiment)
    ended = timezone.now()
    for days in (0, 25, 31):
        monkeypatch.setattr(timezone, "now", lambda days=days: ended + timedelta(days=days))
        prune()

    final = report(experiment)
    assert [arm.buyers for arm in final.during] == [2, 5]
    assert [arm.buyers for arm in final.before] == [1, 3]
    assert not Event.objects.exists()


def test_postage_that_was_kept_makes_nobody_a_buyer(experiment):
    enrol(experiment, 2, 2)
    Fee.objects.create(product="postage", evidence=Fee.Evidence.values[0], order_share=0.9)
    returned = [line("1-0", 5, 50, refunded=1), line("1-0", 5, 4, product="postage")]
    Event.objects.bulk_create([*returned, line("1-1", 5, 20), line("1-1", 5, 4, product="postage")])

    measured = values(experiment)

    assert (measured["conversion", ""], measured["revenue", "GBP"]) == ([0, 0.5], [0, 10])


def test_an_erasure_after_the_end_leaves_the_click_rate_as_it_was(experiment):
    enrol(experiment, 4, 4)
    for person in ("1-0", "1-1", "1-2"):
        click(person, 5)
    experiment = backdated(experiment, ends=day(8))
    assert values(experiment)["clicks", ""] == [None, 0.75]

    forget("1-0")

    assert values(experiment)["clicks", ""] == [None, 0.75]
