"""Detection of cuts and black bars."""

import numpy as np
import pytest

from avcore.media.decoder import Media
from avcore.media.frame import VideoFrame
from repere.head.shot_detection import CutDetector


def test_cuts_of_the_demo_clip_are_detected(demo_clip):
    detector, frames = CutDetector(), Media.open(demo_clip).iter_frames(25, 320)
    cut_times = [frame.time_seconds for frame in frames if detector.detect_cut(frame)]
    assert cut_times == pytest.approx([0, 2, 7.16, 13, 18.56, 21.8], abs=0.01)


def test_active_area_excludes_a_black_bar_with_a_logo(split_screen):
    rgb, detector = np.pad(split_screen, ((432, 432), (0, 0), (0, 0))), CutDetector()
    rgb[40:80, 20:100] = 255
    assert [detector.detect_cut(VideoFrame(time_seconds, rgb)) for time_seconds in (0, 1)] == [True, False]
    assert detector.active_area == pytest.approx((0, 1 / 3, 1, 2 / 3), abs=0.03)
