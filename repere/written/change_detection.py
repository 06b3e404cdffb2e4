"""Detection of regions that may contain new text: static edges that were absent at the last search."""

import cv2
import numpy as np

from avcore.dsp.runs import find_runs
from avcore.media.frame import downscale_image
from repere.core.geometry import Box

# Frames are downscaled to this size, to which the other sizes in pixels refer.
_MAX_SIDE_PIXELS = 640
_MIN_SOBEL_RESPONSE = 100  # a step of 25 grey levels
_MAX_STATIC_DIFFERENCE = 12  # grey levels, from the previous frame
_MIN_CHANGE_DIFFERENCE = 24  # grey levels, from the last search
_WINDOW_SIZE_PIXELS = (28, 9)  # width and height of a short word
_MIN_EDGE_DENSITY = 0.16  # fraction of a window
_ROW_MARGIN_PIXELS = 14  # above and below a detection, so that its lines are not cropped


class TextChangeDetector:
    """Proposes regions for text detection in greyscale frames that have the size of the first, `grey`."""

    def __init__(self, grey: np.ndarray) -> None:
        self._current = self._previous = downscale_image(grey, _MAX_SIDE_PIXELS)
        self._scale = grey.shape[0] / self._current.shape[0]
        self._reference = self._current.copy()  # each pixel's value when it was last searched
        self._is_unsearched = np.ones(self._current.shape, bool)

    def add_frame(self, grey: np.ndarray) -> None:
        """Make `grey` the current frame."""
        self._previous, self._current = self._current, downscale_image(grey, _MAX_SIDE_PIXELS)

    def invalidate_region(self, box: Box) -> None:
        """Mark `box`, in frame pixels, to be searched again even if its content has not changed."""
        self._is_unsearched[box.scale(1 / self._scale, 1 / self._scale).to_slices()] = True

    def pop_changed_regions(self) -> list[Box]:
        """Return the regions to search now, in frame pixels, and mark their rows as searched."""
        is_edge = np.abs(cv2.Sobel(self._current, cv2.CV_16S, 1, 0)) > _MIN_SOBEL_RESPONSE
        is_static = cv2.absdiff(self._current, self._previous) < _MAX_STATIC_DIFFERENCE
        is_new = self._is_unsearched | (cv2.absdiff(self._current, self._reference) > _MIN_CHANGE_DIFFERENCE)
        is_static_edge, is_moving_edge = is_edge & is_static, is_edge & ~is_static
        # Some edges of a scrolling ticker coincide between frames; subtracting its moving edges cancels them.
        new_edge_scores = (is_static_edge & is_new).astype(np.float32) - is_moving_edge
        is_detection = cv2.blur(new_edge_scores, _WINDOW_SIZE_PIXELS) > _MIN_EDGE_DENSITY
        if not is_detection.any():
            return []
        row_mask = _dilate_mask(is_detection.any(axis=1), _ROW_MARGIN_PIXELS)
        is_searched = is_static & row_mask[:, None]
        np.copyto(self._reference, self._current, where=is_searched)
        self._is_unsearched &= ~is_searched
        regions = []
        for top, bottom in find_runs(row_mask).tolist():
            static_edge_scores = is_static_edge[top:bottom].astype(np.float32) - is_moving_edge[top:bottom]
            left, right = _find_column_range(is_detection[top:bottom], static_edge_scores)
            regions.append(Box(*(round(side * self._scale) for side in (left, top, right, bottom))))
        return regions


def _find_column_range(is_detection: np.ndarray, static_edge_scores: np.ndarray) -> tuple[int, int]:
    """Return the start and end columns of the detections in a band of rows.

    Only part of a line may be new, so the range extends over the adjacent static edges.
    """
    has_detection = is_detection.any(axis=0)
    has_static_edges = (cv2.blur(static_edge_scores, _WINDOW_SIZE_PIXELS) > _MIN_EDGE_DENSITY / 2).any(axis=0)
    column_mask = _dilate_mask(has_detection | has_static_edges, _WINDOW_SIZE_PIXELS[0])
    runs = [(start, end) for start, end in find_runs(column_mask).tolist() if has_detection[start:end].any()]
    return runs[0][0], runs[-1][1]


def _dilate_mask(mask: np.ndarray, radius: int) -> np.ndarray:
    return np.convolve(mask, np.ones(2 * radius + 1))[radius : radius + len(mask)] > 0
