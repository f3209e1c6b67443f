"""The classifier's training rows. Each customer's latest products are held out, and become the labels."""

from dataclasses import replace

import numpy as np

from recommender.engine.algorithms.kmeans_xgboost.features import FeatureBuilder
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.interactions import Interactions, histories
from recommender.engine.query import Query
from recommender.engine.terms import Purpose

NEGATIVE_CLASS = 0  # of a sampled product; the other classes are ratings

_HELD_OUT_SHARE = 0.3  # of each customer's products
_COLD_SHARE = 0.1  # of the products
_MAX_CUSTOMERS = 3000
_MAX_LABELS = 5  # for each customer
_NEGATIVES = 4  # for each label


def hold_out_latest(data: Dataset) -> tuple[Dataset, Interactions]:
    """Splits each customer's history in time. Returns the earlier data, and the later interactions.

    The cut comes before the customer's latest products. One of those may have events on both sides,
    which is how the classifier learns about repeat purchases.
    """
    interactions, row = Interactions.with_rows(data.events)
    tie_break = np.random.default_rng(0).random(len(interactions))
    by_customer_and_time = np.lexsort((tie_break, interactions.time, interactions.customer))
    counts = np.bincount(interactions.customer)
    rank_from_end = counts.cumsum()[interactions.customer] - np.argsort(by_customer_and_time)  # latest is 1
    held_out_counts = np.minimum(np.ceil(counts * _HELD_OUT_SHARE), counts - 1)
    is_latest = rank_from_end <= held_out_counts[interactions.customer]

    cuts = np.full(len(counts), np.inf)
    np.minimum.at(cuts, interactions.customer[is_latest], interactions.time[is_latest])
    events = data.events
    is_held_out = is_latest[row] & (events.time >= cuts[events.customer])
    return replace(data, events=events[~is_held_out], reviews=()), Interactions.of(events[is_held_out])


def with_cold_products(data: Dataset) -> Dataset:
    """Returns the data without any event of a random share of the products (dropout).

    Otherwise few labels would belong to a product with no events, and the classifier would learn to put
    such products last, however well their names and groups suit the visitor.
    """
    product_count = len(data.products)
    cold = np.random.default_rng(0).permutation(product_count)[: int(product_count * _COLD_SHARE)]
    return replace(data, events=data.events[~np.isin(data.events.product, cold)])


def training_rows(known: Dataset, held_out: Interactions, builder: FeatureBuilder) -> tuple[Floats, Ints]:
    """Returns the (rows, features) matrix and each row's class, with customers in random order."""
    random = np.random.default_rng(0)
    customers = random.permutation(np.unique(held_out.customer))[:_MAX_CUSTOMERS]
    features, classes = [], []
    for customer, history in zip(customers, histories(known.events, customers), strict=True):
        own_rows = np.arange(*held_out.customer.searchsorted([customer, customer + 1]))
        labelled = held_out[random.permutation(own_rows)[:_MAX_LABELS]]
        sampled = random.integers(len(known.products), size=_NEGATIVES * len(labelled))
        negatives = np.setdiff1d(sampled, held_out.product[own_rows])

        query = Query(Purpose.FOR_YOU, known.now, history, traits=known.traits.get(int(customer), {}))
        products = np.concatenate([labelled.product, negatives])
        features.append(builder.features(builder.visitor(query), products).T)
        classes.append(np.floor(labelled.rating + 0.5))
        classes.append(np.full(len(negatives), NEGATIVE_CLASS))
    return np.vstack(features), np.concatenate(classes).astype(np.int8)
