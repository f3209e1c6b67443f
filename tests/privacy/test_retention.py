from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommender.engine.terms import Kind
from recommender.models import (
    Arm,
    Chunk,
    Click,
    Event,
    Experiment,
    Impression,
    ModelVersion,
    Placement,
    Rating,
    Refund,
    ReplacedRating,
    Run,
    ServedPage,
)
from recommender.privacy import forget, needs_training, prune, set_objection
from recommender.reports.days import Period
from recommender.reports.totals import overview, roll_up
from recommender.serving import recommend
from recommender.training.refresh import refresh
from recommender.training.versions import make_live


def make_day(days_ago):
    common = {"person": "c1", "time": timezone.now() - timedelta(days=days_ago)}
    for kind in (Kind.VIEW, Kind.CART, Kind.PURCHASE):
        Event.objects.create(kind=kind, product="1", **common)
    Rating.objects.create(product=days_ago, value=5, **common)
    impression = Impression.objects.create(placement="for-you", products=["1"], **common)
    Click.objects.create(impression=impression.pk, position=0, placement="for-you", product="1", **common)


def counts():
    return [model.objects.count() for model in (Event, Rating, ServedPage, Click)]


def test_by_default_purchases_and_ratings_stay(db, capsys):
    roll_up()  # or pruning would first count 400 days
    make_day(402)
    make_day(399)
    call_command("recommender_prune")

    assert counts() == [4, 2, 1, 1]
    assert capsys.readouterr().out == "Deleted events: 2, impressions: 1, clicks: 1.\n"


def test_each_period_can_be_set(db, settings):
    settings.RECOMMENDER_RETENTION_DAYS, settings.RECOMMENDER_PURCHASE_RETENTION_DAYS = None, 20
    make_day(30)
    prune()

    assert counts() == [2, 0, 1, 1]


def test_the_totals_get_what_they_need(db, settings):
    settings.RECOMMENDER_RETENTION_DAYS = 0
    make_day(30)
    make_day(5)
    prune()
    period = Period.last(40)
    total = overview(period.start, period.end).total

    assert counts() == [4, 2, 1, 1]
    assert (total.impressions, total.clicks, total.carts) == (2, 2, 2)


def test_a_running_test_keeps_its_clicks(db, settings):
    settings.RECOMMENDER_RETENTION_DAYS = 20
    Experiment.objects.create(name="Long", launched=True, starts=timezone.now() - timedelta(days=40))
    Arm.objects.bulk_create(Arm(experiment=Experiment.objects.get()) for _ in range(2))
    make_day(50)
    make_day(30)
    prune()

    assert counts() == [2, 2, 0, 1]


def test_rows_go_in_small_batches(db):
    long_ago = timezone.now() - timedelta(days=500)
    Event.objects.bulk_create(Event(person="c1", product="1", kind=0, time=long_ago) for _ in range(2000))
    with CaptureQueriesContext(connection) as queries:
        assert prune()["events"] == 2000

    assert sum("DELETE" in query["sql"] and "recommender_event" in query["sql"] for query in queries) == 3


@pytest.fixture
def wait(monkeypatch):
    def move_on(days):
        then = timezone.now() + timedelta(days=days)
        monkeypatch.setattr(timezone, "now", lambda: then)

    return move_on


@pytest.fixture
def retrain(transactional_db, history, train):
    Placement.objects.update(algorithm="trending")
    return lambda: train("--algorithm", "trending")


@pytest.mark.parametrize("withdraw", [forget, lambda person: set_objection(person, True)])
def test_every_model_from_before_a_withdrawal_goes_within_thirty_days(retrain, wait, withdraw):
    retrain()
    retrain()
    withdraw("c1")
    wait(22)
    assert not needs_training()
    wait(7)
    assert needs_training()
    assert not prune()["models"]

    wait(1)
    assert prune()["models"] == 2
    refresh()

    assert not Chunk.objects.exists()
    assert recommend("for-you")
    with pytest.raises(ValueError, match="no longer kept"):
        make_live(ModelVersion.objects.first())


def test_a_later_model_stays_and_later_withdrawals_grant_no_delay(retrain, wait):
    retrain()
    forget("c1")
    wait(25)
    retrain()
    forget("c2")
    wait(5)

    assert not needs_training()
    assert prune()["models"] == 1
    assert ModelVersion.objects.published().get() == ModelVersion.objects.first()


def test_a_comparison_does_not_put_off_the_training_that_a_withdrawal_needs(retrain, wait):
    retrain()
    forget("c1")
    wait(29)
    Run.objects.create(kind=Run.Kind.COMPARISON, created=timezone.now())
    assert needs_training()

    Run.objects.create(kind=Run.Kind.FULL, created=timezone.now())
    assert not needs_training()


def test_imported_browsing_ages_from_the_day_of_its_import(load, wait):
    roll_up()
    load("customer_id,product_id,event,timestamp\nold,tea-1,view,2015-01-01")
    long_ago = timezone.now() - timedelta(days=402)
    Event.objects.create(person="tracked", product="1", kind=Kind.VIEW, time=long_ago)

    assert prune()["events"] == 1
    assert Event.objects.get().person == "old"
    wait(399)
    assert prune()["events"] == 0
    wait(3)
    assert prune()["events"] == 1


@pytest.mark.parametrize("how", ["pruning", "erasure", "objection", "undoing", "accident"])
def test_only_history_that_vanished_by_accident_keeps_a_model_back(load, train, settings, how):
    long_ago = timezone.now() - timedelta(days=60)
    rows = [f"big,tea-{number % 10},purchase,{long_ago + timedelta(minutes=number)}" for number in range(200)]
    load("\n".join(["customer_id,product_id,event,timestamp", *rows]))
    for number, product in enumerate(Event.objects.values_list("product", flat=True)[:10]):
        Event.objects.create(person=f"c{number}", product=product, kind=Kind.PURCHASE)
    train("--algorithm", "trending")

    match how:
        case "pruning":
            settings.RECOMMENDER_PURCHASE_RETENTION_DAYS = 30
        case "erasure":
            forget("big")
        case "objection":
            set_objection("big", True)
        case "undoing":
            call_command("recommender_import", "--undo", verbosity=0)
        case "accident":
            Event.objects.filter(person="big").delete()
    prune()
    train("--algorithm", "trending")

    assert ModelVersion.objects.first().status == ("kept-back" if how == "accident" else "published")


def test_what_an_import_keeps_for_its_undoing_goes_with_the_purchases_and_ratings(db, settings):
    settings.RECOMMENDER_PURCHASE_RETENTION_DAYS = 100
    for days in (200, 50):
        make_day(days)
        line = Event.objects.filter(kind=Kind.PURCHASE).latest("pk")
        Refund.objects.create(batch=1, person="c1", event=line.pk, quantity=1, before=0)
        ReplacedRating.objects.create(person="c1", product="1", value=1, review=days, time=line.time)
    prune()

    assert Refund.objects.get().event == line.pk
    assert ReplacedRating.objects.get().review == "50"
