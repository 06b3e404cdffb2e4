"""The base class of the gallery recognisers, and the array operations that they share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from repere.core.analysis import Sample
from repere.core.identity import GalleryPerson

EnrolledSamples = Mapping[GalleryPerson, Sequence[Sample]]

_MAX_UNPENALISED_PERSON_COUNT = 50


class Recogniser(ABC):
    """A `Matcher` for the people of `enrolled`. A subclass supplies the scoring of a single probe."""

    system: str
    modality: str
    threshold: float  # the score at which the log-odds are zero
    slope: float  # log-odds per unit of score

    def __init__(self, enrolled: EnrolledSamples) -> None:
        self.people: Sequence[GalleryPerson] = list(enrolled)
        self.columns: Mapping[GalleryPerson, int] = {person: index for index, person in enumerate(enrolled)}
        self.genders: Mapping[GalleryPerson, str] = {}

    def compute_scores(self, probes: Sequence[Sequence[Sample]]) -> np.ndarray:
        """Return the (probes, people) scores of `probes`, each of which is samples of one person.

        Erased samples are ignored, and a probe with no other sample scores -inf.
        """
        scores = np.full((len(probes), len(self.people)), -np.inf)
        for probe_index, probe in enumerate(probes):
            if samples := [sample for sample in probe if sample.values.size]:
                scores[probe_index] = self._score_probe(samples)
        return scores

    def exclude_source(self, digest: str) -> Self:
        """Return a recogniser that ignores the samples auto-enrolled from the show `digest`.

        The default returns `self`, which suits the recognisers that do not support auto-enrolment.
        """
        return self

    def to_log_odds(self, scores: np.ndarray) -> np.ndarray:
        """Return the log-odds of `scores`, which are positive for an accepted match.

        A large gallery lowers them, because an impostor is more likely to resemble one of its people.
        """
        gallery_size_penalty = np.log(max(1, len(self.people) / _MAX_UNPENALISED_PERSON_COUNT))
        return self.slope * (scores - self.threshold) - gallery_size_penalty

    @abstractmethod
    def _score_probe(self, probe: Sequence[Sample]) -> np.ndarray:
        """Return the (people,) scores of `probe`, which is not empty."""


def stack_groups(groups: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return the concatenated rows of `groups`, and each row's group index as its label."""
    return np.concatenate(groups), np.repeat(np.arange(len(groups)), [len(group) for group in groups])


def compute_min_by_label(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Reduce `distances` (..., rows) to (..., groups) minima. `labels` (rows,) must be sorted."""
    return np.minimum.reduceat(distances, np.flatnonzero(np.diff(labels, prepend=-1)), axis=-1)
