from concurrent.futures import ThreadPoolExecutor

from django.db import connection, connections

from recommender.engine.terms import Kind
from recommender.models import Event
from recommender.tracking import backlog, repeats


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
