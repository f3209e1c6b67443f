"""The classifier's training rows. Each customer's latest products are hidden, and become the labels."""

from dataclasses import replace

import numpy as np

from recommender.engine.algorithms.kmeans_xgboost.features import Utility
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.interactions import Interactions, histories
from recommender.engine.query import Query
from recommender.engine.terms import Purpose

UNBOUGHT = 0  # the class of a sampled product; the others are ratings

_HIDDEN = 0.3
_CUSTOMERS = 3000
_LABELS = 5  # for each customer
_NEGATIVES = 4  # for each label


def hide_latest(data: Dataset) -> tuple[Dataset, Interactions]:
    """The data without any event of the hidden opinions, so that no label reaches a feature; and those."""
    opinions, row = Interactions.with_rows(data.events)
    order = np.lexsort((np.random.default_rng(0).random(len(opinions)), opinions.time, opinions.customer))
    sizes = np.bincount(opinions.customer)
    from_end, size = sizes.cumsum()[opinions.customer] - np.argsort(order), sizes[opinions.customer]
    hidden = from_end <= np.minimum(np.ceil(size * _HIDDEN), size - 1)
    return replace(data, events=data.events[~hidden[row]], reviews=()), opinions[hidden]


def examples(known: Dataset, hidden: Interactions, utility: Utility) -> tuple[Floats, Ints]:
    """Rows × features, and each row's class."""
    random, features, classes = np.random.default_rng(0), [], []
    customers = random.permutation(np.unique(hidden.customer))[:_CUSTOMERS]
    for customer, history in zip(customers, histories(known.events, customers), strict=True):
        own = np.arange(*hidden.customer.searchsorted([customer, customer + 1]))
        labels = hidden[random.permutation(own)[:_LABELS]]
        sampled = random.integers(len(known.products), size=_NEGATIVES * len(labels))
        unbought = np.setdiff1d(sampled, np.concatenate([history.product, hidden.product[own]]))
        query = Query(Purpose.DISCOVER, known.now, history, traits=known.traits.get(int(customer), {}))
        features.append(utility.features(utility.person(query), np.concatenate([labels.product, unbought])).T)
        classes += [np.floor(labels.rating + 0.5), np.full(len(unbought), UNBOUGHT)]
    return np.vstack(features), np.concatenate(classes).astype(np.int8)
