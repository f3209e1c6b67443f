"""Three ways to show a customer ten cards and record the impression.

The references render the same markup with an ordinary template, and spend nothing on reasons or tokens.
"""

import json
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.template import Context, Template

from recommender.catalog import get_catalog
from recommender.models import Event, Impression

COUNT = 10
FACTORS = 128

_PEER = Path(settings.DEMO_HOME, "peer")
_FIT_ON = 300_000  # events: the time that a list takes depends only on the size of the factors
_TAG = '{% load recommender %}{% recommendations "for-you" customer=customer count=10 %}'
_CARDS = """<section class="recommender recommender--{{ placement }}" aria-label="{{ title }}">
<h2 class="recommender__title">{{ title }}</h2><ul class="recommender__list" role="list">
{% for card in recommendations %}<li class="recommender__card">
<img class="recommender__image" src="{{ card.image }}" alt="" loading="lazy">
<a class="recommender__link" href="{{ card.url }}"><span class="recommender__name">{{ card.title }}</span></a>
<div class="recommender__price">{{ card.price }}</div></li>{% endfor %}</ul></section>"""


@cache
def template(source: str) -> Template:
    return Template(source)


def ours(customer: str) -> str:
    return template(_TAG).render(Context({"customer": customer}))


def peer(customer: str) -> str:
    """What a good engineer would wire by hand around `implicit`."""
    wanted = peer_personal(customer, 2 * COUNT)
    stocked = in_stock(wanted)
    return _show(customer, [stocked[key] for key in wanted if key in stocked][:COUNT])


def peer_personal(customer: str, count: int) -> list[str]:
    from scipy.sparse import csr_matrix

    model, keys, positions = _peer_model()
    history = Event.objects.filter(person=customer).values_list("product", flat=True)
    counts = Counter(positions[key] for key in history if key in positions)
    row = csr_matrix((list(counts.values()), list(counts), [0, len(counts)]), (1, len(keys)), "float32")
    best, _ = model.recommend(0, row, count, filter_already_liked_items=False, recalculate_user=True)
    return [keys[position] for position in best]


def peer_similar(key: str, count: int) -> list[str]:
    model, keys, positions = _peer_model()
    best, _ = model.similar_items(positions[key], count)
    return [keys[position] for position in best]


def in_stock(keys: list[str]) -> dict[str, Any]:
    catalog = get_catalog()
    return {str(one.pk): one for one in catalog.available(catalog.queryset.filter(pk__in=keys), None)}


def floor(customer: str) -> str:
    """The demo keeps no sales rank, so its primary key stands in for the index of one."""
    catalog = get_catalog()
    return _show(customer, list(catalog.available(catalog.queryset.order_by("pk"), None)[:COUNT]))


CONTENDERS = {"ours": ours, "peer": peer, "floor": floor}


def _show(customer: str, products: list[Any]) -> str:
    impression(customer, "for-you", [str(product.pk) for product in products]).save(force_insert=True)
    return render_cards("for-you", products)


def impression(person: str, placement: str, keys: list[str]) -> Impression:
    return Impression(person=person, placement=placement, algorithm="reference", products=keys)


def render_cards(placement: str, products: list[Any]) -> str:
    catalog = get_catalog()
    cards = [
        {
            "title": item.title,
            "price": "" if item.price is None else catalog.format_price(item.price),
            "url": item.url,
            "image": item.image,
        }
        for item in map(catalog.describe, products)
    ]
    context = {"placement": placement, "title": "Recommended for you", "recommendations": cards}
    return template(_CARDS).render(Context(context))


def fit_peer() -> None:
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy.sparse import coo_matrix

    if _PEER.with_suffix(".json").exists():
        return
    keys = [str(key) for key in get_catalog().queryset.values_list("pk", flat=True)]
    positions, customers = {key: position for position, key in enumerate(keys)}, {}
    pairs = Event.objects.order_by("-pk").values_list("person", "product")[:_FIT_ON]
    cells = [(customers.setdefault(person, len(customers)), positions[key]) for person, key in pairs]
    matrix = coo_matrix(([1.0] * len(cells), tuple(zip(*cells, strict=True))), (len(customers), len(keys)))
    model = AlternatingLeastSquares(FACTORS, iterations=2, random_state=0)
    model.fit(matrix.tocsr(), show_progress=False)
    model.save(_PEER.with_suffix(".npz"))
    _PEER.with_suffix(".json").write_text(json.dumps(keys))


@cache
def _peer_model() -> tuple[Any, list[str], dict[str, int]]:
    from implicit.cpu.als import AlternatingLeastSquares

    keys = json.loads(_PEER.with_suffix(".json").read_text())
    model = AlternatingLeastSquares.load(str(_PEER.with_suffix(".npz")))
    model.num_threads = 1  # a web worker has one core, and a thread pool only slows a single list
    return model, keys, {key: position for position, key in enumerate(keys)}
