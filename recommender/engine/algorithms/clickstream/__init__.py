"""Preferences from clicks, rough leader clusters by brand, and neighbours within the cluster."""

from recommender.engine.algorithms.clickstream.algorithm import Clickstream

__all__ = ["Clickstream"]
