"""Turns list requests into the engine's queries, and caches the model's answers."""

from collections import OrderedDict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from time import time
from typing import Any
from zlib import crc32

import numpy as np
from django.utils import timezone

from recommender.catalog import Item, get_catalog
from recommender.core.db import epoch
from recommender.core.products import by_key
from recommender.core.runtime import State, worker
from recommender.engine.data import Product, Traits
from recommender.engine.items.text_index import near_copies, title_bits
from recommender.engine.model import Answer
from recommender.engine.query import Query
from recommender.engine.terms import DAY, Suggestion
from recommender.serving import blas
from recommender.serving.model_cache import LoadedModel
from recommender.serving.request import ListRequest
from recommender.serving.stored_history import StoredHistory

_MAX_CACHED_ANSWERS = 5000  # at about 2 KB each
_CACHE_SECONDS = 300
_JUST_NOW_SECONDS = 30

_cached_answers: State[OrderedDict[Hashable, Answer]] = worker.state(OrderedDict)


def suggest(loaded: LoadedModel, requests: Sequence[ListRequest]) -> list[list[Suggestion]]:
    """Returns the model's suggestions for each request."""
    cache = _cached_answers()
    now = epoch(timezone.now())
    cache_keys = [_cache_key(loaded, request, now) for request in requests]
    answers = {}
    queries = {}
    for cache_key, request in zip(cache_keys, requests, strict=True):
        answer = cache.get(cache_key)
        if answer is not None:
            answers[cache_key] = answer
        elif cache_key not in queries:
            queries[cache_key] = _query(loaded, request, now)

    if queries:
        with blas.single_threaded():
            new_answers = loaded.model.answer(list(queries.values()))
        answers.update(zip(queries, new_answers, strict=True))
    _remember(answers)
    return [loaded.model.suggestions(answers[cache_key]) for cache_key in cache_keys]


def order(loaded: LoadedModel, request: ListRequest, keys: Sequence[str]) -> list[str]:
    """Returns the best of these keys, in the model's order."""
    query = _query(loaded, request, epoch(timezone.now()), among=keys)
    with blas.single_threaded():
        return loaded.model.best_keys(query)


def earlier_copies(items: Sequence[Item]) -> list[int]:
    """Returns how many near-copies of each item come before it."""
    titles = title_bits([Product("", item.title, brand=item.brand) for item in items])
    return np.tril(near_copies(titles), k=-1).sum(1).tolist()


def _remember(answers: dict[Hashable, Answer]) -> None:
    """Caches answers as the most recently used, and drops the least recently used."""
    cache = _cached_answers()
    cache.update(answers)
    with suppress(KeyError):  # another thread is evicting too
        for cache_key in answers:
            cache.move_to_end(cache_key)
        while len(cache) > _MAX_CACHED_ANSWERS:
            cache.popitem(last=False)


def _cache_key(loaded: LoadedModel, request: ListRequest, now: float) -> Hashable:
    """Returns all that an answer depends on. Whatever `_query` reads must be in here."""
    return (
        loaded.version.manifest,
        request.shopper.person if loaded.reads_traits else "",
        _history_key(request.shopper.history, now),
        request.purpose,
        hash((request.context, request.exclude)),  # which may hold a thousand keys
        request.count,
        request.depth,
        request.product_filter,
        request.placement.diversity,
        _has_newcomer(request),
        time() // _CACHE_SECONDS,
    )


def _history_key(history: StoredHistory, now: float) -> Hashable:
    """Returns a key that is equal for histories that get the same answer.

    Most visitors have only just arrived. Those who did the same share an answer, whatever their events' ids
    and exact times.
    """
    if len(history.time) and history.time[0] > now - _JUST_NOW_SECONDS:
        return history.timeless_digest
    return history.digest


def _query(
    loaded: LoadedModel, request: ListRequest, now: float, among: Sequence[str] | None = None
) -> Query:
    history = request.shopper.history
    return loaded.model.query(
        request.purpose,
        now,
        history=history.for_engine,
        history_keys=history.numbers.keys,
        key_positions=history.numbers.positions(loaded.model.items.vocabulary),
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


def _describe(keys: list[str]) -> dict[str, Product]:
    """Describes products that were added after the model was trained."""
    return {key: describe_product(key, product) for key, product in by_key(keys).items()}


def describe_product(key: str, product: Any) -> Product:
    """Returns the shop's live product as the engine sees it."""
    item = get_catalog().describe(product)
    price = None if item.price is None else float(item.price)
    return Product(key, item.title, item.text, item.brand, item.categories, price, attributes=item.attributes)
