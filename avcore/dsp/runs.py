"""Runs of true values in a boolean mask."""

import numpy as np


def find_runs(mask: np.ndarray) -> np.ndarray:
    """Return the start and exclusive end, (runs, 2), of each run of true values in `mask`."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
