"""The face recognisers H1 and H2 (Bredin et al., 3.2)."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from repere.core.analysis import Sample
from repere.head.paper.descriptors import DCT_COLUMNS, HOG_COLUMNS
from repere.recognition.base import EnrolledSamples, Recogniser, compute_min_by_label, stack_groups
from repere.recognition.ldml import LdmlMetric, fit_metric
from repere.recognition.svm import SvmProblem, SvmSolver

_MAX_VIEW_COUNT = 48  # per person and per probe
_MAX_LDML_TRAINING_VIEW_COUNT = 2000
_DCT_NORM = 8  # of 64 blocks, each of unit norm


class DctSvmRecogniser(Recogniser):
    """H1: the mean sigmoid of a quadratic SVM's margins on block DCTs. `solver` fits or loads the SVMs."""

    system, modality, threshold, slope = "dct_svm", "head", 0.47, 30.0

    def __init__(self, enrolled: EnrolledSamples, solver: SvmSolver) -> None:
        super().__init__(enrolled)
        points, labels = stack_groups([_get_dct_views(samples) for samples in enrolled.values()])
        self._problem = SvmProblem(self.system, points, labels, degree=2)
        self._solution = solver(self._problem)

    def _score_probe(self, probe: Sequence[Sample]) -> np.ndarray:
        return expit(self._problem.compute_margins(self._solution, _get_dct_views(probe))).mean(0)


class HogLdmlRecogniser(Recogniser):
    """H2: the nearest HOG descriptor under `metric`, which is fitted on `enrolled` if it is None."""

    system, modality, threshold, slope = "hog_ldml", "head", 0.5, 25.0

    def __init__(self, enrolled: EnrolledSamples, metric: LdmlMetric | None) -> None:
        super().__init__(enrolled)
        views, self._labels = stack_groups([_get_hog_views(samples) for samples in enrolled.values()])
        self._metric = metric or fit_metric(
            torch.tensor(_subsample_rows(views, _MAX_LDML_TRAINING_VIEW_COUNT)),
            torch.tensor(_subsample_rows(self._labels, _MAX_LDML_TRAINING_VIEW_COUNT)),
        )
        self._points = self._project_views(views)

    def _score_probe(self, probe: Sequence[Sample]) -> np.ndarray:
        probe_points = self._project_views(_get_hog_views(probe))
        squared_distances = torch.cdist(probe_points, self._points).square().numpy()  # (views, gallery views)
        # Normalising by the mean distance to the whole gallery lets one threshold serve any metric.
        normaliser = squared_distances.mean(1, keepdims=True) + 1e-9
        return 1 - (compute_min_by_label(squared_distances, self._labels) / normaliser).mean(0)

    def _project_views(self, views: np.ndarray) -> Tensor:
        return self._metric(torch.from_numpy(views)).detach()


def _subsample_rows(rows: np.ndarray, max_row_count: int) -> np.ndarray:
    return rows[:: ceil(len(rows) / max_row_count)]


def _select_views(samples: Sequence[Sample]) -> np.ndarray:
    views = np.concatenate([sample.values for sample in samples])
    return _subsample_rows(views, _MAX_VIEW_COUNT).astype(np.float32)


def _get_dct_views(samples: Sequence[Sample]) -> np.ndarray:
    return _select_views(samples)[DCT_COLUMNS] / _DCT_NORM


def _get_hog_views(samples: Sequence[Sample]) -> np.ndarray:
    return _select_views(samples)[HOG_COLUMNS]
