"""From what people do in the shop to rows in our tables."""

from recommender.tracking.actions import track, visitor_key

__all__ = ["track", "visitor_key"]
