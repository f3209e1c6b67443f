"""Turns an algorithm's ranking into a list that a shopkeeper would sign. It is the same for all of them."""

import numpy as np

from recommender.engine.arrays.top_k import places_in_groups
from recommender.engine.data import Mask
from recommender.engine.items.index import ItemIndex
from recommender.engine.items.ties import taking_turns
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Purpose, Reason

CHOICE = 64  # products to choose from, since substitutes are dropped and equals take turns
_MAX_CONTEXT = 20  # of a large cart, so many products are compared with each candidate


def curated(scores: Scores, query: Query, items: ItemIndex) -> Scores:
    """Returns the ranking with equals taking turns, true reasons, and no substitutes among complements."""
    scores = taking_turns(scores, query)
    scores = scores[~_betrays_a_customer(scores, query, items)]
    if query.purpose is Purpose.COMPLEMENTS and len(query.context):
        scores = _complements(items.hubs.demoted(scores), query, items)
    scores = items.claims.checked(scores, query.now)
    if query.purpose is Purpose.TRENDING:
        scores = scores[np.argsort(scores.reason != Reason.TRENDING.value, kind="stable")]
    return scores


def _betrays_a_customer(scores: Scores, query: Query, items: ItemIndex) -> Mask:
    """Returns which products are in a list that anyone can see only because one person chose them."""
    is_lone = ~items.claims.has_customers(scores.product, 2)
    is_telling = is_lone & (scores.reason == Reason.TRENDING.value)
    if query.purpose.needs_products:
        is_linked = (scores.because >= 0) & (scores.reason != Reason.ALIKE.value)
        rows = np.flatnonzero(is_lone & is_linked)
        shared_words = items.titles[scores.product[rows]] & items.titles[scores.because[rows]]
        is_telling[rows] = ~shared_words.any(1) & items.claims.has_customers(scores.product[rows], 1)
    return is_telling


def _complements(scores: Scores, query: Query, items: ItemIndex) -> Scores:
    """Selects from the algorithm's products, and if too few are left, from proposals too."""
    context = query.context[-_MAX_CONTEXT:]
    is_filtered = query.any_candidate_suits

    def select(candidates: Scores) -> Scores:
        # The kind of a product that came with a refresh is not known yet.
        candidates = candidates[candidates.product < items.fitted]
        is_partner = items.claims.are_partners(context, candidates.product)
        return items.complements.select(candidates, context, is_partner, query.shown, is_filtered)

    selected = select(scores)
    if len(selected) >= query.count // 2:
        return selected
    proposals = items.complements.proposals(context)
    joined = Scores.joined([scores, proposals[items.allows(proposals.product, query)]])
    return select(joined[places_in_groups(joined.product) == 0])
