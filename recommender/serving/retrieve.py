"""Stage 3, retrieve: where a list's candidates come from, from the best source to the last resort.

The sources are the placement's model, the trending model (or the newest events), and the catalogue.
Each is asked only if the list is still short.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from recommender.catalog import get_catalog
from recommender.core.algorithm_config import TRENDING
from recommender.core.db import batched, db_timeout
from recommender.core.errors import log_errors
from recommender.core.products import by_key, parent_key
from recommender.engine.filters import SEPARATOR, ProductFilter
from recommender.engine.terms import Kind, Purpose, Reason, Suggestion
from recommender.models import StoredProduct
from recommender.serving.exposure import extra_candidates, freshest_first
from recommender.serving.new_arrivals import has_dated_products, new_arrivals
from recommender.serving.popular import recently_popular
from recommender.serving.ranking import Ranker
from recommender.serving.request import ListRequest
from recommender.serving.stock import Stock, spares_for
from recommender.serving.where import product_filter_of

_SPARE_DEPTH = 4
_SECOND_PASS_DEPTH = 300  # further candidates to rank when the first ones do not fill the list
_ARRIVALS_PER_BATCH = 100
_MAX_MATCHES = 2000  # products that pass a filter, among which available ones are looked for
# How far a search for available products goes, in ever longer steps.
_CATALOG_STEPS = (0, 40, 400, 2000, 6000)


class Retriever:
    """Supplies one list with batches of candidates."""

    def __init__(self, request: ListRequest, margin: int) -> None:
        """`margin` is how many candidates the list may lose to rules and to the page's other lists."""
        needed = request.count + margin
        self.fatigue = request.shopper.history.fatigue
        spare = request.count // 2 + _SPARE_DEPTH + extra_candidates(self.fatigue)
        self.request = replace(request, depth=needed + spare)
        self.ranker = Ranker.of(request.config_keys, request.shopper)
        self.ranked: list[Suggestion] = []  # filled by `rank_together`
        self.first_batch_size = needed + spares_for(request.count)

    @property
    def first_batch(self) -> list[Suggestion]:
        """The candidates that nearly always suffice."""
        return self.ranked[: self.first_batch_size]

    def put_last(self, keys: Collection[str]) -> None:
        """Moves candidates that belong in another list to the end."""
        last = [candidate for candidate in self.ranked if candidate.key in keys]
        self.ranked = [candidate for candidate in self.ranked if candidate.key not in keys] + last

    def own_batches(self, stock: Stock) -> Iterator[list[Suggestion]]:
        """Yields the candidates that answer the list's question. There is always a first batch."""
        if self.request.purpose is Purpose.NEW_ARRIVALS:
            return self._new_arrival_batches(stock)
        return self._ranked_batches()

    def fallback_batches(self, stock: Stock) -> Iterator[list[Suggestion]]:
        """Yields candidates that only fill the list up."""
        purpose = self.request.purpose
        if purpose.is_own_history or purpose is Purpose.NEW_ARRIVALS:
            return
        trending = Ranker.of([TRENDING.key], self.request.shopper)
        batches = self._popular_batches(trending, stock)
        if purpose is Purpose.SIMILAR:
            batches = chain(self._same_category_batches(trending, stock), batches)
        for batch in batches:
            yield freshest_first(batch, self.fatigue)

    def _ranked_batches(self) -> Iterator[list[Suggestion]]:
        yield self.first_batch
        yield self.ranked[self.first_batch_size :]
        depth = self.request.depth
        if len(self.ranked) >= depth:
            yield from self.ranker.rank([self._deeper(_SECOND_PASS_DEPTH)])
        if self.request.purpose.is_own_history and self.ranker.model is None:
            yield _from_history(self.request)[depth : depth + _SECOND_PASS_DEPTH]

    def _new_arrival_batches(self, stock: Stock) -> Iterator[list[Suggestion]]:
        """Older products never fill the list up. Until any product has a date, the highest keys stand in."""
        if not has_dated_products():
            yield from _from_catalog(_CATALOG_STEPS[:3], stock)
            return
        yield self.first_batch
        yield from batched(self.ranked[self.first_batch_size :], _ARRIVALS_PER_BATCH)

    def _same_category_batches(self, trending: Ranker, stock: Stock) -> Iterator[list[Suggestion]]:
        """Yields products of the context's own category, which are better alternatives than best sellers."""
        product = next(iter(by_key(self.request.context[:1]).values()), None)
        path = () if product is None else stock.catalog.describe(product).categories
        if not path:
            return
        in_category = self.request.product_filter & product_filter_of(SEPARATOR.join(path), None)
        yield from trending.rank([replace(self._deeper(self.request.count), product_filter=in_category)])
        matches = self._matching_keys(trending, in_category)
        yield unscored(matches[: self.request.depth], Reason.CATALOGUE)
        if not matches and trending.model is None:  # the catalogue has not been read yet
            for batch in _from_catalog(_CATALOG_STEPS[:3], stock):
                yield [candidate for candidate in batch if in_category.accepts(stock.item(candidate.key))]

    def _popular_batches(self, trending: Ranker, stock: Stock) -> Iterator[list[Suggestion]]:
        if trending.model is not None and trending.model is not self.ranker.model:
            yield from trending.rank([self._deeper(self.request.count)])
            yield from trending.rank([self._deeper(_SECOND_PASS_DEPTH)])
        if self._needs_evidence:
            return
        if trending.model is None:
            yield recently_popular()
        if not self.request.product_filter:
            batches = _from_catalog(_CATALOG_STEPS, stock)
            yield _varied(next(batches), stock)
            yield from batches
            return
        matches = self._matching_keys(trending, self.request.product_filter)
        for start, end in pairwise(_CATALOG_STEPS):
            yield unscored(matches[start:end], Reason.CATALOGUE)
        yield from _from_catalog(_steps_after(matches), stock)

    @property
    def _needs_evidence(self) -> bool:
        """Whether the list says that its products go with given ones, which only a model can tell."""
        request = self.request
        if request.product_filter.is_chosen_for_list:
            return False
        return request.purpose is Purpose.COMPLEMENTS and bool(request.context)

    def _matching_keys(self, trending: Ranker, product_filter: ProductFilter) -> list[str]:
        """Returns products that passed a filter when they were last described."""
        loaded = trending.model or self.ranker.model
        if loaded is not None:
            return loaded.model.items.matching_keys(product_filter, _MAX_MATCHES)
        with log_errors("search our copy of the catalogue"), db_timeout():
            return StoredProduct.keys_matching(product_filter, self.request.depth + _SECOND_PASS_DEPTH)
        return []

    def _deeper(self, extra: int) -> ListRequest:
        return replace(self.request, depth=self.request.depth + extra)


def rank_together(retrievers: Iterable[Retriever]) -> None:
    """Gives each retriever its first candidates, with one call to each model for all the lists it serves."""
    by_model: dict[object, list[Retriever]] = defaultdict(list)
    for retriever in retrievers:
        if retriever.ranker.model is not None:
            by_model[retriever.ranker.model].append(retriever)
        elif retriever.request.purpose is Purpose.NEW_ARRIVALS:
            retriever.ranked = new_arrivals(retriever.request)
        elif retriever.request.purpose.is_own_history:
            retriever.ranked = _from_history(retriever.request)[: retriever.request.depth]

    for group in by_model.values():
        ranker = group[0].ranker
        rankings = ranker.rank([retriever.request for retriever in group])
        for retriever, ranked in zip(group, rankings, strict=True):
            retriever.ranked = freshest_first(ranked, retriever.fatigue)
            retriever.ranker = ranker  # which knows if scoring failed


def unscored(keys: Iterable[str], reason: Reason) -> list[Suggestion]:
    """Returns suggestions that come from no model."""
    return [Suggestion(key, 0.0, reason) for key in keys]


def _from_history(request: ListRequest) -> list[Suggestion]:
    """Returns the latest views or, until a model knows when purchases fall due, the oldest purchases."""
    history = request.shopper.history
    if request.purpose is Purpose.RECENTLY_VIEWED:
        return unscored(history.latest_first(Kind.VIEW), Reason.OWN)
    return unscored(reversed(history.latest_first(Kind.PURCHASE)), Reason.OWN)


def _steps_after(matches: list[str]) -> Sequence[int]:
    """Returns how far to search the live catalogue for matches that our copy of it lacks.

    A narrow filter may never fill its list, and each product that is tried has to be described.
    """
    if matches:
        return _CATALOG_STEPS[:2]
    with db_timeout():
        has_copy = StoredProduct.objects.exists()
    return _CATALOG_STEPS[:3] if has_copy else _CATALOG_STEPS[:4]


def _from_catalog(steps: Sequence[int], stock: Stock) -> Iterator[list[Suggestion]]:
    """Yields any products, the highest keys first, which in most shops are the newest."""
    products = get_catalog().queryset.all().prefetch_related(None)
    primary_keys = products.order_by("-pk").values_list("pk", flat=True)
    for start, end in pairwise(steps):
        keys = [str(key) for key in primary_keys[start:end]]
        stock.load(keys)
        yield unscored([key for key in keys if _is_available_parent(key, stock)], Reason.CATALOGUE)
        if len(keys) < end - start:
            return


def _varied(candidates: list[Suggestion], stock: Stock) -> list[Suggestion]:
    """Returns one of each product before its other colours, which tend to have neighbouring keys."""
    from recommender.serving import scoring  # it loads numpy

    with log_errors("compare the products' titles"):
        copies = scoring.earlier_copies([stock.item(candidate.key) for candidate in candidates])
        return [candidates[row] for row in sorted(range(len(candidates)), key=copies.__getitem__)]
    return candidates


def _is_available_parent(key: str, stock: Stock) -> bool:
    product = stock.product(key)
    return product is not None and parent_key(product) == key
