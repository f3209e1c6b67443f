"""Reads a person's newest events and ratings, in one query that is compiled once."""

from functools import cache
from operator import itemgetter
from typing import Any

from django.db.models import F, FloatField, QuerySet, Value
from django.db.models.functions import Cast

from recommender.database import Epoch, impatient, our_connection, run_impatiently
from recommender.engine.terms import Kind
from recommender.models import Event, Rating

LIMIT = 1000  # of events, and of ratings, so that a long history costs little more than a short one

Row = tuple[str, int, float, float, float, int, int]
"""product, kind, time, amount (a quantity, or a rating on the shop's scale), seconds, route, id"""

_IN_ORDER = itemgetter(2, 6)


def read_history(person: str) -> list[Row]:
    """Oldest first."""
    connection = our_connection()
    sql, parameters = _statement(connection.alias, connection.vendor)
    rows = run_impatiently(sql, [person if value is None else value for value in parameters])
    return sorted(rows, key=_IN_ORDER)


def known_among(person: str, keys: list[str]) -> set[str]:
    """Those of the products that the person has any event with, however long ago."""
    events, ratings = (model.objects.filter(person=person, product__in=keys) for model in (Event, Rating))
    with impatient():
        return set(events.values_list("product", flat=True).union(ratings.values_list("product")))


@cache
def _statement(alias: str, vendor: str) -> tuple[str, list[Any]]:
    """The SQL, and its parameters with None where the person goes."""
    someone, kept = "someone", Cast(F("quantity") - F("refunded"), FloatField())
    events = Event.objects.filter(person=someone, quantity__gt=F("refunded"))
    ratings = Rating.objects.filter(person=someone)
    first, parameters = _newest(events, "kind", Epoch("time"), kept, "seconds", "route")
    second, more = _newest(ratings, Value(Kind.RATING.value), Epoch("time"), "value", Value(0.0), Value(0))
    sql = f"SELECT * FROM ({first}) AS events UNION ALL SELECT * FROM ({second}) AS ratings"
    return sql, [None if value == someone else value for value in (*parameters, *more)]


def _newest(rows: QuerySet, *columns: Any) -> tuple[str, Any]:
    query = rows.order_by("-time", "-pk").values_list("product", *columns, "pk")[:LIMIT].query
    return query.get_compiler(connection=our_connection()).as_sql()
