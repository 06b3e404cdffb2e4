"""The paper's face descriptors (section 3.2): block DCT for H1 and HC, and HOG at nine landmarks for H2."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.fft import dctn

from repere.core.analysis import Sample
from repere.head.base import STILL_IMAGE_SPAN
from repere.head.face import Face

DCT_COLUMNS, HOG_COLUMNS = np.s_[..., :320], np.s_[..., 320:]  # of a descriptor

_DCT_SIDE_PIXELS = 64
_DCT_MARGIN_FRACTION = -0.1
_DCT_BLOCK_PIXELS = 8
# Rows and columns of the zigzag scan. It omits the DC coefficient, which mostly encodes the illumination.
_ZIGZAG_INDICES = [0, 1, 2, 1, 0], [1, 0, 0, 1, 2]
_HOG_SIDE_PIXELS = 96
_HOG_CELLS_PER_SIDE = 7
_HOG_CELL_PIXELS = 4
_HOG_BIN_COUNT = 10
_L2_HYS_CLIP = 0.2


class DctHogEncoder:
    """A `FaceEncoder` whose vectors are those of `compute_descriptor`."""

    def encode_faces(self, faces: Sequence[Face], rgb: np.ndarray) -> np.ndarray:
        """Return the descriptors (faces, 4730) of `faces` in `rgb`."""
        return np.stack([compute_descriptor(face, rgb) for face in faces]) if faces else np.zeros((0, 0))

    def extract_sample(self, face: Face, rgb: np.ndarray) -> Sample:
        """Return a sample whose only view is the descriptor of `face` in `rgb`."""
        return Sample(STILL_IMAGE_SPAN, self.encode_faces([face], rgb))


def compute_descriptor(face: Face, rgb: np.ndarray) -> np.ndarray:
    """Return the float16 descriptor of `face` in `rgb`: 64 x 5 DCT values, then 9 x 490 HOG values."""
    dct_crop, hog_crop = (
        cv2.cvtColor(face.crop(rgb, side_pixels, margin), cv2.COLOR_RGB2GRAY).astype(np.float32)
        for side_pixels, margin in ((_DCT_SIDE_PIXELS, _DCT_MARGIN_FRACTION), (_HOG_SIDE_PIXELS, 0.0))
    )
    landmarks = np.column_stack([face.landmarks, np.ones(5)]) @ face.compute_alignment(_HOG_SIDE_PIXELS).T
    patch_size = (_HOG_CELLS_PER_SIDE * _HOG_CELL_PIXELS,) * 2
    patches = [
        cv2.getRectSubPix(hog_crop, patch_size, centre)
        for centre in estimate_nine_landmarks(landmarks).tolist()
    ]
    descriptor = np.concatenate([compute_block_dct(dct_crop), compute_hog(np.stack(patches))], axis=None)
    return descriptor.astype(np.float16)


def compute_block_dct(grey: np.ndarray) -> np.ndarray:
    """Return the five lowest AC coefficients of each 8 x 8 block of `grey`, at unit length: (blocks, 5)."""
    side = _DCT_BLOCK_PIXELS
    blocks = grey.reshape(len(grey) // side, side, -1, side).swapaxes(1, 2).reshape(-1, side, side)
    return _normalize_rows(dctn(blocks, axes=(1, 2), norm="ortho")[:, *_ZIGZAG_INDICES])


def estimate_nine_landmarks(landmarks: np.ndarray) -> np.ndarray:
    """Return the eye corners, the nostrils, the nose tip and the mouth corners from five `landmarks`."""
    left_eye, right_eye, nose = landmarks[:3]
    half_width = 0.22 * (right_eye - left_eye)  # of an eye and of the nose, as a vector along the eye line
    nose_base = nose + 0.4 * np.array([-half_width[1], half_width[0]])
    corners = [centre + sign * half_width for centre in (left_eye, right_eye, nose_base) for sign in (-1, 1)]
    return np.array([*corners, *landmarks[2:]])


def compute_hog(patches: np.ndarray) -> np.ndarray:
    """Return 7 x 7 cells of 10 orientations for each of `patches`, as one L2-Hys block: (patches, 490)."""
    y_gradients, x_gradients = np.zeros((2, *patches.shape))
    y_gradients[:, 1:-1] = patches[:, 2:] - patches[:, :-2]
    x_gradients[:, :, 1:-1] = patches[..., 2:] - patches[..., :-2]
    angles_degrees = np.degrees(np.arctan2(y_gradients, x_gradients)) % 180
    orientations = (angles_degrees // (180 / _HOG_BIN_COUNT)).astype(int) % _HOG_BIN_COUNT
    patch_indices, rows, columns = np.indices(patches.shape)
    cell_rows = patch_indices * _HOG_CELLS_PER_SIDE + rows // _HOG_CELL_PIXELS
    cell_indices = cell_rows * _HOG_CELLS_PER_SIDE + columns // _HOG_CELL_PIXELS
    histograms = np.bincount(
        (cell_indices * _HOG_BIN_COUNT + orientations).ravel(),
        np.hypot(y_gradients, x_gradients).ravel(),
        len(patches) * _HOG_CELLS_PER_SIDE**2 * _HOG_BIN_COUNT,
    )
    return _normalize_rows(_normalize_rows(histograms.reshape(len(patches), -1)).clip(max=_L2_HYS_CLIP))


def _normalize_rows(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
