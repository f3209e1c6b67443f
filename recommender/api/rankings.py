"""Puts a headless shop's category or search results in the shopper's order."""

from django.http import JsonResponse
from rest_framework.request import Request

from recommender.api import consent
from recommender.api.base import Endpoint
from recommender.api.serializers import MAX_RANKED_PRODUCTS, RankingSerializer
from recommender.core.django_internals import django_request
from recommender.core.errors import log_errors
from recommender.models.placements import LISTING
from recommender.serving.listing.pages import ListingPage, serve_listing
from recommender.serving.listing.parents import parent_keys_of_references
from recommender.serving.listing.request import ListingRequest
from recommender.serving.request import ListRequest
from recommender.serving.shopper import Shopper
from recommender.serving.usage import note_use
from recommender.tracking import outbox

_PRODUCTS_PER_CALL = 1000  # as the rates count them


class RankingView(Endpoint):
    def cost(self) -> int:
        products = self.request.data.get("products") if isinstance(self.request.data, dict) else None
        if isinstance(products, list) and len(products) <= MAX_RANKED_PRODUCTS:
            return 1 + len(products) // _PRODUCTS_PER_CALL
        return 1

    def post(self, request: Request) -> JsonResponse:
        body = self.validated_body(RankingSerializer)
        person = self.caller.resolve_person(body.get("customer") or body.get("visitor", ""))
        own = consent.shopper_request(person, self.caller, django_request(request))
        references, start = body["products"], body["offset"]
        stop = start + body.get("count", len(references))

        untracked_reason = ""
        keys = [""] * len(references)
        page = ListingPage(list(range(len(references))[start:stop]))
        with outbox.Outbox() as notes, log_errors("put a listing in order"):
            untracked_reason = consent.untracked_reason(person, self.caller, own) if person else "anonymous"
            wanted = ListRequest.of(LISTING, Shopper("" if untracked_reason else person, own))
            note_use([wanted.placement])
            keys = parent_keys_of_references(references)
            page = serve_listing(ListingRequest(wanted, keys, body["relevance"]), start, stop, record=True)
        outbox.deliver(notes)

        tokens = page.tokens()
        products = [{"product": references[row], "token": tokens.get(keys[row])} for row in page.rows]
        return JsonResponse({"products": products, "untracked": untracked_reason or None})
