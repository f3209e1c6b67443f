"""A placement's list. This is the hot path, so it uses no serializer."""

from typing import Any

from django.http import JsonResponse, QueryDict
from django.utils.translation import gettext
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request

from recommender.api import consent
from recommender.api.base import Endpoint
from recommender.api.errors import UnusableError
from recommender.api.serializers import CustomerField, TextField, VisitorField, validate_parameter
from recommender.catalog import get_catalog
from recommender.core.django_internals import django_request
from recommender.core.products import by_reference, parent_key, reference_of
from recommender.models import Placement
from recommender.serving.asks import Ask, placements
from recommender.serving.impressions import Served, serve
from recommender.serving.shoppers import Shopper
from recommender.tracking import outbox

MAX_PRODUCTS = 200

_COUNTS = {str(count) for count in range(1, Placement.MAX_COUNT + 1)}
_FIELDS = {"customer": CustomerField(), "visitor": VisitorField(), "category": TextField()}


class ListView(Endpoint):
    def get(self, request: Request, placement: str) -> JsonResponse:
        query = request.query_params
        given = {
            name: validate_parameter(name, field, query[name])
            for name, field in _FIELDS.items()
            if name in query
        }
        person = self.caller.resolve_person(given.get("customer") or given.get("visitor", ""))
        if placement not in placements():
            raise NotFound(f"There is no placement {placement[:50]!r}.")
        count = _count(query)
        context, shown = _products(query)
        own = consent.shopper_request(person, self.caller, django_request(request))
        untracked_reason = consent.untracked_reason(person, self.caller, own) if person else "anonymous"
        ask = Ask.of(placement, context, count, given.get("category"))
        with outbox.Outbox() as notes:
            (served,) = serve([ask], Shopper("" if untracked_reason else person, own), shown)
        outbox.deliver(notes)
        return JsonResponse(_describe(served) | {"untracked": untracked_reason or None})


def _count(query: QueryDict) -> str | None:
    if (count := query.get("count")) is not None and count not in _COUNTS:
        raise ValidationError({"count": f"Must be a whole number from 1 to {Placement.MAX_COUNT}."})
    return count


def _products(query: QueryDict) -> tuple[list[str], list[str]]:
    """The keys of the page's product or the cart, and of those to leave out, which need not exist."""
    context, excluded = query.getlist("product"), query.getlist("exclude")
    for name, references in (("product", context), ("exclude", excluded)):
        if len(references) > MAX_PRODUCTS:
            raise ValidationError({name: f"Name no more than {MAX_PRODUCTS}."})
    keys = {name: parent_key(product) for name, product in by_reference(context + excluded).items()}
    if unknown := [name for name in context if name not in keys]:
        raise UnusableError({"product": f"There is no product {unknown[0][:50]!r}."})
    shown = [keys[name] for name in excluded if name in keys]
    return list(dict.fromkeys(keys[name] for name in context)), shown


def _describe(served: Served) -> dict[str, Any]:
    placement = served.made.ask.placement
    return {
        "placement": placement.slug,
        "title": placement.title and gettext(placement.title),
        "currency": get_catalog().currency,
        "recommendations": [
            {
                "product": reference_of(card.product),
                "title": card.item.title,
                "brand": card.item.brand,
                "price": None if card.item.price is None else str(card.item.price),
                "url": card.item.url,
                "image": card.item.image,
                "reason": card.reason,
                "score": card.score,
                "token": served.token(position) or None,
            }
            for position, card in enumerate(served.made.cards)
        ],
    }
