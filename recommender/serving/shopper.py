"""The person whom a list is for."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from django.http import HttpRequest

from recommender.core.errors import log_errors
from recommender.core.products import page_product
from recommender.identity.accounts import account_of
from recommender.identity.opt_outs import objects_to_profiling
from recommender.identity.visitors import Visit, customer_key
from recommender.serving.fragment_caches import is_in_shared_fragment

if TYPE_CHECKING:
    from recommender.serving.stored_history import StoredHistory


@dataclass(eq=False)
class Shopper:
    """All the lists of a page share one, so the history is read once."""

    person: str = ""  # empty for lists that are not personal
    http_request: HttpRequest | None = None
    page_product: str = ""  # the key of the product whose page this is
    customer: Any = None  # a user or a key, if the caller named one. It holds without consent too.
    is_mailed_guest: bool = False  # an e-mail names nobody, so its lists are recorded with no person

    @classmethod
    def of(cls, request: HttpRequest | None, customer: Any = None, *, identify: bool = False) -> Self:
        """Returns the customer, or else the request's visitor, as far as their history may be used.

        With `identify`, a new guest gets an id.
        """
        person = customer_key(customer)
        if is_in_shared_fragment(customer if person else getattr(request, "user", None)):
            return cls()
        if request is None:
            return cls("" if objects_to_profiling(person) else person, customer=customer)
        visit = Visit.of(request)
        visit.keep_private()
        if not visit.is_tracked or objects_to_profiling(person):
            person = ""
        elif not person:
            person = visit.identify() if identify else visit.person
        return cls(person, request, page_product(request.resolver_match), customer)

    @cached_property
    def account(self) -> Any:
        """The user whose prices apply, or None. It is a copy, so what is cached on it ends with the page."""
        user = self.customer or getattr(self.http_request, "user", None)
        if isinstance(user, str):
            return account_of(user)
        return copy(user) if user is not None and user.is_authenticated else None

    @cached_property
    def history(self) -> "StoredHistory":
        """Read on first use. Preview assigns a made-up one."""
        # These load numpy.
        from recommender.serving.history import read_history
        from recommender.serving.stored_history import StoredHistory

        if self.person:
            with log_errors("read a history"):
                return read_history(self.person)
        return StoredHistory()
