"""For a shop's own tests."""

from recommender import live
from recommender.products import forget_pages
from recommender.tracking.outbox import drop_backlog


def reset() -> None:
    """Makes this process forget what it has read from the database. Call it between tests."""
    live.forget()
    forget_pages()
    drop_backlog()
