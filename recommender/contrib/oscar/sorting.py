"""Adds the sort order "Recommended" to Oscar's catalogue, category and search pages."""

from functools import wraps
from typing import Any

from django.utils.translation import gettext_lazy as _
from oscar.core.loading import get_class

from recommender.catalog import get_catalog
from recommender.core.errors import log_errors
from recommender.serving import rank

RECOMMENDED = "recommended"

_MAX_RESULTS = 1000  # whose keys are fetched from the search engine; the others keep their order
_SEARCH_RELEVANCE = 0.5


def install() -> None:
    """Extends the shop's search form and views in place. Oscar's only other way is a fork of two apps."""
    field = get_class("search.forms", "SearchForm").base_fields.get("sort_by")
    if field is None or RECOMMENDED in dict(field.choices):
        return
    own_choices = list(field.choices)
    field.choices = lambda: _with_recommended(own_choices)  # the subclasses of the form share this field

    view_class = get_class("search.views.base", "BaseSearchView")
    paginate = view_class.paginate_queryset

    @wraps(paginate)
    def paginate_queryset(view: Any, results: Any, page_size: int) -> Any:
        chosen = view.request.GET.get("sort_by")
        if chosen == RECOMMENDED or (not chosen and _is_default()):
            results = _RecommendedResults(results, view.request)
        return paginate(view, results, page_size)

    view_class.paginate_queryset = paginate_queryset


def _with_recommended(choices: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """A browser shows the first choice while none is made, so that must be the default."""
    place = 0 if _is_default() else 1
    return [*choices[:place], (RECOMMENDED, _("Recommended")), *choices[place:]]


def _is_default() -> bool:
    with log_errors("read the catalogue class"):
        return getattr(get_catalog(), "sorts_by_recommendation", False)
    return False


class _RecommendedResults:
    """Haystack's results in the shopper's order, for a `Paginator`."""

    def __init__(self, results: Any, request: Any) -> None:
        self.results = results
        self.request = request

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, page: slice) -> list[Any]:
        with log_errors("sort search results"):
            return self._ranked(page.start, page.stop)
        return list(self.results[page])

    def _ranked(self, start: int, stop: int) -> list[Any]:
        found = []
        if start < min(stop, _MAX_RESULTS):
            keys = self.results.values_list("pk", flat=True)[:_MAX_RESULTS]
            relevance = _SEARCH_RELEVANCE if self.request.GET.get("q") else 0
            wanted = rank(keys, request=self.request, relevance=relevance)[start:stop]
            found = self._results_for(wanted)
        if stop > _MAX_RESULTS:
            found += self.results[max(start, _MAX_RESULTS) : stop]
        return found

    def _results_for(self, keys: list[Any]) -> list[Any]:
        results = self.results.filter_and(django_id__in=keys)[: len(keys)]
        by_key = {str(result.pk): result for result in results}
        if any(str(key) not in by_key for key in keys):  # Haystack's simple backend cannot filter
            by_key = {str(result.pk): result for result in self.results[:_MAX_RESULTS]}
        return [by_key[str(key)] for key in keys if str(key) in by_key]
