import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from recommender.models import Comparison, Event, ModelVersion, Rating
from recommender.training.plans import plan_comparison
from recommender.training.runs import execute


def evaluate(*arguments):
    call_command("recommender_evaluate", *arguments, stdout=(output := StringIO()))
    return output.getvalue()


def test_it_prints_and_stores_a_leaderboard_and_publishes_nothing(history):
    output = evaluate("--algorithm", "trending", "item-cf", "--count", "3", "--count", "5")

    best, worst = Comparison.latest().leaderboard("for-you", 5)
    assert (best["name"], worst["name"]) == ("item-cf", "trending")
    assert best["ndcg"]["low"] > worst["ndcg"]["high"]
    assert f"{best['ndcg']['mean']:.3f} ±" in output.partition("for-you, top 5")[2]
    assert "for-you, top 3" in output
    assert "Retrain" in output
    assert not ModelVersion.objects.exists()


def test_it_measures_ratings_where_the_shop_has_them(history, products):
    latest = {(event.person, event.product): event.time for event in Event.objects.order_by("time")}
    Rating.objects.bulk_create(
        Rating(person=person, product=product, value=5 - int(product) % 2 * 4, time=time)
        for (person, product), time in latest.items()
    )
    output = evaluate("--algorithm", "ordered-clustering")
    result = Comparison.latest().result
    mae = result["algorithms"]["ordered-clustering"]["ratings"]["mae"]
    assert mae < result["rating_baselines"]["mean"]["mae"] / 2
    assert "(always positive)" in output


def test_json_is_all_that_it_prints(history):
    assert json.loads(evaluate("--algorithm", "trending", "--json")) == Comparison.latest().result


def test_a_background_run_does_the_same(history):
    run = execute(plan_comparison(["trending"]))
    assert Comparison.latest().run == run
    assert Comparison.latest().leaderboard("trending", 20)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--algorithm", "magic"], "There is no algorithm 'magic'"),
        (["--count", "0"], "--count must be from 1 to 100"),
        ([], "^There is too little history"),
    ],
)
def test_it_says_what_is_wrong(products, arguments, message):
    with pytest.raises(CommandError, match=message):
        evaluate(*arguments)
    assert not Comparison.objects.exists()
