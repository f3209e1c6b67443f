import pytest

from recommender.serving import overload
from tests.helpers import impressions

PAGE = {"page": '{% recommendations "for-you" inline=True %}'}


@pytest.fixture
def visit(client, trained, monkeypatch):
    """Visits a page some seconds after the last, having waited at the proxy. Tells whether it was shed."""
    clock = [1.8e9]
    monkeypatch.setattr(overload, "time", lambda: clock[0])
    client.get("/products/tea-1/")

    def visit(after, waited, form="t={:.3f}", scale=1):
        clock[0] += after
        client.get("/", PAGE, headers={"X-Request-Start": form.format((clock[0] - waited) * scale)})
        impression = impressions()[-1]
        assert len(impression.products) == 10
        return impression.fallback == "busy"

    return visit


@pytest.mark.parametrize(("form", "scale"), [("t={:.3f}", 1), ("{:.0f}", 1e3), ("t={:.0f}", 1e6)])
def test_a_standing_queue_gets_the_fallback_until_it_is_gone(visit, form, scale):
    waits = [0, 0.5, 0.5, 0.5, 0.01, 0.5]

    assert [visit(0.6, waited, form, scale) for waited in waits] == [False, False, False, True, False, True]
    assert not visit(3, 0.5, form, scale)


def test_one_stall_is_no_overload(visit):
    assert not any(visit(0.1, waited) for waited in [0, 3, 2, 1, 0.5, 0] * 4)


def test_a_proxy_whose_clock_is_behind_is_no_overload(visit):
    assert not any(visit(0.5, 30) for _ in range(6))


@pytest.mark.parametrize("header", ["", "t=", "nan", "t=inf", "-1", "1e999"])
def test_a_senseless_header_is_ignored(visit, header):
    assert not any(visit(0.6, 0, header) for _ in range(4))


def test_shedding_can_be_turned_off(visit, settings):
    settings.RECOMMENDER_BUSY_SECONDS = None

    assert not any(visit(0.6, waited) for waited in [0, 5, 5, 5, 5])


def test_a_server_with_no_queue_sheds_while_too_many_are_being_scored(visit, monkeypatch):
    monkeypatch.setattr(overload, "MAX_SCORING_THREADS", 1)
    with overload.scoring():
        assert visit(0.1, 0)
    assert not visit(0.1, 0)
