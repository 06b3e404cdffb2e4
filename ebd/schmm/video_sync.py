"""Synchronisation points learnt from video (II-D). Times are fractions of an utterance's speech span."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from avcore.media.frame import VideoFrame

_PEAK_RADIUS_SECONDS = 0.1  # a peak is the strict maximum of a window of about one syllable
_MIN_PEAK_GREY_LEVELS = 0.05  # mean per pixel; the coding noise of a still image is lower


def compute_frame_differences(video_frames: Iterable[VideoFrame]) -> tuple[np.ndarray, np.ndarray]:
    """Return the midpoints, in seconds, and the mean absolute luma differences of consecutive frames (2)."""
    times_seconds, differences, previous = [], [], None
    for frame in video_frames:
        if previous is not None and previous.size_pixels == frame.size_pixels:
            times_seconds.append((previous.time_seconds + frame.time_seconds) / 2)
            differences.append(np.abs(frame.grey.astype(np.int16) - previous.grey).mean())
        previous = frame
    return np.array(times_seconds, np.float32), np.array(differences, np.float32)


def find_sync_points(
    times_seconds: np.ndarray, differences: np.ndarray, start_seconds: float, end_seconds: float
) -> Tensor:
    """Return the local maxima of `differences` between `start_seconds` and `end_seconds`, as fractions."""
    times, values = torch.from_numpy(times_seconds), torch.from_numpy(differences)
    is_neighbour = (times[:, None] - times).abs() <= _PEAK_RADIUS_SECONDS
    is_neighbour &= ~torch.eye(len(times), dtype=torch.bool)
    is_maximum = (~is_neighbour | (values[:, None] > values)).all(-1) & is_neighbour.any(-1)
    is_peak = is_maximum & (values > _MIN_PEAK_GREY_LEVELS) & (times > start_seconds) & (times < end_seconds)
    return (times[is_peak] - start_seconds) / (end_seconds - start_seconds)


def assign_sync_times(sync_points: Tensor, boundaries: Tensor) -> Tensor:
    """Return the time (models, states) at which each state must be entered; negative if unconstrained.

    Each point is assigned to its nearest state boundary, and each boundary keeps the nearest of its points.
    The times are averaged over utterances.

    Args:
        sync_points: (models, utterances, points), padded with negative values.
        boundaries: (models, utterances, states + 1) in frames.
    """
    boundary_times = boundaries[..., 1:-1] / boundaries[..., -1:]
    distances = (boundary_times.unsqueeze(-1) - sync_points.unsqueeze(-2)).abs()  # (..., boundaries, points)
    boundary_indices = torch.arange(boundary_times.shape[-1], device=boundaries.device).unsqueeze(-1)
    is_assigned = (distances.argmin(-2, keepdim=True) == boundary_indices) & (sync_points >= 0).unsqueeze(-2)
    has_point = is_assigned.any(-1)
    times = sync_points.gather(-1, torch.where(is_assigned, distances, 2.0).argmin(-1))
    mean_times = (times * has_point).sum(-2) / has_point.sum(-2).clamp_min(1)
    return torch.nn.functional.pad(torch.where(has_point.any(-2), mean_times, -1.0), (1, 0), value=-1.0)


def compute_entry_weights(sync_times: Tensor, lengths: Tensor, frame_count: int, tolerance: float) -> Tensor:
    """Return log-weights (..., states, frames) that forbid V transitions over `tolerance` from `sync_times`.

    The penalty is finite, so an utterance too short for all constraints gets the path that violates fewest.
    """
    frame_times = torch.arange(frame_count, device=sync_times.device) / lengths.unsqueeze(-1)
    deviations = frame_times.unsqueeze(-2) - sync_times.unsqueeze(-1)
    return ((deviations.abs() > tolerance) & (sync_times >= 0).unsqueeze(-1)) * -1e4
