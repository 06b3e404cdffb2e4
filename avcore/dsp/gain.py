"""Gain normalisation of quiet recordings."""

import numpy as np

_TARGET_PEAK_AMPLITUDE = 0.2  # of full scale
_MAX_GAIN = 1000


def compute_gain(peak_amplitude: float) -> float:
    """Return the linear gain that raises `peak_amplitude` to the level that speech models are trained on.

    The gain is 1 for a recording that is already at that level or above it.
    """
    return float(np.clip(_TARGET_PEAK_AMPLITUDE / max(peak_amplitude, 1e-9), 1, _MAX_GAIN))
