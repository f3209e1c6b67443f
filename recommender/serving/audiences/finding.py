"""Finds an audience: the model's candidates, then the buyers whom it has not met, less those left out."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from django.utils import timezone
from django.utils.translation import gettext

from recommender.core.db import batched
from recommender.core.errors import log_errors
from recommender.models import AudienceVersion
from recommender.serving.audiences.candidates import Candidate, Ranking, recent_buyers
from recommender.serving.audiences.exclusions import eligible
from recommender.serving.audiences.target import Target
from recommender.serving.errors import InvalidRequestError

DEFAULT_COUNT = 500

_MAX_BATCH = 900
_SPARES = 20


class AudienceMember(NamedTuple):
    customer: str  # a key, such as "user:42"
    score: float  # orders this audience, and means nothing beyond it
    reason: str


def audience(product: Any = None, *, category: Any = "", count: int = DEFAULT_COUNT) -> list[AudienceMember]:
    """Returns the customers who are likeliest to buy a product, or from a category, best first.

    Nothing is recorded. An unknown product or category raises `ValueError`.
    """
    return AudienceFinder().find(Target.of(product, category), count)


class AudienceFinder:
    """Loads the live model once, for any number of audiences. `version` is None if it has none to use."""

    def __init__(self) -> None:
        self.version: AudienceVersion | None = None
        self._scorer = None
        live = AudienceVersion.live()
        if live is not None:
            from recommender.serving.audiences.scoring import AudienceScorer  # it loads numpy

            with log_errors("load the audience model"):
                self._scorer = AudienceScorer(live)
                self.version = live

    def find(self, target: Target, count: int) -> list[AudienceMember]:
        if count < 1:
            raise InvalidRequestError("count must be at least 1.")
        ranking = Ranking(iter(()), excludes_owners=True)
        if self._scorer is not None:
            ranking = self._scorer.rank(target, count)
        members = []
        for candidate in islice(self._eligible(ranking, target, count), count):
            members.append(AudienceMember(candidate.person, candidate.score, gettext(candidate.reason)))
        return members

    def _eligible(self, ranking: Ranking, target: Target, count: int) -> Iterator[Candidate]:
        """Yields each eligible customer once. They are checked a batch at a time, as they are needed."""
        trained = self.version.trained if self.version else timezone.now()
        last_event = self.version.last_event if self.version else 0
        seen: set[str] = set()
        for candidates in (ranking.candidates, recent_buyers(last_event)):
            for batch in batched(candidates, min(count + _SPARES, _MAX_BATCH)):
                people = {candidate.person for candidate in batch} - seen
                seen |= people
                allowed = eligible(people, target, trained, excludes_owners=ranking.excludes_owners)
                for candidate in batch:
                    if candidate.person in allowed:
                        allowed.remove(candidate.person)
                        yield candidate
