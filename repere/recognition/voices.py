"""The speaker recognisers S1 and S2 (Bredin et al., 3.1)."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from avcore.models.gmm import compute_log_likelihoods
from repere.core.analysis import Sample
from repere.recognition.base import EnrolledSamples, Recogniser
from repere.recognition.svm import IMPOSTOR_LABEL, SvmProblem, SvmSolver
from repere.speaker.paper.ubm import (
    UbmBundle,
    adapt_speaker_means,
    compute_supervector,
    compute_ubm_features,
)


class _GenderDependentRecogniser(Recogniser):
    """Scores a probe against the speaker models of its own gender. All other models score -inf."""

    modality = "speaker"

    def __init__(self, enrolled: EnrolledSamples, ubm_bundle: UbmBundle) -> None:
        super().__init__(enrolled)
        self._ubm_bundle = ubm_bundle
        self.genders = {
            person: ubm_bundle.classify_gender(_get_cepstra(samples)) for person, samples in enrolled.items()
        }

    def _score_probe(self, probe: Sequence[Sample]) -> np.ndarray:
        probe_gender = self._ubm_bundle.classify_gender(_get_cepstra(probe))
        person_mask = np.array(list(self.genders.values())) == probe_gender
        scores = np.full(len(person_mask), -np.inf)
        scores[person_mask] = self._score_features(_compute_features(probe), person_mask)
        return scores

    @abstractmethod
    def _score_features(self, features: Tensor, person_mask: np.ndarray) -> np.ndarray:
        """Return the scores of `features` (frames, dims) for the people that `person_mask` selects."""


class GsvSvmRecogniser(_GenderDependentRecogniser):
    """S1: the margin of a linear SVM on GMM supervectors. `solver` fits or loads the SVMs."""

    system, threshold, slope = "gsv_svm", -0.68, 15.0

    def __init__(self, enrolled: EnrolledSamples, ubm_bundle: UbmBundle, solver: SvmSolver) -> None:
        super().__init__(enrolled, ubm_bundle)
        supervectors = [
            compute_supervector(ubm_bundle.ubm, _compute_features(samples)) for samples in enrolled.values()
        ]
        impostors = ubm_bundle.impostor_supervectors
        labels = np.append(np.arange(len(supervectors)), np.full(len(impostors), IMPOSTOR_LABEL))
        points = torch.cat([torch.stack(supervectors), impostors]).numpy()
        self._problem = SvmProblem(self.system, points, labels, degree=1)
        self._solution = solver(self._problem)

    def _score_features(self, features: Tensor, person_mask: np.ndarray) -> np.ndarray:
        supervector = compute_supervector(self._ubm_bundle.ubm, features).numpy()
        return self._problem.compute_margins(self._solution, supervector[None])[0, person_mask]


class GmmUbmRecogniser(_GenderDependentRecogniser):
    """S2: the per-frame log-likelihood ratio of a MAP-adapted GMM to the UBM."""

    system, threshold, slope = "gmm_ubm", 0.3, 8.0

    def __init__(self, enrolled: EnrolledSamples, ubm_bundle: UbmBundle) -> None:
        super().__init__(enrolled, ubm_bundle)
        speaker_means = [
            adapt_speaker_means(ubm_bundle.ubm, _compute_features(samples)) for samples in enrolled.values()
        ]
        self._means = torch.stack([ubm_bundle.ubm.means, *speaker_means])  # (1 + people, components, dims)

    def _score_features(self, features: Tensor, person_mask: np.ndarray) -> np.ndarray:
        means = self._means[torch.from_numpy(np.append(True, person_mask))]
        log_likelihoods = compute_log_likelihoods(
            self._ubm_bundle.ubm._replace(means=means), features
        ).numpy()
        return (log_likelihoods[1:] - log_likelihoods[0]) / len(features)


def _get_cepstra(samples: Sequence[Sample]) -> list[np.ndarray]:
    return [sample.values for sample in samples]


def _compute_features(samples: Sequence[Sample]) -> Tensor:
    return compute_ubm_features(_get_cepstra(samples))
