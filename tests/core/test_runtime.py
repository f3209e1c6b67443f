import multiprocessing

from recommender import testing
from recommender.core.runtime import Worker, worker


def test_the_test_helper_resets_states_and_memoized_functions():
    closed = []
    names = worker.state(list, close=closed.append)
    token = worker.memoize(1)(object)
    names().append("ann")
    first_token = token()
    assert token() is first_token

    testing.reset()

    assert names() == []
    assert closed == [["ann"]]
    assert token() is not first_token


def test_a_memoized_result_expires(monkeypatch):
    token = Worker().memoize(1, seconds=60)(lambda: object())
    monkeypatch.setattr("recommender.core.runtime.monotonic", lambda: 0)
    first_token = token()
    assert token() is first_token

    monkeypatch.setattr("recommender.core.runtime.monotonic", lambda: 60)

    assert token() is not first_token


def test_a_forked_child_keeps_only_the_state_that_survives_a_fork():
    dropped = worker.state(list)
    kept = worker.state(list, survives_fork=True)
    dropped().append(1)
    kept().append(2)
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    child = context.Process(target=lambda: results.put((dropped(), kept())))
    child.start()
    child.join()

    assert results.get() == ([], [2])
    assert dropped() == [1]


def test_a_thread_is_named_and_does_not_hold_up_the_process():
    calls = []

    thread = Worker().start_thread("probe", calls.append, "ran")
    thread.join()

    assert (calls, thread.name, thread.daemon) == (["ran"], "recommender-probe", True)
