"""The paper's face clustering (HC), on planted clusters."""

import numpy as np
import pytest
from pyannote.core import Segment
from scipy.cluster.hierarchy import linkage

from repere.core.analysis import FaceTrack, iter_labels
from repere.head.paper.elbow_clustering import cluster_to_elbow, compute_distortions, select_representatives

PERSON_INDICES = np.repeat(np.arange(4), 5)


@pytest.fixture
def views():
    """Twelve DCT descriptors for each of 20 tracks."""
    rng = np.random.default_rng(0)
    return 5 * rng.normal(size=(4, 1, 320))[PERSON_INDICES] + rng.normal(size=(20, 12, 320))


def test_clustering_stops_at_the_planted_number_of_people(views):
    tracks = [
        FaceTrack(np.zeros(1), np.zeros((1, 4)), np.zeros(1), np.zeros(0), views=track_views)
        for track_views in views
    ]
    timeline = cluster_to_elbow([(Segment(index, index + 1), track) for index, track in enumerate(tracks)])
    assert [label for _, label in iter_labels(timeline)] == [f"head#{index + 1}" for index in PERSON_INDICES]


def test_track_has_seven_distinct_representatives(views):
    assert len(np.unique(select_representatives(views[0]), axis=0)) == 7


def test_final_distortion_is_the_total_sum_of_squares(views):
    points = views[:, 0]
    expected = np.square(points - points.mean(0)).sum()
    assert compute_distortions(points, linkage(points, "average"))[-1] == pytest.approx(expected)
