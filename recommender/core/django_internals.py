"""Everything that relies on a part of Django, or of REST framework, that is not documented.

Each function has a test in tests/core/test_django_internals.py, which fails if a release changes that part.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from inspect import currentframe
from types import FrameType
from typing import Any, NamedTuple

from django.db import router
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template import Node, Variable
from django.templatetags.cache import CacheNode
from django.urls import URLResolver, get_resolver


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


def is_in_transaction(connection: Any) -> bool:
    """Whether an `atomic` block is open. Those that `TestCase` wraps around a test do not count."""
    return any(not getattr(block, "_from_testcase", False) for block in connection.atomic_blocks)


def is_in_atomic_block(connection: Any) -> bool:
    """Like `is_in_transaction`, but the blocks around a test count too."""
    return connection.in_atomic_block


def is_waiting_for_commit(connection: Any, hook: Callable[[], None]) -> bool:
    """Whether a hook that was given to `on_commit` has been neither run nor dropped by a rollback."""
    return any(callback is hook for _, callback, _ in connection.run_on_commit)


def django_request(request: Any) -> HttpRequest:
    """Returns the request that REST framework has wrapped, or a request of Django's as it is."""
    return getattr(request, "_request", request)


def keep_out_of_page_cache(request: Any) -> None:
    """Stops `cache_page` and the cache middleware from storing the response to this request."""
    request._cache_update_cache = False


def is_filterable_model_queryset(queryset: QuerySet) -> bool:
    """Returns whether the queryset gives model instances, and has no slice, union or DISTINCT ON."""
    query = queryset.query
    return not (query.is_sliced or query.values_select or query.combinator or query.distinct_fields)


def without_slice(queryset: QuerySet) -> QuerySet:
    """Returns a copy of the queryset with no offset and no limit, so that it can be filtered."""
    unsliced = queryset.all()
    unsliced.query.clear_limits()
    return unsliced


def url_arguments(name: str, resolver: URLResolver | None = None) -> tuple[str, ...] | None:
    """Returns the keyword arguments of the URL with this namespaced name, or None if there is no such URL."""
    for entry in (resolver or get_resolver()).url_patterns:
        own_arguments = tuple(entry.pattern.regex.groupindex)
        if not isinstance(entry, URLResolver):
            if entry.name == name:
                return own_arguments
            continue
        prefix = f"{entry.namespace}:" if entry.namespace else ""
        if name.startswith(prefix):
            inner_arguments = url_arguments(name.removeprefix(prefix), entry)
            if inner_arguments is not None:
                return own_arguments + inner_arguments
    return None


def compile_query(queryset: QuerySet, connection: Any) -> tuple[str, Any]:
    """Returns the SQL and the parameters that a queryset would run on a connection."""
    return queryset.query.get_compiler(connection=connection).as_sql()


def is_mariadb(connection: Any) -> bool:
    return connection.vendor == "mysql" and connection.mysql_is_mariadb


def is_in_memory(connection: Any) -> bool:
    return connection.vendor == "sqlite" and connection.is_in_memory_db()


def driver_connection(connection: Any) -> Any:
    """Returns the database driver's own connection, or None if Django has not connected yet."""
    return connection.connection


def as_django_errors(connection: Any) -> AbstractContextManager:
    """Returns a context manager that raises the driver's errors as those of `django.db`."""
    return connection.wrap_database_errors


@contextmanager
def driver_cursor(connection: Any) -> Iterator[Any]:
    """Yields a cursor of the driver's own.

    Its statements are not among those that a shop's `assertNumQueries` counts, and Django does not refuse
    them in a transaction that is marked for rollback.
    """
    connection.ensure_connection()
    with as_django_errors(connection), closing(driver_connection(connection).cursor()) as cursor:
        yield cursor
