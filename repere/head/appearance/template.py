"""Template matching of the head and shoulders, which locates a person whose face is not detected."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from repere.core.geometry import Box

_THUMBNAIL_SIDE_PIXELS = 320
_FACE_SIDE_PIXELS = 16  # in a template
# Left, top, right and bottom, in template pixels from the centre of the face.
_TEMPLATE_EXTENT = np.array([-12, -12, 12, 16])
_SEARCH_RADIUS_PIXELS = 6
_MIN_CORRELATION = 0.65
_MAX_MEAN_DIFFERENCE_LEVELS = 30.0  # Correlation ignores contrast, so it alone would follow a fade.


def make_thumbnail(rgb: np.ndarray) -> np.ndarray:
    """Return `rgb` at the low resolution that templates are matched in."""
    while max(rgb.shape[:2]) > 1.5 * _THUMBNAIL_SIDE_PIXELS and min(rgb.shape[:2]) > 1:
        rgb = cv2.resize(rgb, None, fx=0.5, fy=0.5)  # At this scale, bilinear interpolation averages areas.
    return rgb


@dataclass(frozen=True)
class HeadTemplate:
    """The head and shoulders around one detection. Boxes are in fractions of the frame."""

    pixels: np.ndarray  # (height, width, 3) uint8

    @classmethod
    def from_thumbnail(cls, thumbnail: np.ndarray, box: Box) -> Self:
        """Return the template of the face at `box` in `thumbnail`."""
        return cls(_crop_around(thumbnail, box, 0))

    def locate(self, thumbnail: np.ndarray, box: Box) -> Box | None:
        """Return `box` moved to the best nearby match in `thumbnail`, or None if there is no match."""
        window = _crop_around(thumbnail, box, _SEARCH_RADIUS_PIXELS)
        _, correlation, _, (x, y) = cv2.minMaxLoc(
            cv2.matchTemplate(window, self.pixels, cv2.TM_CCOEFF_NORMED)
        )
        height, width = self.pixels.shape[:2]
        difference = cv2.absdiff(window[y : y + height, x : x + width], self.pixels).mean()
        if correlation < _MIN_CORRELATION or difference > _MAX_MEAN_DIFFERENCE_LEVELS:
            return None
        moved = box.translate(
            (x - _SEARCH_RADIUS_PIXELS) * box.width / _FACE_SIDE_PIXELS,
            (y - _SEARCH_RADIUS_PIXELS) * box.height / _FACE_SIDE_PIXELS,
        )
        is_in_frame = 0 < moved.left + moved.right < 2 and 0 < moved.top + moved.bottom < 2
        return moved if is_in_frame else None


def _crop_around(thumbnail: np.ndarray, box: Box, margin_pixels: int) -> np.ndarray:
    """Return the template region of the face at `box`, enlarged by `margin_pixels` of the template."""
    pixel_box = box.scale(*thumbnail.shape[1::-1])
    left, top, right, bottom = _TEMPLATE_EXTENT + margin_pixels * np.array([-1, -1, 1, 1])
    x_step, y_step = pixel_box.width / _FACE_SIDE_PIXELS, pixel_box.height / _FACE_SIDE_PIXELS
    transform = np.array(  # from a crop at twice the resolution, which is then halved to anti-alias it
        [
            [x_step / 2, 0, (pixel_box.left + pixel_box.right) / 2 + left * x_step],
            [0, y_step / 2, (pixel_box.top + pixel_box.bottom) / 2 + top * y_step],
        ]
    )
    crop = cv2.warpAffine(
        thumbnail,
        transform,
        (2 * int(right - left), 2 * int(bottom - top)),
        flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.resize(crop, None, fx=0.5, fy=0.5)
