"""A placement's list. This is the hot path, so it uses no serializer."""

from typing import Any

from django.http import JsonResponse, QueryDict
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
from recommender.serving.cards import CardList
from recommender.serving.pipeline import serve_page
from recommender.serving.render import card_fields, list_title
from recommender.serving.request import ListRequest, placements
from recommender.serving.shopper import Shopper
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
        shopper = Shopper("" if untracked_reason else person, own)
        wanted = ListRequest.of(
            placement, shopper, context=context, count=count, category=given.get("category")
        )
        with outbox.Outbox() as notes:
            (card_list,) = serve_page([wanted], shown)
        outbox.deliver(notes)
        return JsonResponse(_describe(card_list, request) | {"untracked": untracked_reason or None})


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


def _describe(card_list: CardList, request: Request) -> dict[str, Any]:
    recommendations = []
    for position in range(len(card_list.cards)):
        fields = card_fields(card_list, position)
        fields["product"] = reference_of(fields["product"])
        for name in ("price", "was"):
            fields[name] = None if fields[name] is None else str(fields[name])
        if fields["image"]:
            fields["image"] = request.build_absolute_uri(fields["image"])
        fields["token"] = fields["token"] or None
        recommendations.append(fields)
    priced = [fields for fields in recommendations if fields["price"] is not None]
    return {
        "placement": card_list.request.placement.slug,
        "title": list_title(card_list),
        "currency": priced[0]["currency"] if priced else get_catalog().currency,
        "recommendations": recommendations,
    }
