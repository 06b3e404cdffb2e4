"""Verification metrics, against scikit-learn and the normal distribution."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.metrics import roc_curve

from avcore.training.metrics import TrialScores, compute_threshold


def make_trials(person_count=20, trials_per_pair=40, decimals=8, person_deviation=0.0):
    """Return unit-variance scores whose target mean is 3, varying between people by `person_deviation`."""
    rng = np.random.default_rng(0)
    pairs = np.indices((person_count, person_count)).reshape(2, -1)
    claimed_ids, tested_ids = pairs.repeat(trials_per_pair, axis=1)
    is_target = claimed_ids == tested_ids
    noise = rng.normal(size=len(is_target))
    target_means = 3 + person_deviation * rng.normal(size=person_count)
    scores = noise + is_target * target_means[claimed_ids]
    return TrialScores(scores.round(decimals), is_target, claimed_ids, tested_ids)


@pytest.mark.parametrize("decimals", [8, 0])
def test_eer_and_min_dcf_match_the_scikit_learn_roc_curve_with_and_without_ties(decimals):
    trials = make_trials(decimals=decimals)
    false_accept_rates, true_accept_rates, _ = roc_curve(trials.is_target, trials.scores)
    expected_eer = brentq(
        lambda rate: 1 - rate - np.interp(rate, false_accept_rates, true_accept_rates), 0, 1
    )
    costs = (10 * 0.01 * (1 - true_accept_rates) + 0.99 * false_accept_rates) / 0.1
    assert trials.compute_eer() == pytest.approx(100 * expected_eer, abs=1e-3)
    assert trials.compute_min_dcf() == pytest.approx(costs.min())


def test_eer_interval_contains_the_true_rate_and_widens_when_people_differ():
    lower_bound, upper_bound = make_trials().compute_eer_interval(seed=0)
    assert lower_bound < 100 * norm.cdf(-1.5) < upper_bound
    wide_interval = make_trials(person_deviation=1.5).compute_eer_interval(seed=0)
    assert wide_interval[1] - wide_interval[0] > 2 * (upper_bound - lower_bound)


def test_threshold_accepts_at_most_the_requested_fraction_of_impostors():
    impostor_scores = np.arange(1050.0)
    assert (impostor_scores > compute_threshold(impostor_scores, 0.01)).sum() == 10
