"""The one test that every algorithm must pass."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from recommender.engine.algorithms.base import Algorithm, MissingDataError, Rater, Scorer
from recommender.engine.arrays.serialization import pack, unpack
from recommender.engine.data import Dataset, Events, History, Product
from recommender.engine.model import Model
from recommender.engine.query import Query, Scores
from recommender.engine.terms import DAY, HOUR, Kind, Purpose, Reason
from recommender.engine.testing.shops import NOW, TASTES, sample_shop, taste_of

T = TypeVar("T")

_REASONS_WITH_PRODUCT = [Reason.FOLLOWS, Reason.ALIKE, Reason.TOGETHER, Reason.CO_BUYERS, Reason.LIKELY]


def check_algorithm(algorithm: Algorithm) -> None:
    """Raises an `AssertionError` that names the first rule of the contract that the algorithm breaks."""
    for name in ("title", "good_for", "scorer"):
        _require(getattr(algorithm, name, None), f"An algorithm must declare `{name}`.")
    _check_missing_data(algorithm)
    _check_fit(algorithm, sample_shop(kinds=[Kind.PURCHASE]))
    shop = sample_shop()
    model = _check_fit(algorithm, shop)
    queries = _queries(algorithm, shop)
    _require_same(algorithm.fit(shop), model.scorer, queries, "The same data must give the same scorer.")
    _check_low_ratings(algorithm, model)
    _check_refresh(model.scorer, shop, queries)


def reloaded(value: T) -> T:
    """Returns a scorer as a web worker gets it: rebuilt from JSON and read-only arrays."""
    arrays: dict[str, np.ndarray] = {}

    def keep(array: np.ndarray) -> str:
        _require(not array.dtype.hasobject, "An array of Python objects cannot be stored without pickle.")
        name = str(len(arrays))
        arrays[name] = array.copy()
        arrays[name].setflags(write=False)
        return name

    return unpack(type(value), json.loads(json.dumps(pack(value, keep))), arrays.__getitem__)


def _check_missing_data(algorithm: Algorithm) -> None:
    bare = Dataset([Product("a"), Product("b")], Events.of(), NOW)
    try:
        Model.fit(algorithm, bare)
    except MissingDataError as error:
        _require(all(need in str(error) for need in algorithm.needs), "Missing data must be named.")
    else:
        _require(not algorithm.needs, "A shop that lacks what `needs` lists must be refused.")


def _check_fit(algorithm: Algorithm, shop: Dataset) -> Model:
    try:
        model = Model.fit(algorithm, shop)
    except MissingDataError as error:
        raise AssertionError(f"It must work on purchases alone, but: {error}") from error
    scorer, queries = model.scorer, _queries(algorithm, shop)
    _require(type(scorer) is algorithm.scorer, "`fit` must return the class that `scorer` names.")
    json.dumps(scorer.notes(), allow_nan=False)
    answers = [scorer.score(query) for query in queries]
    for query, scores in zip(queries, answers, strict=True):
        _check_scores(scores, query, len(shop.products))
    _require(all(map(_same, scorer.score_many(queries), answers)), "`score_many` must agree with `score`.")
    _require_same(reloaded(scorer), scorer, queries, "A stored scorer must give the same answers.")
    for purpose in algorithm.purposes:
        unseen_visitor = _query(purpose, History.of(product=[0, 6, 12], time=NOW - 60 * DAY))
        _require(
            len(model.rank([unseen_visitor])[0]), f"A visitor whom it never saw must get a {purpose} list."
        )
    if isinstance(scorer, Rater):
        rated = np.concatenate([scorer.rate(query, np.arange(20)).rating for query in queries])
        _require(not ((rated < 0.999) | (rated > 5.001)).any(), "Ratings must be from 1 to 5, or NaN.")
    return model


def _check_scores(scores: Scores, query: Query, size: int) -> None:
    _require(len(np.unique(scores.product)) == len(scores), "Products must be distinct.")
    _require(np.isin(scores.product, np.arange(size)).all(), "Products must be in the catalogue.")
    _require(np.isfinite(scores.score).all(), "Scores must be finite.")
    _require(np.isin(scores.reason, list(Reason)).all(), "Each product must have a `Reason`.")
    named = scores.because[np.isin(scores.reason, _REASONS_WITH_PRODUCT)]
    _require(((named >= 0) & (named < size)).all(), "A reason that names a product must have `because`.")
    own = scores.product[scores.reason == Reason.OWN]
    known = np.concatenate([query.history.product, query.context])
    _require(np.isin(own, known).all(), "`Reason.OWN` is only for products that the person knows.")


def _check_low_ratings(algorithm: Algorithm, model: Model) -> None:
    """Checks that one star for a category's products brings no more of it than an empty history does."""
    for purpose in {Purpose.FOR_YOU, Purpose.DISCOVER} & set(algorithm.purposes):
        disliked = np.array([0, len(TASTES)])
        history = History.of(product=disliked, kind=Kind.RATING, rating=1, time=NOW - HOUR)
        critic, unknown = model.rank([Query(purpose, NOW, history), Query(purpose, NOW)])
        alike = np.count_nonzero(taste_of(critic.product) == 0)
        usual = np.count_nonzero(taste_of(unknown.product) == 0)
        named = np.isin([critic.product, critic.because], disliked).any()
        _require(alike <= usual + 2 and not named, "A low rating must not count as interest.")


def _check_refresh(scorer: Scorer, shop: Dataset, queries: Sequence[Query]) -> None:
    size, stored = len(shop.products), reloaded(scorer)
    products = [*shop.products, Product("new", "Yellow teapot", added=NOW)]
    for events in (Events.of(), Events.of(product=[0, size], time=NOW + HOUR, order=0)):
        fresh = stored.refreshed(Dataset(products, events, NOW + HOUR))
        for query in queries:
            _check_scores(fresh.score(query), query, len(products))
        _require_same(reloaded(fresh), fresh, queries, "A refreshed scorer must be storable.")
    _require_same(stored, scorer, queries, "`refreshed` must leave the old scorer as it is.")


def _queries(algorithm: Algorithm, shop: Dataset) -> list[Query]:
    """Returns queries for known customers, a first view, no history, and one event of each kind."""
    histories: list[History] = [shop.events[shop.events.customer == customer] for customer in range(3)]
    histories += [History.of(product=[7], kind=Kind.VIEW, time=NOW), History.of()]
    histories += [History.of(product=range(5), kind=list(Kind), rating=[np.nan] * 4 + [2], time=NOW - DAY)]
    queries = [_query(purpose, history) for purpose in algorithm.purposes for history in histories]
    return [*queries, replace(queries[0], traits={"region": "unheard of", "age": "n/a", "shoe size": 9.0})]


def _query(purpose: Purpose, history: History) -> Query:
    query = Query(purpose, NOW, history)
    if purpose.needs_products:
        return replace(query, context=np.unique(history.product[-2:]))
    return query


def _require_same(first: Scorer, second: Scorer, queries: Sequence[Query], rule: str) -> None:
    _require(all(_same(first.score(query), second.score(query)) for query in queries), rule)


def _same(first: Scores, second: Scores) -> bool:
    first, second = first[np.argsort(first.product)], second[np.argsort(second.product)]
    return (
        np.array_equal(first.product, second.product)
        and np.array_equal(first.reason, second.reason)
        and np.array_equal(first.because, second.because)
        and np.allclose(first.score, second.score, rtol=1e-4, atol=1e-6)
    )


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise AssertionError(rule)
