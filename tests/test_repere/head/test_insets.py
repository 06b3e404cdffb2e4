"""Detection of interpreters' boxes, logos and photographs among face tracks."""

import cv2
import numpy as np
import pytest
from pyannote.core import Segment

from repere.core.analysis import FaceTrack
from repere.core.geometry import Box
from repere.head.appearance.insets import RigidityMeter, mark_insets
from repere.head.face import CANONICAL_LANDMARKS, Face

CENTRE, CORNER, SIDE_PANE = (0.4, 0.2, 0.6, 0.6), (0.85, 0.65, 0.92, 0.77), (0.7, 0.2, 0.9, 0.6)
LIVE, STILL = [0.9] * 9, [0.999] * 9
CUT_TIMES = [10, 20, 30, 40, 50]


def make_track(start, end, box, person_index):
    track = FaceTrack(
        np.zeros(1), np.array([box]), np.zeros(1), np.eye(4)[person_index], appearance=np.ones(1)
    )
    return Segment(start, end), track


def get_inset_flags(tracks, rigidities, cut_times=CUT_TIMES):
    return [track.is_inset for _, track in mark_insets(tracks, rigidities, cut_times)]


@pytest.mark.parametrize(("box", "is_inset"), [(CORNER, True), (SIDE_PANE, False)])
def test_face_that_outlasts_cuts_is_an_inset_only_if_it_is_small(box, is_inset):
    tracks = [make_track(0, 10, CENTRE, 0), make_track(0, 25, box, 1), make_track(26, 60, box, 1)]
    assert get_inset_flags(tracks, [LIVE] * 3) == [False, is_inset, is_inset]


def test_guest_in_a_small_box_who_is_also_seen_full_frame_is_not_an_inset():
    tracks = [make_track(0, 45, CORNER, 1), make_track(50, 60, CENTRE, 1)]
    assert get_inset_flags(tracks, [LIVE] * 2) == [False, False]


@pytest.mark.parametrize(
    ("presenter_rigidities", "rigidities", "is_inset"),
    [(LIVE, STILL, True), (LIVE, STILL[:2], False), (STILL, STILL, False)],
)
def test_still_face_is_an_inset_only_in_live_footage(presenter_rigidities, rigidities, is_inset):
    tracks = [make_track(0, 10, CENTRE, 0), make_track(0, 10, SIDE_PANE, 1)]
    assert get_inset_flags(tracks, [presenter_rigidities, rigidities], []) == [False, is_inset]


def test_show_of_stills_has_no_clothes_descriptors():
    [(_, track)] = mark_insets([make_track(0, 10, CENTRE, 0)], [STILL], [])
    assert track.appearance is None


def test_show_without_faces_has_no_insets():
    assert mark_insets([], [], CUT_TIMES) == []


def test_rigidity_is_high_for_a_zoomed_image_and_low_for_a_blink():
    noise = cv2.GaussianBlur(np.random.default_rng(0).random((100, 100)), None, 3)
    image = cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    blinking = image.copy()
    blinking[35:42, 33:45] = blinking[35:42, 55:67] = 0
    face, meter = Face(Box(20, 20, 80, 80), 20 + 60 * CANONICAL_LANDMARKS, 1.0), RigidityMeter()
    for view in (image, cv2.resize(image, (103, 103)), blinking):
        meter.add_view(face, view)
    zoom_rigidity, blink_rigidity = meter.rigidities
    assert blink_rigidity < 0.99 < 0.995 < zoom_rigidity
