"""`queryset.filter(pk__in=keys)` for each list, with the filter built only once."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import Expression, Field, Manager, QuerySet

from recommender.core.runtime import worker


class _Keys(Expression):
    """Whichever keys the list holds when the query runs."""

    def __init__(self, keys: list[str], field: Field) -> None:
        super().__init__(field)
        self.keys = keys

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        values = [self.output_field.get_db_prep_value(key, connection) for key in self.keys]
        return f"({', '.join(['%s'] * len(values))})", values


@contextmanager
def narrowed(products: QuerySet | Manager, keys: list[str]) -> Iterator[QuerySet]:
    """The products with these keys, of which there is at least one. The queryset holds only in the block."""
    # A manager is asked each time, as its answer may depend on the tenant or the language.
    idle = _idle_filters(products := products.all() if isinstance(products, Manager) else products)
    try:
        slot, filtered = idle.pop()
    except IndexError:
        slot = []
        filtered = products.filter(pk__in=_Keys(slot, products.model._meta.pk))
    slot[:] = keys
    yield filtered.all()
    idle.append((slot, filtered))


@worker.memoize(1)
def _idle_filters(products: QuerySet) -> list[tuple[list[str], QuerySet]]:
    """Each serves one block at a time, so threads and nested lists never see each other's keys."""
    return []
