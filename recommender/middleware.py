from collections.abc import Callable
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction, sync_to_async
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone

from recommender.core.errors import log_errors
from recommender.tracking import outbox
from recommender.tracking.requests import finish, needs_tracking


class TrackingMiddleware:
    """Records product views and widget clicks, and writes what `track` recorded, once the view is done.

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
        with outbox.Outbox() as pending:
            response = self.get_response(request)
        if _has_work(request, pending):
            finish(request, response, pending, started)
            pending.delete_copy()
        return response

    async def _call_async(self, request: HttpRequest) -> HttpResponseBase:
        started = timezone.now()
        with outbox.Outbox() as pending:
            response = await self.get_response(request)
        if _has_work(request, pending):
            await sync_to_async(finish)(request, response, pending, started)
            pending.delete_copy()
        return response


def _has_work(request: HttpRequest, pending: outbox.Outbox) -> bool:
    with log_errors("look at a request"):
        return bool(pending) or needs_tracking(request)
    return False
