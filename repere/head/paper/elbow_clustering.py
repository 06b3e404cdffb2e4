"""HC, the paper's face clustering (section 3.2), which stops at the elbow of the distortion curve."""

from collections.abc import Sequence

import numpy as np
from pyannote.core import Annotation
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from sklearn.metrics import euclidean_distances

from repere.core.analysis import FaceTrack
from repere.head.base import TimedTrack
from repere.head.clustering import build_head_timeline
from repere.head.paper.descriptors import DCT_COLUMNS

_REPRESENTATIVE_COUNT = 7  # views of each track


def cluster_to_elbow(tracks: Sequence[TimedTrack]) -> Annotation:
    """Return the timeline of `tracks`, clustered by average linkage.

    The distance between two tracks is the minimum distance between their representative views.
    """
    cluster_indices = np.arange(len(tracks))
    if len(tracks) > 2:
        # (tracks, representatives, dims)
        views = np.stack([select_representatives(_get_dct_views(track)) for _, track in tracks])
        all_views = views.reshape(-1, views.shape[-1])
        distances = [
            euclidean_distances(track_views, all_views).min(0).reshape(-1, _REPRESENTATIVE_COUNT).min(1)
            for track_views in views
        ]
        merges = linkage(squareform(np.array(distances), checks=False), "average")
        merge_count = find_elbow(compute_distortions(views.mean(1), merges))
        cluster_indices = cut_tree(merges, len(tracks) - merge_count)[:, 0]
    return build_head_timeline(tracks, cluster_indices)


def select_representatives(views: np.ndarray) -> np.ndarray:
    """Return the row of `views` nearest to each of seven k-means centres. Fewer rows are repeated."""
    views = np.unique(views, axis=0)
    if len(views) <= _REPRESENTATIVE_COUNT:
        return views[np.arange(_REPRESENTATIVE_COUNT) % len(views)]
    return views[KMeans(_REPRESENTATIVE_COUNT, n_init=1, random_state=0).fit_transform(views).argmin(0)]


def compute_distortions(points: np.ndarray, merges: np.ndarray) -> np.ndarray:
    """Return the within-cluster sum of squares of `points` after 0, 1, 2... rows of the linkage `merges`."""
    means, sizes, increments = list(points), [1] * len(points), [0.0]
    for first, second in merges[:, :2].astype(int):
        sizes.append(sizes[first] + sizes[second])
        means.append((sizes[first] * means[first] + sizes[second] * means[second]) / sizes[-1])
        squared_distance = np.square(means[first] - means[second]).sum()
        increments.append(sizes[first] * sizes[second] / sizes[-1] * squared_distance)
    return np.cumsum(increments)


def find_elbow(curve: np.ndarray) -> int:
    """Return the index at which `curve` is furthest below the chord between its endpoints."""
    return int((np.linspace(curve[0], curve[-1], len(curve)) - curve).argmax())


def _get_dct_views(track: FaceTrack) -> np.ndarray:
    if track.views is None:
        raise ValueError("elbow clustering needs tracks with DCT descriptors, but track.views is None")
    return track.views[DCT_COLUMNS].astype(np.float32)
