"""The LDA projection and the check weights, on Gaussian data whose optimal solution is known."""

import math

import pytest
import torch

from ebd.training.protocol import KNOWN, TARGET, WRONG
from ebd.training.train_scorer import MeasuredTrials, compute_lda_projection, fit_check_weights
from ebd.two_checks.scorer import MEASURE_NAMES

TRIALS_PER_KIND = 10_000
SEPARATION = 2.0  # between the means of target and impostor measures, which have unit variance
CHECKS = [("speaker", KNOWN), ("phrase", WRONG)]


def draw_trials(seed, utterance_count=2, impostor_shift=0.0, noise=0.0):
    """Return trials whose target measures are N(SEPARATION, 1) and impostor measures N(impostor_shift, 1)."""
    generator = torch.Generator().manual_seed(seed)
    kinds = torch.tensor([TARGET, KNOWN, WRONG]).repeat_interleave(TRIALS_PER_KIND)
    measures = torch.zeros(len(kinds), len(MEASURE_NAMES))
    for name, impostor_kind in CHECKS:
        means = torch.where(kinds == impostor_kind, impostor_shift, SEPARATION)
        measures[:, MEASURE_NAMES.index(name)] = means + torch.randn(len(kinds), generator=generator)
    for name, value in {"bias": 1, "log_utterance_count": math.log(utterance_count), "noise": noise}.items():
        measures[:, MEASURE_NAMES.index(name)] = value
    return MeasuredTrials(measures, kinds)


def test_each_check_is_the_log_likelihood_ratio_of_its_measure():
    weights = fit_check_weights(draw_trials(0, utterance_count=1), draw_trials(1), {})
    measures = draw_trials(2).measures
    for check_index, (name, _) in enumerate(CHECKS):
        # For two unit-variance Gaussians. The L2 penalty shrinks the slope by about a tenth.
        expected_ratios = SEPARATION * (measures[:, MEASURE_NAMES.index(name)] - SEPARATION / 2)
        torch.testing.assert_close(measures @ weights[:, check_index], expected_ratios, rtol=0.15, atol=0.1)


def test_one_threshold_holds_its_false_accept_rate_in_every_condition():
    conditions = {
        "single": {"utterance_count": 1, "impostor_shift": 0.5},
        "pair": {},
        "noisy": {"impostor_shift": 1.0, "noise": 0.8},
    }
    single, pair, noisy = (
        draw_trials(seed, **condition) for seed, condition in enumerate(conditions.values())
    )
    weights = fit_check_weights(single, pair, {"noise": noisy})
    for check_index, (_, impostor_kind) in enumerate(CHECKS):
        threshold = (pair.measures[pair.kinds == impostor_kind] @ weights[:, check_index]).quantile(0.99)
        for name, condition in conditions.items():
            measures, kinds = draw_trials(10, **condition)
            is_accepted = measures[kinds == impostor_kind] @ weights[:, check_index] > threshold
            # Uncompensated, the rate would be 3.4% with one utterance and 9.2% in noise.
            assert float(is_accepted.float().mean()) == pytest.approx(0.01, abs=0.004), name


def test_lda_weights_each_axis_by_its_excess_between_class_variance():
    generator = torch.Generator().manual_seed(0)
    within_std, variance_ratios = torch.tensor([5.0, 1.0, 0.2]), torch.tensor([1.0, 10.0, 5.0])
    within_differences, between_differences = (
        torch.randn(100_000, 3, generator=generator) * std
        for std in (within_std, within_std * variance_ratios.sqrt())
    )
    projection = compute_lda_projection(within_differences, between_differences)
    # The axis with the largest variance does not discriminate, and gets the minimum weight.
    assert (projection.norm(dim=1) * within_std).tolist() == pytest.approx([0.1, 3, 2], abs=0.05)
