"""One-versus-rest SVMs, one per person."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.svm import SVC

from avcore.io.tensor_file import compute_checksum

IMPOSTOR_LABEL = -1

# Each SVM is fitted on the nearest negatives only: more distant points would not be support vectors.
_MAX_NEGATIVE_COUNT = 800
_SOFT_MARGIN_PENALTY = 10  # libsvm's C


@dataclass(frozen=True)
class SvmProblem:
    """The training set of a recogniser's SVMs.

    A solution is (people, points + 1): the dual coefficients of each SVM, followed by its bias.
    """

    system: str
    points: np.ndarray  # (points, dims), of approximately unit norm
    labels: np.ndarray  # (points,) person indices, or IMPOSTOR_LABEL
    degree: int  # of the polynomial kernel

    @property
    def person_count(self) -> int:
        """The number of people, and so of SVMs."""
        return int(self.labels.max()) + 1

    @property
    def digest(self) -> str:
        """The checksum of `points` and `labels`, under which a gallery stores the solution."""
        # The keys are hashed too, so changing them would invalidate every stored solution.
        return compute_checksum(
            {"points": torch.from_numpy(self.points), "owners": torch.from_numpy(self.labels)}
        )

    def solve_person(self, person_index: int) -> np.ndarray:
        """Fit the SVM of `person_index`, and return its row of the solution."""
        is_positive = self.labels == person_index
        similarities = np.where(is_positive, np.inf, self.points @ self.points[is_positive].mean(0))
        indices = np.argsort(-similarities, kind="stable")[: is_positive.sum() + _MAX_NEGATIVE_COUNT]
        svm = SVC(C=_SOFT_MARGIN_PENALTY, kernel="precomputed", class_weight="balanced")
        svm.fit(self._compute_kernel(self.points[indices], self.points[indices]), is_positive[indices])
        coefficients = np.zeros(len(self.labels) + 1, np.float32)
        coefficients[indices[svm.support_]], coefficients[-1] = svm.dual_coef_[0], svm.intercept_[0]
        return coefficients

    def compute_margins(self, solution: np.ndarray, probes: np.ndarray) -> np.ndarray:
        """Return the (probes, people) decision values of `solution` for `probes` (probes, dims)."""
        return self._compute_kernel(probes, self.points) @ solution[:, :-1].T + solution[:, -1]

    def _compute_kernel(self, row_points: np.ndarray, column_points: np.ndarray) -> np.ndarray:
        return (row_points @ column_points.T + 1) ** self.degree


SvmSolver = Callable[[SvmProblem], np.ndarray]


def solve_all_svms(problem: SvmProblem) -> np.ndarray:
    """Fit every SVM of `problem`, and return the solution."""
    return np.stack([problem.solve_person(person_index) for person_index in range(problem.person_count)])
