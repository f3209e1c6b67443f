"""Events, singly and in batches, and ratings."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from django.http import JsonResponse
from rest_framework.request import Request

from recommender.api import consent
from recommender.api.base import Endpoint
from recommender.api.errors import UnusableError
from recommender.api.serializers import (
    MAX_BATCH,
    ORDER_KINDS,
    BatchSerializer,
    EventSerializer,
    RatingSerializer,
    TextField,
    validate_parameter,
)
from recommender.api.storing import store
from recommender.api.submissions import Submission
from recommender.core import config_cache
from recommender.core.django_internals import django_request
from recommender.core.products import by_reference

Fields = Mapping[str, Any]

_SOLD = ("cart", *ORDER_KINDS)


class _EventEndpoint(Endpoint):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        self.caller.require_credentials()

    def record(self, events: Sequence[Fields]) -> list[dict[str, Any]]:
        submissions = self._check(events)

        @cache
        def untracked_reason(person: str) -> str:
            own = consent.shopper_request(person, self.caller, django_request(self.request))
            return consent.untracked_reason(person, self.caller, own)

        for submission in submissions:
            if submission.kind != "refund":
                submission.untracked_reason = untracked_reason(submission.person)
            elif not config_cache.preferences().tracking_on:
                # A refund only corrects what is stored, so it needs nobody's consent.
                submission.untracked_reason = "tracking_off"
        store(submissions, self.caller)
        return [consent.outcome(submission.untracked_reason) for submission in submissions]

    def error_detail(self, errors: dict[int, Any]) -> Any:
        return errors[0]

    def _check(self, events: Sequence[Fields]) -> list[Submission]:
        people = [self._person(fields) for fields in events]
        named = [fields for fields in events if "product" in fields]
        # Carts and orders hold variants, while pages and ratings are about products.
        sold = by_reference({one["product"] for one in named if one["kind"] in _SOLD}, prefer_variants=True)
        shown = by_reference({one["product"] for one in named if one["kind"] not in _SOLD})
        submissions, errors = [], {}
        for position, (fields, person) in enumerate(zip(events, people, strict=True)):
            products = sold if fields["kind"] in _SOLD else shown
            try:
                submissions.append(Submission(fields, person, products))
            except UnusableError as error:
                errors[position] = error.detail
        if errors:
            raise UnusableError(self.error_detail(errors))
        return submissions

    def _person(self, fields: Fields) -> str:
        if fields["kind"] in ORDER_KINDS:
            self.caller.require_server(f"post a {fields['kind']}")
        return self.caller.resolve_person(fields.get("customer") or fields.get("visitor", ""))


class EventView(_EventEndpoint):
    def post(self, request: Request) -> JsonResponse:
        fields = self.validated_body(EventSerializer)
        if key := request.headers.get("Idempotency-Key"):
            fields.setdefault("idempotency_key", validate_parameter("Idempotency-Key", TextField(), key))
        return JsonResponse(self.record([fields])[0])


class BatchView(_EventEndpoint):
    def cost(self) -> int:
        events = self.request.data.get("events") if isinstance(self.request.data, dict) else None
        return len(events) if isinstance(events, list) and 0 < len(events) <= MAX_BATCH else 1

    def post(self, request: Request) -> JsonResponse:
        events = self.validated_body(BatchSerializer)["events"]
        if key := request.headers.get("Idempotency-Key"):
            validate_parameter("Idempotency-Key", TextField(), key)
            for position, fields in enumerate(events):
                fields.setdefault("idempotency_key", f"{key}\0{position}")
        return JsonResponse({"results": self.record(events)})

    def error_detail(self, errors: dict[int, Any]) -> Any:
        return {"events": errors}


class RatingView(_EventEndpoint):
    def post(self, request: Request) -> JsonResponse:
        return JsonResponse(self.record([self.validated_body(RatingSerializer) | {"kind": "rating"}])[0])
