"""Asks the stored audience model, and turns its positions into customers' keys. This loads numpy."""

from collections.abc import Iterator
from dataclasses import replace

from django.utils.translation import gettext_noop as _

from recommender.core.db import batched
from recommender.core.products import by_key
from recommender.engine.audiences.features import Offer
from recommender.engine.audiences.model import AudienceReason
from recommender.models import AudienceVersion, StoredProduct
from recommender.serving.audiences.candidates import Candidate, Ranking
from recommender.serving.audiences.target import Target
from recommender.serving.scoring import describe_product
from recommender.store import audiences

_PRODUCT_REASONS = {
    AudienceReason.BOUGHT: _("Has bought it before"),
    AudienceReason.BROWSED: _("Has looked at it"),
    AudienceReason.LOOK_ALIKES: _("Has chosen products like it"),
    AudienceReason.NEIGHBOURS: _("Has chosen products that go with it"),
    AudienceReason.ACTIVITY: _("By how often and how lately they shop"),
}
_CATEGORY_REASONS = _PRODUCT_REASONS | {
    AudienceReason.BOUGHT: _("Has bought from this category"),
    AudienceReason.BROWSED: _("Has looked at this category"),
}
_MIN_BATCH = 50
_MAX_BATCH = 900


class AudienceScorer:
    def __init__(self, version: AudienceVersion) -> None:
        stored = audiences.load(version)
        self.model = stored.model
        self.references = stored.references

    def rank(self, target: Target, count: int) -> Ranking:
        offer = self._offer(target)
        reasons = _CATEGORY_REASONS if offer.is_category else _PRODUCT_REASONS
        return Ranking(self._candidates(offer, count, reasons), self.model.excludes_owners(offer))

    def _offer(self, target: Target) -> Offer:
        if target.product is not None:
            return self.model.product_offer(describe_product(target.key, target.product))
        offer = self.model.category_offer(target.category)
        if len(offer.products):
            return offer
        # The category is newer than the model, so one of its products stands for it.
        for key, product in by_key(StoredProduct.keys_matching(target.category, 1)).items():
            offer = replace(self.model.product_offer(describe_product(key, product)), is_category=True)
        return offer

    def _candidates(
        self, offer: Offer, count: int, reasons: dict[AudienceReason, str]
    ) -> Iterator[Candidate]:
        """Yields the customers who still exist, and looks up only as many as are drawn."""
        for ranked in self.model.rank(offer, count):
            rows = zip(self.references[ranked.customer].tolist(), ranked.score, ranked.reason, strict=True)
            for batch in batched(rows, min(count + _MIN_BATCH, _MAX_BATCH)):
                people = audiences.people_by_reference([reference for reference, *_rest in batch])
                for reference, score, reason in batch:
                    if reference in people:
                        yield Candidate(people[reference], float(score), reasons[reason])
