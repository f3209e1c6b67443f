"""Keeps one shopper's order of a page out of a cached template fragment that others will be shown."""

from collections.abc import Callable, Iterator
from typing import Any

from recommender.serving.fragment_caches import is_in_shared_fragment


class PersonalPage(list[Any]):
    """A page in one shopper's order. Inside a shared fragment, it reads as the page that anyone would get.

    `Paginator` cuts the page in the view, before any template runs, so the check waits until it is read.
    """

    def __init__(self, products: list[Any], customer: Any, for_anyone: Callable[[], list[Any]]) -> None:
        super().__init__(products)
        self._customer = customer
        self._for_anyone = for_anyone

    def __iter__(self) -> Iterator[Any]:
        if is_in_shared_fragment(self._customer):
            return iter(self._for_anyone())
        return super().__iter__()

    def __reversed__(self) -> Iterator[Any]:
        return reversed(list(self))

    def __getitem__(self, index: Any) -> Any:
        if is_in_shared_fragment(self._customer):
            return self._for_anyone()[index]
        if isinstance(index, slice):
            return PersonalPage(super().__getitem__(index), self._customer, lambda: self._for_anyone()[index])
        return super().__getitem__(index)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles and copies as a plain list."""
        return list, (list(self),)
