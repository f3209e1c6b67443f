"""Turns list requests into the engine's queries, and caches the model's answers."""

from collections import OrderedDict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from time import time
from typing import Any
from zlib import crc32

import numpy as np
from django.utils import timezone

from recommender.catalog import Item, get_catalog
from recommender.core.db import epoch
from recommender.core.products import by_key
from recommender.core.ratings import on_engine_scale
from recommender.core.runtime import State, worker
from recommender.engine.data import History, Product, Traits
from recommender.engine.items.text_index import near_copies, title_bits
from recommender.engine.query import Query
from recommender.engine.terms import DAY, Kind, Suggestion
from recommender.serving import blas
from recommender.serving.history import StoredHistory
from recommender.serving.model_cache import LoadedModel
from recommender.serving.request import ListRequest
from recommender.serving.shopper import Shopper

_MAX_CACHED_ANSWERS = 2000
_CACHE_SECONDS = 300
_JUST_NOW_SECONDS = 30

_cached_answers: State[OrderedDict[Hashable, list[Suggestion]]] = worker.state(OrderedDict)


def suggest(loaded: LoadedModel, requests: Sequence[ListRequest]) -> list[list[Suggestion]]:
    """Returns the model's suggestions for each request. Callers share them, and must not change them."""
    cache = _cached_answers()
    now = epoch(timezone.now())
    cache_keys = [_cache_key(loaded, request, now) for request in requests]
    answers = {}
    queries = {}
    histories: dict[Shopper, History] = {}  # a page's lists share one
    for cache_key, request in zip(cache_keys, requests, strict=True):
        answer = cache.get(cache_key)
        if answer is not None:
            answers[cache_key] = answer
        elif cache_key not in queries:
            shopper = request.shopper
            if shopper not in histories:
                histories[shopper] = _as_arrays(shopper.history)
            queries[cache_key] = _query(loaded, request, histories[shopper], now)

    if queries:
        with blas.single_threaded():
            new_answers = loaded.model.suggest(list(queries.values()))
        answers.update(zip(queries, new_answers, strict=True))
        cache.update(answers)
        with suppress(KeyError):  # another thread is evicting too
            while len(cache) > _MAX_CACHED_ANSWERS:
                cache.popitem(last=False)
    return [answers[cache_key] for cache_key in cache_keys]


def order(loaded: LoadedModel, request: ListRequest, keys: Sequence[str]) -> list[str]:
    """Returns the best of these keys, in the model's order."""
    query = _query(loaded, request, _as_arrays(request.shopper.history), epoch(timezone.now()), among=keys)
    with blas.single_threaded():
        return loaded.model.best_keys(query)


def earlier_copies(items: Sequence[Item]) -> list[int]:
    """Returns how many near-copies of each item come before it."""
    titles = title_bits([Product("", item.title, brand=item.brand) for item in items])
    return np.tril(near_copies(titles), k=-1).sum(1).tolist()


def _cache_key(loaded: LoadedModel, request: ListRequest, now: float) -> Hashable:
    """Returns all that an answer depends on. Whatever `_query` reads must be in here."""
    return (
        loaded.version.manifest,
        request.shopper.person if loaded.reads_traits else "",
        _history_key(request.shopper.history, now),
        request.purpose,
        request.context,
        request.count,
        request.depth,
        request.product_filter,
        request.exclude,
        request.placement.diversity,
        _has_newcomer(request),
        time() // _CACHE_SECONDS,
    )


def _history_key(history: StoredHistory, now: float) -> Hashable:
    """Returns a key that is equal for histories that get the same answer.

    Most visitors have only just arrived. Those who did the same share an answer, whatever their events' ids
    and exact times.
    """
    if history.time and history.time[0] > now - _JUST_NOW_SECONDS:
        return hash(replace(history, time=(), pk=()))
    return history.digest


def _query(
    loaded: LoadedModel,
    request: ListRequest,
    history: History,
    now: float,
    among: Sequence[str] | None = None,
) -> Query:
    return loaded.model.query(
        request.purpose,
        now,
        history=history,
        history_keys=request.shopper.history.product,
        context=request.context,
        among=among,
        describe=_describe,
        count=request.depth,
        shown=request.count,
        product_filter=request.product_filter,
        exclude=list(request.exclude),
        traits=_traits(loaded, request.shopper.person),
        diversity=request.placement.diversity,
        newcomer=_has_newcomer(request),
    )


def _has_newcomer(request: ListRequest) -> bool:
    """Whether a new product gets a slot. The draw holds for a day, so a reload does not change the list."""
    if request.purpose.is_own_history:
        return False
    seed = f"{request.shopper.person} {request.placement.slug} {request.context} {time() // DAY}"
    return crc32(seed.encode()) < request.placement.newcomer_share * 2**32


def _traits(loaded: LoadedModel, person: str) -> Traits:
    if not person or not loaded.reads_traits:
        return {}
    return get_catalog().traits([person]).get(person, {})


def _as_arrays(stored: StoredHistory) -> History:
    """Returns the history for the engine. Its products are row numbers, which `Model.query` translates."""
    kind = np.array(stored.kind, np.int8)
    quantity = np.array(stored.amount, np.float32)
    rating = np.full(len(kind), np.nan, np.float32)
    if Kind.RATING.value in stored.kind:
        is_rating = kind == Kind.RATING.value
        rating[is_rating] = on_engine_scale(np.array(stored.amount)[is_rating])
        quantity[is_rating] = 1
    history = History(
        product=np.arange(len(kind)),
        kind=kind,
        time=np.array(stored.time, float),
        quantity=quantity,
        rating=rating,
        seconds=np.array(stored.seconds, np.float32),
        route=np.array(stored.route, np.int8),
    )
    if not stored.withdrawn:
        return history
    return history[np.array([key not in stored.withdrawn for key in stored.product], bool)]


def _describe(keys: list[str]) -> dict[str, Product]:
    """Describes products that were added after the model was trained."""
    return {key: describe_product(key, product) for key, product in by_key(keys).items()}


def describe_product(key: str, product: Any) -> Product:
    """Returns the shop's live product as the engine sees it."""
    item = get_catalog().describe(product)
    price = None if item.price is None else float(item.price)
    return Product(key, item.title, item.text, item.brand, item.categories, price, attributes=item.attributes)
