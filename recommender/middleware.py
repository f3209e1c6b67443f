from collections.abc import Callable
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction, sync_to_async
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone

from recommender.core.errors import log_errors
from recommender.tracking import outbox
from recommender.tracking.requests import finish, is_of_interest


class TrackingMiddleware:
    """Records product views and widget clicks, and writes what `track` noted, once the view is done.

    `MiddlewareMixin` would send every async request through a thread. Here only tracked ones go.
    """

    sync_capable = async_capable = True

    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        self.get_response = get_response
        self.is_async = iscoroutinefunction(get_response)
        if self.is_async:
            markcoroutinefunction(self)

    def __call__(self, request: HttpRequest) -> Any:
        if self.is_async:
            return self._call_async(request)
        started = timezone.now()
        with outbox.Outbox() as notes:
            response = self.get_response(request)
        if _has_work(request, notes):
            finish(request, response, notes, started)
            notes.delete_copy()
        return response

    async def _call_async(self, request: HttpRequest) -> HttpResponseBase:
        started = timezone.now()
        with outbox.Outbox() as notes:
            response = await self.get_response(request)
        if _has_work(request, notes):
            await sync_to_async(finish)(request, response, notes, started)
            notes.delete_copy()
        return response


def _has_work(request: HttpRequest, notes: outbox.Outbox) -> bool:
    with log_errors("look at a request"):
        return bool(notes) or is_of_interest(request)
    return False
