import numpy as np
import pytest

from recommender.engine.algorithms.content import Content
from recommender.models import Event, Rating
from recommender.training import dataset
from recommender.training.listings import copy_catalog


@pytest.mark.parametrize("page", [1, 7, 100_000])
def test_every_row_is_read_once_whatever_the_gaps_between_ids(history, products, monkeypatch, page):
    copy_catalog()
    tea = products["tea-1"].pk
    Event.objects.filter(pk__in=list(Event.objects.values_list("pk", flat=True)[20:60])).delete()
    Event.objects.create(pk=2**60, person="far", product=tea, kind=0)
    for number in range(20):
        Rating.objects.create(pk=10**6 + number**5, person=str(number), product=tea, value=4, review="Fine")
    monkeypatch.setattr(dataset, "_PAGE", page)

    snapshot = dataset.take_snapshot()

    assert len(snapshot.data.events) == Event.objects.count() + Rating.objects.count()
    assert np.count_nonzero(snapshot.data.events.rating == 4) == 20
    assert len(snapshot.data_for(Content()).reviews) == 20
