"""Reads and checks a request's JSON, for the API and the widgets' script alike.

It does not use REST framework, which the widgets' requests should not have to load.
"""

import json
from typing import Any


class BodyError(Exception):
    """The body is malformed. The message is for whoever sent it."""

    status = 400


class BodyTooLargeError(BodyError):
    status = 413


def read_json(stream: Any, max_bytes: int) -> Any:
    """Returns the parsed body. No more than one byte past the limit is read."""
    content = stream.read(max_bytes + 1)
    if len(content) > max_bytes:
        raise BodyTooLargeError(f"The body is over {max_bytes} bytes.")
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise BodyError(f"The body is not JSON: {error}") from None


def is_number_between(value: object, low: float, high: float) -> bool:
    """Whether a JSON value is a number in this range. True, false and NaN are not."""
    return isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high


class JSONObject:
    """A body that must be an object. Each field is checked as it is read, and may be left out."""

    def __init__(self, fields: object) -> None:
        if not isinstance(fields, dict):
            raise BodyError("The body must be a JSON object.")
        self.fields = fields

    def text(self, name: str) -> str:
        value = self.fields.get(name, "")
        if not isinstance(value, str):
            raise BodyError(f"{name} must be text.")
        return value

    def texts(self, name: str, max_length: int) -> list[str]:
        values = self.fields.get(name, [])
        is_short_list = isinstance(values, list) and len(values) <= max_length
        if not is_short_list or not all(isinstance(value, str) for value in values):
            raise BodyError(f"{name} must be a list of up to {max_length} texts.")
        return values

    def amount(self, name: str) -> float:
        value = self.fields.get(name, 0)
        if not is_number_between(value, 0, 1e9):
            raise BodyError(f"{name} must be a number, and not negative.")
        return value
