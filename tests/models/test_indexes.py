"""A look-up of one person's events must not read everyone's."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from recommender.engine.terms import Kind
from recommender.models import Event, Rating
from recommender.tracking import pages, repeats
from recommender.training.dataset import read_snapshot
from recommender.training.watermarks import IdWatermark, find_new_rows

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="The others plan by their statistics.")


@pytest.mark.parametrize(
    "look_up",
    [
        lambda view: pages.record_reading_time(view.person, view.product, 5),
        repeats.is_stored,
        lambda view: read_snapshot(
            find_new_rows(Event, IdWatermark(view.pk - 1)), find_new_rows(Rating, IdWatermark())
        ),
    ],
    ids=["reading time", "a view that waited", "refresh"],
)
def test_it_goes_by_the_index_of_people(history, look_up):
    view = Event.objects.create(person="ann", product="1", kind=Kind.VIEW)
    with CaptureQueriesContext(connection) as queries:
        look_up(view)

    with connection.cursor() as cursor:
        plans = str([cursor.execute(f"EXPLAIN QUERY PLAN {query['sql']}").fetchall() for query in queries])
    assert "recommender_event_person" in plans
    assert "recommender_event_time" not in plans
