"""Turns a tree of dataclasses into JSON and arrays, and back, with no pickle.

Loading follows the type annotations of the class asked for, so stored data never names code to run.
A field may be an array, a JSON value, another such dataclass, `X | None`, `list[X]`, `tuple[X, ...]`
or `dict[str, X]`. A field that is added later needs a default, which older models then get.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

T = TypeVar("T")

_ARRAY = "$array"


def pack(value: Any, keep: Callable[[np.ndarray], str]) -> Any:
    """Returns `value` as JSON. Each array is handed to `keep`, which returns the name that stands for it."""
    if isinstance(value, np.ndarray):
        return {_ARRAY: keep(value)}
    if is_dataclass(value):
        return {field.name: pack(getattr(value, field.name), keep) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: pack(item, keep) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [pack(item, keep) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def unpack(kind: type[T], packed: Any, fetch: Callable[[str], np.ndarray]) -> T:
    """Rebuilds what `pack` was given. `fetch` returns the array of a name."""
    return _unpack(kind, packed, fetch)


def _unpack(kind: Any, packed: Any, fetch: Callable[[str], np.ndarray]) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if packed is None:
        return None
    if isinstance(packed, dict) and _ARRAY in packed:
        return fetch(packed[_ARRAY])
    if origin in (Union, UnionType):
        inner = next(argument for argument in arguments if argument is not NoneType)
        return _unpack(inner, packed, fetch)
    if origin in (list, tuple):
        return origin(_unpack(arguments[0], item, fetch) for item in packed)
    if origin is dict:
        return {key: _unpack(arguments[1], item, fetch) for key, item in packed.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{name: _unpack(hints[name], item, fetch) for name, item in packed.items()})
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind(packed)
    return packed
