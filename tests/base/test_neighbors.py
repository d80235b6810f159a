import numpy as np
import pytest
from scipy.spatial.distance import cdist

from typica.base.neighbors import NeighborIndex


@pytest.mark.parametrize("width", [1, 3, 37])
@pytest.mark.parametrize(("count", "k"), [(1, 1), (5, 5), (129, 20), (129, 129), (3000, 7)])
def test_exact_search_matches_all_pairs(count, k, width):
    rng = np.random.default_rng(count)
    points, queries = rng.standard_t(2, (count, width)), rng.standard_t(2, (40, width))
    distances, found = NeighborIndex(points).search(queries, k)
    every = cdist(queries, points)
    np.testing.assert_allclose(distances, np.sort(every)[:, :k], rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(np.take_along_axis(every, found, 1), distances, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("budget", [None, 300])
def test_repeated_and_far_points_give_distinct_valid_neighbours(budget):
    points = np.repeat([[0.0, 0.0], [1.0, 1.0]], 400, axis=0)
    _, found = NeighborIndex(points).search(np.array([[0, 0], [1e300, -1e300]]), 30, budget=budget)
    assert (found[0] < 400).all()
    assert all(len(set(row)) == 30 and min(row) >= 0 and max(row) < 800 for row in found)


def test_a_result_depends_neither_on_the_batch_nor_on_threads():
    rng = np.random.default_rng(0)
    index, queries = NeighborIndex(rng.normal(size=(5000, 9))), rng.normal(size=(2000, 9))
    together = index.search(queries, 5, budget=512, n_jobs=3)
    alone = index.search(queries[1234:1235], 5, budget=512, n_jobs=1)
    np.testing.assert_array_equal(np.array(together)[:, 1234], np.array(alone)[:, 0])


def test_a_budget_keeps_most_true_neighbours():
    rng = np.random.default_rng(0)
    index, queries = NeighborIndex(rng.normal(size=(20_000, 5))), rng.normal(size=(200, 5))
    assert np.mean(index.search(queries, 5, budget=1024)[1] == index.search(queries, 5)[1]) > 0.8


def test_own_points_are_left_out_even_among_copies():
    own = np.arange(10)
    distances, found = NeighborIndex(np.zeros((10, 2))).search_others(own, 3)
    assert (found != own[:, None]).all()
    assert (distances == 0).all()
