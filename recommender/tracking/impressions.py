"""Gathers a request's impressions into pages, one row each."""

from collections.abc import Iterable

from recommender.models import Impression, ServedPage
from recommender.tracking import outbox


def record_impressions(impressions: Iterable[Impression]) -> list[Impression]:
    """Has the impressions written, and returns them with the ids that links must carry.

    A person's lists share a page with those that the request served them before, as inline tags do.
    """
    open_pages = outbox.open_pages()
    changed: dict[int, ServedPage] = {}
    recorded = []
    for impression in impressions:
        # It is taken out meanwhile, as an async view may render lists in several threads at once.
        page = open_pages.pop(impression.person, None)
        if page is None or not page.has_room_for(impression):
            page = ServedPage.start(impression.person, impression.time)
        recorded.append(page.add(impression))
        open_pages[impression.person] = page
        changed[page.id] = page
    if changed:
        outbox.post(changed.values)  # a page that is posted again is still written once
    return recorded
