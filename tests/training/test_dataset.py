import numpy as np

from recommender.engine.algorithms.content import Content
from recommender.models import Event, Rating
from recommender.training import dataset
from recommender.training.stored_products import copy_catalog


def test_every_row_is_read_once_whatever_the_gaps_between_ids(history, products):
    copy_catalog()
    tea = products["tea-1"].pk
    Event.objects.filter(pk__in=list(Event.objects.values_list("pk", flat=True)[20:60])).delete()
    Event.objects.create(pk=2**60, person="far", product=tea, kind=0)
    # Rows are read in ranges of ids. These lie on and around the end of the first range, and far beyond.
    ids = [1, *range(99_997, 100_006), *(10**number for number in range(6, 16))]
    for pk in ids:
        Rating.objects.create(pk=pk, person=str(pk), product=tea, value=4, review="Fine")

    snapshot = dataset.take_snapshot()

    assert len(snapshot.data.events) == Event.objects.count() + Rating.objects.count()
    assert np.count_nonzero(snapshot.data.events.rating == 4) == 20
    assert len(snapshot.data_for(Content()).reviews) == 20
