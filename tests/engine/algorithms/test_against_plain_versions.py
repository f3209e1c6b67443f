"""The sparse, vectorised code against each method written as plainly as its paper, on random shops."""

from itertools import combinations
from math import prod, sqrt

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from recommender.engine.algorithms.clickstream import Clickstream
from recommender.engine.algorithms.clickstream.leaders import LeaderClusters
from recommender.engine.algorithms.content import Content
from recommender.engine.algorithms.item_cf import ItemCF
from recommender.engine.algorithms.naive_bayes import NaiveBayes
from recommender.engine.algorithms.nearest_neighbours import NearestNeighbours
from recommender.engine.algorithms.ordered_clustering import OrderedClustering
from recommender.engine.algorithms.weighted_hybrid import WeightedHybrid
from recommender.engine.data import Product
from recommender.engine.testing import shop_of
from recommender.engine.text.vectors import product_vectors
from tests.engine.asking import answer, rating, scored

SIZE = 25
WORDS = ["tea", "hose", "pump", "lamp", "red", "green", "oak", "steel"]


class Shop:
    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.rows = [self.row(range(1, 6)) for _ in range(40)]
        self.visitor = self.row([4, 5])
        self.others = [x for x in range(SIZE) if x not in self.visitor]
        self.likes = [{x for x, stars in row.items() if stars > 3} for row in self.rows]
        self.fans = [{n for n, likes in enumerate(self.likes) if x in likes} for x in range(SIZE)]
        self.data = shop_of(
            self.rows, [Product(str(x), " ".join(random.choice(WORDS, 2))) for x in range(SIZE)]
        )

    def row(self, stars):
        products = self.random.permutation(SIZE)[: self.random.integers(3, 9)]
        return {int(x): int(self.random.choice(stars)) for x in products}

    def cosine(self, x, y):
        return len(self.fans[x] & self.fans[y]) / (sqrt(len(self.fans[x]) * len(self.fans[y])) or 1)

    def summed(self, similarity):
        return close(
            {x: sum(similarity(x, h) * (r - 3) / 2 for h, r in self.visitor.items()) for x in self.others}
        )


@pytest.fixture(params=range(8))
def shop(request):
    return Shop(request.param)


def close(scores):
    return pytest.approx({x: score for x, score in scores.items() if score}, abs=1e-5)


def dense(row):
    return np.array([row.get(x, 0) for x in range(SIZE)], float)


def pearson(first, second):
    return np.corrcoef(dense(first), dense(second))[0, 1]


def test_item_cf(shop):
    assert scored(ItemCF(weighted=False).fit(shop.data), shop.visitor) == shop.summed(shop.cosine)


def test_content_is_the_cosine_with_the_customers_summed_vector(shop):
    vectors = product_vectors(shop.data).toarray()
    profile = sum(vectors[h] * (stars - 3) / 2 for h, stars in shop.visitor.items())
    assert scored(Content().fit(shop.data), shop.visitor) == close(
        {x: vectors[x] @ profile for x in shop.others}
    )


def test_weighted_hybrid(shop):
    vectors = product_vectors(shop.data).toarray()
    expected = shop.summed(lambda x, h: 0.8 * shop.cosine(x, h) + 0.2 * vectors[x] @ vectors[h])
    assert scored(WeightedHybrid(weighted=False, share=0.8).fit(shop.data), shop.visitor) == expected


def test_naive_bayes(shop):
    fans, customers = shop.fans, sum(map(bool, shop.likes))
    chance = [max(len(one), 1) / customers for one in fans]

    def score(x):
        q = prod(
            (len(fans[h] & fans[x]) + 20 * chance[h]) / (len(fans[x]) + 20) / chance[h] for h in shop.visitor
        )
        return np.log(chance[x] * q ** (3 / len(shop.visitor)))

    expected = {x: score(x) for x in shop.others if any(fans[h] & fans[x] for h in shop.visitor)}
    assert scored(NaiveBayes().fit(shop.data), shop.visitor) == close(expected)


def test_nearest_neighbours_and_its_refresh(shop):
    neighbours = [likes for likes in shop.likes if likes & shop.visitor.keys()]
    buyers = {x: len(shop.fans[x]) for x in shop.others}
    counts = {x: sum(x in likes for likes in neighbours) for x in shop.others}
    expected = close({x: count and count + buyers[x] / (buyers[x] + 1) for x, count in counts.items()})
    parts = [shop_of(rows, shop.data.products) for rows in (shop.rows[:20], shop.rows[20:30], shop.rows[30:])]
    refreshed = NearestNeighbours().fit(parts[0]).refreshed(parts[1]).refreshed(parts[2])
    for scorer in (NearestNeighbours().fit(shop.data), refreshed):
        assert scored(scorer, shop.visitor) == expected
        scores = answer(scorer, shop.visitor)
        for product, because in zip(scores.product, scores.because, strict=True):
            assert because in shop.visitor
            assert shop.fans[product] & shop.fans[because]


def ordered_clusters(rows):
    """The paper's Algorithm 1: the members of each cluster, by its similarity."""
    clusters = {}
    for u, v in combinations(range(len(rows)), 2):
        if (r := pearson(rows[u], rows[v])) > 1e-9:
            clusters.setdefault(round(r, 2), set()).update((u, v))
    return clusters


def test_ordered_clustering_lists_sum_over_the_members_of_the_visitors_clusters(shop):
    visitor = len(shop.rows)
    clusters = ordered_clusters([*shop.rows, shop.visitor]).values()
    members = set().union(*(cluster for cluster in clusters if visitor in cluster))
    similarity = [pearson(shop.visitor, row) for row in shop.rows]
    totals = {x: sum(similarity[n] for n in shop.fans[x] & members) for x in shop.others}
    expected = {x: total for x, total in totals.items() if total > 0}
    assert scored(OrderedClustering().fit(shop.data), shop.visitor) == close(expected)


def test_ordered_clustering_ratings(shop):
    rows, clusters = shop.rows, ordered_clusters(shop.rows)
    scorer = OrderedClustering().fit(shop.data)
    assert scorer.notes()["clusters"] == len(clusters)

    similarity = [pearson(rows[0], row) for row in rows]
    own = [members for _, members in sorted(clusters.items(), reverse=True) if 0 in members]
    for x in set(range(SIZE)) - rows[0].keys():
        raters = ([v for v in members if x in rows[v] and similarity[v] > 1e-9] for members in own)
        mates = next(filter(None, raters), None)
        expected = (
            np.average([rows[v][x] for v in mates], weights=[similarity[v] for v in mates])
            if mates
            else np.nan
        )
        assert rating(scorer, rows[0], x) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("measure", "centre"), [("cosine", 0), ("constrained Pearson", 0.5), ("Pearson", None)]
)
def test_clickstream_neighbours(shop, measure, centre):
    def preferences(row):
        return {x: (stars - 1) / 4 for x, stars in row.items()}

    def unit(row):
        own = preferences(row)
        mean = np.mean(list(own.values())) if len(set(own.values())) > 1 else 0.5
        vector = dense({x: value - (mean if centre is None else centre) for x, value in own.items()})
        return vector / (np.linalg.norm(vector) or 1)

    similarity = [max(round(unit(shop.visitor) @ unit(row), 7), 0) for row in shop.rows]
    expected = {
        x: sum(similarity[n] * preferences(shop.rows[n])[x] for n in shop.fans[x]) for x in shop.others
    }
    scores = scored(Clickstream(measure=measure, neighbours=40).fit(shop.data), shop.visitor)
    assert scores == close(expected)


def test_rough_leaders_in_one_pass(shop):
    tastes = normalize(shop.random.random((60, 6)) ** 4)
    clusters = {}
    for customer, taste in enumerate(tastes):
        similarity = {leader: tastes[leader] @ taste for leader in clusters}
        best = max(similarity.values(), default=0)
        if best < 0.7:
            clusters[customer] = [customer]
            continue
        for leader in (leader for leader, value in similarity.items() if best - value <= 0.1):
            clusters[leader].append(customer)
    members = LeaderClusters.of(sparse.csr_matrix(tastes), 0.7, 0.1, max_leaders=60).members
    assert [members.row(leader)[0].tolist() for leader in range(len(members))] == list(clusters.values())
