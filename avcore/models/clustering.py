"""Average-linkage clustering with a distance threshold and cannot-link constraints, in linear memory."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

_BLOCK_SIZE = 2048


def cluster_agglomerative(
    points: np.ndarray,
    variances: np.ndarray,
    weights: np.ndarray,
    threshold: float,
    cannot_link: Iterable[tuple[int, int]] = (),
    dimension_weights: np.ndarray | None = None,
) -> np.ndarray:
    """Return a cluster label for each of `points`, (items, dims), numbered in the order of first items.

    The distance between two items is their squared L2 distance plus both of their `variances`. That between
    two clusters is its mean over their items, with `weights`; merging stops when it exceeds `threshold`. No
    cluster holds both items of a pair in `cannot_link`. `dimension_weights` (dims,) multiplies the squared
    difference in each dimension, and may be negative.

    The result is exact up to `_BLOCK_SIZE` items. More are first clustered in consecutive blocks, so the
    time is linear in the item count, plus a term that is quadratic in the number of the blocks' clusters.
    """
    clusters = _Clusters(points, variances, weights, cannot_link, dimension_weights)
    indices = np.arange(len(points))
    if len(indices) > _BLOCK_SIZE:
        blocks = np.array_split(indices, -(-len(indices) // _BLOCK_SIZE))
        indices = np.concatenate([clusters.merge_nearest(block, threshold) for block in blocks])
    clusters.merge_nearest(indices, threshold)
    return clusters.get_labels()


class _Clusters:
    """Each cluster's mean and mean second moment, from which average linkage follows without a matrix."""

    def __init__(
        self,
        points: np.ndarray,
        variances: np.ndarray,
        weights: np.ndarray,
        cannot_link: Iterable[tuple[int, int]],
        dimension_weights: np.ndarray | None,
    ) -> None:
        self._means, self._weights = points.astype(np.float32), weights.astype(float)
        self._dimension_weights = np.asarray(
            1 if dimension_weights is None else dimension_weights, np.float32
        )
        squared_norms = (np.square(self._means) * self._dimension_weights).sum(axis=1)
        self._second_moments = squared_norms + variances.astype(float)
        self._parents = np.arange(len(points))
        self._excluded: dict[int, set[int]] = defaultdict(set)
        for first, second in cannot_link:
            self._excluded[first].add(second)
            self._excluded[second].add(first)

    def merge_nearest(self, indices: np.ndarray, threshold: float) -> np.ndarray:
        """Merge the clusters `indices` by the nearest-neighbour chain algorithm; return those that remain."""
        means, moments = self._means[indices], self._second_moments[indices]  # infinite once a row is done
        rows = {index: row for row, index in enumerate(indices.tolist())}
        for start_row in range(len(indices)):
            chain: list[int] = []
            while chain or np.isfinite(moments[start_row]):
                chain = chain or [start_row]
                row = chain[-1]
                distances = moments + moments[row] - 2 * (means @ (means[row] * self._dimension_weights))
                excluded_rows = [rows[index] for index in self._excluded[indices[row]] if index in rows]
                distances[[row, *excluded_rows]] = np.inf
                nearest_row = int(distances.argmin())
                if distances[nearest_row] > threshold:  # Later merges cannot bring any cluster nearer.
                    moments[chain.pop()] = np.inf
                elif nearest_row not in chain:
                    chain.append(nearest_row)
                else:  # It is the previous link, unless rounding broke a tie the other way.
                    del chain[chain.index(nearest_row) :]
                    target_row, source_row = sorted((row, nearest_row))
                    self._merge(target := indices[target_row], indices[source_row])
                    means[target_row], moments[target_row] = self._means[target], self._second_moments[target]
                    moments[source_row] = np.inf
        return indices[self._parents[indices] == indices]

    def get_labels(self) -> np.ndarray:
        """Return the cluster label of each item."""
        roots = self._parents
        while not np.array_equal(roots, roots[roots]):
            roots = roots[roots]
        return np.unique(roots, return_inverse=True)[1]

    def _merge(self, target: int, source: int) -> None:
        self._weights[target] += self._weights[source]
        source_fraction = self._weights[source] / self._weights[target]
        for statistic in (self._means, self._second_moments):
            statistic[target] += source_fraction * (statistic[source] - statistic[target])
        self._parents[source] = target
        for index in self._excluded.pop(source, ()):
            self._excluded[index].discard(source)
            self._excluded[index].add(target)
            self._excluded[target].add(index)
