"""The algorithms' titles, scores and needs, for the admin's pages. Calling any of this loads numpy."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from recommender.catalog import get_catalog
from recommender.core.algorithm_config import (
    AlgorithmConfig,
    algorithm_class,
    algorithm_paths,
)
from recommender.core.errors import log_errors
from recommender.engine.terms import Kind, Need, Purpose
from recommender.models import Comparison, Event, ModelVersion, Placement, Rating, StoredProduct

if TYPE_CHECKING:
    from recommender.engine.algorithms.base import Algorithm

Algorithms = Mapping[str, "type[Algorithm]"]

PURPOSE_NAMES = {
    "for-you": gettext_lazy("For you"),
    "discover": gettext_lazy("Something new"),
    "similar": gettext_lazy("Similar products"),
    "complements": gettext_lazy("Goes with"),
    "buy-again": gettext_lazy("Buy again"),
    "trending": gettext_lazy("Trending"),
}

_SAMPLE = 1000


def algorithms_for(purpose: str) -> Algorithms:
    """Returns the algorithms that serve a purpose, without any that cannot be imported."""
    found = {}
    for name in algorithm_paths():
        with log_errors(f"import the algorithm {name}"):
            found[name] = algorithm_class(name)
    return {name: algorithm for name, algorithm in found.items() if Purpose(purpose) in algorithm.purposes}


def title_of(name: str) -> str:
    return AlgorithmConfig(name).title


def serving_version(placement: Placement, live: dict[str, ModelVersion]) -> ModelVersion | None:
    return live.get(placement.config.key) or live.get(placement.stand_in)


def usual_count(comparison: Comparison) -> int:
    """Returns the measured length of list that is nearest to ten."""
    return min(comparison.counts, key=lambda count: abs(count - 10))


def scores_of(comparison: Comparison | None, purpose: str) -> dict[str, float]:
    """Returns the NDCG of each compared config, by its key.

    Every page takes its scores from here. A training's own validation differs between algorithms, and
    covers other days, so it cannot stand beside these.
    """
    if comparison is None:
        return {}
    rows = comparison.leaderboard(purpose, usual_count(comparison))
    return {row["name"]: row["ndcg"]["mean"] for row in rows}


def unmet_needs(algorithms: Algorithms) -> dict[str, list[str]]:
    """Returns what each algorithm lacks in this shop, judged from indexes and samples."""
    has = cache(_has)
    unmet = {}
    for name, algorithm in algorithms.items():
        unmet[name] = [_(need.value) for need in algorithm.needs if not has(need)]
    return unmet


def _has(need: Need) -> bool:
    match need:
        case Need.EVENTS:
            return Event.objects.exists() or Rating.objects.exists()
        case Need.PURCHASES:
            return Event.objects.filter(kind=Kind.PURCHASE).order_by("time")[:1].count() > 0
        case Need.OUTCOMES:
            return _has(Need.PURCHASES) or Rating.objects.exists()
        case Need.CO_OCCURRENCE:
            return _someone_has_two_products()
        case Need.TEXT:
            return get_catalog().queryset.exists()
        case Need.GROUPS:
            return _has_groups()


def _someone_has_two_products() -> bool:
    pairs: set[tuple[str, str]] = set()
    for model in (Event, Rating):
        rows = model.objects.filter(person__gt="").order_by("person")
        pairs.update(rows.values_list("person", "product")[:_SAMPLE])
    people = {person for person, _product in pairs}
    return len(pairs) > len(people)


def _has_groups() -> bool:
    if StoredProduct.objects.exclude(brand="", category_lines=StoredProduct.lines([])).exists():
        return True
    catalog = get_catalog()
    items: Iterable[Any] = map(catalog.describe, catalog.queryset.all()[:20])
    return any(item.brand or item.categories for item in items)
