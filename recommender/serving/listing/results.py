"""`rank`, and what it returns: a sequence that orders and loads a page when it is sliced."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, overload

from django.http import HttpRequest

from recommender.core.errors import log_errors
from recommender.models.placements import LISTING
from recommender.serving.fragment_caches import is_in_shared_fragment
from recommender.serving.listing import links
from recommender.serving.listing.fragments import PersonalPage
from recommender.serving.listing.pages import serve_listing
from recommender.serving.listing.request import MAX_PRODUCTS, ListingRequest
from recommender.serving.listing.sources import Source, key_of_item, source_of
from recommender.serving.request import ListRequest
from recommender.serving.shopper import Shopper
from recommender.serving.usage import note_use


def rank(
    products: Iterable[Any], *, request: HttpRequest | None = None, customer: Any = None, relevance: float = 0
) -> "RankedProducts":
    """Returns all of a queryset or list, in the order that suits the request's visitor or a customer.

    The result is lazy, and works with `Paginator`. `relevance`, from 0 to 1, is the weight of the given
    order, such as a search engine's. An error of ours is logged, and gives the products in their own order.
    """
    wanted = None
    with log_errors("prepare a listing"):
        for_anyone = ListRequest.of(LISTING, Shopper())
        note_use([for_anyone.placement])
        # Identifying the shopper makes the page private, which it need not be while the placement is off.
        if for_anyone.is_enabled:
            wanted = replace(for_anyone, shopper=Shopper.of(request, customer, identify=True))
    return RankedProducts(products, wanted, relevance)


class RankedProducts(Sequence[Any]):
    """The shop's products in one shopper's order. Each slice is a page, and is loaded and recorded once."""

    def __init__(self, products: Iterable[Any], request: ListRequest | None, relevance: float) -> None:
        """Without a request, the products keep their order."""
        if hasattr(products, "model"):
            self.model = products.model  # `ListView` names its template and its context variable after it
        self._own = _Pages(source_of(products), request, relevance)
        self._shopper = request.shopper if request else Shopper()

    def __len__(self) -> int:
        return len(self._own.source)

    def __iter__(self) -> Iterator[Any]:
        return iter(self[:])

    def __reversed__(self) -> Iterator[Any]:
        return reversed(self[:])

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        rows = range(len(self))[index]
        if isinstance(rows, int):
            return self._page(rows, rows + 1, record=False)[0]
        if rows.step != 1:
            return self[:][index]
        return self._page(rows.start, rows.stop, record=True)

    def count(self) -> int:  # type: ignore[override]
        """Returns the number of products, as the queryset would that this stands in for."""
        return len(self)

    def exists(self) -> bool:
        return bool(self)

    def token(self, product: Any) -> str:
        """Returns the token that reports a click on a product of a page, or "" if none was recorded."""
        if not self._own.tokens or is_in_shared_fragment(self._customer):
            return ""
        return self._own.tokens.get(key_of_item(product), "")

    @property
    def _customer(self) -> Any:
        return self._shopper.customer or getattr(self._shopper.http_request, "user", None)

    @cached_property
    def _for_anyone(self) -> "_Pages":
        request = self._own.request and replace(self._own.request, shopper=Shopper())
        return _Pages(self._own.source, request, self._own.relevance)

    def _page(self, start: int, stop: int, *, record: bool) -> list[Any]:
        if not self._shopper.person:
            return self._own.page(start, stop, record=record)

        def for_anyone() -> list[Any]:
            return self._for_anyone.page(start, stop, record=False)

        if is_in_shared_fragment(self._customer):
            return for_anyone()
        return PersonalPage(self._own.page(start, stop, record=record), self._customer, for_anyone)


class _Pages:
    """Orders, loads and remembers the pages of one request."""

    def __init__(self, source: Source, request: ListRequest | None, relevance: float) -> None:
        self.source = source
        self.request = request
        self.relevance = relevance
        self.tokens: dict[str, str] = {}
        self._pages: dict[tuple[int, int], list[Any]] = {}

    def page(self, start: int, stop: int, *, record: bool) -> list[Any]:
        for (first, last), products in self._pages.items():
            if first <= start and stop <= last:
                return products[start - first : stop - first]

        products = []
        if start < min(stop, MAX_PRODUCTS):
            products += self.source.load(self._rows(start, min(stop, MAX_PRODUCTS), record))
        if stop > MAX_PRODUCTS:
            products += self.source.overflow(max(start, MAX_PRODUCTS), stop)
        self._pages[start, stop] = products
        return list(products)

    def _rows(self, start: int, stop: int, record: bool) -> Sequence[int]:
        if self.request is not None:
            http_request = self.request.shopper.http_request
            with log_errors("put a listing in order"):
                request = ListingRequest(self.request, self.source.keys(), self.relevance)
                page = serve_listing(request, start, stop, record=record and http_request is not None)
                self.tokens |= page.tokens()
                if http_request is not None:
                    links.remember_tokens(http_request, self.tokens)
                return page.rows
        return range(start, stop)
