"""The DCT and HOG descriptors, against OpenCV and scikit-image."""

import cv2
import numpy as np
from skimage.feature import hog

from repere.head.detection import FaceDetector
from repere.head.paper.descriptors import compute_block_dct, compute_descriptor, compute_hog


def test_block_dct_matches_opencv():
    grey = np.random.default_rng(0).random((64, 64))
    expected = cv2.dct(grey[8:16, 24:32].copy())[[0, 1, 2, 1, 0], [1, 0, 0, 1, 2]]
    np.testing.assert_allclose(compute_block_dct(grey)[11], expected / np.linalg.norm(expected), atol=1e-9)


def test_hog_matches_scikit_image():
    patches = np.random.default_rng(0).random((3, 28, 28))
    expected = [hog(patch, 10, (4, 4), (7, 7), "L2-Hys") for patch in patches]
    np.testing.assert_allclose(compute_hog(patches), expected, atol=1e-5)


def test_descriptor_has_the_dimensions_in_the_paper(split_screen):
    face = FaceDetector(0.1, "cpu").detect_faces(split_screen)[0]
    assert compute_descriptor(face, split_screen).shape == (64 * 5 + 9 * 490,)
