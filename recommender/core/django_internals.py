"""Everything that relies on a part of Django, or of REST framework, that is not documented.

Each function has a test in tests/core/test_django_internals.py, which fails if a release changes that part.
"""

from collections.abc import Iterator
from inspect import currentframe
from types import FrameType
from typing import Any, NamedTuple

from django.db import router
from django.template import Node, Variable
from django.templatetags.cache import CacheNode


class VaryOn(NamedTuple):
    """One argument that a cached fragment varies on. For `user.pk`, `owner` is the user."""

    value: Any
    owner: Any = None
    attribute: str = ""


def enclosing_fragment_caches() -> Iterator[list[VaryOn]]:
    """Yields what each cached template fragment around the caller varies on, from the innermost out.

    A fragment cache leaves no sign in the template's context, so the call stack is the only place to look.
    Other libraries' tags and Jinja2 extensions are known by having "cache" in their class's or method's
    name. Their keys cannot be read, so they count as varying on nothing.
    """
    frame = currentframe()
    while frame is not None:
        if "cache" in frame.f_code.co_qualname.lower() and _renders_template_block(frame):
            yield _vary_on(frame)
        frame = frame.f_back


def _renders_template_block(frame: FrameType) -> bool:
    # Jinja2 passes a block's body to an extension as `caller`.
    return isinstance(frame.f_locals.get("self"), Node) or "caller" in frame.f_locals


def _vary_on(frame: FrameType) -> list[VaryOn]:
    node = frame.f_locals.get("self")
    context = frame.f_locals.get("context")
    if not isinstance(node, CacheNode) or context is None:
        return []
    arguments = []
    for expression in node.vary_on:
        value = expression.resolve(context)
        owner_name, _, attribute = expression.token.rpartition(".")
        is_attribute = owner_name and not expression.filters and getattr(expression.var, "lookups", None)
        if is_attribute and value not in (None, ""):
            arguments.append(VaryOn(value, Variable(owner_name).resolve(context), attribute))
        else:
            arguments.append(VaryOn(value))
    return arguments


def prepend_database_router(first: object) -> None:
    """Has Django ask this router before those in `DATABASE_ROUTERS`, which an app cannot add to."""
    others = [other for other in router.routers if type(other) is not type(first)]
    router.routers = [first, *others]
