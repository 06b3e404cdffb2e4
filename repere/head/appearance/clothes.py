"""Colour histograms of a person's clothes."""

from itertools import product

import cv2
import numpy as np

from repere.core.geometry import Box

# In face widths from the centre of the face, and in face heights from its top.
_TORSO_REGION = Box(-0.9, 1.2, 0.9, 2.2)
_MAX_BOTTOM_FRACTION = 0.82  # of the frame; captions, which are alike for everybody, lie below
_MIN_VISIBLE_FRACTION = 0.2  # of the torso region
_SAMPLE_SIDE_PIXELS = 24
# Bin centres in CIELAB. Those of chroma are denser near grey, where most clothes are.
_CHROMA_CENTRES = (-45, -20, -7, 0, 7, 20, 45)
_BIN_CENTRES = ((5, 22, 42, 65, 90), _CHROMA_CENTRES, _CHROMA_CENTRES)
_SUIT_BIN_WEIGHT = 0.85  # Black, charcoal and navy are so common that a match in them is weaker evidence.
_BIN_WEIGHTS = np.array(
    [
        _SUIT_BIN_WEIGHT if lightness <= 22 and abs(green_red) <= 7 and -20 <= blue_yellow <= 7 else 1.0
        for lightness, green_red, blue_yellow in product(*_BIN_CENTRES)
    ],
    np.float32,
)
BIN_COUNT = len(_BIN_WEIGHTS)


def describe_clothes(rgb: np.ndarray, box: Box) -> np.ndarray:
    """Return the CIELAB histogram (bins,) of the torso below the face at `box`, in fractions of `rgb`.

    It sums to 1, or to 0 if the torso is outside the frame. Pixels are interpolated trilinearly between bins.
    """
    region = _TORSO_REGION.scale(box.width, box.height).translate((box.left + box.right) / 2, box.top)
    visible = Box(*np.clip(region, 0, [1, _MAX_BOTTOM_FRACTION, 1, _MAX_BOTTOM_FRACTION]))
    pixels = rgb[visible.scale(*rgb.shape[1::-1]).to_slices()]
    if not pixels.size or visible.area < _MIN_VISIBLE_FRACTION * region.area:
        return np.zeros(BIN_COUNT, np.float32)
    sample = cv2.resize(pixels, (_SAMPLE_SIDE_PIXELS, _SAMPLE_SIDE_PIXELS)).astype(np.float32) / 255
    channels = cv2.cvtColor(sample, cv2.COLOR_RGB2Lab).reshape(-1, 3).T
    lightness, green_red, blue_yellow = map(_compute_bin_memberships, channels, _BIN_CENTRES, strict=True)
    chroma = (green_red[:, :, None] * blue_yellow[:, None]).reshape(len(lightness), -1)
    return ((lightness.T @ chroma).ravel() / len(lightness)).astype(np.float32)


def embed_clothes(histograms: np.ndarray) -> np.ndarray:
    """Return vectors whose dot product is the weighted Bhattacharyya coefficient of two `histograms`.

    `histograms` (..., bins) need not be normalised. An empty one gives a zero vector.
    """
    return np.sqrt(_BIN_WEIGHTS * histograms / histograms.sum(axis=-1, keepdims=True).clip(1e-9))


def _compute_bin_memberships(values: np.ndarray, centres: tuple[int, ...]) -> np.ndarray:
    """Return the linear interpolation weights (values, centres) of `values` between `centres`."""
    indices = np.arange(len(centres))
    return (1 - np.abs(np.interp(values, centres, indices)[:, None] - indices)).clip(0)
