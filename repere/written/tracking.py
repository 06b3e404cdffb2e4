"""Tracking of overlaid text: a line is detected once, followed by its edges, and recognized when it ends."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from pyannote.core import Segment
from rapidfuzz.distance import Levenshtein

from avcore.media.frame import VideoFrame, downscale_image, encode_jpeg
from repere.core.geometry import Box
from repere.written.change_detection import TextChangeDetector
from repere.written.ocr.base import OcrEngine, OcrResult, has_line_shape
from repere.written.ocr.scripts import LineReading, ScriptReader
from repere.written.overlay.appearance import (
    Appearance,
    estimate_background,
    estimate_drift,
    find_static_columns,
    is_blank_frame,
    split_stacked_lines,
)

CLOCK_PATTERN = re.compile(r"(?<![\w:])\d{1,2}(?::\d\d){1,2}(?:[:;.]\d{1,3})?(?: ?[AP]M\b)?(?![\w:])")
MAX_OVERLAY_DRIFT_PIXELS = 0.2  # between samples

_UPDATE_INTERVAL_SECONDS = 0.2  # between updates of the active tracks
_DETECTION_INTERVAL_SECONDS = 0.4
_HISTORY_FRAME_COUNT = 6  # searched backwards for the start of a detected line
_DETECTION_SIDE_PIXELS = 960  # Regions are downscaled as if the frame's longer side had this length.
_MIN_DETECTION_SIDE_PIXELS = 512  # They are enlarged to this one; otherwise the detector merges small lines.

# Correlations of edge templates.
_MIN_TRACKING_CORRELATION = 0.55  # to continue a track
_MIN_STATIC_CORRELATION = 0.7  # to start a track
_MIN_BLOCK_ENERGY_FRACTION = 0.3  # of the mean; a weaker block is a gap between words, and is ignored

# Ratios of a line's current contrast to that of its template.
_MIN_TRACKING_CONTRAST_RATIO = 0.25
_MIN_KEYFRAME_CONTRAST_RATIO = 0.85
_FADE_IN_CONTRAST_RATIO = 1.15

_MAX_KEYFRAME_COUNT = 3
_MIN_KEYFRAME_INTERVAL_SECONDS = 0.4
_MAX_REVEAL_SECONDS = 2  # the longest animation that types a line out or wipes it in
_MIN_OCR_CONFIDENCE = 0.7
_CERTAIN_OCR_CONFIDENCE = 0.998  # Other keyframes would give the same text.
_MAX_SAMPLE_COUNT = 8  # crops of a line, at the keyframe interval
_MAX_SMALL_HEIGHT_PIXELS = 16
# For a line to be evidence of a script. Handwriting and signs, which are often illegible, are higher.
_MIN_OVERLAY_SECONDS = 1.0
_MIN_OVERLAY_Y_FRACTION = 0.6
_SCRIPT_BATCH_LINE_COUNT = 128
_DEFAULT_APPEARANCE = Appearance()


@dataclass(frozen=True)
class TextLine:
    """A recognized line of overlaid text. `box` is in fractions of the frame."""

    span: Segment
    box: Box
    text: str
    confidence: float
    frame_jpeg: bytes  # the whole frame; empty unless the line is a candidate for a name
    appearance: Appearance = _DEFAULT_APPEARANCE


class EdgeTemplate:
    """The vertical edges of `frame` inside `box`, which depend on the text and little on its background."""

    def __init__(self, frame: VideoFrame, box: Box) -> None:
        self._edges = cv2.Sobel(frame.grey[box.to_slices()], cv2.CV_32F, 1, 0)
        height, width = self._edges.shape
        block_count = max(1, width // (2 * height))
        self._block_starts = np.linspace(0, width, block_count, endpoint=False).astype(int)
        self._block_energies = self._compute_block_products(self)
        self.contrast = float(np.sqrt(self._block_energies.sum()))

    def compute_correlation(self, other: EdgeTemplate) -> float:
        """Return the lowest correlation with `other` over horizontal blocks, to detect one changed word."""
        energies = self._block_energies
        correlations = self._compute_block_products(other) / np.sqrt(energies * other._block_energies + 1)
        return float(correlations[energies >= _MIN_BLOCK_ENERGY_FRACTION * energies.mean()].min())

    def _compute_block_products(self, other: EdgeTemplate) -> np.ndarray:
        return np.add.reduceat(np.einsum("ij,ij->j", self._edges, other._edges), self._block_starts)


@dataclass(eq=False)
class _TextTrack:
    box: Box  # in pixels
    start_seconds: float
    template: EdgeTemplate
    keyframes: list[VideoFrame] = field(default_factory=list)  # the frames to run recognition on
    borders_clock: bool = False  # Detections that include the clock must not extend the box.
    samples: list[np.ndarray] = field(default_factory=list)  # RGB crops, to average and to measure drift
    last_sample_seconds: float = -np.inf

    def match_frame(self, frame: VideoFrame) -> bool:
        """Return whether the line is visible in `frame`, and if so update the template and keyframes."""
        template = EdgeTemplate(frame, self.box)
        contrast_ratio = template.contrast / max(self.template.contrast, 1)
        if (
            contrast_ratio < _MIN_TRACKING_CONTRAST_RATIO
            or self.template.compute_correlation(template) < _MIN_TRACKING_CORRELATION
        ):
            return False
        if contrast_ratio > _FADE_IN_CONTRAST_RATIO:
            self.template, self.keyframes, self.samples = template, [frame], []
        elif (
            contrast_ratio > _MIN_KEYFRAME_CONTRAST_RATIO
            and len(self.keyframes) < _MAX_KEYFRAME_COUNT
            and frame.time_seconds - self.keyframes[-1].time_seconds >= _MIN_KEYFRAME_INTERVAL_SECONDS
        ):
            self.keyframes.append(frame)
        if contrast_ratio > _MIN_KEYFRAME_CONTRAST_RATIO:
            self.add_sample(frame)
        return True

    def add_sample(self, frame: VideoFrame) -> None:
        """Store the crop of `frame`, unless the last sample is recent or there are enough."""
        is_due = frame.time_seconds - self.last_sample_seconds >= 0.99 * _MIN_KEYFRAME_INTERVAL_SECONDS
        if not self.samples or (is_due and len(self.samples) < _MAX_SAMPLE_COUNT):
            self.samples.append(frame.rgb[self.box.to_slices()].copy())
            self.last_sample_seconds = frame.time_seconds


class TextTracker:
    """Tracks the static text lines of one video, and recognizes them with `ocr_engine`.

    Lines shorter than `min_duration_seconds` are discarded. A line whose text satisfies `is_candidate` is
    recognized in all its keyframes, unless the first result is certain, and keeps a JPEG of the frame.
    `script_reader` corrects the results for scripts that `ocr_engine` cannot read.
    """

    def __init__(
        self,
        ocr_engine: OcrEngine,
        min_duration_seconds: float,
        is_candidate: Callable[[str], bool],
        script_reader: ScriptReader | None = None,
    ) -> None:
        self._script_reader = script_reader
        self._pending_lines: list[tuple[TextLine, LineReading]] = []
        self._ocr_engine = ocr_engine
        self._min_duration_seconds = min_duration_seconds
        self._is_candidate = is_candidate
        self._history: deque[VideoFrame] = deque(maxlen=_HISTORY_FRAME_COUNT)
        self._change_detector: TextChangeDetector | None = None
        self._active_tracks: list[_TextTrack] = []
        self._lines: list[TextLine] = []
        self._last_detection_seconds = -np.inf

    @property
    def unread_scripts(self) -> list[str]:
        """The scripts that no recognizer could read. Complete after `finish`."""
        return self._script_reader.unread_scripts if self._script_reader else []

    def process_frame(self, frame: VideoFrame) -> None:
        """Advance to `frame`. Frames must be in order of time; a change of size ends every track."""
        if self._change_detector is None or self._history[-1].size_pixels != frame.size_pixels:
            self._close_tracks(self._active_tracks, frame.time_seconds)
            self._history.clear()
            self._history.append(frame)
            self._change_detector = TextChangeDetector(frame.grey)
        previous_seconds = self._history[-1].time_seconds
        if frame.time_seconds - previous_seconds < 0.99 * _UPDATE_INTERVAL_SECONDS:
            return
        lost_tracks = [track for track in self._active_tracks if not track.match_frame(frame)]
        self._close_tracks(lost_tracks, (previous_seconds + frame.time_seconds) / 2)
        for track in lost_tracks:
            self._change_detector.invalidate_region(track.box)
        self._change_detector.add_frame(frame.grey)
        if frame.time_seconds - self._last_detection_seconds >= _DETECTION_INTERVAL_SECONDS:
            for region in self._change_detector.pop_changed_regions():
                self._last_detection_seconds = frame.time_seconds
                self._detect_lines(frame, region)
        self._history.append(frame)

    def finish(self, end_seconds: float) -> list[TextLine]:
        """End the active tracks at `end_seconds`, and return all lines in order of time.

        A line in a script that could not be read has no text.
        """
        self._close_tracks(self._active_tracks, end_seconds)
        self._flush_pending_lines()
        return sorted(self._lines, key=lambda line: (line.span, line.box))

    def _detect_lines(self, frame: VideoFrame, region: Box) -> None:
        """Start tracks for the lines in `region` of `frame`.

        A line that the region crops vertically is ignored. One that it crops horizontally causes a second
        detection over the full width.
        """
        crop = frame.rgb[region.to_slices()]
        frame_width, frame_height = frame.size_pixels
        image = downscale_image(
            crop, round(max(crop.shape) * _DETECTION_SIDE_PIXELS / max(frame.size_pixels))
        )
        if (factor := _MIN_DETECTION_SIDE_PIXELS / max(frame.size_pixels)) > 1:
            image = cv2.resize(crop, None, None, factor, factor, cv2.INTER_CUBIC)
        image_height, image_width = image.shape[:2]
        scale = crop.shape[1] / image_width
        boxes = [
            box
            for box in self._ocr_engine.detect_lines(image)
            if (region.top <= 0 or box.top >= 1)
            and (region.bottom >= frame_height or box.bottom < image_height - 1)
        ]
        if any(
            (region.left > 0 and box.left < 1)
            or (region.right < frame_width and box.right >= image_width - 1)
            for box in boxes
        ):
            self._detect_lines(frame, Box(0, region.top, frame_width, region.bottom))
        else:
            for box in boxes:
                frame_box = box.scale(scale, scale).translate(region.left, region.top)
                for line_box in split_stacked_lines(frame.grey, frame_box):
                    self._start_track(frame, line_box)

    def _start_track(self, frame: VideoFrame, box: Box, borders_clock: bool = False) -> None:
        """Start a track at `box`, unless the line moves or active tracks already cover its width."""
        overlapping_tracks = [
            track
            for track in self._active_tracks
            if track.box.get_overlap_area(box) > 0.5 * min(track.box.area, box.area)
        ]
        if overlapping_tracks:
            tracked_width = Box.enclose(track.box for track in overlapping_tracks).width
            is_covered = box.width < tracked_width + 0.6 * box.height
            if is_covered or any(track.borders_clock for track in overlapping_tracks):
                return
        if not borders_clock and (static_box := self._exclude_clock(frame, box)):
            self._start_track(frame, static_box, borders_clock=True)
            return
        template = EdgeTemplate(frame, box)
        start_seconds = self._find_start_time(template, box)
        if start_seconds is None:
            return
        # Recent overlapping tracks are prefixes of this line from its reveal animation, not separate lines.
        prefix_tracks = [
            track for track in overlapping_tracks if start_seconds - track.start_seconds < _MAX_REVEAL_SECONDS
        ]
        self._active_tracks = [track for track in self._active_tracks if track not in prefix_tracks]
        self._close_tracks(
            [track for track in overlapping_tracks if track not in prefix_tracks], start_seconds
        )
        start_seconds = min([start_seconds, *(track.start_seconds for track in prefix_tracks)])
        self._active_tracks.append(_TextTrack(box, start_seconds, template, [frame], borders_clock))
        self._active_tracks[-1].add_sample(frame)

    def _exclude_clock(self, frame: VideoFrame, box: Box) -> Box | None:
        """Return `box` without the running clock or timecode at one of its ends, or None if it has none."""
        slices = box.to_slices()
        columns = find_static_columns(self._history[-1].grey[slices], frame.grey[slices])
        if columns is None:
            return None
        static_box = Box(box.left + columns[0], box.top, box.left + columns[1], box.bottom)
        if not has_line_shape(static_box):
            return None
        (result,) = self._ocr_engine.recognize_lines([frame.rgb[slices]])
        return static_box if re.search(r"\d:\d\d", result.text) else None

    def _find_start_time(self, template: EdgeTemplate, box: Box) -> float | None:
        """Return the time in seconds at which `template` appeared in `box`.

        Return None if the previous frame does not match: the text moves, as in a ticker or in the scene.
        """
        history = self._history
        first_index = len(history)
        while (
            first_index
            and template.compute_correlation(EdgeTemplate(history[first_index - 1], box))
            >= _MIN_STATIC_CORRELATION
        ):
            first_index -= 1
        if first_index == len(history):
            return None
        return (history[max(first_index - 1, 0)].time_seconds + history[first_index].time_seconds) / 2

    def _close_tracks(self, tracks: list[_TextTrack], end_seconds: float) -> None:
        self._active_tracks = [track for track in self._active_tracks if track not in tracks]
        for track in tracks:
            if end_seconds - track.start_seconds < self._min_duration_seconds:
                continue
            self._pending_lines.append(self._recognize_track(track, end_seconds))
        if len(self._pending_lines) >= _SCRIPT_BATCH_LINE_COUNT:
            self._flush_pending_lines()

    def _recognize_track(self, track: _TextTrack, end_seconds: float) -> tuple[TextLine, LineReading]:
        slices = track.box.to_slices()
        middle_frame = track.keyframes[len(track.keyframes) // 2]
        image = middle_frame.rgb[slices].copy()
        appearance = Appearance(
            estimate_background(image),
            estimate_drift([cv2.cvtColor(sample, cv2.COLOR_RGB2GRAY) for sample in track.samples]),
            is_small=len(image) <= _MAX_SMALL_HEIGHT_PIXELS,
            is_on_blank_frame=is_blank_frame(middle_frame.grey),
        )
        is_static = appearance.drift_pixels <= MAX_OVERLAY_DRIFT_PIXELS
        if appearance.is_small and is_static:  # The mean has less compression noise and background.
            image = np.mean(track.samples, axis=0).round().astype(np.uint8)
        (result,) = self._ocr_engine.recognize_lines([image])
        if result.confidence < _CERTAIN_OCR_CONFIDENCE and self._is_candidate(result.text):
            other_images = [frame.rgb[slices] for frame in track.keyframes if frame is not middle_frame]
            result = select_consensus([result, *self._ocr_engine.recognize_lines(other_images)])
        width, height = middle_frame.size_pixels
        span, box = Segment(track.start_seconds, end_seconds), track.box.scale(1 / width, 1 / height)
        line = TextLine(span, box, result.text, result.confidence, encode_jpeg(middle_frame.rgb), appearance)
        is_overlay = (
            is_static
            and span.duration >= _MIN_OVERLAY_SECONDS
            and box.center_y > _MIN_OVERLAY_Y_FRACTION
            and not appearance.is_small
        )
        return line, LineReading(image, result, is_overlay)

    def _flush_pending_lines(self) -> None:
        """Move the legible pending lines, and the overlays in an unread script, to the finished lines."""
        readings = [reading for _, reading in self._pending_lines]
        results: list[OcrResult | None] = [reading.result for reading in readings]
        if self._script_reader:
            results = self._script_reader.correct_results(readings)
        for (line, reading), result in zip(self._pending_lines, results, strict=True):
            if result is None:
                if reading.is_overlay:
                    self._lines.append(replace(line, text="", confidence=0.0, frame_jpeg=b""))
            elif result.text and result.confidence >= _MIN_OCR_CONFIDENCE:
                is_candidate = self._is_candidate(CLOCK_PATTERN.sub("", result.text))
                frame_jpeg = line.frame_jpeg if is_candidate else b""
                self._lines.append(
                    replace(line, text=result.text, confidence=result.confidence, frame_jpeg=frame_jpeg)
                )
        self._pending_lines = []


def select_consensus(results: list[OcrResult]) -> OcrResult:
    """Return the medoid of `results` by confidence-weighted edit distance; the most confident on a tie."""

    def compute_total_distance(result: OcrResult) -> float:
        return sum(other.confidence * Levenshtein.distance(result.text, other.text) for other in results)

    return min(results, key=lambda result: (compute_total_distance(result), -result.confidence))
