"""Viterbi resegmentation against exhaustive search."""

from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from repere.speaker.resegmentation import decode_best_path


@given(st.integers(0, 999))
def test_best_path_matches_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    scores, switch_costs = rng.random((5, 3)), rng.random(5) / 2

    def score_path(path):
        return scores[range(5), path].sum() - switch_costs[1:][np.diff(path) != 0].sum()

    assert tuple(decode_best_path(scores, switch_costs)) == max(product(range(3), repeat=5), key=score_path)
