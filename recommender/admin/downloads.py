"""Responses that the browser saves as files."""

from collections.abc import Iterable

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from recommender.core.spreadsheets import write_csv


def csv_response(filename: str, rows: Iterable[Iterable[object]]) -> HttpResponse:
    response = attachment(filename, "text/csv")
    response.write("\N{BYTE ORDER MARK}")  # without it, Excel does not read UTF-8
    write_csv(response, rows)
    return response


def attachment(filename: str, content_type: str, content: str = "") -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return HttpResponse(content, content_type=f"{content_type}; charset=utf-8", headers=headers)
