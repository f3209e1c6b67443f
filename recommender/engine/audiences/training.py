"""Fits an audience model, by asking who bought what in each of the last few horizons.

The trees learn by noise-contrastive estimation: they tell an offer's real buyers from customers who are drawn
in proportion to the baseline. Their margin is then the log of the factor by which the baseline is wrong.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays.trees import Forest
from recommender.engine.arrays.vocabulary import Vocabulary
from recommender.engine.audiences.features import Affinity, Offer
from recommender.engine.audiences.histories import Histories
from recommender.engine.audiences.model import AudienceModel, candidates
from recommender.engine.audiences.repeats import rebought_products
from recommender.engine.data import Dataset, Events, Floats, Ints, Mask
from recommender.engine.filters import ROOT, SEPARATOR, InCategory, ProductFilter
from recommender.engine.items.filter_index import FilterIndex
from recommender.engine.items.text_index import TextIndex
from recommender.engine.terms import DAY
from recommender.engine.threads import limit_threads

_LONGEST_HORIZON = 30 * DAY
_FOLDS = 5
_PRODUCTS_PER_FOLD = 300
_CATEGORIES_PER_FOLD = 50
_MAX_SCORED_PER_FOLD = 50_000_000  # offers times customers
_BUYERS_PER_OFFER = 40
_DRAWS_PER_BUYER = 3
_MIN_DRAWS = 30
_MIN_BUYERS = 100  # in all folds, for trees to be fitted

_TREES = 120
_DEPTH = 4
_BOOSTING = {
    "objective": "binary:logistic",
    "max_depth": _DEPTH,
    "eta": 0.1,
    "min_child_weight": 20,
    "colsample_bynode": 0.5,
    "max_bin": 64,
    "nthread": 1,
}


class _Examples(NamedTuple):
    features: Floats  # (examples, features)
    is_buyer: Mask
    margin: Floats  # the log odds of being a buyer, if the baseline is right


def fit_audiences(data: Dataset, is_named: Mask) -> AudienceModel:
    """Learns from a history that is not empty. Only `is_named` customers can be in an audience."""
    first, last = data.events.time[[0, -1]].tolist()
    horizon = min(_LONGEST_HORIZON, max((last - first) / (2 * _FOLDS), DAY))
    products = data.products
    with limit_threads():
        catalogue = (
            Vocabulary.of(product.key for product in products),
            TextIndex.of(products),
            FilterIndex.of(products),
        )
        rebought = rebought_products(data)

        def model_of(events: Events, now: float) -> AudienceModel:
            histories = Histories.of(events, len(products), is_named, now, horizon)
            return AudienceModel(*catalogue, histories, rebought, forest=None)

        # The folds come first, so that only one set of histories is in memory at a time.
        examples: list[_Examples] = []
        for fold in range(1, _FOLDS + 1):
            cut = last - fold * horizon
            if cut > first:
                future = data.until(cut + horizon).since(np.nextafter(cut, np.inf))
                random = np.random.default_rng(fold)
                examples += _fold_examples(model_of(data.until(cut).events, cut), future, random)
        # Ages count from the last event: if the whole shop has been idle, no customer has left.
        model = model_of(data.events, last)
        return replace(model, forest=_boost(examples))


def _fold_examples(model: AudienceModel, future: Dataset, random: np.random.Generator) -> Iterator[_Examples]:
    events = future.events
    sales = events[events.is_outcome & events.shows_interest & model.histories.is_candidate[events.customer]]
    for offer in _sample_offers(model, future, sales, random):
        affinity = Affinity.of(offer, model.histories)
        allowed = candidates(affinity, model.excludes_owners(offer))
        buyers = np.unique(sales.customer[np.isin(sales.product, offer.products)])
        buyers = random.permutation(buyers[allowed[buyers]])[:_BUYERS_PER_OFFER]
        if not len(buyers):
            continue
        drawn = _draw(np.exp(affinity.baseline()) * allowed, len(buyers), random)
        customers = np.concatenate([buyers, drawn])
        is_buyer = np.arange(len(customers)) < len(buyers)
        margin = np.full(len(customers), np.log(len(buyers) / len(drawn)))
        yield _Examples(affinity.features(customers).T, is_buyer, margin)


def _sample_offers(
    model: AudienceModel, future: Dataset, sales: Events, random: np.random.Generator
) -> list[Offer]:
    """Returns some products that sold, the better sellers more likely, and some of their categories."""
    sold_at_random = random.permutation(sales.product).tolist()
    affordable = _MAX_SCORED_PER_FOLD // len(model.histories.is_candidate)
    chosen = list(dict.fromkeys(sold_at_random))[: min(_PRODUCTS_PER_FOLD, affordable)]
    products = [future.products[position] for position in chosen]

    paths = []
    for product in products:
        if product.categories:
            depth = random.integers(len(product.categories)) + 1
            paths.append(ROOT + SEPARATOR.join(product.categories[:depth]))
    offers = [model.product_offer(product) for product in products]
    for path in list(dict.fromkeys(paths))[:_CATEGORIES_PER_FOLD]:
        offers.append(model.category_offer(ProductFilter((InCategory.of(path),))))
    return offers


def _draw(weights: Floats, buyer_count: int, random: np.random.Generator) -> Ints:
    """Draws customers in proportion to their weights, with replacement."""
    cumulative = weights.cumsum(dtype=np.float64)
    size = max(_MIN_DRAWS, _DRAWS_PER_BUYER * buyer_count)
    return cumulative.searchsorted(random.uniform(0, cumulative[-1], size), side="right")


def _boost(examples: list[_Examples]) -> Forest | None:
    if sum(part.is_buyer.sum() for part in examples) < _MIN_BUYERS:
        return None
    import xgboost  # it takes over a second to load

    features, is_buyer, margin = map(np.concatenate, zip(*examples, strict=True))
    matrix = xgboost.DMatrix(features, is_buyer, base_margin=margin, nthread=1)
    return Forest.of(xgboost.train(_BOOSTING, matrix, _TREES), _DEPTH)
