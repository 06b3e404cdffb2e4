"""A partition of turns, tracks and names into people, under cannot-link constraints."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from repere.core.analysis import Analysis, find_overlaps
from repere.core.identity import Identity, Member, Track, Turn
from repere.core.thresholds import FaceThresholds, VoiceThresholds

MAX_SIMULTANEOUS_SECONDS = 0.5
"""Members of two clusters that overlap for longer are different people."""

_MIN_COMPARABLE_SPEECH_SECONDS = 2.0  # The embedding of less speech is too noisy to separate two voices.
_SAME_VOICE_DISTANCE_FRACTION = 0.4  # of `different_person_distance`


@dataclass(eq=False)
class PersonGroup(Identity):
    """An identity with the running statistics that the constraints need."""

    voice_embedding_sum: np.ndarray | float = 0.0  # weighted by seconds
    voice_seconds: float = 0.0
    face_embedding_sum: np.ndarray | float = 0.0  # weighted by seconds
    face_seconds: float = 0.0
    simultaneous_members: set[Member] = field(default_factory=set)  # other people's, with one of its own
    face_clusters: frozenset[str] = frozenset()
    captioned_members: frozenset[Member] = frozenset()  # those that a caption was assigned to
    # For a turn, the highest speaking score of the group's faces during it, and conversely for a track.
    speaking_scores: dict[Member, float] = field(default_factory=dict)
    rival_scores: dict[Member, float] = field(default_factory=dict)  # the same with other groups

    @classmethod
    def from_members(cls, turns: Sequence[Turn] = (), tracks: Sequence[Track] = ()) -> Self:
        """Return an unnamed group of `turns` and `tracks`."""
        group = cls(turns=list(turns), tracks=list(tracks))
        group.face_clusters = frozenset(track.cluster for track in tracks)
        for turn in turns:
            if turn.embedding is not None:
                group.voice_embedding_sum = group.voice_embedding_sum + turn.embedding * turn.span.duration
                group.voice_seconds += turn.span.duration
        for track in tracks:
            if track.face is not None and track.face.views is None:
                group.face_embedding_sum = (
                    group.face_embedding_sum + track.face.embedding * track.span.duration
                )
                group.face_seconds += track.span.duration
        return group

    def merge(self, other: Identity) -> None:
        """Add the members, evidence and statistics of `other`, and its name if this group has none."""
        if not isinstance(other, PersonGroup):
            super().merge(other)
            return
        self.member_confidences |= other.member_confidences
        self.face_clusters |= other.face_clusters
        self.captioned_members |= other.captioned_members
        self.name = self.name or other.name
        self.turns += other.turns
        self.tracks += other.tracks
        self.evidence += other.evidence
        self.simultaneous_members |= other.simultaneous_members
        # Not in place: a copy made by `dataclasses.replace` shares these arrays.
        self.voice_embedding_sum = self.voice_embedding_sum + other.voice_embedding_sum
        self.face_embedding_sum = self.face_embedding_sum + other.face_embedding_sum
        self.voice_seconds += other.voice_seconds
        self.face_seconds += other.face_seconds

    def compute_voice_distance(self, other: PersonGroup) -> float | None:
        """Return the cosine distance to the mean voice embedding of `other`; None if either has none."""
        if not (self.voice_seconds and other.voice_seconds):
            return None
        norms = np.linalg.norm(self.voice_embedding_sum) * np.linalg.norm(other.voice_embedding_sum)
        return float(1 - np.dot(self.voice_embedding_sum, other.voice_embedding_sum) / max(norms, 1e-12))

    def compute_face_distance(self, other: PersonGroup) -> float | None:
        """Return the L2 distance to the mean face embedding of `other`; None if either has none."""
        if not (self.face_seconds and other.face_seconds):
            return None
        difference = (
            self.face_embedding_sum / self.face_seconds - other.face_embedding_sum / other.face_seconds
        )
        return float(np.linalg.norm(difference))

    def has_conflict(self, other: PersonGroup) -> bool:
        """Return whether this group and `other` both have a name, or are seen or heard simultaneously."""
        smaller, larger = sorted((self, other), key=lambda group: len(group.tracks) + len(group.turns))
        return bool(self.name and other.name) or not larger.simultaneous_members.isdisjoint(smaller.members)


@dataclass(frozen=True)
class EmbeddingConstraints:
    """Tests of whether the embeddings of two groups are too far apart to be one person's."""

    voice_thresholds: VoiceThresholds
    face_thresholds: FaceThresholds

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self:
        """Return the constraints for the models that computed the embeddings of `analysis`."""
        return cls(analysis.voice_thresholds, analysis.face_thresholds)

    def are_faces_different(self, first: PersonGroup, second: PersonGroup) -> bool:
        """Return whether `first` and `second` both have face embeddings, and those differ.

        Groups that share a face cluster do not, since clustering also compares clothes and backgrounds.
        """
        if not first.face_clusters.isdisjoint(second.face_clusters):
            return False
        return (first.compute_face_distance(second) or 0) > self.face_thresholds.different_person_distance

    def are_voices_different(self, first: PersonGroup, second: PersonGroup) -> bool:
        """Return whether `first` and `second` both have enough speech, and its embeddings differ."""
        if min(first.voice_seconds, second.voice_seconds) < _MIN_COMPARABLE_SPEECH_SECONDS:
            return False
        return self.compute_voice_distance(first, second) > self.voice_thresholds.different_person_distance

    def is_same_voice(self, first: PersonGroup, second: PersonGroup) -> bool:
        """Return whether `first` and `second` both have enough speech, and its embeddings are very close."""
        if min(first.voice_seconds, second.voice_seconds) < _MIN_COMPARABLE_SPEECH_SECONDS:
            return False
        max_distance = _SAME_VOICE_DISTANCE_FRACTION * self.voice_thresholds.different_person_distance
        return self.compute_voice_distance(first, second) < max_distance

    def compute_voice_distance(self, first: PersonGroup, second: PersonGroup) -> float:
        """Return the distance of `first` and `second`, which both have speech, corrected for its duration."""
        similarity = 1 - (first.compute_voice_distance(second) or 0)
        for group in (first, second):  # as in `VoiceSegments.compensate_durations`
            similarity *= (1 + self.voice_thresholds.noise_seconds / group.voice_seconds) ** 0.5
        return 1 - similarity

    def are_different(self, first: PersonGroup, second: PersonGroup) -> bool:
        """Return whether the faces or the voices of `first` and `second` differ."""
        return self.are_faces_different(first, second) or self.are_voices_different(first, second)


class Partition:
    """Disjoint groups of turns, tracks and names. Initially each is a group of its own."""

    def __init__(
        self,
        turns: Sequence[Turn],
        tracks: Sequence[Track],
        names: Iterable[str],
        constraints: EmbeddingConstraints,
    ) -> None:
        self._constraints = constraints
        self._groups: dict[Member | str, PersonGroup] = {name: PersonGroup(name) for name in names}
        self._groups.update((turn, PersonGroup.from_members(turns=[turn])) for turn in turns)
        self._groups.update((track, PersonGroup.from_members(tracks=[track])) for track in tracks)
        # A turn without an embedding is all overlap, and its cluster is a guess.
        embedded_turns = [turn for turn in turns if turn.embedding is not None]
        for members in (tracks, embedded_turns):
            spans = [member.span for member in members]
            for first_index, second_index, overlap in find_overlaps(spans, spans):
                first, second = members[first_index], members[second_index]
                if first.cluster != second.cluster and overlap.duration > MAX_SIMULTANEOUS_SECONDS:
                    self._groups[first].simultaneous_members.add(second)

    def __getitem__(self, element: Member | str) -> PersonGroup:
        """Return the group that contains `element`."""
        return self._groups[element]

    def get_groups(self) -> list[PersonGroup]:
        """Return each group once."""
        return list(dict.fromkeys(self._groups.values()))

    def try_merge(self, first: Member | str, second: Member | str, check_embeddings: bool = False) -> bool:
        """Merge the groups of `first` and `second` unless they conflict, and return whether they are one.

        With `check_embeddings`, groups whose faces or voices differ are not merged either.
        """
        smaller, larger = sorted(
            (self[first], self[second]), key=lambda group: len(group.turns) + len(group.tracks)
        )
        if smaller is larger:
            return True
        if larger.has_conflict(smaller) or (
            check_embeddings and self._constraints.are_different(larger, smaller)
        ):
            return False
        larger.merge(smaller)
        moved: list[Member | str] = [*smaller.turns, *smaller.tracks, *filter(None, [smaller.name])]
        self._groups.update(dict.fromkeys(moved, larger))
        return True
