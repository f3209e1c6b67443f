"""A row with an id that was skipped stands for one whose transaction commits late."""

import random

import pytest

from recommender.engine.terms import Kind
from recommender.models import Event, Rating
from recommender.serving import recommend
from recommender.training.dataset import read_snapshot
from recommender.training.refresh import refresh
from recommender.training.watermarks import IdWatermark, find_new_rows


def commit(pk, product, kind=Kind.PURCHASE):
    order = f"late-{pk}" if kind == Kind.PURCHASE else ""
    Event.objects.create(pk=pk, person=f"p{pk}", product=product.pk, kind=kind, order=order)


@pytest.mark.parametrize("kind", [Kind.PURCHASE, Kind.VIEW])
@pytest.mark.parametrize("passed_by", ["training", "refresh"])
def test_a_refresh_takes_in_a_late_row_once(trained, train, products, kind, passed_by):
    def refreshed_score():
        refresh()
        return next(one.score for one in recommend("trending", count=40) if one.product.sku == "paint-9")

    last = Event.objects.latest("pk").pk
    commit(last + 10, products["tea-1"])
    if passed_by == "training":
        train("--algorithm", "trending")
    before = refreshed_score()

    commit(last + 5, products["paint-9"], kind)
    after = refreshed_score()
    commit(last + 11, products["tea-1"])

    assert after > before * 1.001
    assert refreshed_score() == pytest.approx(after, rel=0.001)


@pytest.mark.parametrize("seed", range(3))
def test_every_row_is_read_once_in_whatever_order_they_commit(products, seed):
    draw, product = random.Random(seed), products["tea-1"]
    waiting = [(model, pk) for model in (Event, Rating) for pk in draw.sample(range(1, 60), 40)]
    expected = sorted(f"{model.__name__}{pk}" for model, pk in waiting)
    draw.shuffle(waiting)

    def commit_some():
        for _ in range(min(draw.randrange(5), len(waiting))):
            model, pk = waiting.pop()
            fields = {"kind": Kind.VIEW} if model is Event else {"value": 5}
            model.objects.create(pk=pk, person=f"{model.__name__}{pk}", product=product.pk, **fields)

    read, event_mark, rating_mark = [], IdWatermark(), IdWatermark()
    is_last_round = False
    while not is_last_round:
        is_last_round = not waiting
        events, ratings = find_new_rows(Event, event_mark), find_new_rows(Rating, rating_mark)
        commit_some()  # even in the middle of a refresh
        snapshot = read_snapshot(events, ratings, [str(product.pk)])
        read += [snapshot.people[customer] for customer in snapshot.data.events.customer]
        event_mark, rating_mark = events.after, ratings.after

    assert sorted(read) == expected
