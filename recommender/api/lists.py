"""A placement's list. This is the hot path, so it uses no serializer."""

from typing import Any

from django.http import JsonResponse, QueryDict
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request

from recommender.api import consent
from recommender.api.base import Endpoint
from recommender.api.callers import Caller
from recommender.api.errors import UnusableError
from recommender.api.serializers import CustomerField, TextField, VisitorField, validate_parameter
from recommender.catalog import get_catalog
from recommender.core.django_internals import django_request
from recommender.core.products import by_reference, parent_key, reference_of
from recommender.models import Placement
from recommender.serving.cards import CardList
from recommender.serving.errors import InvalidRequestError
from recommender.serving.pipeline import serve_page
from recommender.serving.render import card_fields, list_title
from recommender.serving.request import ListRequest, placements
from recommender.serving.shopper import Shopper
from recommender.serving.where import MAX_VALUES, Where, parse_where, where_of_parts
from recommender.tracking import outbox

MAX_PRODUCTS = 200

_COUNTS = {str(count) for count in range(1, Placement.MAX_COUNT + 1)}
_FIELDS = {"customer": CustomerField(), "visitor": VisitorField()}
_CATEGORY_FIELD = TextField()
_PARAMETERS = ("product", "exclude", "count", "category", "where", *_FIELDS)


class ListView(Endpoint):
    def get(self, request: Request, placement: str) -> JsonResponse:
        query = request.query_params
        _refuse_unknown_parameters(query)
        given = {
            name: validate_parameter(name, field, query[name])
            for name, field in _FIELDS.items()
            if name in query
        }
        person = self.caller.resolve_person(given.get("customer") or given.get("visitor", ""))
        if placement not in placements():
            raise NotFound(f"There is no placement {placement[:50]!r}.")
        count = _count(query)
        context, exclude = _products(query)
        category, where = _categories(query), _where(query, self.caller)
        own = consent.shopper_request(person, self.caller, django_request(request))
        untracked_reason = consent.untracked_reason(person, self.caller, own) if person else "anonymous"
        shopper = Shopper("" if untracked_reason else person, own)
        wanted = ListRequest.of(
            placement, shopper, context=context, count=count, category=category, where=where, exclude=exclude
        )
        with outbox.Outbox() as notes:
            (card_list,) = serve_page([wanted])
        outbox.deliver(notes)
        return JsonResponse(_describe(card_list, request) | {"untracked": untracked_reason or None})


def _refuse_unknown_parameters(query: QueryDict) -> None:
    """A misspelt filter must not pass for none. A name that begins with "_" may get past caches."""
    for name in query:
        if name not in _PARAMETERS and name != "format" and not name.startswith("_"):
            raise ValidationError(
                {name[:50]: f"There is no such parameter. Choose from: {', '.join(_PARAMETERS)}."}
            )


def _categories(query: QueryDict) -> list[str]:
    categories = query.getlist("category")
    if len(categories) > MAX_VALUES:
        raise ValidationError({"category": f"Name no more than {MAX_VALUES}."})
    return [validate_parameter("category", _CATEGORY_FIELD, text) for text in categories]


def _where(query: QueryDict, caller: Caller) -> Where:
    """Only a server may filter by a private attribute, whose values a filter would give away."""
    try:
        return parse_where(where_of_parts(query.getlist("where")), public_only=not caller.is_server)
    except InvalidRequestError as error:
        raise ValidationError({"where": str(error)}) from None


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
