"""The frames of the debug video: the annotated picture, above a panel with the speakers and the cuts."""

from bisect import bisect_right
from collections.abc import Sequence

import cv2
import numpy as np

from avcore.media.frame import VideoFrame
from repere.core.geometry import Box
from repere.core.result import Result
from repere.pipeline.debug_video.labels import render_label
from repere.pipeline.debug_video.overlays import Colour, Overlay, OverlayTimeline

MAX_SIDE_PIXELS = 1280
_MIN_SIDE_PIXELS = 960  # A smaller picture is enlarged, so that the labels fit.
_MIN_WIDTH_PIXELS = 540
_PROMINENT_FONT_PIXELS, _SMALL_FONT_PIXELS = 15, 11
_PANEL_ROW_PIXELS = 22
_TIMELINE_HEIGHT_PIXELS = 20
_CUT_MARKER_SECONDS = 0.3
_BLACK: Colour = (0, 0, 0)
_WHITE: Colour = (255, 255, 255)
_CUT_COLOUR: Colour = (255, 70, 70)
_MASK_COLOUR: Colour = (45, 45, 45)


class FrameRenderer:
    """Draws `result` on frames of its video, whose first frame has `source_size_pixels`; None for audio."""

    def __init__(self, result: Result, source_size_pixels: tuple[int, int] | None) -> None:
        self._overlays = OverlayTimeline(result)
        self._cut_times = sorted(result.analysis.cut_times)
        self._duration_seconds = max(result.duration, 0.1)
        self._width, self._picture_height = _compute_picture_size(source_size_pixels)
        self._timeline = self._render_timeline()

    @property
    def size_pixels(self) -> tuple[int, int]:
        """The width and the height of a rendered frame. Both are even."""
        return self._width, self._picture_height + 2 * _PANEL_ROW_PIXELS + _TIMELINE_HEIGHT_PIXELS

    def render_picture(self, frame: VideoFrame | None) -> np.ndarray:
        """Return `frame` with its masks and overlays, as a (height, width, 3) image; black for None."""
        size = self._width, self._picture_height
        if frame is None:
            return np.zeros((size[1], size[0], 3), np.uint8)
        picture = cv2.resize(frame.rgb, size, interpolation=cv2.INTER_LINEAR)
        for mask in self._overlays.get_masks(frame.time_seconds):
            picture[mask.scale(*size).to_slices()] = _MASK_COLOUR
        _draw_overlays(picture, self._overlays.get_overlays(frame.time_seconds))
        if self._is_after_cut(frame.time_seconds):
            cv2.rectangle(picture, (0, 0), size, _CUT_COLOUR, 8)
        return picture

    def render_panel(self, time_seconds: float) -> np.ndarray:
        """Return the time, the shot, the speakers and the timeline at `time_seconds`, as an RGB image."""
        status = [(f"{time_seconds:.1f} s", _WHITE)]
        if self._picture_height:
            status.append((f"shot {bisect_right(self._cut_times, time_seconds) + 1}", _WHITE))
        if self._overlays.is_redacted:
            status.append(("text masked: a person is hidden", _WHITE))
        if self._is_after_cut(time_seconds):
            status.append(("CUT", _CUT_COLOUR))
        speakers = [("speaks:", _WHITE), *self._overlays.get_speakers(time_seconds)]
        timeline = self._timeline.copy()
        playhead_x = self._get_timeline_x(time_seconds)
        cv2.line(timeline, (playhead_x, 0), (playhead_x, _TIMELINE_HEIGHT_PIXELS), _WHITE, 2)
        return np.vstack([self._render_row(status), self._render_row(speakers), timeline])

    def _render_row(self, texts: Sequence[tuple[str, Colour]]) -> np.ndarray:
        row, left = np.zeros((_PANEL_ROW_PIXELS, self._width, 3), np.uint8), 4
        for text, colour in texts:
            label = render_label((text,), colour, _PROMINENT_FONT_PIXELS)
            _paste_label(row, label, left, 2)
            left += label.shape[1] + _PROMINENT_FONT_PIXELS
        return row

    def _render_timeline(self) -> np.ndarray:
        timeline = np.zeros((_TIMELINE_HEIGHT_PIXELS, self._width, 3), np.uint8)
        for cut_seconds in self._cut_times:
            timeline[:6, self._get_timeline_x(cut_seconds)] = _CUT_COLOUR
        for span, speaker in sorted(self._overlays.get_turns(), key=lambda turn: -turn[0].duration):
            timeline[8:, self._get_timeline_x(span.start) : self._get_timeline_x(span.end) + 1] = (
                speaker.colour
            )
        return timeline

    def _get_timeline_x(self, time_seconds: float) -> int:
        return round(min(max(time_seconds / self._duration_seconds, 0), 1) * (self._width - 1))

    def _is_after_cut(self, time_seconds: float) -> bool:
        cut_count = bisect_right(self._cut_times, time_seconds)
        return cut_count > 0 and time_seconds - self._cut_times[cut_count - 1] < _CUT_MARKER_SECONDS


def _compute_picture_size(source_size_pixels: tuple[int, int] | None) -> tuple[int, int]:
    if source_size_pixels is None:
        return _MIN_SIDE_PIXELS, 0
    width, height = source_size_pixels
    scale = max(1, _MIN_SIDE_PIXELS / max(width, height))
    return max(2 * round(scale * width / 2), _MIN_WIDTH_PIXELS), max(2 * round(scale * height / 2), 2)


def _draw_overlays(picture: np.ndarray, overlays: Sequence[Overlay]) -> None:
    """Draw `overlays` on `picture`. The earlier ones choose their label's position first, and are on top."""
    height, width = picture.shape[:2]
    boxes = [overlay.box.scale(width, height) for overlay in overlays]
    occupied_boxes, positioned_labels = list(boxes), []
    for overlay, box in zip(overlays, boxes, strict=True):
        left, top, right, bottom = map(round, box)
        # The black edge keeps the box visible on a background of its own colour.
        cv2.rectangle(picture, (left - 1, top - 1), (right + 1, bottom + 1), _BLACK, 1 + overlay.is_prominent)
        cv2.rectangle(picture, (left, top), (right, bottom), overlay.colour, 1 + overlay.is_prominent)
        font_pixels = _PROMINENT_FONT_PIXELS if overlay.is_prominent else _SMALL_FONT_PIXELS
        label = render_label(overlay.lines, overlay.colour, font_pixels)
        label_box = _select_label_box(box, label.shape[1], label.shape[0], occupied_boxes, width, height)
        occupied_boxes.append(label_box)
        positioned_labels.append((label, round(label_box.left), round(label_box.top)))
    for label, left, top in reversed(positioned_labels):
        _paste_label(picture, label, left, top)


def _select_label_box(
    box: Box, width: int, height: int, occupied_boxes: Sequence[Box], frame_width: int, frame_height: int
) -> Box:
    """Return the `width` by `height` box next to `box` that overlaps `occupied_boxes` the least."""
    corners = (
        (box.left, box.top - height - 1),
        (box.left, box.bottom + 2),
        (box.right + 2, box.top),
        (box.left - width - 2, box.top),
    )
    candidates = [
        Box(0, 0, width, height).translate(
            max(0, min(left, frame_width - width)), max(0, min(top, frame_height - height))
        )
        for left, top in corners
    ]
    return min(candidates, key=lambda candidate: sum(map(candidate.get_overlap_area, occupied_boxes)))


def _paste_label(image: np.ndarray, label: np.ndarray, left: int, top: int) -> None:
    """Draw `label` on `image` over a darkened background, clipped at the right and the bottom."""
    region = image[top : top + label.shape[0], left : left + label.shape[1]]
    np.maximum(region // 4, label[: region.shape[0], : region.shape[1]], out=region)
