"""Viterbi decoding of left-right HMMs, vectorised over frames so that the loop runs once per state.

A path is represented by its boundaries (..., states + 1): state s covers the frames from `boundaries[s]` up
to but not including `boundaries[s + 1]`.
"""

import torch
from torch import Tensor


def decode_viterbi(
    emissions: Tensor,
    self_loop_probs: Tensor,
    lengths: Tensor,
    entry_weights: Tensor | None = None,
    state_count: int = 0,
) -> Tensor:
    """Return the boundaries of the best path that visits every state in order.

    Args:
        emissions: (..., states, frames) log-likelihoods. There must be at least as many frames as states.
        self_loop_probs: (..., states). Every path exits each state once, so exit probabilities are omitted.
        lengths: (...,) frame counts before padding.
        entry_weights: (..., states, frames) log-weights for entering a state at a frame.
        state_count: The number of states, which a traced export needs as a constant. 0 infers it.
    """
    cumulative = (emissions + self_loop_probs.log().unsqueeze(-1)).cumsum(-1)
    # With d[s, t] the score of the best path in state s at frame t, and u the last frame of state s - 1,
    #   d[s, t] = cumulative[s, t] + max over u < t of (d[s - 1, u] - cumulative[s, u]).
    # `running_max` holds that maximum from t = s on, since no earlier frame can be in state s.
    state_count = state_count if state_count > 0 else emissions.shape[-2]
    band_width = emissions.shape[-1] - state_count + 1
    running_max = torch.zeros_like(cumulative[..., 0, :band_width])
    running_maxima: list[Tensor] = []
    for state in range(1, state_count):
        state_pair = cumulative[..., state - 1 : state + 1, state - 1 : state - 1 + band_width]
        running_max = running_max + (state_pair[..., 0, :] - state_pair[..., 1, :])
        if entry_weights is not None:
            running_max = running_max + entry_weights[..., state, state : state + band_width]
        running_max = running_max.cummax(-1)[0]
        running_maxima.append(running_max)

    end = lengths.unsqueeze(-1).expand_as(running_max[..., :1])
    boundaries, band_index = [end], (end - state_count).clamp_min(0)
    for state in range(state_count - 1, 0, -1):
        # A running maximum is non-decreasing, so its argmax is the first index that reaches its value.
        running_max = running_maxima[state - 1]
        band_index = torch.searchsorted(running_max, running_max.gather(-1, band_index))
        boundaries.insert(0, band_index + state)
    boundaries.insert(0, torch.zeros_like(end))
    return torch.cat(boundaries, dim=-1)


def get_frame_states(boundaries: Tensor, frame_count: int) -> Tensor:
    """Return the state index (..., frame_count) of each frame of a path. Padding is in the last state."""
    transitions = torch.zeros_like(boundaries[..., :1]) * torch.arange(
        frame_count + 1, device=boundaries.device
    )
    starts = boundaries[..., 1:-1].clamp_max(frame_count)
    return transitions.scatter_add(-1, starts, torch.ones_like(starts)).cumsum(-1)[..., :frame_count]


def make_uniform_boundaries(lengths: Tensor, state_count: int) -> Tensor:
    """Return the boundaries that split each of `lengths` frames into `state_count` equal segments."""
    state_indices = torch.arange(state_count + 1, device=lengths.device)
    return torch.div(lengths.unsqueeze(-1) * state_indices, state_count, rounding_mode="floor")
