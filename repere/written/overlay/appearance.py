"""Pixel measurements that distinguish overlays from scene text, and one panel from another."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from avcore.dsp.runs import find_runs
from repere.core.geometry import Box

_BLANK_SAMPLING_STEP_PIXELS = 8
_MAX_BLANK_DIFFERENCE_LEVELS = 10
_MIN_BLANK_FRACTION = 0.88
_MIN_COLUMN_EDGE_CHANGE = 50  # mean absolute difference of a column's Sobel responses between two frames
_MAX_CHANGED_WIDTH_FRACTION = 0.4
_MAX_GAP_EDGE_FRACTION = 0.15  # of the mean edge strength of the columns
_MIN_GAP_WIDTH_FRACTION = 0.8  # of the widest gap
_MIN_STACKED_HEIGHT_PIXELS = 24
_MIN_TEXT_ROW_STRENGTH = 0.25  # of the strongest row's vertical edges
_MIN_TEXT_BAND_FRACTION = 0.14  # of the box's height; accents are thinner
_MIN_LEADING_FRACTION = 0.06  # likewise


class Appearance(NamedTuple):
    """The measurements of one tracked line."""

    background_rgb: tuple[float, ...] = (0.0, 0.0, 0.0)
    drift_pixels: float = 0.0
    """The median displacement between samples of the line. An overlay has none, even if the camera moves."""
    is_small: bool = False
    """Whether the line has too few rows of pixels to be read reliably."""
    is_on_blank_frame: bool = False
    """Whether the frame has one colour apart from its text, as a title card has."""


def estimate_background(rgb: np.ndarray) -> tuple[float, ...]:
    """Return the median colour of the line image `rgb`, in which glyphs are the minority of pixels."""
    return tuple(np.median(rgb.reshape(-1, 3), axis=0).tolist())


def estimate_drift(grey_samples: Sequence[np.ndarray]) -> float:
    """Return the lower median, in pixels, of the displacements between consecutive `grey_samples`.

    The lower median ignores the animation with which a caption enters or leaves.
    """
    distances = sorted(_estimate_displacement(*pair) for pair in pairwise(grey_samples))
    return distances[(len(distances) - 1) // 2] if distances else 0.0


def _estimate_displacement(first: np.ndarray, second: np.ndarray) -> float:
    """Return the length of one Lucas-Kanade step, weighted so that the glyphs' strong edges decide it."""
    first, second = (cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0) for grey in (first, second))
    gradients = np.stack(  # (2, pixels)
        [cv2.Sobel(first + second, cv2.CV_32F, *order, scale=1 / 16).ravel() for order in ((1, 0), (0, 1))]
    )
    weighted_gradients = gradients * np.hypot(*gradients)
    structure_tensor = weighted_gradients @ gradients.T + np.eye(2)
    displacement = np.linalg.solve(structure_tensor, weighted_gradients @ (first - second).ravel())
    return float(np.hypot(*displacement))


def is_blank_frame(grey: np.ndarray) -> bool:
    """Return whether nearly all of `grey` has one level."""
    levels = grey[::_BLANK_SAMPLING_STEP_PIXELS, ::_BLANK_SAMPLING_STEP_PIXELS]
    return bool(
        np.mean(np.abs(levels - np.median(levels)) <= _MAX_BLANK_DIFFERENCE_LEVELS) > _MIN_BLANK_FRACTION
    )


def split_stacked_lines(grey: np.ndarray, box: Box) -> list[Box]:
    """Return `box`, in pixels of `grey`, or a box for each of two lines that a detector has merged in it."""
    crop = grey[box.to_slices()]
    height = len(crop)
    if height < _MIN_STACKED_HEIGHT_PIXELS or not crop.size:
        return [box]
    row_strengths = np.abs(cv2.Sobel(crop, cv2.CV_32F, 1, 0)).mean(axis=1)
    row_strengths -= row_strengths.min()
    bands = find_runs(row_strengths > _MIN_TEXT_ROW_STRENGTH * row_strengths.max())
    is_inside = (bands[:, 0] > 0) & (bands[:, 1] < height)  # not the cropped edge of another line
    bands = bands[is_inside & (bands[:, 1] - bands[:, 0] >= _MIN_TEXT_BAND_FRACTION * height)]
    if len(bands) != 2 or bands[1, 0] - bands[0, 1] < _MIN_LEADING_FRACTION * height:
        return [box]
    boundary = box.top + float(bands[0, 1] + bands[1, 0]) / 2
    return [box._replace(bottom=boundary), box._replace(top=boundary)]


def find_static_columns(previous_grey: np.ndarray, grey: np.ndarray) -> tuple[int, int] | None:
    """Return the start and end columns of a line image without the changing field at one of its ends.

    The field is separated at the nearest wide gap between glyphs. Return None if nothing differs from
    `previous_grey`, or if the change is not confined to one end.
    """
    width = grey.shape[1]
    previous_edges, edges = (cv2.Sobel(image, cv2.CV_32F, 1, 0) for image in (previous_grey, grey))
    edge_strengths = np.abs(edges).mean(axis=0)
    # A moving background changes the contrast of static glyphs, but by a fraction of their edge strength.
    min_changes = np.maximum(_MIN_COLUMN_EDGE_CHANGE, 0.5 * edge_strengths)
    changed_columns = np.flatnonzero(np.abs(edges - previous_edges).mean(axis=0) > min_changes)
    if not changed_columns.size or np.ptp(changed_columns) > _MAX_CHANGED_WIDTH_FRACTION * width:
        return None
    is_gap = edge_strengths < _MAX_GAP_EDGE_FRACTION * edge_strengths.mean()
    gaps = find_runs(is_gap)
    is_at_right = changed_columns.mean() > width / 2
    gaps = gaps[(gaps[:, 0] > 0) & (gaps[:, 1] < width)]
    gaps = (
        gaps[gaps[:, 0] < changed_columns[0]] if is_at_right else gaps[gaps[:, 1] > changed_columns[-1]][::-1]
    )
    if not gaps.size:
        return None
    gap_widths = gaps[:, 1] - gaps[:, 0]
    column = int(gaps[gap_widths >= _MIN_GAP_WIDTH_FRACTION * gap_widths.max()][-1].mean())
    return (0, column) if is_at_right else (column, width)
