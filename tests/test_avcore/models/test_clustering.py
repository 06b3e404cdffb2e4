import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, squareform

from avcore.models.clustering import cluster_agglomerative


def to_partition(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in labels}


@given(st.integers(0, 999), st.integers(2, 40), st.floats(0.1, 12))
def test_equals_scipy_with_each_item_repeated_by_its_weight(seed, item_count, threshold):
    rng = np.random.default_rng(seed)
    points, variances = rng.normal(size=(item_count, 3)), rng.uniform(0, 1, item_count)
    weights = rng.integers(1, 4, item_count)
    distances = cdist(points, points, "sqeuclidean") + variances + variances[:, None]
    np.fill_diagonal(distances, 0)
    rows = np.repeat(np.arange(item_count), weights)
    merges = linkage(squareform(distances[rows][:, rows], checks=False), "average")
    expected = fcluster(merges, threshold, "distance")[np.cumsum(weights) - 1]
    assert to_partition(cluster_agglomerative(points, variances, weights, threshold)) == to_partition(
        expected
    )


@given(st.integers(0, 999))
def test_cannot_link_pairs_never_share_a_cluster(seed):
    rng = np.random.default_rng(seed)
    cannot_link = [tuple(rng.choice(20, 2, replace=False)) for _ in range(4)]
    labels = cluster_agglomerative(rng.normal(size=(20, 2)), np.zeros(20), np.ones(20), 1e4, cannot_link)
    assert all(labels[first] != labels[second] for first, second in cannot_link)
    assert 2 <= len(set(labels)) <= 3


def test_identical_points_form_one_cluster_and_no_points_none():
    assert cluster_agglomerative(np.ones((50, 4)), np.zeros(50), np.ones(50), 0.1).tolist() == [0] * 50
    assert cluster_agglomerative(np.ones((0, 4)), np.zeros(0), np.ones(0), 0.1).size == 0


def test_planted_clusters_are_found_across_blocks_without_a_dense_matrix():
    rng, item_count = np.random.default_rng(0), 5000
    expected = rng.integers(30, size=item_count)
    points = rng.normal(size=(30, 16))[expected] + 0.05 * rng.normal(size=(item_count, 16))
    tracemalloc.start()
    labels = cluster_agglomerative(points, np.zeros(item_count), np.ones(item_count), 1.0)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(set(zip(labels, expected, strict=True))) == len(set(labels)) == 30
    assert peak_bytes < item_count**2 / 4
