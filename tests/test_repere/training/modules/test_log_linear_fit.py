"""The conditional logit against SciPy's optimiser on a textbook loss."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from repere.fusion.log_linear.features.table import Feature
from repere.training.data.log_linear_examples import NamingExample
from repere.training.modules.log_linear import PRIOR_WEIGHTS, fit_weights


def test_the_weights_minimise_the_penalised_loss_of_ragged_examples(tmp_path):
    rng = np.random.default_rng(0)
    examples = []
    for candidate_count in (1, 2, 3, 4) * 3:
        features = rng.normal(size=(candidate_count, len(Feature))) / 3
        features[:, Feature.BIAS] = 1
        examples.append(NamingExample(features, rng.integers(5, size=1 + candidate_count), rng.random()))
    prior = np.array([PRIOR_WEIGHTS.get(feature, 0.0) for feature in Feature])

    def compute_loss(weights):
        log_likelihood = sum(
            example.weight * example.frame_counts @ log_softmax([0, *example.features @ weights])
            for example in examples
        )
        return np.square(weights - prior).sum() - log_likelihood

    weights = list(fit_weights(examples, tmp_path).values())
    np.testing.assert_allclose(weights, minimize(compute_loss, prior).x, atol=0.01)
