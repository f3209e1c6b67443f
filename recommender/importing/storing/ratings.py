"""Stores ratings, one for each person and product, and takes them back."""

from typing import Any, NamedTuple

from django.db.models import Max, QuerySet

from recommender.core.db import insert
from recommender.importing.lines import RatingLine, parse_time
from recommender.importing.lookups import id_list, with_products
from recommender.models import Rating, ReplacedRating

_CONTENT = "value", "review", "time", "batch"


class SortedRatings(NamedTuple):
    new: list[RatingLine]
    newer: dict[Rating, RatingLine]  # by the stored rating that each replaces
    same: list[int]  # the ids of imported ratings that the file holds too


class StoredRatings:
    def __init__(self) -> None:
        self._last = Rating.objects.aggregate(last=Max("pk"))["last"]

    def sort(self, lines: list[RatingLine]) -> SortedRatings:
        """Compares lines with the ratings that were stored before this import."""
        if not self._last:
            return SortedRatings(lines, {}, [])
        stored = _of(Rating.objects.filter(pk__lte=self._last), {line[:2] for line in lines})
        found = SortedRatings([], {}, [])
        for line in lines:
            rating = stored.get((line.person, line.product))
            if rating is None:
                found.new.append(line)
            elif _replaces(line, rating):
                found.newer[rating] = line
            elif rating.batch and rating.value == line.value:
                found.same.append(rating.pk)
        return found


def save_ratings(new: list[RatingLine], newer: dict[Rating, RatingLine], batch: int) -> None:
    insert(Rating, RatingLine._fields, new, batch=batch)
    ReplacedRating.objects.bulk_create(
        ReplacedRating(person=rating.person, product=rating.product, **_content(rating)) for rating in newer
    )
    for rating, line in newer.items():
        unchanged = Rating.objects.filter(pk=rating.pk, time=rating.time)
        unchanged.update(value=line.value, review=line.review, time=parse_time(line.time), batch=batch)


def remove_ratings(ids: list[int], batch: int) -> None:
    """Each gives way to the one that it replaced, if there was one."""
    ratings = Rating.objects.filter(pk__in=id_list(ids), batch=batch)
    pairs = set(ratings.values_list("person", "product"))
    for (person, product), replaced in _of(ReplacedRating.objects.order_by("time", "pk"), pairs).items():
        Rating.objects.filter(person=person, product=product, batch=batch).update(**_content(replaced))
        replaced.delete()
    ratings.delete()


def _replaces(line: RatingLine, rating: Rating) -> bool:
    """Where dates have no time of day, a later file may hold a change of mind from the same day."""
    time = parse_time(line.time)
    return time > rating.time or (
        time == rating.time and rating.batch is not None and line.value != rating.value
    )


def _of(rows: QuerySet, pairs: set[tuple[str, str]]) -> dict[tuple[str, str], Any]:
    """The last of the rows for each person and product."""
    return {(row.person, row.product): row for row in with_products(rows, "person", pairs)}


def _content(rating: Rating | ReplacedRating) -> dict[str, Any]:
    return {name: getattr(rating, name) for name in _CONTENT}
