"""Runs the stages for one page of a listing.

    request → history → order, or the order saved by an earlier page → rules → record

Unlike a list, a listing drops nothing and loads no product: it only says which rows go on the page.
"""

from dataclasses import dataclass, replace

from recommender.identity import click_tokens
from recommender.models import Impression, SavedRanking
from recommender.serving import arms
from recommender.serving.listing import paging
from recommender.serving.listing.ordering import new_order
from recommender.serving.listing.request import ListingRequest
from recommender.serving.listing.rules import ListingRules
from recommender.serving.ranking import Ranker
from recommender.serving.record import record_enrolments, record_fallback, record_listing

_MAX_RECORDED = 500  # products of one page


@dataclass
class ListingPage:
    rows: list[int]  # indexes into the request's keys
    impression: Impression | None = None

    def tokens(self) -> dict[str, str]:
        """Returns the token that reports a click, by product key."""
        tokens: dict[str, str] = {}
        if self.impression is not None:
            for position, key in enumerate(self.impression.products):
                if key:
                    tokens.setdefault(key, click_tokens.token(self.impression.pk, position))
        return tokens


def serve_listing(request: ListingRequest, start: int, stop: int, *, record: bool) -> ListingPage:
    """Returns the rows from `start` to `stop` of the shopper's order, under any running A/B test.

    Unless `record` is set, it enrols nobody and leaves no impression.
    """
    wanted = request.list_request
    in_shops_order = ListingPage(list(range(len(request.keys))[start:stop]))
    if not wanted.is_enabled or not in_shops_order.rows:
        return in_shops_order

    assignment = arms.assignments_for([wanted]).get(wanted)
    if record and assignment:
        record_enrolments([assignment])
    in_arm = arms.unrecorded_request(wanted, assignment, enrols=record)
    if in_arm is None:
        return in_shops_order

    request = replace(request, list_request=in_arm)
    order, rows = _stable_rows(request, start, stop)
    page = ListingPage(rows[start:stop])
    if record:
        shown = [request.keys[row] for row in page.rows[:_MAX_RECORDED]]
        page.impression = record_listing(in_arm, shown, order.algorithm, order.fallback)
        if assignment:
            record_fallback(assignment, order.fallback)
    return page


def new_listing(request: ListingRequest) -> tuple[SavedRanking, list[str]]:
    """Returns a new order and its keys with the rules applied, regardless of switches and tests."""
    order = new_order(request, _ranker(request))
    return order, [request.keys[row] for row in _rows(request, order)]


def _stable_rows(request: ListingRequest, start: int, stop: int) -> tuple[SavedRanking, list[int]]:
    """Returns the order that this page belongs to, and all the listing's rows in it."""
    if start == 0 and stop >= len(request.keys):  # there is no other page to agree with
        order = new_order(request, _ranker(request))
        return order, _rows(request, order)

    saved = paging.find_order(request, is_first_page=start == 0)
    if saved is not None:
        rows = _rows(request, saved)
        is_outdated = False
        if start == 0:
            first_page = {request.keys[row] for row in rows[:stop]}
            is_outdated = paging.is_outdated(saved, request, _ranker(request), first_page)
        if not is_outdated:
            paging.keep_order(saved, is_first_page=start == 0)
            return saved, rows

    order = new_order(request, _ranker(request))
    order.is_paged = start > 0
    paging.save_order(order, replacing=saved)
    return order, _rows(request, order)


def _ranker(request: ListingRequest) -> Ranker:
    return Ranker.of(request.list_request.config_keys, request.list_request.shopper)


def _rows(request: ListingRequest, order: SavedRanking) -> list[int]:
    """Returns every row once: the order's products, then the others as the shop had them, under the rules."""
    listed = dict.fromkeys(request.keys)
    best_first = dict.fromkeys(key for key in order.products if key in listed) | listed
    keys = ListingRules(request.list_request).reorder(list(best_first))
    places = dict(zip(keys, range(len(keys)), strict=True))
    places[""] = len(keys)  # the key of a row that names no product
    place_by_row = [places[key] for key in request.keys]
    return sorted(range(len(place_by_row)), key=place_by_row.__getitem__)
