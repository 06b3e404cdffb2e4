"""Which speaker clusters and face clusters go together over a whole show, regardless of captions."""

from collections import defaultdict
from collections.abc import Sequence

from repere.core.analysis import find_overlaps
from repere.core.identity import Track, Turn
from repere.fusion.log_linear.active_speaker import (
    CONFIDENT_SPEAKING_SCORE,
    SPEAKING_SCORE,
    TurnTrackOverlap,
)
from repere.fusion.log_linear.constraints import (
    MAX_SIMULTANEOUS_SECONDS,
    EmbeddingConstraints,
    PersonGroup,
)

# The affinity of a voice and a face is the sum over their overlaps of seconds * (score - `SPEAKING_SCORE`).
_MIN_AFFINITY_SECONDS = 0.6
_MIN_AFFINITY_RATIO = 1.5  # to that of any other voice of the face, or any other person's face of the voice
_MIN_OPENING_TURN_SECONDS = 2.0


class ClusterAssociations:
    """The relations between the clusters of `turns` and `tracks`. A voice or a face is a cluster's label.

    Attributes:
        voice_by_face: The voice that each face speaks with, if that is clear.
        face_by_voice: The face that speaks most with each voice, if that is clear.
        presenter: The voice that opens the show, if it returns after another one; otherwise None.
    """

    def __init__(
        self,
        turns: Sequence[Turn],
        tracks: Sequence[Track],
        overlaps: Sequence[TurnTrackOverlap],
        constraints: EmbeddingConstraints,
    ) -> None:
        self._constraints = constraints
        self._turns_by_voice: dict[str, list[Turn]] = defaultdict(list)
        for turn in turns:
            self._turns_by_voice[turn.cluster].append(turn)
        self._groups_by_face: dict[str, PersonGroup] = defaultdict(PersonGroup)
        for track in tracks:
            self._groups_by_face[track.cluster].merge(PersonGroup.from_members(tracks=[track]))
        spans = [track.span for track in tracks]
        self._simultaneous_faces = {
            (tracks[first_index].cluster, tracks[second_index].cluster)
            for first_index, second_index, overlap in find_overlaps(spans, spans)
            if overlap.duration > MAX_SIMULTANEOUS_SECONDS
        }
        self._visible_seconds: dict[tuple[str, str], float] = defaultdict(float)
        self._speaking_faces_by_turn: dict[Turn, set[str]] = defaultdict(set)
        has_embeddings = any(turn.embedding is not None for turn in turns)
        affinities_by_voice: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        affinities_by_face: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for overlap in overlaps:
            voice, face = overlap.turn.cluster, overlap.track.cluster
            self._visible_seconds[voice, face] += overlap.span.duration
            if overlap.speaking_score > CONFIDENT_SPEAKING_SCORE:
                self._speaking_faces_by_turn[overlap.turn].add(face)
            if overlap.turn.embedding is not None or not has_embeddings:
                affinity = (overlap.speaking_score - SPEAKING_SCORE) * overlap.span.duration
                affinities_by_voice[voice][face] += affinity
                affinities_by_face[face][voice] += affinity

        self.voice_by_face: dict[str, str] = {}
        for face, affinities in affinities_by_face.items():
            voice = max(affinities, key=affinities.__getitem__)
            if _is_clear_winner(
                affinities[voice], [affinities[other] for other in affinities.keys() - {voice}]
            ):
                self.voice_by_face[face] = voice
        self.face_by_voice: dict[str, str] = {}
        for voice, affinities in affinities_by_voice.items():
            face = max(affinities, key=affinities.__getitem__)
            rivals = [affinities[other] for other in affinities if self.are_faces_different(face, other)]
            if _is_clear_winner(affinities[face], rivals):
                self.face_by_voice[voice] = face
        self.presenter = _find_presenter(turns)

    def are_simultaneous(self, first_face: str, second_face: str) -> bool:
        """Return whether two different clusters, `first_face` and `second_face`, are on screen together."""
        return first_face != second_face and (first_face, second_face) in self._simultaneous_faces

    def are_faces_different(self, first_face: str, second_face: str) -> bool:
        """Return whether `first_face` and `second_face` are seen together or have different embeddings."""
        return self.are_simultaneous(first_face, second_face) or self._constraints.are_faces_different(
            self._groups_by_face[first_face], self._groups_by_face[second_face]
        )

    def get_visible_fraction(self, voice: str, face: str) -> float:
        """Return the fraction of the speech of `voice` during which `face` is on screen."""
        speech_seconds = sum(turn.span.duration for turn in self._turns_by_voice[voice])
        return self._visible_seconds[voice, face] / speech_seconds

    def get_first_turn(self, voice: str) -> Turn:
        """Return the earliest turn of `voice`."""
        return min(self._turns_by_voice[voice], key=lambda turn: turn.span)

    def is_seen_speaking(self, face: str, turns: Sequence[Turn]) -> bool:
        """Return whether `face` confidently speaks in one of `turns`."""
        return any(face in self._speaking_faces_by_turn[turn] for turn in turns)


def _is_clear_winner(affinity: float, rival_affinities: Sequence[float]) -> bool:
    return affinity > max(_MIN_AFFINITY_SECONDS, _MIN_AFFINITY_RATIO * max(rival_affinities, default=0.0))


def _find_presenter(turns: Sequence[Turn]) -> str | None:
    voices = [
        turn.cluster
        for turn in sorted(turns, key=lambda turn: turn.span)
        if turn.span.duration >= _MIN_OPENING_TURN_SECONDS
    ]
    other_index = next((index for index, voice in enumerate(voices) if voice != voices[0]), None)
    return voices[0] if other_index is not None and voices[0] in voices[other_index:] else None
