"""Detection of shot cuts, and of the black bars around the image."""

import cv2
import numpy as np

from avcore.media.frame import VideoFrame
from repere.core.geometry import Box

_THUMBNAIL_WIDTH_PIXELS, _THUMBNAIL_HEIGHT_PIXELS = 64, 36
_MIN_CUT_DIFFERENCE_LEVELS = 12.0  # mean absolute difference between thumbnails, out of 255
_MIN_CUT_RATIO = 3.0  # to the running difference, so that a fast pan is not a cut in every frame
_RUNNING_DIFFERENCE_WEIGHT = 0.3  # of the latest frame in the exponential moving average
_MAX_BLACK_LEVEL = 16
_MIN_ACTIVE_AREA_FRACTION = 0.25
_MIN_ACTIVE_LINE_FRACTION = 0.2  # of the highest non-black count; a row or a column below it is in a bar


class CutDetector:
    """Detects the cuts of one video from its frames, which must arrive in time order."""

    def __init__(self) -> None:
        self._previous_thumbnail: np.ndarray | None = None
        self._running_difference = 0.0
        self._non_black_counts = np.zeros((_THUMBNAIL_HEIGHT_PIXELS, _THUMBNAIL_WIDTH_PIXELS))  # of frames

    @property
    def active_area(self) -> Box:
        """The box inside the black bars of the frames so far, in fractions of the frame.

        A logo or a caption on a bar does not extend it.
        """
        extents = []
        for axis in (0, 1):
            profile = self._non_black_counts.sum(axis)
            active_indices = np.flatnonzero(profile >= _MIN_ACTIVE_LINE_FRACTION * profile.max())
            extents.append((active_indices[0] / len(profile), (active_indices[-1] + 1) / len(profile)))
        (left, right), (top, bottom) = np.array(extents).tolist()
        return Box(left, top, right, bottom)

    def detect_cut(self, frame: VideoFrame) -> bool:
        """Return whether `frame` starts a shot. The first frame always does."""
        previous_thumbnail, thumbnail = self._previous_thumbnail, _make_thumbnail(frame.rgb)
        self._previous_thumbnail = thumbnail
        if previous_thumbnail is None:
            return True
        is_non_black = np.maximum(previous_thumbnail, thumbnail).max(axis=2) > _MAX_BLACK_LEVEL
        self._non_black_counts += is_non_black
        # Black bars never change, so the difference is averaged over the area inside them.
        active_fraction = max(
            is_non_black.any(axis=0).mean() * is_non_black.any(axis=1).mean(), _MIN_ACTIVE_AREA_FRACTION
        )
        difference = float(cv2.absdiff(previous_thumbnail, thumbnail).mean() / active_fraction)
        is_cut = difference > max(_MIN_CUT_DIFFERENCE_LEVELS, _MIN_CUT_RATIO * self._running_difference)
        clipped_difference = min(difference, 2 * max(_MIN_CUT_DIFFERENCE_LEVELS, self._running_difference))
        self._running_difference += _RUNNING_DIFFERENCE_WEIGHT * (
            clipped_difference - self._running_difference
        )
        return is_cut


def _make_thumbnail(rgb: np.ndarray) -> np.ndarray:
    width, height = _THUMBNAIL_WIDTH_PIXELS, _THUMBNAIL_HEIGHT_PIXELS
    return cv2.resize(cv2.resize(rgb, (4 * width, 4 * height)), (width, height), interpolation=cv2.INTER_AREA)
