"""Training shows for the supervised fusion, and their cross-validation folds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import Analysis
from repere.core.identity import get_tracks, get_turns
from repere.core.metrics import get_labels_at
from repere.core.names import get_name_key
from repere.fusion.base import Matcher
from repere.fusion.supervised.features import SegmentHypotheses, build_hypotheses


class SegmentExample(NamedTuple):
    """The candidate names of one segment, each labelled as correct or incorrect."""

    features: np.ndarray  # (names, features)
    labels: list[bool]
    duration_seconds: float


@dataclass(frozen=True)
class TrainingShow:
    """The segment hypotheses of one show, with its reference and scored frames."""

    reference: Analysis
    frames: Sequence[Segment]
    hypotheses_by_task: Mapping[str, Sequence[SegmentHypotheses]]

    @classmethod
    def from_analysis(
        cls,
        analysis: Analysis,
        matchers: Sequence[Matcher],
        system_modalities: Mapping[str, str],
        reference: Analysis,
        frames: Sequence[Segment],
    ) -> Self:
        """Return the show whose hypotheses are those of `analysis`, scored by `matchers`.

        `system_modalities` gives the modality of each system that has feature columns.
        """
        turns, tracks = get_turns(analysis), get_tracks(analysis)
        return cls(reference, frames, build_hypotheses(analysis, turns, tracks, matchers, system_modalities))

    def iter_examples(self, task: str) -> Iterator[SegmentExample]:
        """Yield an example for each segment of `task` whose midpoint the reference annotates."""
        segments = self.hypotheses_by_task[task]
        midpoints = np.array([segment.span.middle for segment in segments])
        reference_labels = get_labels_at(getattr(self.reference, task), midpoints)
        for segment, names in zip(segments, reference_labels, strict=True):
            if reference_keys := set(map(get_name_key, names)):
                labels = [get_name_key(name) in reference_keys for name in segment.names]
                yield SegmentExample(segment.features, labels, segment.span.duration)


class Fold(NamedTuple):
    """One split of a cross-validation by show."""

    held_out_shows: Sequence[TrainingShow]
    training_shows: Sequence[TrainingShow]


def split_folds(shows: Sequence[TrainingShow], fold_count: int) -> list[Fold]:
    """Assign `shows` to `fold_count` folds round-robin by URI, which spreads each programme evenly."""
    sorted_shows = sorted(shows, key=lambda show: show.reference.uri)
    return [
        Fold(
            sorted_shows[fold_index::fold_count],
            [show for index, show in enumerate(sorted_shows) if index % fold_count != fold_index],
        )
        for fold_index in range(fold_count)
    ]
