"""Clustering of face tracks."""

import numpy as np
import pytest
from pyannote.core import Segment

from repere.core.analysis import FaceTrack, iter_labels
from repere.core.geometry import Box
from repere.head.appearance.clothes import describe_clothes
from repere.head.clustering import cluster_tracks


def test_simultaneous_tracks_are_not_merged_even_with_equal_embeddings():
    track = FaceTrack(np.zeros(1), np.zeros((1, 4)), np.zeros(1), np.ones(128))
    timeline = cluster_tracks([(Segment(*span), track) for span in [(0, 4), (1, 5), (6, 9)]], 0.56)
    first_label, second_label, later_label = (label for _, label in iter_labels(timeline))
    assert first_label != second_label
    assert later_label in {first_label, second_label}


YELLOW, WHITE, BLACK = (230, 170, 40), (240, 240, 240), (20, 20, 25)


@pytest.mark.parametrize(
    ("face_distance", "colours", "expected_cluster_count"),
    [
        (0.66, (YELLOW, YELLOW), 1),
        (0.75, (YELLOW, YELLOW), 2),
        (0.68, (BLACK, BLACK), 2),
        (0.5, (YELLOW, WHITE), 2),
        (0.4, (YELLOW, WHITE), 1),
        (0.55, (YELLOW, None), 1),
        (0.57, (YELLOW, None), 2),
    ],
)
def test_clothes_decide_only_marginal_face_distances(face_distance, colours, expected_cluster_count):
    tracks = []
    for index, colour in enumerate(colours):
        clothes = colour and describe_clothes(
            np.full((90, 160, 3), colour, np.uint8), Box(0.4, 0.1, 0.5, 0.3)
        )
        embedding = np.array([1.0, index * face_distance])
        track = FaceTrack(np.zeros(1), np.zeros((1, 4)), np.zeros(1), embedding, appearance=clothes)
        tracks.append((Segment(index, index + 1), track))
    assert len(cluster_tracks(tracks, 0.56).labels()) == expected_cluster_count


def test_clothes_behind_the_caption_area_are_not_described():
    assert not describe_clothes(np.full((90, 160, 3), YELLOW, np.uint8), Box(0.4, 0.3, 0.6, 0.75)).any()
