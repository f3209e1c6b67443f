"""Says why each product is in a list."""

import numpy as np

from recommender.engine.algorithms.auto.retrieval.candidates import EDGE_TYPE_WEIGHTS, Candidates
from recommender.engine.algorithms.auto.retrieval.graph import EdgeType
from recommender.engine.data import Ints, Mask
from recommender.engine.terms import Purpose, Reason


def explain(candidates: Candidates, columns: Ints, is_own: Mask, has_orders: bool) -> tuple[Ints, Ints]:
    """Returns the `Reason` of each candidate in `columns`, and the product that it names, or -1.

    The reason is the person's own event with the product, or else its strongest edge from a seed, or
    else its popularity.
    """
    query, seeds = candidates.query, candidates.seeds
    best_seed = (candidates.relatedness.take(columns, 1) * seeds.weight[:, None]).argmax(0)
    edges = candidates.edge_weights[:, best_seed, columns] * EDGE_TYPE_WEIGHTS[:, None]  # (types, columns)

    is_related = edges.any(0)
    if not len(query.context):
        is_related &= ~is_own
    is_alike = edges[EdgeType.TEXT] > 0
    if query.purpose is not Purpose.SIMILAR:
        is_alike &= edges.argmax(0) == EdgeType.TEXT.value

    edge_reason = np.where(is_alike, Reason.ALIKE.value, Reason.FOLLOWS.value)
    if has_orders and query.purpose is not Purpose.SIMILAR:
        shares_an_order = edges[EdgeType.SAME_ORDER] + edges[EdgeType.SAME_RECENT_ORDER] > 0
        edge_reason[shares_an_order] = Reason.TOGETHER.value
    other_reason = np.where(is_own, Reason.OWN.value, Reason.TRENDING.value)
    reason = np.where(is_related, edge_reason, other_reason)
    return reason, np.where(is_related, seeds.product[best_seed], -1)
