"""Every refusal has one shape: a `code` for programs, a `detail` for people, and the `fields` at fault."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import Error
from django.http import JsonResponse, UnreadablePostError
from rest_framework import exceptions
from rest_framework.settings import api_settings

from recommender.core.errors import logger


class UnusableError(exceptions.ValidationError):
    """The request is well formed, but names something that this shop does not have or allow."""

    status_code = 422
    default_code = "unusable"


class TooLargeError(exceptions.APIException):
    status_code = 413
    default_code = "too_large"


class DatabaseUnavailableError(exceptions.APIException):
    """No 5xx, which would have a load balancer take the shop's own pages out of service."""

    status_code = 429
    default_code = "retry_later"
    default_detail = "The database is busy or away. Send the same request again."
    wait = 1


def error_response(error: Exception) -> JsonResponse:
    """Returns the response for a caller's mistake or a database error. Any other error is raised again."""
    if isinstance(error, Error):
        logger.warning("Asked a caller of the API to retry: %r", error)
        error = DatabaseUnavailableError()
    elif isinstance(error, SuspiciousOperation | UnreadablePostError):
        error = exceptions.ParseError(str(error))
    if not isinstance(error, exceptions.APIException):
        raise error
    body: dict[str, Any] = {"code": error.default_code, "detail": error.detail}
    if isinstance(error, exceptions.ValidationError):
        fields = dict(_field_errors(error.detail))
        name, message = next(iter(fields.items()))
        body |= {"detail": f"{name}: {message}", "fields": fields}
    response = JsonResponse(body, status=error.status_code)
    if wait := getattr(error, "wait", None):
        response["Retry-After"] = str(wait)
    if error.status_code == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def _field_errors(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Each message with a path such as "events.3.product"."""
    if isinstance(detail, str):
        yield ".".join(path) or "body", detail
        return
    for name, part in detail.items() if isinstance(detail, dict) else enumerate(detail):
        is_place = name != api_settings.NON_FIELD_ERRORS_KEY and (
            isinstance(detail, dict) or not isinstance(part, str)
        )
        yield from _field_errors(part, (*path, str(name)) if is_place else path)
