"""Estimation of the translation and the jaw motion of a face between two frames."""

from dataclasses import dataclass

import cv2
import numpy as np

from repere.head.face import Face

_CROP_SIDE_PIXELS = 64
_CROP_MARGIN_FRACTION = 0.1
# Regions of the aligned crop, as rows and columns.
_EYES_AND_NOSE = np.s_[16:39, 16:48]
_ABOVE_MOUTH = np.s_[30:41, 23:41]
_BELOW_MOUTH = np.s_[45:58, 23:41]


@dataclass(frozen=True)
class FaceMotion:
    """The motion of a face from one frame to the next."""

    face: Face  # at its position in the later frame
    similarity: float  # the normalised cross-correlation of the eyes and nose between the frames
    jaw_motion: float  # downward, in face heights


def estimate_motion(face: Face, previous_grey: np.ndarray, current_grey: np.ndarray) -> FaceMotion:
    """Return the motion of `face` from the greyscale image `previous_grey` to `current_grey`.

    Template matching gives the translation in whole pixels of the crop, and optical flow refines it.
    """
    previous_crop, current_crop = (
        face.crop(grey, _CROP_SIDE_PIXELS, _CROP_MARGIN_FRACTION) for grey in (previous_grey, current_grey)
    )
    correlations = cv2.matchTemplate(current_crop, previous_crop[_EYES_AND_NOSE], cv2.TM_CCOEFF_NORMED)
    _, similarity, _, (match_x, match_y) = cv2.minMaxLoc(correlations)
    crop_to_image = np.linalg.inv(face.compute_alignment(_CROP_SIDE_PIXELS, _CROP_MARGIN_FRACTION)[:, :2])
    if any(offset := [match_x - _EYES_AND_NOSE[1].start, match_y - _EYES_AND_NOSE[0].start]):
        face = face.translate(*crop_to_image @ offset)
        current_crop = face.crop(current_grey, _CROP_SIDE_PIXELS, _CROP_MARGIN_FRACTION)
    flow = cv2.calcOpticalFlowFarneback(
        previous_crop,
        current_crop,
        None,
        pyr_scale=0.5,
        levels=1,
        winsize=7,
        iterations=2,
        poly_n=5,
        poly_sigma=1.1,
        flags=0,
    )
    face = face.translate(*crop_to_image @ np.median(flow[_EYES_AND_NOSE], axis=(0, 1)))
    jaw_pixels = flow[_BELOW_MOUTH][..., 1].mean() - flow[_ABOVE_MOUTH][..., 1].mean()
    return FaceMotion(face, similarity, float(jaw_pixels) / _CROP_SIDE_PIXELS)
