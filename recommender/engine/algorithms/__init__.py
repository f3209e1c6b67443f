"""The built-in algorithms, by name. Each is imported on first use, as each loads numpy."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recommender.engine.algorithms.base import Algorithm

BUILT_IN = {
    "auto": f"{__name__}.auto.Auto",
    "trending": f"{__name__}.trending.Trending",
    "buy-again": f"{__name__}.buy_again.BuyAgain",
    "item-cf": f"{__name__}.item_cf.ItemCF",
    "content": f"{__name__}.content.Content",
    "weighted-hybrid": f"{__name__}.weighted_hybrid.WeightedHybrid",
    "meta-hybrid": f"{__name__}.meta_hybrid.MetaHybrid",
    "naive-bayes": f"{__name__}.naive_bayes.NaiveBayes",
    "nearest-neighbours": f"{__name__}.nearest_neighbours.NearestNeighbours",
    "ordered-clustering": f"{__name__}.ordered_clustering.OrderedClustering",
    "kmeans-users": f"{__name__}.kmeans_users.KMeansUsers",
    "hierarchical-users": f"{__name__}.hierarchical_users.HierarchicalUsers",
    "clickstream": f"{__name__}.clickstream.Clickstream",
    "kmeans-xgboost": f"{__name__}.kmeans_xgboost.KMeansXGBoost",
}


def built_in(name: str) -> "type[Algorithm]":
    return resolve_name(BUILT_IN[name])
