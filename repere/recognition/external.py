"""An external tool's speaker identification, which provides decisions without scores."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from pyannote.core import Annotation

from repere.core.analysis import Sample, find_overlaps, iter_labels
from repere.core.identity import GalleryPerson
from repere.core.names import get_name_key, is_anonymous


class ExternalIdentification:
    """A `Matcher` whose people are the labels of `timeline`, except the anonymous labels."""

    system, modality = "identified", "speaker"

    def __init__(self, timeline: Annotation) -> None:
        decisions = [(span, label) for span, label in iter_labels(timeline) if not is_anonymous(label)]
        names_by_key = {get_name_key(label): label for _, label in decisions}
        columns_by_key = {name_key: column for column, name_key in enumerate(names_by_key)}
        self._decision_spans = [span for span, _ in decisions]
        self._decision_columns = [columns_by_key[get_name_key(label)] for _, label in decisions]
        self.people: Sequence[GalleryPerson] = [GalleryPerson(name) for name in names_by_key.values()]
        self.columns: Mapping[GalleryPerson, int] = {
            person: column for column, person in enumerate(self.people)
        }
        self.genders: Mapping[GalleryPerson, str] = {}

    def compute_scores(self, probes: Sequence[Sequence[Sample]]) -> np.ndarray:
        """Return (probes, people): the fraction of each probe's duration with each name, or -inf if none."""
        fractions = np.zeros((len(probes), len(self.people)))
        spans = [sample.span for probe in probes for sample in probe]
        probe_indices = [probe_index for probe_index, probe in enumerate(probes) for _ in probe]
        probe_seconds = [sum(sample.span.duration for sample in probe) for probe in probes]
        for span_index, decision_index, overlap in find_overlaps(spans, self._decision_spans):
            probe_index, column = probe_indices[span_index], self._decision_columns[decision_index]
            fractions[probe_index, column] += overlap.duration / probe_seconds[probe_index]
        return np.where(fractions > 0, fractions, -np.inf)

    def exclude_source(self, digest: str) -> Self:
        """Return `self`: no decision was auto-enrolled from the show `digest`."""
        return self

    def to_log_odds(self, scores: np.ndarray) -> np.ndarray:
        """Return the log-odds of `scores`, which are positive for a name on more than half of a probe."""
        return 2 * (scores - 0.5)
