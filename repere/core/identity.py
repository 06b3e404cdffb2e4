"""The output of a fusion, `Identity`, and its conversion to the people of a result."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf

import numpy as np
from pyannote.core import Segment
from rapidfuzz.distance import Levenshtein

from repere.core.analysis import Analysis, Caption, FaceTrack, Sample, VoiceSegments
from repere.core.names import get_name_key, is_ocr_variant, select_best_spelling
from repere.core.result import Appearance, Evidence, Person, detect_participants


@dataclass(frozen=True)
class GalleryPerson:
    """A person whom a gallery or an external identification system can recognise."""

    name: str
    person_id: int = 0
    """The primary key in the gallery."""
    support: float = inf
    """The weighted number of shows that the person was enrolled from; infinite if a user gave the name."""
    is_hidden: bool = False
    """Whether a user marked the person as never to be identified."""


@dataclass(frozen=True, eq=False)
class Turn:
    """A speech turn, with its speaker `cluster` and its `embedding` or, in the paper's system, `cepstra`."""

    span: Segment
    cluster: str
    embedding: np.ndarray | None = None
    cepstra: np.ndarray | None = None
    builtin_embedding: np.ndarray | None = None  # see `Sample.builtin_embedding`

    @classmethod
    def from_segments(cls, span: Segment, cluster: str, segments: VoiceSegments) -> Turn:
        """Return a turn with the mean embeddings of `segments`."""
        embedding, builtin_embedding = segments.compute_mean_embeddings()
        return cls(span, cluster, embedding, builtin_embedding=builtin_embedding)

    def to_sample(self) -> Sample:
        """Return the embedding, or else the cepstra, as a sample. Its values are empty if both are None."""
        values = self.cepstra if self.embedding is None else self.embedding[None]
        return Sample(
            self.span,
            np.zeros((0, 0)) if values is None else values,
            builtin_embedding=self.builtin_embedding,
        )


@dataclass(frozen=True, eq=False)
class Track:
    """A segment of the head timeline, with its face `cluster`. `face` is None for bare timelines."""

    span: Segment
    cluster: str
    face: FaceTrack | None = None

    def to_sample(self) -> Sample:
        """Return the descriptors of the face as a sample. Its values are empty if there is no face."""
        return self.face.to_sample(self.span) if self.face else Sample(self.span, np.zeros((0, 0)))


Member = Turn | Track
"""A member of a cluster or an identity. Members are compared and hashed by object identity."""


@dataclass(eq=False)
class Identity:
    """The turns and tracks that a fusion attributes to one person.

    Attributes:
        name: None if the person is unnamed.
        turns: The person's speech turns, in any order.
        tracks: The person's face tracks, in any order.
        evidence: The observations that support the name or link voice and face.
        confidence: The probability that `name` is correct; if None, that of the strongest evidence is used.
        is_hidden: Whether a user marked the person as never to be identified.
        former_name: The name that a correction replaced or removed.
        catalogue_id: The person's id in the user's catalogue.
        member_confidences: The probability that `name` is correct for each turn and track. A member that
            is absent has `name_confidence`.
    """

    name: str | None = None
    turns: list[Turn] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    confidence: float | None = None
    is_hidden: bool = False
    former_name: str | None = None
    catalogue_id: str | None = None
    member_confidences: dict[Member, float] = field(default_factory=dict)

    @property
    def name_confidence(self) -> float | None:
        """`confidence`, or else the highest confidence of the evidence for the name; None if unnamed."""
        if self.name is None:
            return None
        if self.confidence is not None:
            return self.confidence
        return max(
            (evidence.confidence for evidence in self.evidence if evidence.kind != "link"), default=0.0
        )

    @property
    def members(self) -> list[Member]:
        """The turns, then the tracks."""
        return [*self.turns, *self.tracks]

    def get_member_confidence(self, member: Member) -> float | None:
        """Return the probability that `name` is correct for `member`; None if unnamed."""
        if self.name is None:
            return None
        return self.member_confidences.get(member, self.name_confidence)

    def merge(self, other: Identity) -> None:
        """Add the members and the evidence of `other`. Its members keep their confidences."""
        self.turns += other.turns
        self.tracks += other.tracks
        self.evidence += other.evidence
        for member in other.members:
            if (confidence := other.get_member_confidence(member)) is not None:
                self.member_confidences[member] = confidence

    def get_samples(self, modality: str) -> list[Sample]:
        """Return one sample per turn if `modality` is "speaker", otherwise one per track."""
        return [member.to_sample() for member in (self.turns if modality == "speaker" else self.tracks)]

    def strip_samples(self, members: Container[Member]) -> Identity:
        """Return a copy in which `members` have no descriptors or portraits, only times, boxes and motion."""
        stripped = replace(
            self,
            turns=[Turn(turn.span, turn.cluster) if turn in members else turn for turn in self.turns],
            tracks=[
                replace(track, face=_strip_face(track.face)) if track in members and track.face else track
                for track in self.tracks
            ],
        )
        stripped.member_confidences = {
            stripped_member: self.member_confidences[member]
            for member, stripped_member in zip(self.members, stripped.members, strict=True)
            if member in self.member_confidences
        }
        return stripped


def get_turns(analysis: Analysis) -> list[Turn]:
    """Return the speech turns of `analysis`, in chronological order."""
    return [
        Turn.from_segments(span, cluster, segments)
        if (segments := analysis.voice_segments.get(track_name))
        else Turn(span, cluster, analysis.voice_embeddings.get(track_name), analysis.cepstra.get(track_name))
        for span, track_name, cluster in analysis.speaker.itertracks(yield_label=True)
    ]


def get_tracks(analysis: Analysis) -> list[Track]:
    """Return the face tracks of `analysis`, in chronological order."""
    return [
        Track(span, cluster, analysis.face_tracks.get(track_name))
        for span, track_name, cluster in analysis.head.itertracks(yield_label=True)
    ]


def group_by_cluster(members: Iterable[Member]) -> list[list[Member]]:
    """Return `members` grouped by cluster. Turns and tracks are never in the same group."""
    clusters = defaultdict(list)
    for member in members:
        clusters[type(member), member.cluster].append(member)
    return list(clusters.values())


def build_people(identities: Sequence[Identity]) -> list[Person]:
    """Return the non-empty `identities` as people, in the order of `Result.people`.

    Unnamed people are numbered in the order of their first turn, and separately of their first appearance.
    """
    speaker_labels = _assign_labels("speaker", {identity: identity.turns for identity in identities})
    head_labels = _assign_labels("head", {identity: identity.tracks for identity in identities})
    people = [
        Person(
            name=identity.name,
            speaker_label=speaker_labels.get(identity),
            head_label=head_labels.get(identity),
            turns=tuple(sorted(turn.span for turn in identity.turns)),
            appearances=tuple(
                Appearance(track.span, track.face, identity.get_member_confidence(track), str(track.cluster))
                for track in sorted(identity.tracks, key=lambda track: track.span)
            ),
            evidence=tuple(
                sorted(identity.evidence, key=lambda evidence: (evidence.kind == "link", evidence.span))
            ),
            confidence=identity.name_confidence,
            id=identity.catalogue_id,
            hidden=identity.is_hidden,
            roles=_collect_roles(identity),
            turn_confidences=tuple(
                confidence
                for turn in sorted(identity.turns, key=lambda turn: turn.span)
                if (confidence := identity.get_member_confidence(turn)) is not None
            ),
            turn_clusters=tuple(
                str(turn.cluster) for turn in sorted(identity.turns, key=lambda turn: turn.span)
            ),
        )
        for identity in identities
        if identity.name or identity.turns or identity.tracks
    ]
    return sorted(
        (
            replace(person, is_participant=is_participant)
            for person, is_participant in zip(people, detect_participants(people), strict=True)
        ),
        key=lambda person: (person.name is None, -(person.speaking_time + person.screen_time), person.label),
    )


def _collect_roles(identity: Identity) -> tuple[str, ...]:
    """Return the role lines in the evidence of `identity`, in order of time, one reading of each."""
    if identity.name is None:
        return ()
    captions = {
        (caption.span, caption.names): caption
        for evidence in identity.evidence
        if (caption := evidence.caption)
    }
    names = [identity.name, identity.former_name or identity.name]
    seconds_by_role: dict[str, dict[str, float]] = {}  # by first reading, then by reading
    for _, caption in sorted(captions.items()):
        for line in filter(get_name_key, _get_role_lines(caption, names)):
            role = next((role for role in seconds_by_role if is_ocr_variant(role, line)), line)
            seconds_by_role.setdefault(role, defaultdict(float))[line] += caption.span.duration
    return tuple(map(select_best_spelling, seconds_by_role.values()))


def _get_role_lines(caption: Caption, names: Sequence[str]) -> tuple[str, ...]:
    """Return the role lines of the name in `caption` nearest to one of `names`, which may be respelt."""
    _, lines = min(
        zip(caption.names, caption.roles, strict=False),
        key=lambda entry: min(
            Levenshtein.normalized_distance(entry[0], name, processor=get_name_key) for name in names
        ),
        default=("", ()),
    )
    return lines


def _strip_face(face: FaceTrack) -> FaceTrack:
    return FaceTrack(face.times, face.boxes, face.jaw_motion, np.zeros(0), is_inset=face.is_inset)


def _assign_labels(
    modality: str, members_by_identity: Mapping[Identity, Sequence[Member]]
) -> dict[Identity, str]:
    """Return the name, or `modality#n`, of each identity that has members."""
    identities = sorted(
        (identity for identity, members in members_by_identity.items() if members),
        key=lambda identity: min(member.span for member in members_by_identity[identity]),
    )
    unnamed = (identity for identity in identities if identity.name is None)
    numbered_labels = {identity: f"{modality}#{number}" for number, identity in enumerate(unnamed, start=1)}
    return {identity: identity.name or numbered_labels[identity] for identity in identities}
