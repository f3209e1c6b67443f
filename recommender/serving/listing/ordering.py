"""Orders a listing's products: by the placement's model, then by what sells now."""

from dataclasses import replace
from heapq import nsmallest
from math import log

from recommender.core.algorithm_config import TRENDING
from recommender.models import SavedRanking
from recommender.serving.listing.request import ListingRequest
from recommender.serving.ranking import Ranker

MAX_RANKED = 1000  # products that move to the front; the others follow in the shop's order

_MODEL_DEPTH = 128  # products that the placement's model is asked for
_RANK_OFFSET = 5  # keeps the very first places of either order from outweighing the other order


def new_order(request: ListingRequest, ranker: Ranker) -> SavedRanking:
    """Returns an unsaved order, which holds the best of the products that the models can tell apart."""
    wanted = request.list_request
    best = ranker.order(replace(wanted, depth=_MODEL_DEPTH), request.products)
    if len(best) < len(request.products):
        chosen = set(best)
        others = [key for key in request.products if key not in chosen]
        trending = Ranker.of([TRENDING.key], wanted.shopper)
        best += trending.order(replace(wanted, depth=MAX_RANKED - len(best)), others)
    if best and request.relevance:
        best = _fused(best, request.products, request.relevance)

    return SavedRanking(
        person=wanted.shopper.person,
        listing=request.fingerprint,
        size=len(request.products),
        relevance=request.relevance,
        products=best,
        model_version=ranker.model.version.pk if ranker.model and not ranker.fallback else None,
        algorithm=ranker.algorithm,
        fallback=ranker.fallback,
    )


def _fused(best: list[str], most_relevant: list[str], relevance: float) -> list[str]:
    """Merges two orders by the weighted geometric mean of each product's ranks.

    Ranks, unlike scores, mean the same for every algorithm and search engine.
    """
    model_ranks = {key: rank for rank, key in enumerate(best)}
    mean_log_ranks = {}
    for relevance_rank, key in enumerate(most_relevant):
        model_rank = model_ranks.get(key, len(best))
        prior = relevance * log(_RANK_OFFSET + relevance_rank)
        mean_log_ranks[key] = prior + (1 - relevance) * log(_RANK_OFFSET + model_rank)
    return nsmallest(MAX_RANKED, mean_log_ranks, key=mean_log_ranks.__getitem__)
