"""The hypotheses "person P speaks, or is on screen, in segment S", and their features."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import Analysis, find_overlaps, iter_labels
from repere.core.identity import Member, Track, Turn, group_by_cluster
from repere.core.names import get_name_key
from repere.fusion.base import Matcher

_MIN_LOG_ODDS = -10.0  # Also the score of a person whom a system does not score.
# The features of a system that has no matcher, by modality.
_MISSING_SYSTEM_FEATURES = {"speaker": (_MIN_LOG_ODDS, 0.0, 0.0), "head": (_MIN_LOG_ODDS, 0.0)}


@dataclass(frozen=True)
class SegmentHypotheses:
    """The candidate names for one task, "speaker" or "head", in one segment of the finest segmentation."""

    span: Segment
    members: Sequence[Member]
    """The turns, or the tracks, that contain `span`."""
    names: Sequence[str]
    features: np.ndarray
    """Shape (names, features)."""
    face_scores: np.ndarray
    """Shape (members, names): the summed log-odds of the face recognisers; 0 for the speaker task."""


class _SystemScores:
    """The log-odds that one recogniser gives to each speaker cluster, or to each face track."""

    def __init__(self, matcher: Matcher, probes: Sequence[Sequence[Member]]) -> None:
        self.modality = matcher.modality
        self._people = matcher.people
        self._columns = {get_name_key(person.name): column for column, person in enumerate(matcher.people)}
        self._rows = {member: row_index for row_index, probe in enumerate(probes) for member in probe}
        # An affine map of the scores, which puts the decision threshold at zero.
        self._log_odds = matcher.to_log_odds(
            matcher.compute_scores([[member.to_sample() for member in probe] for probe in probes])
        )
        self._top_columns = np.argsort(-self._log_odds, axis=1)[:, :2]

    def get_score(self, member: Member, name_key: str) -> float:
        """Return the log-odds that `member` is the person with `name_key`."""
        if name_key not in self._columns:
            return _MIN_LOG_ODDS
        return max(_MIN_LOG_ODDS, self._log_odds[self._rows[member], self._columns[name_key]])

    def get_top_names(self, member: Member) -> list[str]:
        """Return at most two names, those with the highest finite scores for `member`, best first."""
        row_index = self._rows[member]
        return [
            self._people[column].name
            for column in self._top_columns[row_index]
            if np.isfinite(self._log_odds[row_index, column])
        ]

    def compute_features(self, members: Sequence[Member], name_key: str) -> list[float]:
        """Return the score of `name_key`, whether it ranks first and, for a voice, its margin."""
        score = max((self.get_score(member, name_key) for member in members), default=_MIN_LOG_ODDS)
        top_keys = {member: [get_name_key(name) for name in self.get_top_names(member)] for member in members}
        is_first = any(keys[:1] == [name_key] for keys in top_keys.values())
        if self.modality == "head":
            return [score, is_first]
        other_scores = [
            self.get_score(member, other_key)
            for member, keys in top_keys.items()
            for other_key in keys
            if other_key != name_key
        ]
        return [score, is_first, score - max(other_scores, default=_MIN_LOG_ODDS)]


@dataclass(frozen=True)
class _OcrDurations:
    """The written names that are relevant to one segment, by name key."""

    segment_keys: set[str]  # OCR: written during the segment
    turn_seconds: Mapping[str, float]  # OCR+: during the turns that contain it
    cluster_seconds: Mapping[str, float]  # OCR*: during the clusters of those turns

    def compute_features(self, name_key: str) -> list[float]:
        """Return the OCR feature of `name_key`, then its four OCR+ and four OCR* features."""
        features: list[float] = [name_key in self.segment_keys]
        for seconds_by_key in (self.turn_seconds, self.cluster_seconds):
            seconds, total_seconds = seconds_by_key.get(name_key, 0.0), sum(seconds_by_key.values())
            fraction = seconds / total_seconds if total_seconds else 0.0
            features += [seconds > 0, np.log1p(seconds), np.log1p(total_seconds), fraction]
        return features


class _HypothesisBuilder:
    """Builds the hypotheses of one show, one segment at a time."""

    def __init__(
        self,
        scores_by_system: Mapping[str, _SystemScores],
        system_modalities: Mapping[str, str],
        genders_by_key: Mapping[str, str],
        written_spellings: Mapping[str, str],
    ) -> None:
        self._scores_by_system = scores_by_system
        self._genders_by_key = genders_by_key
        self._written_spellings = written_spellings
        speaker_systems = {
            system: modality for system, modality in system_modalities.items() if modality == "speaker"
        }
        # The speaker task uses the voice systems only; the head task uses all systems.
        self._systems_by_task = {"speaker": speaker_systems, "head": system_modalities}

    def build(
        self,
        task: str,
        span: Segment,
        members_by_modality: Mapping[str, Sequence[Member]],
        ocr_durations: _OcrDurations,
        speaker_gender: str | None,
    ) -> SegmentHypotheses | None:
        """Return the hypotheses of `task` in `span`, or None if no system or caption proposes a name."""
        systems = self._systems_by_task[task]
        recognised_names = {
            get_name_key(name): name
            for system, modality in systems.items()
            if system in self._scores_by_system
            for member in members_by_modality[modality]
            for name in self._scores_by_system[system].get_top_names(member)[:1]
        }
        name_keys = sorted({*recognised_names, *ocr_durations.segment_keys, *ocr_durations.cluster_seconds})
        if not name_keys:
            return None
        rows = []
        for name_key in name_keys:
            row = ocr_durations.compute_features(name_key)
            for system, modality in systems.items():
                if system in self._scores_by_system:
                    row += self._scores_by_system[system].compute_features(
                        members_by_modality[modality], name_key
                    )
                else:
                    row += _MISSING_SYSTEM_FEATURES[modality]
            rows.append([*row, self._compute_gender_feature(name_key, speaker_gender)])
        face_systems = [
            scores for scores in self._scores_by_system.values() if scores.modality == task == "head"
        ]
        members = members_by_modality[task]
        face_scores = [
            [sum(scores.get_score(member, name_key) for scores in face_systems) for name_key in name_keys]
            for member in members
        ]
        names = [
            self._written_spellings.get(name_key) or recognised_names[name_key] for name_key in name_keys
        ]
        return SegmentHypotheses(span, members, names, np.array(rows, np.float32), np.array(face_scores))

    def _compute_gender_feature(self, name_key: str, speaker_gender: str | None) -> float:
        """Return 0.5 if the genders agree, -0.5 if they differ, and 0 if either is unknown."""
        if not speaker_gender or name_key not in self._genders_by_key:
            return 0.0
        return 0.5 if self._genders_by_key[name_key] == speaker_gender else -0.5


def build_hypotheses(
    analysis: Analysis,
    turns: Sequence[Turn],
    tracks: Sequence[Track],
    matchers: Sequence[Matcher],
    system_modalities: Mapping[str, str],
) -> dict[str, list[SegmentHypotheses]]:
    """Return the hypotheses about `turns` and `tracks` of `analysis`, by task and in chronological order.

    `system_modalities` has the modality of each system in the feature vector, in order. A system that is not
    among `matchers` gets constant features.
    """
    written_names = list(iter_labels(analysis.written))
    written_spans = [span for span, _ in written_names]
    written_keys = [get_name_key(name) for _, name in written_names]
    turn_spans, track_spans = [turn.span for turn in turns], [track.span for track in tracks]
    probes: dict[str, Sequence[Sequence[Member]]] = {
        "speaker": group_by_cluster(turns),
        "head": [[track] for track in tracks],
    }
    builder = _HypothesisBuilder(
        {matcher.system: _SystemScores(matcher, probes[matcher.modality]) for matcher in matchers},
        system_modalities,
        genders_by_key={
            get_name_key(person.name): gender
            for matcher in matchers
            for person, gender in matcher.genders.items()
        },
        written_spellings={get_name_key(name): name for _, name in reversed(written_names)},
    )

    seconds_by_turn: dict[Turn, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    seconds_by_cluster: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for turn_index, written_index, overlap in find_overlaps(turn_spans, written_spans):
        seconds_by_turn[turns[turn_index]][written_keys[written_index]] += overlap.duration
        seconds_by_cluster[turns[turn_index].cluster][written_keys[written_index]] += overlap.duration

    segments = compute_finest_segmentation([*turn_spans, *track_spans, *written_spans])
    hypotheses_by_task: dict[str, list[SegmentHypotheses]] = {"speaker": [], "head": []}
    for span, segment_turns, segment_tracks, segment_keys in zip(
        segments,
        _group_by_segment(segments, turn_spans, turns),
        _group_by_segment(segments, track_spans, tracks),
        _group_by_segment(segments, written_spans, written_keys),
        strict=True,
    ):
        members: dict[str, Sequence[Member]] = {"speaker": segment_turns, "head": segment_tracks}
        ocr_durations = _OcrDurations(
            set(segment_keys),
            _sum_by_key(seconds_by_turn[turn] for turn in segment_turns),
            _sum_by_key(seconds_by_cluster[turn.cluster] for turn in segment_turns),
        )
        gender = analysis.genders.get(segment_turns[0].cluster) if segment_turns else None
        for task, task_hypotheses in hypotheses_by_task.items():
            if members[task] and (hypotheses := builder.build(task, span, members, ocr_durations, gender)):
                task_hypotheses.append(hypotheses)
    return hypotheses_by_task


def compute_finest_segmentation(spans: Iterable[Segment]) -> list[Segment]:
    """Return the non-empty segments between consecutive boundaries of `spans`."""
    boundaries = sorted({boundary for span in spans for boundary in span})
    return list(filter(None, (Segment(start, end) for start, end in pairwise(boundaries))))


def _group_by_segment[T](
    segments: Sequence[Segment], spans: Sequence[Segment], values: Sequence[T]
) -> list[list[T]]:
    """Return, for each of `segments`, the `values` whose entry in `spans` overlaps it."""
    groups: list[list[T]] = [[] for _ in segments]
    for segment_index, value_index, _ in find_overlaps(segments, spans):
        groups[segment_index].append(values[value_index])
    return groups


def _sum_by_key(tables: Iterable[Mapping[str, float]]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for table in tables:
        for name_key, seconds in table.items():
            totals[name_key] += seconds
    return totals
