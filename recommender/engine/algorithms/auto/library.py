"""Tells what was known at any moment of a shop's history. Only fitting imports this."""

from dataclasses import replace

import numpy as np

from recommender.engine.algorithms.auto import sources
from recommender.engine.algorithms.auto.demand import Demand
from recommender.engine.algorithms.auto.descriptions import Descriptions
from recommender.engine.algorithms.auto.knowledge import Knowledge
from recommender.engine.algorithms.auto.pace import ages, ticks
from recommender.engine.data import Dataset
from recommender.engine.items.index import has_repeats
from recommender.engine.text.vectors import product_vectors, text_neighbours


class Library:
    """The catalogue is read once, and without reviews: they have dates, and its words serve every moment."""

    def __init__(self, data: Dataset, horizon: float) -> None:
        terms = product_vectors(replace(data, reviews=()))
        words = terms @ sources.factors(terms)
        self.data, self.horizon = data, horizon
        self.words = words / np.maximum(np.linalg.norm(words, axis=1, keepdims=True), 1e-9)
        self.text = text_neighbours(terms, sources.width(len(data.products)))
        self.descriptions = Descriptions.of(data.products)

    def knowledge(self, moment: float) -> Knowledge:
        past = self.data.until(moment)
        liked = past.events[past.events.shows_interest]
        clock = ticks(liked)
        age = ages(liked.time, clock) / max(len(clock), 1)
        links, vectors = sources.learn(liked, age, self.text, self.words)
        vectors = np.pad(vectors, [(0, 1), (0, 0), (0, 0)])
        demand = Demand.of(past.events, len(past.products))
        return Knowledge(links, vectors, demand, self.descriptions, has_repeats(past), self.horizon, moment)
