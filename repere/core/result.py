"""The result for one show: its people, when they speak and appear, and the evidence for their names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pyannote.core import Segment, Timeline

from repere.core.analysis import (
    MODALITIES,
    Analysis,
    Caption,
    FaceTrack,
    build_timeline,
    find_overlaps,
    iter_labels,
)
from repere.core.geometry import FULL_FRAME, Box

EvidenceKind = Literal[
    "caption",
    "voice",
    "plate",
    "talking",
    "crosstalk",
    "order",
    "cooccurrence",
    "link",
    "identified",
    "known_voice",
    "known_face",
    "classifier",
    "written",
    "subtitle",
    "says",
    "announced",
    "thanked",
    "presenter",
    "confirmed",
    "carried",
    "unplaced",
]
Status = Literal["confirmed", "read", "recognised", "heard"]

# An unnamed participant speaks, or is a main face, for this fraction of the show, but at most these seconds.
_PARTICIPANT_TIME_FRACTION = 0.05
_PARTICIPANT_SPEAKING_SECONDS = 2.0
_PARTICIPANT_SCREEN_SECONDS = 30.0
_MAX_MAIN_FACE_COUNT = 4  # Each face of a panel this large counts in full, and of a crowd quadratically less.

# The kinds and these explanations are written to the JSON result and the report.
EVIDENCE_REASONS: dict[EvidenceKind, str] = {
    "caption": "the caption lies on this person alone",
    "voice": "this voice is heard while the caption is up",
    "plate": "the name plate is under this face",
    "talking": "of the faces over the caption, this one talks",
    "crosstalk": "several faces talk under the caption, so only this speech is named, and no face",
    "order": "the caption's names follow the faces from left to right",
    "cooccurrence": "this name is on screen the longest with this voice or face",
    "link": "this voice and this face go together",
    "identified": "the given speaker identification says so",
    "known_voice": "this voice is in the gallery",
    "known_face": "this face is in the gallery",
    "classifier": "the supervised fusion ranks this name first",
    "written": "a caption holds this name",
    "subtitle": "the subtitles label this voice with this name",
    "says": "this voice says that it is their name",
    "announced": "this name is said just before this voice starts",
    "thanked": "this name is said just after this voice ends",
    "presenter": "this voice presents, and the show opens with this name",
    "confirmed": "a user confirmed this name",
    "carried": "a user confirmed this voice or face in another video",
    "unplaced": "a caption holds this name, but it cannot be tied to one voice or face",
}


@dataclass(frozen=True)
class Evidence:
    """One observation that supports a person's name, or that links their voice to their face.

    Attributes:
        kind: The type of observation; a key of `EVIDENCE_REASONS`.
        span: When it was observed, in seconds.
        confidence: From 0 to 1.
        caption: The caption that contains the name, if the name was written.
        words: The transcript around the name, if the name was spoken.
    """

    kind: EvidenceKind
    span: Segment
    confidence: float
    caption: Caption | None = None
    words: str = ""

    @property
    def reason(self) -> str:
        """The explanation of `kind` that users are shown."""
        return EVIDENCE_REASONS[self.kind]


def get_status(evidence: Sequence[Evidence]) -> Status:
    """Return the status of a name, which the most reliable kind in `evidence` determines."""
    kinds = {observation.kind for observation in evidence}
    if "confirmed" in kinds:
        return "confirmed"
    if "carried" in kinds:
        return "recognised"
    if "subtitle" in kinds or any(
        observation.caption and observation.kind != "unplaced" for observation in evidence
    ):
        return "read"
    if kinds & {"says", "announced", "thanked"}:
        return "heard"
    return "recognised" if kinds & {"known_voice", "known_face", "identified", "classifier"} else "read"


@dataclass(frozen=True)
class Appearance:
    """A `span` in which a person is on screen. `face` is None for bare timelines."""

    span: Segment
    face: FaceTrack | None = None
    confidence: float | None = None
    """The probability that the person's name is correct for this face; None if unnamed."""
    cluster: str = ""
    """The face's cluster before fusion."""

    @property
    def box(self) -> Box:
        """The median box of the face; the whole frame for bare timelines."""
        return self.face.get_median_box(self.span) if self.face else FULL_FRAME

    @property
    def is_inset(self) -> bool:
        """Whether the face is a graphic over the scene, which is not screen time."""
        return self.face is not None and self.face.is_inset


@dataclass(frozen=True)
class Person:
    """A person who speaks, appears on screen, or is named by a caption.

    Attributes:
        name: None if the person is unnamed.
        speaker_label: The name, or `speaker#n` if unnamed; None if the person has no turns.
        head_label: The name, or `head#n` if unnamed; None if the person has no appearances.
        turns: The speech turns, in seconds and in chronological order.
        appearances: The face tracks, in chronological order.
        evidence: The observations that support the name, then those that link voice and face.
        confidence: The probability that `name` is correct; None if unnamed.
        id: The person's id in the user's catalogue.
        hidden: Whether a user marked the person as never to be identified.
        turn_confidences: The probability that `name` is correct for each of `turns`; empty if unnamed.
        turn_clusters: The speaker cluster of each of `turns` before fusion.
        roles: The role and party lines of the person's captions, as written; empty if unnamed.
        is_participant: False for a member of the audience, a passer-by or an inset.
    """

    name: str | None
    speaker_label: str | None
    head_label: str | None
    turns: tuple[Segment, ...] = ()
    appearances: tuple[Appearance, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    confidence: float | None = None
    id: str | None = None
    hidden: bool = False
    turn_confidences: tuple[float, ...] = ()
    turn_clusters: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    is_participant: bool = True

    @property
    def label(self) -> str:
        """The name or, if unnamed, the speaker and head labels joined by a slash."""
        return self.name or " / ".join(filter(None, (self.speaker_label, self.head_label)))

    @property
    def status(self) -> Status | None:
        """How the name was obtained; None if unnamed."""
        return get_status(self.evidence) if self.name else None

    @property
    def speaking_time(self) -> float:
        """The duration of the union of `turns`, in seconds."""
        return Timeline(self.turns).duration()

    @property
    def screen_time(self) -> float:
        """The duration of the union of `appearances` other than insets, in seconds."""
        return Timeline(
            appearance.span for appearance in self.appearances if not appearance.is_inset
        ).duration()

    def iter_turns(self) -> Iterator[tuple[Segment, float | None]]:
        """Yield each of `turns` with its confidence, which is `confidence` without `turn_confidences`."""
        return zip(self.turns, self.turn_confidences or [self.confidence] * len(self.turns), strict=True)


def detect_participants(people: Sequence[Person]) -> list[bool]:
    """Return whether each of `people` takes part in the show, unlike audience, passers-by and insets.

    A participant is named, speaks, or is a main face for long enough. Someone who is only an inset is not.
    """
    spans = [turn for person in people for turn in person.turns]
    spans += [appearance.span for person in people for appearance in person.appearances]
    min_seconds = _PARTICIPANT_TIME_FRACTION * Timeline(spans).duration()
    is_introduced = [
        person.speaking_time > min(min_seconds, _PARTICIPANT_SPEAKING_SECONDS)
        or (person.name is not None and bool(person.turns or person.screen_time or not person.appearances))
        for person in people
    ]
    main_face_seconds = _compute_main_face_seconds(people, is_introduced)
    return (
        np.array(is_introduced, bool) | (main_face_seconds > min(min_seconds, _PARTICIPANT_SCREEN_SECONDS))
    ).tolist()


def _compute_main_face_seconds(people: Sequence[Person], is_introduced: Sequence[bool]) -> np.ndarray:
    """Return the screen time of each of `people`, discounted where the face is one of many, or small.

    The reference for size is a face of those who are named or speak, which `is_introduced` marks: the one on
    screen at the same time, so that a wide shot of a panel counts, or else their median face.
    """
    faces = [
        (index, appearance.span, appearance.box.height)
        for index, person in enumerate(people)
        for appearance in person.appearances
        if appearance.span and not appearance.is_inset
    ]
    if not faces:
        return np.zeros(len(people))
    indices, spans, face_heights = zip(*faces, strict=True)
    person_indices, heights = np.array(indices), np.maximum(face_heights, 1e-6)
    durations = np.array([span.duration for span in spans])
    is_reference = np.array(is_introduced)[person_indices]
    total_areas = np.zeros(len(faces))  # of all faces on screen, averaged over each face's span
    reference_heights = np.zeros(len(faces))  # of the largest reference face beside each face; 0 if none
    for index, other_index, overlap in find_overlaps(spans, spans):
        overlap_fraction = overlap.duration / durations[index]
        total_areas[index] += overlap_fraction * heights[other_index] ** 2
        if is_reference[other_index] and overlap_fraction > 0.5:
            reference_heights[index] = max(reference_heights[index], heights[other_index])
    area_shares = heights**2 / total_areas
    median_weights = durations * area_shares * (is_reference if is_reference.any() else 1)
    median_height = np.quantile(heights, 0.5, weights=median_weights, method="inverted_cdf")
    relative_heights = heights / np.where(reference_heights > 0, reference_heights, median_height)
    weights = np.minimum(_MAX_MAIN_FACE_COUNT * area_shares, 1) ** 2 * np.minimum(relative_heights, 1)
    return np.bincount(person_indices, weights * durations, len(people))


@dataclass(frozen=True)
class Result:
    """The people of one show.

    Attributes:
        analysis: The input of fusion. Pass it to `repere.name` to run another fusion without decoding again.
        people: Named people, then unnamed people, each by decreasing speaking time plus screen time.
        fusion: The name of the fusion that produced `people`.
    """

    analysis: Analysis
    people: Sequence[Person]
    fusion: str = ""

    @property
    def duration(self) -> float:
        """The duration of the media file or, for bare timelines, the end of the last segment, in seconds."""
        if source := self.analysis.source:
            return source.duration_seconds
        return max((span.end for span, *_ in self._iter_rows()), default=0.0)

    @property
    def uri(self) -> str:
        """The identifier of the show in timeline files."""
        return self.analysis.uri

    @property
    def names(self) -> list[str]:
        """The names of the named people, in the order of `people`."""
        return [person.name for person in self.people if person.name]

    @property
    def participants(self) -> list[Person]:
        """`people` without the audience, passers-by and insets."""
        return [person for person in self.people if person.is_participant]

    def rows(self) -> list[tuple[Segment, str, str]]:
        """Return every (span, modality, label), in chronological order. An inset has no row."""
        return [row[:3] for row in self.get_rows_with_confidence()]

    def get_rows_with_confidence(self) -> list[tuple[Segment, str, str, float | None]]:
        """Return `rows` with the confidence of each turn or track, or else of the person with that name."""
        return sorted(self._iter_rows(), key=lambda row: row[:3])

    def timelines(self) -> Analysis:
        """Return the four timelines labelled by person, as they would be read back from a .repere file."""
        rows = self.rows()
        timelines: dict[str, Any] = {
            modality: build_timeline(
                (span, label) for span, row_modality, label in rows if row_modality == modality
            )
            for modality in MODALITIES
        }
        return Analysis(self.uri, **timelines)

    def _iter_rows(self) -> Iterator[tuple[Segment, str, str, float | None]]:
        written_names = set()
        for person in self.people:
            for turn, confidence in person.iter_turns():
                yield turn, "speaker", person.speaker_label or "", confidence
            for appearance in person.appearances:
                if not appearance.is_inset:
                    yield appearance.span, "head", person.head_label or "", appearance.confidence
            written_names |= {
                (evidence.caption.span, person.label) for evidence in person.evidence if evidence.caption
            }
        confidences = {person.name: person.confidence for person in self.people}
        for modality, names in (("written", written_names), ("spoken", iter_labels(self.analysis.spoken))):
            yield from ((span, modality, name, confidences.get(name)) for span, name in names)
