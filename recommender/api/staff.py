"""Training and metrics."""

from dataclasses import asdict
from datetime import date, datetime
from typing import Any

from django.http import JsonResponse, QueryDict
from django.utils import timezone
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request

from recommender import schedule
from recommender.api.base import Endpoint
from recommender.api.errors import UnusableError
from recommender.api.serializers import StrictSerializer
from recommender.core.db import db_timeout
from recommender.models import Run
from recommender.reports import totals
from recommender.reports.days import DEFAULT_DAYS, EARLIEST, MAX_DAYS, ONE_DAY, Period, today
from recommender.reports.figures import Figures
from recommender.training.run_queue import fail_dead_runs

_RUNS_SHOWN = 20


class RunsView(Endpoint):
    def get(self, request: Request) -> JsonResponse:
        self.caller.require("recommender.view_run")
        return JsonResponse({"runs": _runs()})

    def post(self, request: Request) -> JsonResponse:
        self.caller.require("recommender.add_run")
        self.validated_body(StrictSerializer)
        with db_timeout():
            return JsonResponse(_run(schedule.start_training()), status=202)


class RunView(Endpoint):
    def get(self, request: Request, number: int) -> JsonResponse:
        self.caller.require("recommender.view_run")
        if not (found := _runs(pk=number)):
            raise NotFound("There is no such run.")
        return JsonResponse(found[0])


class MetricsView(Endpoint):
    def get(self, request: Request) -> JsonResponse:
        self.caller.require("recommender.view_salestotal")
        period = _period(request.query_params)
        with db_timeout():
            overview = totals.overview(period.start, period.end)
        groups = {
            name: {str(key): _figures(figures) for key, figures in getattr(overview, name).items()}
            for name in ("by_day", "by_placement", "by_algorithm")
        }
        summary = {"is_complete": overview.is_complete, "total": _figures(overview.total)}
        return JsonResponse(asdict(period) | summary | groups)


def _runs(**where: Any) -> list[dict[str, Any]]:
    with db_timeout():
        fail_dead_runs()
        return [_run(run) for run in Run.objects.filter(**where).prefetch_related("versions")[:_RUNS_SHOWN]]


def _run(run: Run) -> dict[str, Any]:
    return {
        "id": run.pk,
        **{name: getattr(run, name) for name in ("kind", "status", "progress", "step", "error")},
        **{name: _with_offset(getattr(run, name)) for name in ("created", "started", "finished")},
        "models": [
            {"algorithm": version.algorithm, "status": version.status, "message": version.message}
            for version in run.versions.all()
        ],
    }


def _with_offset(time: datetime | None) -> datetime | None:
    return timezone.make_aware(time) if time and timezone.is_naive(time) else time


def _period(query: QueryDict) -> Period:
    end = _day(query, "end") or today()
    period = Period(_day(query, "start") or end - (DEFAULT_DAYS - 1) * ONE_DAY, end)
    if period.start > end or len(period) > MAX_DAYS:
        raise UnusableError({"start": f"The period must be from 1 to {MAX_DAYS} days long."})
    return period


def _day(query: QueryDict, name: str) -> date | None:
    if name not in query:
        return None
    try:
        day = datetime.strptime(str(query[name]), "%Y-%m-%d").date()  # noqa: DTZ007
    except ValueError:
        raise ValidationError({name: "Must be a date such as 2030-01-31."}) from None
    if day < EARLIEST:
        raise UnusableError({name: f"Is before {EARLIEST.year}."})
    return day


def _figures(figures: Figures) -> dict[str, Any]:
    return asdict(figures) | {"click_rate": figures.click_rate}
