"""Likelihoods of several speaker models that share the weights and variances of a UBM."""

import numpy as np
import pytest
import torch
from sklearn.mixture import GaussianMixture

from avcore.models.gmm import Mixture, compute_log_likelihoods


def test_speaker_log_likelihoods_match_scikit_learn():
    rng = np.random.default_rng(0)
    frames = rng.normal(size=(400, 3))
    reference = GaussianMixture(4, covariance_type="diag", random_state=0).fit(frames)
    speaker_means = reference.means_ + rng.normal(size=(3, 4, 3))
    mixture = Mixture(*map(torch.tensor, (reference.weights_, speaker_means, reference.covariances_)))
    log_likelihoods = compute_log_likelihoods(mixture, torch.tensor(frames))
    for log_likelihood, means in zip(log_likelihoods, speaker_means, strict=True):
        reference.means_ = means
        assert log_likelihood == pytest.approx(reference.score_samples(frames).sum())
