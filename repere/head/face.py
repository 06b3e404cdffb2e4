"""A detected face, and its alignment to a canonical pose."""

from dataclasses import dataclass

import cv2
import numpy as np

from avcore.media.frame import downscale_image, encode_jpeg
from repere.core.geometry import Box

# The two eyes, the nose and the two mouth corners in an aligned face of side 1.
CANONICAL_LANDMARKS = (
    np.array([(47.9, 46.0), (102.2, 45.8), (75.2, 78.1), (50.9, 105.9), (98.9, 105.8)]) / 150
)

_MAX_OVERSAMPLING = 4
_PORTRAIT_SIDE_PIXELS = 96
_PORTRAIT_MARGIN_FRACTION = 0.3
_MAX_QUALITY_PENALTY = 0.1  # for size, and again for pose
_MIN_UNPENALISED_HEIGHT_PIXELS = 48
_MIN_UNPENALISED_FRONTALITY = 0.7


@dataclass(frozen=True)
class Face:
    """A face in one image."""

    box: Box  # in pixels
    landmarks: np.ndarray  # (5, 2) in pixels, ordered as CANONICAL_LANDMARKS
    score: float  # the detector's probability

    @property
    def frontality(self) -> float:
        """1 when the nose is equally far from both eyes, decreasing to 0 in profile."""
        eye_distances = np.linalg.norm(self.landmarks[:2] - self.landmarks[2], axis=1)
        return float(min(eye_distances) / max(*eye_distances, 1e-6))

    @property
    def quality_penalty(self) -> float:
        """A term added to squared embedding distances, since small faces and profiles all embed similarly."""
        size_deficit = max(0.0, 1 - self.box.height / _MIN_UNPENALISED_HEIGHT_PIXELS)
        pose_deficit = max(0.0, 1 - self.frontality / _MIN_UNPENALISED_FRONTALITY)
        return _MAX_QUALITY_PENALTY * size_deficit + _MAX_QUALITY_PENALTY * pose_deficit

    def translate(self, x_pixels: float, y_pixels: float) -> Face:
        """Return this face moved right by `x_pixels` and down by `y_pixels`."""
        landmarks = self.landmarks + np.array([x_pixels, y_pixels])
        return Face(self.box.translate(x_pixels, y_pixels), landmarks, self.score)

    def compute_alignment(self, side_pixels: int, margin: float = 0.0) -> np.ndarray:
        """Return the least-squares similarity transform (2, 3) from the image to an upright square crop.

        The crop measures `side_pixels`, including a `margin` on each side as a fraction of the face size.
        """
        # With points as complex numbers, a rotation with a scaling is one multiplication.
        source = self.landmarks @ [1, 1j]
        target = (CANONICAL_LANDMARKS + margin) @ [1, 1j] * side_pixels / (1 + 2 * margin)
        centred = source - source.mean()
        factor = np.vdot(centred, target - target.mean()) / np.vdot(centred, centred)
        offset = target.mean() - factor * source.mean()
        return np.array([[factor.real, -factor.imag, offset.real], [factor.imag, factor.real, offset.imag]])

    def crop(self, image: np.ndarray, side_pixels: int, margin: float = 0.0) -> np.ndarray:
        """Return the aligned face in `image`; `side_pixels` and `margin` are as in `compute_alignment`."""
        # warpAffine does not anti-alias, so a large face is warped at a higher resolution and downscaled.
        oversampling = int(np.clip(self.box.height * (1 + 2 * margin) / side_pixels, 1, _MAX_OVERSAMPLING))
        warp_side_pixels = side_pixels * oversampling
        warped = cv2.warpAffine(
            image,
            self.compute_alignment(warp_side_pixels, margin),
            (warp_side_pixels, warp_side_pixels),
            borderMode=cv2.BORDER_REPLICATE,
        )
        return downscale_image(warped, side_pixels)

    def render_portrait(self, rgb: np.ndarray) -> bytes:
        """Return a JPEG thumbnail of this face in `rgb`."""
        return encode_jpeg(self.crop(rgb, _PORTRAIT_SIDE_PIXELS, _PORTRAIT_MARGIN_FRACTION))

    def get_relative_box(self, frame_size_pixels: tuple[int, int]) -> np.ndarray:
        """Return the box as fractions of `frame_size_pixels` (width, height), clipped to the frame."""
        width, height = frame_size_pixels
        return np.clip(self.box.scale(1 / width, 1 / height), 0, 1)
