"""Events, singly and in batches, and ratings."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from django.http import JsonResponse
from rest_framework.request import Request

from recommender.api import consent
from recommender.api.base import Endpoint
from recommender.api.errors import UnusableError
from recommender.api.forms import MAX_BATCH, BatchForm, EventForm, RatingForm, Text, check
from recommender.api.storing import store
from recommender.api.submissions import Submission
from recommender.core.products import by_reference

Fields = Mapping[str, Any]


class _Intake(Endpoint):
    def check_permissions(self, request: Request) -> None:
        self.caller.require_credentials()

    def take(self, events: Sequence[Fields]) -> list[dict[str, Any]]:
        submissions = self._check(events)

        @cache
        def obstacle(person: str) -> str:
            own = consent.request_of(person, self.caller, self.request._request)
            return consent.obstacle(person, self.caller, own)

        for submission in submissions:
            submission.obstacle = obstacle(submission.person)
        store(submissions, self.caller)
        return [consent.outcome(submission.obstacle) for submission in submissions]

    def explain(self, faults: dict[int, Any]) -> Any:
        return faults[0]

    def _check(self, events: Sequence[Fields]) -> list[Submission]:
        people = [self._person(fields) for fields in events]
        products = by_reference({fields["product"] for fields in events if "product" in fields})
        submissions, faults = [], {}
        for position, (fields, person) in enumerate(zip(events, people, strict=True)):
            try:
                submissions.append(Submission(fields, person, products))
            except UnusableError as error:
                faults[position] = error.detail
        if faults:
            raise UnusableError(self.explain(faults))
        return submissions

    def _person(self, fields: Fields) -> str:
        if fields["kind"] == "purchase":
            self.caller.require_server("post a purchase")
        return self.caller.speaks_for(fields.get("customer") or fields.get("visitor", ""))


class EventView(_Intake):
    def post(self, request: Request) -> JsonResponse:
        fields = self.read(EventForm)
        if key := request.headers.get("Idempotency-Key"):
            fields.setdefault("idempotency_key", check("Idempotency-Key", Text(), key))
        return JsonResponse(self.take([fields])[0])


class BatchView(_Intake):
    def cost(self) -> int:
        events = self.request.data.get("events") if isinstance(self.request.data, dict) else None
        return len(events) if isinstance(events, list) and 0 < len(events) <= MAX_BATCH else 1

    def post(self, request: Request) -> JsonResponse:
        events = self.read(BatchForm)["events"]
        if key := request.headers.get("Idempotency-Key"):
            check("Idempotency-Key", Text(), key)
            for position, fields in enumerate(events):
                fields.setdefault("idempotency_key", f"{key}\0{position}")
        return JsonResponse({"results": self.take(events)})

    def explain(self, faults: dict[int, Any]) -> Any:
        return {"events": faults}


class RatingView(_Intake):
    def post(self, request: Request) -> JsonResponse:
        return JsonResponse(self.take([self.read(RatingForm) | {"kind": "rating"}])[0])
