"""Face tracking by detection and optical flow."""

import numpy as np
import pytest
from demo_media import run_tracker

from repere.head.clustering import cluster_tracks
from repere.head.options import FaceEmbedding, HeadOptions


@pytest.fixture
def tracker():
    face_options, head_options = FaceEmbedding(), HeadOptions(smallest_face=0.06, detect_every=1)
    detector, encoder = head_options.build_detector("cpu"), face_options.build_encoder("cpu")
    return face_options.build_tracker(detector, encoder, head_options)


def test_translated_face_is_tracked_between_detections_without_jaw_motion(tracker, split_screen):
    images = [np.roll(split_screen[:, :384], 3 * step, axis=1) for step in range(30)]
    [(_, track)] = run_tracker(tracker, images)
    np.testing.assert_allclose(384 * (track.boxes[:, 0] - track.boxes[0, 0]), 3 * np.arange(30), atol=5)
    assert np.nanmean(np.abs(track.jaw_motion)) < 0.001


def test_different_face_at_the_same_position_starts_a_new_track_without_a_cut(tracker, split_screen):
    tracks = run_tracker(tracker, [split_screen[:, :384]] * 20 + [split_screen[:, 384:]] * 20)
    assert [list(span) for span, _ in tracks] == [
        pytest.approx(span, abs=0.1) for span in ([0, 1.6], [1.6, 3.2])
    ]
    assert len(cluster_tracks(tracks, 0.56).labels()) == 2


def restrict_detections(tracker, monkeypatch, image):
    """Make the detector of `tracker` miss the faces of every image but `image`, as it misses a profile."""
    detect_faces = tracker._detector.detect_faces
    monkeypatch.setattr(
        tracker._detector,
        "detect_faces",
        lambda rgb, *args: detect_faces(rgb, *args) if np.array_equal(rgb, image) else [],
    )


def test_template_extends_a_track_in_both_directions_over_missed_detections(
    tracker, split_screen, monkeypatch
):
    detectable = split_screen[:, :384]
    undetectable = np.roll(detectable, 4, axis=1)
    restrict_detections(tracker, monkeypatch, detectable)
    [(span, track)] = run_tracker(tracker, [undetectable] * 30 + [detectable] * 20 + [undetectable] * 65)
    assert list(span) == pytest.approx([0, 9.2])
    np.testing.assert_allclose(np.diff(track.times), 0.08)


def test_track_ends_when_the_face_fades_out(tracker, split_screen, monkeypatch):
    image = split_screen[:, :384]
    restrict_detections(tracker, monkeypatch, image)
    faded = [(255 - gain * (255 - image)).astype(np.uint8) for gain in np.linspace(0.9, 0.2, 8)]
    [(span, track)] = run_tracker(tracker, [image] * 25 + faded + faded[-1:] * 50)
    assert track.times[-1] < span.end < 3
