"""Stores ratings, one for each person and product, and takes them back."""

from typing import Any

from django.db.models import Max, QuerySet

from recommender.core.db import insert
from recommender.importing.lines import RatingLine, moment
from recommender.importing.storing.lookups import among, with_products
from recommender.models import Rating, ReplacedRating

_CONTENT = "value", "review", "time", "batch"


class Ratings:
    def __init__(self) -> None:
        self._last = Rating.objects.aggregate(last=Max("pk"))["last"]

    def sort(self, lines: list[RatingLine]) -> tuple[list[RatingLine], dict[Rating, RatingLine]]:
        """The lines that are new, and those that replace a stored rating."""
        if not self._last:
            return lines, {}
        stored = _of(Rating.objects.filter(pk__lte=self._last), {line[:2] for line in lines})
        pairs = ((stored[line[:2]], line) for line in lines if line[:2] in stored)
        newer = {rating: line for rating, line in pairs if _replaces(line, rating)}
        return [line for line in lines if line[:2] not in stored], newer


def save_ratings(new: list[RatingLine], newer: dict[Rating, RatingLine], batch: int) -> None:
    insert(Rating, RatingLine._fields, new, batch=batch)
    ReplacedRating.objects.bulk_create(
        ReplacedRating(person=rating.person, product=rating.product, **_content(rating)) for rating in newer
    )
    for rating, line in newer.items():
        unchanged = Rating.objects.filter(pk=rating.pk, time=rating.time)
        unchanged.update(value=line.value, review=line.review, time=moment(line.time), batch=batch)


def take_back(ids: list[int], batch: int) -> None:
    """Each gives way to the one that it replaced, if there was one."""
    ratings = Rating.objects.filter(pk__in=among(ids), batch=batch)
    pairs = set(ratings.values_list("person", "product"))
    for (person, product), replaced in _of(ReplacedRating.objects.order_by("time", "pk"), pairs).items():
        Rating.objects.filter(person=person, product=product, batch=batch).update(**_content(replaced))
        replaced.delete()
    ratings.delete()


def _replaces(line: RatingLine, rating: Rating) -> bool:
    """Where dates have no time of day, a later file may hold a change of mind from the same day."""
    time = moment(line.time)
    return time > rating.time or (
        time == rating.time and rating.batch is not None and line.value != rating.value
    )


def _of(rows: QuerySet, pairs: set[tuple[str, str]]) -> dict[tuple[str, str], Any]:
    """The last of the rows for each person and product."""
    return {(row.person, row.product): row for row in with_products(rows, "person", pairs)}


def _content(rating: Rating | ReplacedRating) -> dict[str, Any]:
    return {name: getattr(rating, name) for name in _CONTENT}
