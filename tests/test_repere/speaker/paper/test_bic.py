"""BIC segmentation and clustering, against planted speakers and SciPy."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from repere.speaker.paper import bic


def test_bic_finds_planted_changes_and_speakers():
    rng = np.random.default_rng(0)
    mixing_matrices, speakers = rng.normal(size=(3, 6, 6)), np.repeat([0, 1, 2, 0], 12)
    step_moments = np.stack(
        [bic.compute_moments(rng.normal(size=(50, 6)) @ mixing_matrices[speaker]) for speaker in speakers]
    )
    first_steps = bic.find_change_points(step_moments, np.arange(48) == 0)
    assert first_steps.tolist() == [0, 12, 24, 36]
    cluster_moments = bic.cluster_segments(np.add.reduceat(step_moments, first_steps), penalty=3.5)
    assert cluster_moments[:, 0, 0].tolist() == [1200, 600, 600]


def test_log_likelihoods_match_scipy():
    rng = np.random.default_rng(0)
    frames = rng.normal(size=(50_000, 3)) @ rng.normal(size=(3, 3)) + 2
    log_likelihoods = bic.compute_log_likelihoods(
        bic.compute_moments(frames[:50])[None], bic.compute_moments(frames)[None]
    )
    expected = multivariate_normal(frames.mean(0), np.cov(frames.T)).logpdf(frames[:50]).sum()
    assert log_likelihoods[0, 0] - 75 * np.log(2 * np.pi) == pytest.approx(expected, rel=1e-2)
