"""Tokens, signing in, and a customer's objection to profiling."""

from django.http import JsonResponse
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request

from recommender.api import consent, tokens
from recommender.api.base import Endpoint
from recommender.api.errors import UnusableError
from recommender.api.serializers import (
    CustomerField,
    JoinSerializer,
    ObjectionSerializer,
    TokenSerializer,
    validate_parameter,
)
from recommender.core.db import db_timeout
from recommender.core.django_internals import django_request
from recommender.identity.opt_outs import objects_to_profiling
from recommender.identity.visitors import VISITOR_PREFIX, new_visitor
from recommender.models import VisitorLink
from recommender.privacy import set_objection
from recommender.tracking.joining import join


class VisitorView(Endpoint):
    def post(self, request: Request) -> JsonResponse:
        """The token is stored nowhere, and each later call is asked for its own consent."""
        visitor = new_visitor()
        return JsonResponse({"visitor": visitor, "token": tokens.visitor_token(visitor)})


class TokenView(Endpoint):
    def post(self, request: Request) -> JsonResponse:
        self.caller.require_server("hand out a customer's token")
        token = tokens.customer_token(self.validated_body(TokenSerializer)["customer"])
        return JsonResponse({"token": token, "expires_in": int(tokens.CUSTOMER_LIFE.total_seconds())})


class JoinView(Endpoint):
    def post(self, request: Request) -> JsonResponse:
        self.caller.require_server("join a visitor to an account")
        fields = self.validated_body(JoinSerializer)
        visitor, customer = fields["visitor"], fields["customer"]
        own = consent.shopper_request(customer, self.caller, django_request(request))
        untracked_reason = consent.untracked_reason(customer, self.caller, own)
        if not untracked_reason:
            with db_timeout():
                if VisitorLink.objects.filter(visitor=visitor).exclude(person=customer).exists():
                    raise UnusableError({"visitor": "Has joined another account."})
                join(visitor, customer)
        return JsonResponse(consent.outcome(untracked_reason))


class ObjectionView(Endpoint):
    def get(self, request: Request) -> JsonResponse:
        query = request.query_params
        named = (
            validate_parameter("customer", CustomerField(), query["customer"]) if "customer" in query else ""
        )
        return JsonResponse({"objects_to_profiling": objects_to_profiling(self._customer(named))})

    def put(self, request: Request) -> JsonResponse:
        fields = self.validated_body(ObjectionSerializer)
        customer, objects = self._customer(fields.get("customer", "")), fields["objects_to_profiling"]
        with db_timeout():
            set_objection(customer, objects)
        return JsonResponse({"objects_to_profiling": objects})

    def _customer(self, named: str) -> str:
        self.caller.require_credentials()
        if not (person := self.caller.resolve_person(named)):
            raise UnusableError({"customer": "Name a customer."})
        if person.startswith(VISITOR_PREFIX):
            raise PermissionDenied("This is for customers. A guest drops their token.")
        return person
