"""Two k-means, of customers and of products, feed an XGBoost classifier of ratings."""

from recommender.engine.algorithms.kmeans_xgboost.algorithm import KMeansXGBoost

__all__ = ["KMeansXGBoost"]
