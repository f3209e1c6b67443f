import numpy as np

from recommender.engine.text.tf_idf import TfIdf, text_neighbours


def test_tf_idf_by_hand():
    vectors = TfIdf.of([{"a": 2, "b": 1, "all": 1}, {"b": 1, "all": 1}, {"all": 1}]).vectors.toarray()
    weights = np.array([0, np.log(3 / 2), 2 * np.log(3)])
    np.testing.assert_allclose(np.sort(vectors[0]), weights / np.linalg.norm(weights), rtol=1e-6)
    assert not vectors[2].any()


def test_documents_without_terms_have_no_neighbours():
    assert not text_neighbours(TfIdf.of([{}, {}]).vectors, 2).weight.any()


def test_common_words_cost_a_bounded_time_and_rare_ones_still_match():
    vectors = TfIdf.of({f"half {n % 2}": 1, f"pair {n // 2}": 1} for n in range(1000)).vectors
    table = text_neighbours(vectors, 1000, max_multiplications=1000)
    assert (table.neighbour[:, 0] == np.arange(1000) ^ 1).all()
    assert np.count_nonzero(table.weight, axis=1).max() <= 101
