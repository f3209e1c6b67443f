"""Every process reads this at start-up, so it imports no view: REST framework takes long to load."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.module_loading import import_string
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from recommender.core.db import non_atomic


def _route(route: str, view_name: str, name: str) -> URLPattern:
    def view(request: HttpRequest, **arguments: Any) -> HttpResponse:
        return _load(view_name)(request, **arguments)

    committing = non_atomic(view)  # an event is acknowledged only after its commit
    return path(route, login_not_required(csrf_exempt(never_cache(committing))), name=f"api-{name}")


@cache
def _load(view_name: str) -> Callable[..., HttpResponse]:
    return import_string(f"recommender.api.{view_name}").as_view()


urlpatterns = [
    _route("lists/<str:placement>/", "lists.ListView", "list"),
    _route("rankings/", "rankings.RankingView", "ranking"),
    _route("events/", "events.EventView", "event"),
    _route("events/batch/", "events.BatchView", "batch"),
    _route("ratings/", "events.RatingView", "rating"),
    _route("visitors/", "people.VisitorView", "visitor"),
    _route("tokens/", "people.TokenView", "token"),
    _route("joins/", "people.JoinView", "join"),
    _route("objection/", "people.ObjectionView", "objection"),
    _route("runs/", "staff.RunsView", "runs"),
    _route("runs/<int:number>/", "staff.RunView", "run"),
    _route("metrics/", "staff.MetricsView", "metrics"),
    _route("openapi.yaml", "base.DescriptionView", "description"),
    _route("<path:address>", "base.UnknownView", "unknown"),
]
