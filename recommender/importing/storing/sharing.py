"""Rows that several files hold. They stay for as long as one of those imports does."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Min

from recommender.core.db import insert
from recommender.importing.lookups import id_list
from recommender.models import Event, Import, Rating, Refund, SharedRows

Shareable = type[Event | Rating | Refund]


def share(model: Shareable, ids: Iterable[int], batch: int) -> None:
    """Records that an import's file holds these rows too. Neighbouring ids are kept as one run."""
    runs: list[list[int]] = []
    for pk in sorted(ids):
        if runs and pk <= runs[-1][1] + 1:
            runs[-1][1] = pk
        else:
            runs.append([pk, pk])
    insert(
        SharedRows, ["first", "last"], [tuple(run) for run in runs], batch=batch, table=model._meta.model_name
    )


def hand_over(model: Shareable, ids: list[int], batch: int) -> list[int]:
    """Gives each of an import's rows to the oldest other import that holds it, and returns the rest.

    `ids` are in ascending order.
    """
    heirs = Import.objects.filter(status=Import.Status.DONE).exclude(pk=batch)
    if model is Rating:  # a rating is replaced in its row, so an earlier file may have held another one
        heirs = heirs.filter(pk__gt=batch)
    runs = SharedRows.objects.filter(
        batch__in=heirs.values("pk"), table=model._meta.model_name, first__lte=ids[-1], last__gte=ids[0]
    )
    left = set(ids)
    ids_by_heir: dict[int, list[int]] = defaultdict(list)
    for heir, first, last in runs.order_by("batch").values_list("batch", "first", "last"):
        taken = left.intersection(ids[bisect_left(ids, first) : bisect_right(ids, last)])
        left -= taken
        if taken:
            ids_by_heir[heir] += taken
    for heir, taken_ids in ids_by_heir.items():
        model.objects.filter(pk__in=id_list(taken_ids), batch=batch).update(batch=heir)
        if model is Event:
            _widen(Import.objects.get(pk=heir), taken_ids)
    return sorted(left)


def _widen(heir: Import, event_ids: list[int]) -> None:
    """Makes sure that undoing the heir finds these events, and has their days counted again."""
    oldest = Event.objects.filter(pk__in=id_list(event_ids)).aggregate(time=Min("time"))["time"]
    heir.note(
        after_event=min(heir.after_event, min(event_ids) - 1),
        since=min(filter(None, [heir.since, oldest]), default=None),
    )
