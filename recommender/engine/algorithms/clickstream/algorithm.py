"""Collaborative filtering on preferences that clicks imply."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recommender.engine.algorithms.base import Progress, Rater, Ratings, Windowed, setting
from recommender.engine.algorithms.clickstream.leaders import Leaders, brands_of
from recommender.engine.algorithms.clickstream.signals import Signals
from recommender.engine.algorithms.peers import Peers, is_peer, strongest
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.interactions import TOP_RATING, Interactions, incidence, subject
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Need, Reason

_MIDPOINT = 0.5


@dataclass(frozen=True, eq=False)
class Neighbourhoods(Rater):
    brand: Ints  # by product
    chance: Floats  # by cell of the classifier's inputs
    peers: Peers  # compared by their centred preferences, at length one
    centre: Floats  # by customer, as is the length that was divided out, and the mean
    length: Floats
    mean: Floats
    leaders: Leaders | None
    measure: str
    neighbours: int
    contest: dict[str, Any]

    def score(self, query: Query) -> Scores:
        signals = Signals.of(subject(query), self.brand)
        liked = signals.opinions.is_liked
        products = signals.opinions.product[liked]
        similarity, reason = self._similarity(products, signals.preferences(self.chance)[liked])
        nearest = strongest(similarity, self.neighbours)
        return self.peers.liked_by(nearest, similarity[nearest], reason, products)

    def rate(self, query: Query, products: Ints) -> Ratings:
        """The visitor's mean, plus how far the nearest who know the product are from their own means."""
        signals = Signals.of(query.history, self.brand)
        own, predicted = signals.preferences(self.chance), np.full(len(products), np.nan)
        similarity, _ = self._similarity(signals.opinions.product, own)
        for slot, product in enumerate(products):
            peers, compared = self.peers.by_product.row(product)
            deviation = compared * self.length[peers] + self.centre[peers] - self.mean[peers]
            if len(nearest := strongest(similarity[peers], self.neighbours)):
                predicted[slot] = own.mean() + np.average(
                    deviation[nearest], weights=similarity[peers[nearest]]
                )
        return Ratings(1 + (TOP_RATING - 1) * predicted.clip(0, 1))

    def notes(self) -> dict[str, Any]:
        return {
            "customers": len(self.peers),
            **self.contest,
            **(self.leaders.notes() if self.leaders else {}),
        }

    def _similarity(self, products: Ints, preference: Floats) -> tuple[Floats, Reason]:
        """To each customer of the visitor's clusters, or to everyone where those hold nobody alike."""
        compared, *_ = _standardised(np.zeros(len(products), np.intp), preference, self.measure)
        similarity = self.peers.dot(products, compared)
        if self.leaders:
            counts = (self.brand[products] >= 0) & (preference > 0)
            mates = self.leaders.mates(self.brand[products[counts]], preference[counts])
            within = np.zeros(len(similarity))
            within[mates] = similarity[mates]
            # One of them may be the visitor's own row.
            if np.count_nonzero(within > 0) > 1:
                return within, Reason.BRAND_TASTE
        return similarity, Reason.TASTE


@dataclass(frozen=True, kw_only=True)
class Clickstream(Windowed):
    title = "Clickstream"
    good_for = (
        "Shops with many views and few sales. It learns which visits mean real interest, and asks "
        "customers who favour the same brands."
    )
    scorer = Neighbourhoods
    needs = (Need.CO_OCCURRENCE,)

    measure: str = setting(
        "constrained Pearson",
        "Similarity",
        "How two customers' preferences are compared.",
        choices=("constrained Pearson", "Pearson", "cosine"),
    )
    neighbours: int = setting(10, "Neighbours", "How many similar customers are asked.", low=1, high=1000)
    clustered: bool = setting(
        True, "Cluster by brand", "Look for neighbours only among similar brand tastes."
    )
    general_threshold: float = setting(
        0.2,
        "General threshold",
        "Less alike than this to every leader, a customer leads a new cluster.",
        low=0,
        high=1,
    )
    rough_threshold: float = setting(
        0.1,
        "Rough threshold",
        "A customer also joins leaders that are this close to the best.",
        low=0,
        high=1,
    )

    def learn(self, data: Dataset, progress: Progress) -> Neighbourhoods:
        from recommender.engine.algorithms.clickstream.classifiers import compete

        brand = brands_of(data.products)
        signals = Signals.of(data.events, brand)
        progress(0.1, "Comparing classifiers")
        chance, contest = compete(*signals.examples())
        kept = is_peer(signals.opinions)
        opinions, preference = signals.opinions[kept], signals.preferences(chance)[kept]
        _, row = np.unique(opinions.customer, return_inverse=True)
        compared, centre, length, mean = _standardised(row, preference, self.measure)
        peers = Peers.of(opinions, compared, preference, len(brand))
        progress(0.8, "Clustering customers")
        leaders = self._leaders(opinions, preference, brand) if self.clustered and brand.max() > 0 else None
        return Neighbourhoods(
            brand, chance, peers, centre, length, mean, leaders, self.measure, self.neighbours, contest
        )

    def _leaders(self, opinions: Interactions, preference: Floats, brand_of: Ints) -> Leaders:
        from sklearn.preprocessing import normalize

        brand = brand_of[opinions.product]
        weight = preference * (opinions.is_liked & (brand >= 0))
        tastes = incidence(opinions.customer, np.maximum(brand, 0), int(brand_of.max()) + 1, weight)
        tastes.eliminate_zeros()
        return Leaders.of(normalize(tastes), self.general_threshold, self.rough_threshold)


def _standardised(row: Ints, preference: Floats, measure: str) -> tuple[Floats, Floats, Floats, Floats]:
    """Preferences whose inner product is the measure, and each row's centre, length and mean.

    Pearson is undefined for a row of equal preferences, such as purchases alone, which takes the midpoint.
    """
    mean = np.bincount(row, preference) / np.bincount(row)
    centre = np.full(len(mean), 0.0 if measure == "cosine" else _MIDPOINT)
    if measure == "Pearson":
        centre = np.where(np.bincount(row, np.abs(preference - mean[row])) > 1e-6, mean, centre)
    centred = preference - centre[row]
    length = np.maximum(np.sqrt(np.bincount(row, centred**2)), 1e-9)
    return centred / length[row], centre, length, mean
