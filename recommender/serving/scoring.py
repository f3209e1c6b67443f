"""Puts questions to a model, and remembers its answers for as long as nothing in them has changed."""

from collections import OrderedDict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from time import time
from zlib import crc32

import numpy as np
from django.utils import timezone
from threadpoolctl import threadpool_limits

from recommender.catalog import get_catalog
from recommender.core.db import epoch
from recommender.core.products import by_key
from recommender.core.ratings import on_engine_scale
from recommender.engine.data import History, Product
from recommender.engine.model import Question
from recommender.engine.terms import DAY, Kind, Suggestion
from recommender.serving.history import StoredHistory
from recommender.serving.loading import Loaded
from recommender.serving.shoppers import Wish

_REMEMBERED = 2000
_MEMORY_SECONDS = 300

_answers: OrderedDict[Hashable, list[Suggestion]] = OrderedDict()

# A list's matrices are small, and on busy cores BLAS's threads spin for longer than they work.
threadpool_limits(1, "blas")


def suggest(loaded: Loaded, wishes: Sequence[Wish]) -> list[list[Suggestion]]:
    names = [_name(loaded, wish) for wish in wishes]
    found = {name: answer for name in names if (answer := _answers.get(name)) is not None}
    if missing := {name: wish for name, wish in zip(names, wishes, strict=True) if name not in found}:
        answers = loaded.model.answer([_question(loaded, wish) for wish in missing.values()])
        found.update(zip(missing, answers, strict=True))
        _answers.update(found)
        with suppress(KeyError):
            while len(_answers) > _REMEMBERED:
                _answers.popitem(last=False)
    return [found[name] for name in names]


def _name(loaded: Loaded, wish: Wish) -> Hashable:
    """All that an answer depends on."""
    ask, shopper, depth = wish
    model = loaded.version.manifest, loaded.reads_traits and shopper.person
    asked = (
        ask.purpose,
        ask.context,
        ask.count,
        depth,
        ask.category,
        ask.placement.diversity,
        _has_newcomer(wish),
    )
    return model, asked, hash(shopper.history), time() // _MEMORY_SECONDS


def _has_newcomer(wish: Wish) -> bool:
    """A draw that stays the same for a day, so that a list does not change on a reload."""
    ask, shopper, _ = wish
    if ask.purpose.is_own_history:
        return False
    draw = crc32(f"{shopper.person} {ask.placement.slug} {ask.context} {time() // DAY}".encode())
    return draw < ask.placement.newcomer_share * 2**32


def _question(loaded: Loaded, wish: Wish) -> Question:
    ask, shopper, depth = wish
    person = shopper.person
    return Question(
        purpose=ask.purpose,
        now=epoch(timezone.now()),
        history=_for_engine(shopper.history),
        history_keys=shopper.history.product,
        context=ask.context,
        describe=_describe,
        count=depth,
        shown=ask.count,
        category=ask.category,
        traits=get_catalog().traits([person]).get(person, {}) if person and loaded.reads_traits else {},
        diversity=ask.placement.diversity,
        newcomer=_has_newcomer(wish),
    )


def _for_engine(stored: StoredHistory) -> History:
    kind, quantity = np.array(stored.kind, np.int8), np.array(stored.amount, np.float32)
    rating = np.full(len(kind), np.nan, np.float32)
    if Kind.RATING.value in stored.kind:
        is_rating = kind == Kind.RATING.value
        rating[is_rating] = on_engine_scale(np.array(stored.amount)[is_rating])
        quantity[is_rating] = 1
    seconds, route = np.array(stored.seconds, np.float32), np.array(stored.route, np.int8)
    return History(np.arange(len(kind)), kind, np.array(stored.time, float), quantity, rating, seconds, route)


def _describe(keys: list[str]) -> dict[str, Product]:
    described = {}
    for key, product in by_key(keys).items():
        item = get_catalog().describe(product)
        price = None if item.price is None else float(item.price)
        described[key] = Product(key, item.title, item.text, item.brand, item.categories, price)
    return described
