"""Fatigue: a product that a person was shown many times, and never opened, gives way to others."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from django.utils import timezone

from recommender.core.db import epoch
from recommender.engine.terms import DAY, Suggestion
from recommender.serving.exposure_sql import CLICK, IMPRESSION

_REMEMBERED_SECONDS = 30 * DAY
_SHOWINGS = 10  # so many that a few reloads change nothing
_MAX_EXTRA_CANDIDATES = 50


def fatigue_levels(rows: Mapping[int, Sequence[tuple]], opened: Iterable[str]) -> dict[str, int]:
    """Returns how many rounds of showings each product has had in vain, leaving out those with none.

    `rows` are the history query's, by their kind.
    """
    since = epoch(timezone.now()) - _REMEMBERED_SECONDS
    shown_lists = [products for time, _, products, *_ in rows[IMPRESSION] if time > since]
    if len(shown_lists) < _SHOWINGS:
        return {}
    showings = Counter(chain.from_iterable(json.loads(f"[{','.join(shown_lists)}]")))
    levels = {key: count // _SHOWINGS for key, count in showings.items() if count >= _SHOWINGS}
    if levels:
        clicked = [product for _, _, product, *_ in rows[CLICK]]
        for key in chain(opened, clicked):
            levels.pop(key, None)
    return levels


def extra_candidates(fatigue: Mapping[str, int]) -> int:
    """Returns how many more candidates to rank, so that there are others to give way to."""
    return min(len(fatigue), _MAX_EXTRA_CANDIDATES)


def freshest_first(candidates: list[Suggestion], fatigue: Mapping[str, int]) -> list[Suggestion]:
    """Moves ignored products behind the others. Once all have been ignored, the order starts again."""
    if not fatigue:
        return candidates
    return sorted(candidates, key=lambda candidate: fatigue.get(candidate.key, 0))
