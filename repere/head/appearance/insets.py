"""Detection of faces that are not in the scene: an interpreter's box, a portrait in a logo, a photograph."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from repere.core.geometry import Box
from repere.head.base import TimedTrack
from repere.head.face import Face

_CROP_SIDE_PIXELS = 64
_CROP_MARGIN_FRACTION = 0.1
_UPPER_FACE = np.s_[12:40, 12:52]  # rows and columns of the crop
_ECC_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4)

_MIN_STILL_RIGIDITY = 0.99  # the median of a track
_MIN_STILL_SHOW_FRACTION = 0.5  # of the face time
_MIN_PHOTOGRAPH_RIGIDITY = 0.995  # the lower quartile of a track
_MIN_PHOTOGRAPH_VIEW_COUNT = 5  # A listener can be motionless for fewer detections.

_MAX_OVERLAY_HEIGHT_FRACTION = 0.16  # of the frame; a guest in a split screen is larger
_MIN_OVERLAY_OFFSET_FRACTION = 0.25  # of the frame's width, from its centre
_MIN_OVERLAY_IOU = 0.3
_MAX_OVERLAY_DISTANCE = 0.55  # between the mean embeddings of two tracks of one overlay
_MIN_OVERLAY_CUT_COUNT = 3
_MIN_OVERLAY_CUT_FRACTION = 0.5  # of the show's cuts
_CONCLUSIVE_OVERLAY_CUT_COUNT = 20
_MIN_OVERLAY_TIME_FRACTION = 0.9  # of the time that this face is seen; a guest is also seen elsewhere
_SAME_FACE_DISTANCE = 0.4
_CUT_MARGIN_SECONDS = 0.3


class RigidityMeter:
    """Measures the affine alignment of the eyes and nose in one track. It is exact for a photograph."""

    def __init__(self) -> None:
        self._reference: np.ndarray | None = None
        self.rigidities: list[float] = []
        """For each view after the first, its correlation with the first after alignment."""

    def add_view(self, face: Face, grey: np.ndarray) -> None:
        """Compare `face` in the greyscale image `grey` with the first view."""
        crop = face.crop(grey, _CROP_SIDE_PIXELS, _CROP_MARGIN_FRACTION)
        if self._reference is None:
            self._reference = crop[_UPPER_FACE]
            return
        warp = np.array([[1, 0, _UPPER_FACE[1].start], [0, 1, _UPPER_FACE[0].start]], np.float32)
        mask = np.ones_like(crop)
        try:
            rigidity, _ = cv2.findTransformECC(
                self._reference, crop, warp, cv2.MOTION_AFFINE, _ECC_CRITERIA, mask, 1
            )
        except cv2.error:  # The alignment diverges for uncorrelated views.
            rigidity = 0.0
        self.rigidities.append(rigidity)


def mark_insets(
    tracks: Sequence[TimedTrack], rigidities: Sequence[Sequence[float]], cut_times: Sequence[float]
) -> list[TimedTrack]:
    """Return `tracks` with `is_inset` set. `rigidities` holds the `RigidityMeter` values of each track.

    In a show that consists mostly of stills, such as a slide show, a still is not an inset. Stills lose their
    `appearance`, since each was taken on another occasion, in other clothes.
    """
    durations = np.array([span.duration for span, _ in tracks])
    is_still = np.array(
        [bool(values) and np.median(values) > _MIN_STILL_RIGIDITY for values in rigidities], bool
    )
    is_overlay = _find_overlays(tracks, np.array(cut_times))
    is_still_show = (
        durations[is_still & ~is_overlay].sum() > _MIN_STILL_SHOW_FRACTION * durations[~is_overlay].sum()
    )
    marked_tracks = []
    for (span, track), values, is_track_overlay in zip(tracks, rigidities, is_overlay, strict=True):
        is_photograph = (
            len(values) >= _MIN_PHOTOGRAPH_VIEW_COUNT and np.quantile(values, 0.25) > _MIN_PHOTOGRAPH_RIGIDITY
        )
        is_inset = bool(is_track_overlay or (is_photograph and not is_still_show))
        appearance = None if is_still_show or is_photograph else track.appearance
        marked_tracks.append((span, replace(track, is_inset=is_inset, appearance=appearance)))
    return marked_tracks


def _find_overlays(tracks: Sequence[TimedTrack], cut_times: np.ndarray) -> np.ndarray:
    """Return whether each of `tracks` is a small face that stays at one side across `cut_times`."""
    is_overlay = np.zeros(len(tracks), bool)
    boxes = [Box(*np.median(track.boxes, axis=0)) for _, track in tracks]
    embeddings = np.array([track.embedding for _, track in tracks])
    durations = np.array([span.duration for span, _ in tracks])
    cut_counts = np.array(
        [
            (
                (cut_times > span.start + _CUT_MARGIN_SECONDS) & (cut_times < span.end - _CUT_MARGIN_SECONDS)
            ).sum()
            for span, _ in tracks
        ]
    )
    min_cut_count = np.clip(
        _MIN_OVERLAY_CUT_FRACTION * len(cut_times), _MIN_OVERLAY_CUT_COUNT, _CONCLUSIVE_OVERLAY_CUT_COUNT
    )
    for index in np.flatnonzero(cut_counts):
        box = boxes[index]
        offset = abs((box.left + box.right) / 2 - 0.5)
        if (
            is_overlay[index]
            or box.height > _MAX_OVERLAY_HEIGHT_FRACTION
            or offset < _MIN_OVERLAY_OFFSET_FRACTION
        ):
            continue
        distances = np.linalg.norm(embeddings - embeddings[index], axis=1)
        is_member = distances < _MAX_OVERLAY_DISTANCE
        is_member[is_member] = [
            box.iou(boxes[other]) > _MIN_OVERLAY_IOU for other in np.flatnonzero(is_member)
        ]
        total_seconds = durations[is_member | (distances < _SAME_FACE_DISTANCE)].sum()
        if (
            cut_counts[is_member].sum() >= min_cut_count
            and durations[is_member].sum() >= _MIN_OVERLAY_TIME_FRACTION * total_seconds
        ):
            is_overlay |= is_member
    return is_overlay
