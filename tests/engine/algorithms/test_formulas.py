"""Each method on a case small enough to work out by hand."""

from dataclasses import replace
from math import log, sqrt

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from recommender.engine.algorithms.clickstream import Clickstream
from recommender.engine.algorithms.clickstream.features import GRID, ClickFeatures
from recommender.engine.algorithms.clickstream.leaders import LeaderClusters
from recommender.engine.algorithms.content import Content
from recommender.engine.algorithms.hierarchical_users import HierarchicalUsers
from recommender.engine.algorithms.item_cf import ItemCF
from recommender.engine.algorithms.kmeans_users import KMeansUsers
from recommender.engine.algorithms.meta_hybrid import MetaHybrid
from recommender.engine.algorithms.naive_bayes import NaiveBayes
from recommender.engine.algorithms.nearest_neighbours import NearestNeighbours
from recommender.engine.algorithms.ordered_clustering import OrderedClustering
from recommender.engine.algorithms.weighted_hybrid import WeightedHybrid
from recommender.engine.data import History, Product
from recommender.engine.interactions import Interactions
from recommender.engine.terms import Kind, Reason, Route
from recommender.engine.testing import shop_of
from tests.engine.asking import answer, rating, scored

BASKETS = [[0, 1], [0, 1, 2], [0, 2], [2, 3]]


def named(*titles):
    return [Product(f"p{n}", title) for n, title in enumerate(titles)]


def test_a_given_rating_outweighs_what_events_imply():
    kinds = [Kind.VIEW, Kind.CART, Kind.RATING, Kind.RATING, Kind.PURCHASE, Kind.VIEW]
    history = History.of(
        product=[0, 0, 1, 1, 1, 2], kind=kinds, rating=[np.nan, np.nan, 5, 2, np.nan, np.nan]
    )
    interactions = Interactions.of(history)
    assert interactions.rating.tolist() == [4.5, 2, 3.5]
    assert interactions.liked.product.tolist() == [0, 2]


def test_item_cf_sums_cosines():
    scorer = ItemCF(weighted=False).fit(shop_of(BASKETS))
    assert scored(scorer, [0]) == pytest.approx({1: 2 / sqrt(3 * 2), 2: 2 / sqrt(3 * 3)})
    assert scored(scorer, [1, 3])[2] == pytest.approx(1 / sqrt(2 * 3) + 1 / sqrt(1 * 3))


def test_item_cf_predicts_the_similarity_weighted_mean():
    scorer = ItemCF(weighted=False).fit(shop_of(BASKETS))
    one, two = 2 / sqrt(6), 2 / 3
    assert rating(scorer, {1: 5, 2: 2}, 0) == pytest.approx((5 * one + 2 * two) / (one + two))
    assert np.isnan(rating(scorer, {3: 5}, 0))


def test_item_cf_trusts_a_small_basket_more_than_a_bulk_order():
    scores = scored(ItemCF().fit(shop_of([[0, 1], [0, *range(2, 30)]])), [0])
    assert scores[1] > 2 * scores[2]


def test_a_purchase_that_was_rated_low_links_nothing():
    assert scored(ItemCF().fit(shop_of([{0: 5, 1: 2}, {0: 5, 2: 4}])), [0]).keys() == {2}


def test_content_weighs_the_history_by_its_ratings():
    scorer = Content().fit(shop_of([[0]], named("red tea", "green hose", "red pump", "green lamp")))
    cosine = log(2) ** 2 / (log(2) ** 2 + log(4) ** 2)
    assert scored(scorer, {0: 5, 1: 4}) == pytest.approx({2: cosine, 3: cosine / 2})


def test_the_weighted_hybrid_blends_similarities_and_names_the_greater():
    shop = shop_of([[0, 1], [1, 3]], named("red tea", "green hose", "red pump", "green lamp"))
    scorer = WeightedHybrid(weighted=False).fit(shop)
    assert scored(scorer, [1]) == pytest.approx({0: 0.95 / sqrt(2), 3: 0.95 / sqrt(2) + 0.05 * 0.2})
    scores = answer(scorer, [0]).best(2)
    assert scores.score.tolist() == pytest.approx([0.95 / sqrt(2), 0.05 * 0.2])
    assert scores.reason.tolist() == [Reason.FOLLOWS, Reason.ALIKE]


def test_the_meta_hybrid_adds_three_for_each_of_two_picks():
    products = named("own", *["tea"] * 5, *["hose"] * 5, "third")
    scores = answer(MetaHybrid().fit(shop_of([[0, 1]] * 3 + [[0, 6]] * 2 + [[0, 11]], products)), [0]).best(9)
    titles = [products[product].title for product in scores.product]
    assert titles == ["tea", "hose", *["tea"] * 3, *["hose"] * 3, "third"]
    assert scores.because.tolist() == [0, 0, 1, 1, 1, 6, 6, 6, 0]


def test_naive_bayes():
    # P(0) = 3/4, P(1) = 2/4, P(3) = 1/4. Of the three who like 2, one likes 1 and one likes 3.
    scores = scored(NaiveBayes(smoothing=1).fit(shop_of(BASKETS)), [1, 3])
    q = ((1 + 2 / 4) / (3 + 1)) / (2 / 4) * ((1 + 1 / 4) / (3 + 1)) / (1 / 4)
    assert np.exp(scores[2]) == pytest.approx(3 / 4 * q ** (3 / 2), rel=1e-5)


@pytest.mark.parametrize(("best_sellers", "expected"), [("neighbours", [2, 3]), ("shop", [3, 2])])
def test_nearest_neighbours_follows_the_papers_example(best_sellers, expected):
    # The last customers share nothing with the visitor, so 4 is not offered, though they do buy 3.
    shop = shop_of([[1, 2], [0, 2], [0, 1, 3], [3, 4], [3, 4], [4]])
    assert (
        answer(NearestNeighbours(best_sellers=best_sellers).fit(shop), [0, 1]).best(5).product.tolist()
        == expected
    )


def test_ordered_clustering_takes_the_highest_cluster_that_rated_the_product():
    shop = shop_of([{0: 5, 1: 4, 2: 1}, {0: 5, 2: 5, 3: 4}, {4: 5, 5: 5}], named(*"abcdefgh"))
    scorer, visitor = OrderedClustering().fit(shop), {0: 5, 1: 4}
    near = (41 - 9 * 10 / 8) / sqrt((41 - 9**2 / 8) * (42 - 10**2 / 8))
    far = (25 - 9 * 14 / 8) / sqrt((41 - 9**2 / 8) * (66 - 14**2 / 8))
    assert [rating(scorer, visitor, product) for product in (2, 3)] == [1, 4]
    assert np.isnan(rating(scorer, visitor, 4))
    assert scored(scorer, visitor) == pytest.approx({2: far, 3: far})
    # In one big cluster both count, by equation 2.
    assert rating(KMeansUsers(clusters=1).fit(shop), visitor, 2) == pytest.approx(
        (near + 5 * far) / (near + far)
    )


@pytest.mark.parametrize("kind", [KMeansUsers, HierarchicalUsers])
def test_the_baselines_ask_only_the_visitors_cluster(kind):
    shop = shop_of([[0, 1, 2]] * 3 + [[0, 5, 6]] * 3, named(*"abcdefghijklmnop"))
    assert scored(kind(clusters=2).fit(shop), [0, 1]).keys() == {2}
    assert scored(kind(clusters=1).fit(shop), [0, 1]).keys() == {2, 5, 6}


def test_clickstream_inputs_leave_out_cart_and_purchase():
    kinds = [Kind.VIEW, Kind.VIEW, Kind.VIEW, Kind.CART, Kind.VIEW, Kind.PURCHASE]
    routes = [Route.BROWSING, Route.SEARCH, *[Route.BROWSING] * 4]
    history = History.of(product=[0, 0, 1, 1, 2, 2], kind=kinds, seconds=[4, 8, 0, 0, 0, 0], route=routes)
    features = ClickFeatures.of(history, np.array([0, -1, -1]))
    assert np.unravel_index(features.cell[0], GRID) == (2, 3, 1, 0, 0)
    assert features.cell[1] == features.cell[2] == ClickFeatures.of(history[2:3], np.array([0, -1])).cell[0]
    assert features.examples()[1].tolist() == [False, True, True]
    assert features.preferences(np.full(np.prod(GRID), 0.3)).tolist() == [0.3, 0.85, 1]


@pytest.mark.parametrize(
    ("measure", "similarity"),
    [
        ("cosine", (1 + 0.75**2) / sqrt((1 + 0.75**2) * (2 + 0.75**2))),
        ("constrained Pearson", (0.5**2 + 0.25**2) / sqrt((0.5**2 + 0.25**2) * (2 * 0.5**2 + 0.25**2))),
        ("Pearson", (1 / 8 * 1 / 12 + 1 / 8 * 1 / 6) / sqrt(2 / 8**2 * (2 / 12**2 + 1 / 6**2))),
    ],
)
def test_clickstream_measures(measure, similarity):
    # As preferences, the customer has 1, 0.75 and 1, and the visitor 1 and 0.75.
    scorer = Clickstream(measure=measure).fit(shop_of([{0: 5, 1: 4, 2: 5}]))
    assert scored(scorer, {0: 5, 1: 4}) == pytest.approx({2: similarity})
    assert rating(scorer, {0: 5, 1: 4}, 2) == pytest.approx(1 + 4 * (0.875 + 1 - 2.75 / 3))


def test_clickstream_asks_only_those_who_favour_the_same_brands():
    products = [Product(f"p{n}", brand=brand) for n, brand in enumerate("AAABBBBBB")]
    shop = shop_of([[0, 1], [0, 1], [0, 3, 4, 5, 6, 7, 8]], products)
    clustered = Clickstream(general_threshold=0.5)
    assert scored(clustered.fit(shop), [0]).keys() == {1}
    assert 3 in scored(replace(clustered, clustered=False).fit(shop), [0])


def test_rough_leaders():
    tastes = normalize(sparse.csr_matrix([[1.0, 0], [0, 1], [5, 1], [1, 1]]))
    leaders = LeaderClusters.of(tastes, general_threshold=0.5, rough_threshold=0.1, max_leaders=9)
    assert [leaders.members.row(leader)[0].tolist() for leader in (0, 1)] == [[0, 2, 3], [1, 3]]
    assert leaders.notes() == {"clusters": 2, "in_one_cluster": 3, "in_several_clusters": 1}
