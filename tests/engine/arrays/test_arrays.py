import numpy as np
import pytest
import xgboost
from scipy import sparse

from recommender.engine.algorithms.auto.retrieval.graph import EdgeType, ItemGraph
from recommender.engine.arrays.top_k import TopKNeighbours
from recommender.engine.arrays.trees import Forest


@pytest.mark.parametrize(("depth", "rows"), [(1, 1), (3, 64), (5, 129), (8, 300)])
def test_a_forest_predicts_what_xgboost_does(depth, rows):
    random = np.random.default_rng(depth)
    features = random.normal(size=(600, 6)).round(1).astype(np.float32)
    matrix = xgboost.DMatrix(features, np.sin(features).prod(1) + features[:, 0], nthread=1)
    booster = xgboost.train({"max_depth": depth, "base_score": 0, "gamma": 0.01, "nthread": 1}, matrix, 20)
    predicted = Forest.of(booster, depth).predict(features[:rows].T)
    assert predicted == pytest.approx(booster.inplace_predict(features[:rows]), abs=1e-5)


def random_table(random, size, width):
    dense = random.integers(-2, 9, (size, size)) * (random.random((size, size)) < random.random((size, 1)))
    blocks = [sparse.csr_array(block.astype(float)) for block in np.array_split(dense, 3)]
    return dense, TopKNeighbours.of_blocks(blocks, size, width)


@pytest.mark.parametrize("seed", range(5))
def test_a_table_keeps_each_rows_largest_positive_entries_off_the_diagonal(seed):
    dense, table = random_table(np.random.default_rng(seed), 40, 6)
    for row, values in enumerate(dense):
        best = sorted((-value, column) for column, value in enumerate(values) if value > 0 and column != row)
        kept = [(-weight, one) for one, weight in zip(table.neighbour[row], table.weight[row], strict=True)]
        assert kept == [*best, *[(0, 0)] * 6][:6]


def test_the_graph_keeps_each_edge_types_weight_to_within_a_byte():
    random, size = np.random.default_rng(0), 12
    made = {edge_type: random_table(random, size, size) for edge_type in EdgeType}
    graph = ItemGraph.of({edge_type: table for edge_type, (_, table) in made.items()}, np.ones(size), size)
    weights = (
        graph.edge_weights(np.arange(size), graph.neighbour, size)[:, :, :size] * graph.scale.T[:, :, None]
    )
    for edge_type, (dense, _) in made.items():
        assert weights[edge_type] == pytest.approx(dense.clip(0) * (1 - np.eye(size)), abs=0.04)
