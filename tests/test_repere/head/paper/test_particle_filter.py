"""The particle filter tracker."""

import numpy as np
import pytest
from demo_media import run_tracker

from repere.head.face import CANONICAL_LANDMARKS
from repere.head.options import HeadOptions, PaperFace
from repere.head.paper.particle_filter import estimate_yaw


@pytest.fixture
def tracker():
    face_options, head_options = PaperFace(particles=24), HeadOptions(smallest_face=0.1)
    detector, encoder = head_options.build_detector("cpu"), face_options.build_encoder("cpu")
    return face_options.build_tracker(detector, encoder, head_options)


def test_yaw_increases_with_the_nose_offset():
    turned_landmarks = CANONICAL_LANDMARKS + np.outer([0, 0, 1, 0, 0], [0.2, 0])
    yaws_degrees = estimate_yaw(np.stack([CANONICAL_LANDMARKS, turned_landmarks]))
    assert yaws_degrees.tolist() == pytest.approx([0, 45], abs=2)


def test_moving_face_is_tracked_until_it_disappears(tracker, split_screen):
    images = [np.roll(split_screen[:, :384], 3 * step, axis=1) for step in range(30)]
    [(span, track)] = run_tracker(tracker, [*images, *[np.zeros_like(images[0])] * 12])
    assert span.end == pytest.approx(2.4, abs=0.17)
    centres_pixels = 384 * track.boxes[:30, [0, 2]].mean(1)
    np.testing.assert_allclose(centres_pixels - centres_pixels[0], 3 * np.arange(30), atol=10)


@pytest.mark.parametrize(("blank_frame_count", "track_count"), [(2, 1), (6, 0)])
def test_tracks_start_only_in_the_first_frames_of_a_shot(
    tracker, split_screen, blank_frame_count, track_count
):
    rgb = split_screen[:, :384]
    assert len(run_tracker(tracker, [np.zeros_like(rgb)] * blank_frame_count + [rgb] * 12)) == track_count
