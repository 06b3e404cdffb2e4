"""Decoded video frames and basic image operations."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

_JPEG_QUALITY = 85


@dataclass(frozen=True)
class VideoFrame:
    """A frame as it is displayed: upright, with square pixels."""

    time_seconds: float
    rgb: np.ndarray  # (height, width, 3) uint8

    @cached_property
    def grey(self) -> np.ndarray:
        """The (height, width) uint8 greyscale image."""
        return cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)

    @property
    def size_pixels(self) -> tuple[int, int]:
        """The width and the height."""
        return self.rgb.shape[1], self.rgb.shape[0]


def downscale_image(image: np.ndarray, max_side_pixels: int) -> np.ndarray:
    """Return `image` with its longer side reduced to `max_side_pixels`, or unchanged if it is not longer."""
    height, width = image.shape[:2]
    scale = max_side_pixels / max(height, width)
    if scale >= 1:
        return image
    size = max(1, round(width * scale)), max(1, round(height * scale))
    # Down to a scale of 0.5, bilinear interpolation also reads every pixel, and is several times faster.
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR)


def encode_jpeg(rgb: np.ndarray) -> bytes:
    """Return the (height, width, 3) uint8 image `rgb` as a JPEG file."""
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    _, encoded = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return encoded.tobytes()
