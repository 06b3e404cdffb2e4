"""Segmentation and clustering with one full-covariance Gaussian each: the first stage of SD (section 3.1).

A set of frames is represented by its moments (dims + 1, dims + 1): the sum of the outer products of [1, x].
"""

import numpy as np

_CHANGE_RADIUS_STEPS = 4  # compared on each side of a candidate change point
_PRIOR_FRAMES = 5.0  # of unit variance, which keep the covariance of a short segment non-singular


def compute_moments(features: np.ndarray) -> np.ndarray:
    """Return the moments of `features` (frames, dims)."""
    augmented = np.column_stack([np.ones(len(features)), features])
    return augmented.T @ augmented


def compute_delta_bic(first_moments: np.ndarray, second_moments: np.ndarray, penalty: float) -> np.ndarray:
    """Return ΔBIC (Barras et al., 2006), with the model-size term weighted by `penalty`.

    It is negative where one Gaussian explains `first_moments` and `second_moments` better than two.
    """
    merged_moments, dimension_count = first_moments + second_moments, first_moments.shape[-1] - 1
    parameter_count = dimension_count + dimension_count * (dimension_count + 1) / 2
    return (
        _compute_cost(merged_moments)
        - _compute_cost(first_moments)
        - _compute_cost(second_moments)
        - penalty * parameter_count / 2 * np.log(merged_moments[..., 0, 0])
    )


def find_change_points(step_moments: np.ndarray, is_after_pause: np.ndarray) -> np.ndarray:
    """Return the index in `step_moments` of the first step of each segment.

    A segment starts where `is_after_pause` is true, and at each positive local maximum of ΔBIC.
    """
    radius = _CHANGE_RADIUS_STEPS
    cumulative = np.concatenate([np.zeros_like(step_moments[:1]), step_moments.cumsum(0)])
    region_indices, candidates = np.cumsum(is_after_pause), np.flatnonzero(~is_after_pause)
    candidate_regions = region_indices[candidates]
    starts = np.maximum(candidates - radius, np.searchsorted(region_indices, candidate_regions))
    ends = np.minimum(candidates + radius, np.searchsorted(region_indices, candidate_regions, "right"))
    contrast = np.zeros(len(step_moments))
    contrast[candidates] = compute_delta_bic(
        cumulative[candidates] - cumulative[starts], cumulative[ends] - cumulative[candidates], penalty=1.0
    )
    local_maxima = np.lib.stride_tricks.sliding_window_view(np.pad(contrast, radius), 2 * radius + 1).max(1)
    return np.flatnonzero(is_after_pause | ((contrast > 0) & (contrast == local_maxima)))


def cluster_segments(segment_moments: np.ndarray, penalty: float) -> np.ndarray:
    """Return the moments of each cluster of `segment_moments`.

    The pair with the lowest ΔBIC under `penalty` is merged until no pair has a negative value.
    """
    moments, is_active = segment_moments.copy(), np.ones(len(segment_moments), bool)
    delta_bic = np.full((len(moments), len(moments)), np.inf)
    for index in range(len(moments) - 1):
        delta_bic[index, index + 1 :] = delta_bic[index + 1 :, index] = compute_delta_bic(
            moments[index], moments[index + 1 :], penalty
        )
    while delta_bic.min() < 0:
        target, source = np.unravel_index(delta_bic.argmin(), delta_bic.shape)
        moments[target] += moments[source]
        is_active[source] = False
        delta_bic[target, is_active] = delta_bic[is_active, target] = compute_delta_bic(
            moments[target], moments[is_active], penalty
        )
        delta_bic[source] = delta_bic[:, source] = delta_bic[target, target] = np.inf
    return moments[is_active]


def compute_log_likelihoods(step_moments: np.ndarray, cluster_moments: np.ndarray) -> np.ndarray:
    """Return the log-likelihoods (steps, clusters) of `step_moments` under Gaussians of `cluster_moments`.

    The term in log 2π, which is the same for every cluster, is omitted.
    """
    means, covariances = _estimate_gaussian(cluster_moments)
    centring = np.concatenate(
        [-means[..., None], np.broadcast_to(np.eye(means.shape[1]), covariances.shape)], -1
    )
    quadratic_forms = centring.swapaxes(-1, -2) @ np.linalg.solve(covariances, centring)
    quadratic_forms[:, 0, 0] += np.linalg.slogdet(covariances)[1]
    return -0.5 * step_moments.reshape(len(step_moments), -1) @ quadratic_forms.reshape(len(means), -1).T


def _estimate_gaussian(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the regularised covariance of `moments`."""
    counts, sums = moments[..., :1, :1], moments[..., 1:, :1]
    scatter = moments[..., 1:, 1:] - sums * sums.swapaxes(-1, -2) / counts
    covariances = (scatter + _PRIOR_FRAMES * np.eye(scatter.shape[-1])) / (counts + _PRIOR_FRAMES)
    return (sums / counts)[..., 0], covariances


def _compute_cost(moments: np.ndarray) -> np.ndarray:
    """Return n log |Σ|, the data term of the BIC of `moments`."""
    return moments[..., 0, 0] * np.linalg.slogdet(_estimate_gaussian(moments)[1])[1]
