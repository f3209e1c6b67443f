from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from recommender.models import Placement, Run
from recommender.schedule import processes
from recommender.training.runs import execute


@pytest.fixture
def staff(new_server):
    return new_server("reports", "add_run", "view_run", "view_salestotal")


def test_each_needs_its_permission(api, guest, server):
    for caller, status in ((api(), 401), (guest, 403), (server, 403)):
        answers = [caller.post("runs/"), *map(caller.get, ["runs/", "runs/1/", "metrics/"])]
        assert {answer.status_code for answer in answers} == {status}
    assert not Run.objects.exists()


def test_staff_can_use_their_session(admin_client):
    assert admin_client.get("/recommender/api/v1/runs/").json() == {"runs": []}


def test_a_training_is_started_once_and_can_be_followed(transactional_db, staff, history, monkeypatch):
    monkeypatch.setattr(processes, "spawn", lambda run: None)
    Placement.objects.update(algorithm="trending")
    first, second = staff.post("runs/"), staff.post("runs/")
    assert (first.status_code, first.json()["id"]) == (202, second.json()["id"])

    execute(Run.objects.get())

    run = staff.get(f"runs/{first.json()['id']}/").json()
    assert run["status"] == "succeeded"
    assert {"algorithm": "trending", "status": "published", "message": ""} in run["models"]
    assert staff.get(f"runs/{10**30}/").status_code == 404


def test_metrics_credit_a_sale_to_its_click_even_if_both_are_reported_late(staff, server):
    server.view(customer="c1")
    then = timezone.now() - timedelta(days=2)
    with time_machine.travel(then - timedelta(seconds=10)):
        (card,) = server.get("lists/recently-viewed/", customer="c1").json()["recommendations"]
    assert staff.get("metrics/").json()["total"]["impressions"] == 1

    late = {"customer": "c1", "time": then.isoformat()}
    server.post("events/", kind="click", token=card["token"], **late)
    server.view(kind="purchase", order=1, quantity=2, price="10.50", **late)

    figures = staff.get("metrics/").json()["by_placement"]["recently-viewed"]
    assert (figures["clicks"], figures["orders"], float(figures["revenue"]["GBP"])) == (1, 1, 21)


@pytest.mark.parametrize(
    ("query", "status"),
    [({"end": "soon"}, 400), ({"start": "1999-01-01"}, 422), ({"end": "0001-01-01"}, 422)],
)
def test_a_bad_period_is_refused(staff, query, status):
    assert staff.get("metrics/", **query).status_code == status
