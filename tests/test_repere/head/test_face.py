"""Face alignment."""

import numpy as np

from repere.core.geometry import Box
from repere.head.face import CANONICAL_LANDMARKS, Face


def test_alignment_inverts_a_rotation_and_a_scaling():
    landmarks = CANONICAL_LANDMARKS @ (90 * np.array([[0.8, 0.6], [-0.6, 0.8]])) + [200, 30]
    transform = Face(Box(0, 0, 1, 1), landmarks, 1).compute_alignment(150)
    np.testing.assert_allclose(landmarks @ transform[:, :2].T + transform[:, 2], CANONICAL_LANDMARKS * 150)
