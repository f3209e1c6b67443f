from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import DatabaseError, connection, connections

from recommender.engine.terms import Kind
from recommender.models import Event
from recommender.tracking import backlog, repeats
from tests.outages import missing


def flush_in_another_worker():
    try:
        backlog.flush()
    finally:
        connections.close_all()


def test_two_workers_store_a_view_that_waits_twice_once(transactional_db):
    from_page, from_script = (Event(person="ann", product="1", kind=Kind.VIEW.value) for _ in range(2))
    for view in (from_page, repeats.with_script_fingerprint(from_script)):
        backlog.save_copy([view]).release()

    def interleave(execute, sql, *arguments):
        """The other worker comes between this one's search for the view and its insert."""
        if sql.startswith("INSERT"):
            with ThreadPoolExecutor(1) as pool:
                pool.submit(flush_in_another_worker).result()
        return execute(sql, *arguments)

    with connection.execute_wrapper(interleave):
        backlog.flush()
    backlog.flush()

    assert Event.objects.count() == 1


def test_a_view_is_stored_once_if_the_script_reports_it_as_the_outage_ends(transactional_db):
    from_page, from_script = (Event(person="ann", product="1", kind=Kind.VIEW.value) for _ in range(2))
    with missing(Event), pytest.raises(DatabaseError):
        backlog.write_or_keep([from_page])

    # The script's request has found no view in the history, and only then another worker stores it.
    backlog.flush()
    backlog.write_or_keep([repeats.with_script_fingerprint(from_script)])

    assert Event.objects.count() == 1
