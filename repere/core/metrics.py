"""The Estimated Global Error Rate, EGER (Bredin et al., 2.3)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from pyannote.core import Annotation, Segment

from repere.core.analysis import Analysis, iter_labels
from repere.core.names import get_name_key, is_anonymous


@dataclass
class EgerScore:
    """Counts of names and errors, summed over the scored frames."""

    reference_count: int = 0
    """Named people in the reference."""
    correct_count: int = 0
    hypothesis_count: int = 0
    """Names in the hypothesis."""
    confusion_count: int = 0
    miss_count: int = 0
    false_alarm_count: int = 0

    @property
    def eger(self) -> float | None:
        """Errors as a percentage of `reference_count`; None if that is 0."""
        error_count = self.confusion_count + self.miss_count + self.false_alarm_count
        return 100 * error_count / self.reference_count if self.reference_count else None

    @property
    def precision(self) -> float | None:
        """`correct_count` as a percentage of `hypothesis_count`; None if that is 0."""
        return 100 * self.correct_count / self.hypothesis_count if self.hypothesis_count else None

    def add_frame(self, reference_labels: set[str], hypothesis_labels: set[str]) -> None:
        """Add the counts of one frame.

        A name in `hypothesis_labels` is a false alarm only if it exceeds the number of `reference_labels`,
        anonymous labels included.
        """
        reference_keys = {get_name_key(label) for label in reference_labels if not is_anonymous(label)}
        hypothesis_keys = {get_name_key(label) for label in hypothesis_labels if not is_anonymous(label)}
        anonymous_count = sum(map(is_anonymous, reference_labels))
        false_alarm_count = max(0, len(hypothesis_keys) - len(reference_keys) - anonymous_count)
        unmatched_count = len(reference_keys - hypothesis_keys)
        confusion_count = min(unmatched_count, len(hypothesis_keys - reference_keys) - false_alarm_count)
        self.reference_count += len(reference_keys)
        self.correct_count += len(reference_keys & hypothesis_keys)
        self.hypothesis_count += len(hypothesis_keys)
        self.confusion_count += confusion_count
        self.miss_count += unmatched_count - confusion_count
        self.false_alarm_count += false_alarm_count


def compute_eger(
    reference: Mapping[str, Analysis],
    hypothesis: Mapping[str, Analysis],
    frames: Mapping[str, Iterable[Segment]],
    modality: str,
) -> EgerScore:
    """Return the score of the `modality` timelines of `hypothesis` against those of `reference`.

    The three mappings are keyed by uri, and labels are compared at the midpoint of each of `frames`. Every
    name of a show that `hypothesis` lacks is a miss.
    """
    score = EgerScore()
    for uri, spans in frames.items():
        times = np.sort([span.middle for span in spans])
        reference_labels, hypothesis_labels = (
            get_labels_at(getattr(analyses.get(uri, Analysis(uri)), modality), times)
            for analyses in (reference, hypothesis)
        )
        for frame_labels in zip(reference_labels, hypothesis_labels, strict=True):
            score.add_frame(*frame_labels)
    return score


def get_labels_at(timeline: Annotation, times: np.ndarray) -> list[set[str]]:
    """Return the labels of `timeline` at each of `times`, which are in seconds and sorted."""
    labels: list[set[str]] = [set() for _ in times]
    for span, label in iter_labels(timeline):
        for time_index in range(*np.searchsorted(times, [span.start, span.end])):
            labels[time_index].add(label)
    return labels
