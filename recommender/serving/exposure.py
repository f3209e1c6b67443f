"""Fatigue: a product that a person was shown many times, and never opened, gives way to others."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from itertools import chain

from django.utils import timezone

from recommender.core import packing
from recommender.engine.terms import Suggestion
from recommender.models.impression_ids import first_page_id
from recommender.serving.exposure_sql import CLICK, PAGE, REMEMBERED_LISTS

_REMEMBERED_FOR = timedelta(days=30)
_SHOWINGS = 10  # so many that a few reloads change nothing
_MAX_EXTRA_CANDIDATES = 50


def fatigue_levels(rows: Mapping[int, Sequence[tuple]], opened: Iterable[str]) -> dict[str, int]:
    """Returns how many rounds of showings each product has had in vain, leaving out those with none.

    `rows` are the history query's, by their kind.
    """
    showings = Counter(_shown_items(rows[PAGE]))
    if showings.pop(packing.END_OF_LIST, 0) < _SHOWINGS:
        return {}
    levels = {}
    for item, count in showings.items():
        if count >= _SHOWINGS:
            levels[packing.decode(item)] = count // _SHOWINGS
    if levels:
        clicked = [product for _, _, product, *_ in rows[CLICK]]
        for key in chain(opened, clicked):
            levels.pop(key, None)
    return levels


def _shown_items(pages: Sequence[tuple]) -> list[bytes]:
    """Returns the packed items of the person's newest lists, as far as they are still remembered."""
    first_remembered = first_page_id(timezone.now() - _REMEMBERED_FOR)
    packed = []
    list_count = 0
    for _, page_id, products, _, widget_count, _, _ in sorted(pages, reverse=True):
        if page_id < first_remembered or list_count >= REMEMBERED_LISTS:
            break
        packed.append(products)
        list_count += int(widget_count)

    items = packing.split(bytes.fromhex("".join(reversed(packed))))
    for _ in range(list_count - REMEMBERED_LISTS):  # the oldest page may hold more lists than were needed
        del items[: items.index(packing.END_OF_LIST) + 1]
    return items


def extra_candidates(fatigue: Mapping[str, int]) -> int:
    """Returns how many more candidates to rank, so that there are others to give way to."""
    return min(len(fatigue), _MAX_EXTRA_CANDIDATES)


def freshest_first(candidates: list[Suggestion], fatigue: Mapping[str, int]) -> list[Suggestion]:
    """Moves ignored products behind the others. Once all have been ignored, the order starts again."""
    if not fatigue:
        return candidates
    return sorted(candidates, key=lambda candidate: fatigue.get(candidate.key, 0))
