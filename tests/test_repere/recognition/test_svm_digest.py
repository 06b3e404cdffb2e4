"""The key under which a gallery stores its SVMs."""

import numpy as np

from repere.recognition.svm import SvmProblem


def test_the_digest_is_that_of_existing_galleries():
    problem = SvmProblem("gsv_svm", np.eye(3, dtype=np.float32), np.array([0, 1, -1]), degree=1)
    assert problem.digest == "93cc7eaf7434737b"
