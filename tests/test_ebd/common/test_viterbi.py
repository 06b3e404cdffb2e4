"""Viterbi decoding, against a frame-by-frame implementation and exhaustive search."""

from itertools import combinations, pairwise

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from ebd.common.viterbi import decode_viterbi, get_frame_states, make_uniform_boundaries

SEEDS = st.integers(0, 2**31)


def make_random_hmm(seed, state_count, frame_count):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(state_count, frame_count)), rng.uniform(0.2, 0.95, state_count)


def decode_arrays(emissions, self_loop_probs, entry_weights=None):
    entry_weights = None if entry_weights is None else torch.tensor(entry_weights)
    length = torch.tensor(emissions.shape[1])
    return decode_viterbi(torch.tensor(emissions), torch.tensor(self_loop_probs), length, entry_weights)


def decode_frame_by_frame(emissions, self_loop_probs):
    state_count, frame_count = emissions.shape
    scores = np.full((frame_count, state_count), -np.inf)
    backpointers = np.zeros((frame_count, state_count), int)
    scores[0, 0] = emissions[0, 0]
    for frame in range(1, frame_count):
        for state in range(state_count):
            loop_score = scores[frame - 1, state] + np.log(self_loop_probs[state])
            entry_score = -np.inf
            if state:
                entry_score = scores[frame - 1, state - 1] + np.log(1 - self_loop_probs[state - 1])
            scores[frame, state] = max(loop_score, entry_score) + emissions[state, frame]
            backpointers[frame, state] = state - (entry_score > loop_score)
    path = [state_count - 1]
    for frame in range(frame_count - 1, 0, -1):
        path.insert(0, backpointers[frame, path[0]])
    return path


@given(SEEDS, st.integers(1, 20), st.integers(0, 60))
def test_path_equals_that_of_frame_by_frame_decoding(seed, state_count, extra_frame_count):
    frame_count = state_count + extra_frame_count
    emissions, self_loop_probs = make_random_hmm(seed, state_count, frame_count)
    frame_states = get_frame_states(decode_arrays(emissions, self_loop_probs), frame_count)
    assert frame_states.tolist() == decode_frame_by_frame(emissions, self_loop_probs)


@given(SEEDS, st.integers(2, 5), st.integers(0, 7))
def test_path_is_optimal_under_entry_weights(seed, state_count, extra_frame_count):
    frame_count = state_count + extra_frame_count
    emissions, self_loop_probs = make_random_hmm(seed, state_count, frame_count)
    entry_weights = -100.0 * (np.random.default_rng(seed + 1).random((state_count, frame_count)) < 0.4)

    def compute_log_likelihood(boundaries):
        return sum(
            emissions[state, start:end].sum()
            + (end - start - 1) * np.log(self_loop_probs[state])
            + entry_weights[state, start]
            for state, (start, end) in enumerate(pairwise(boundaries))
        )

    paths = [[0, *inner, frame_count] for inner in combinations(range(1, frame_count), state_count - 1)]
    boundaries = decode_arrays(emissions, self_loop_probs, entry_weights)
    assert boundaries.tolist() == max(paths, key=compute_log_likelihood)


def test_known_paths_are_recovered_from_a_batch_with_random_padding():
    generator = torch.Generator().manual_seed(0)
    durations = torch.randint(1, 15, (50, 10), generator=generator)
    boundaries = torch.nn.functional.pad(durations.cumsum(-1), (1, 0))
    emissions = 50 * torch.randn(50, 10, 160, generator=generator)
    for row_index, path in enumerate(boundaries.tolist()):
        emissions[row_index, :, : path[-1]] = -5.0
        for state, (start, end) in enumerate(pairwise(path)):
            emissions[row_index, state, start:end] = 0.0
    assert torch.equal(decode_viterbi(emissions, torch.full((50, 10), 0.8), boundaries[:, -1]), boundaries)


def test_uniform_boundaries_give_segments_of_equal_length():
    boundaries = make_uniform_boundaries(torch.tensor([10, 7]), 5)
    assert boundaries.tolist() == [[0, 2, 4, 6, 8, 10], [0, 1, 2, 4, 5, 7]]
