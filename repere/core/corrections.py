"""User corrections. They are keyed by video digest and time, so they remain valid after a new analysis."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

from pyannote.core import Segment
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from avcore.errors import FileError
from avcore.io.text_file import open_text
from repere.core.analysis import find_overlaps
from repere.core.identity import Identity, Member, Track, Turn
from repere.core.names import get_name_key, is_valid_name
from repere.core.result import Evidence, EvidenceKind, Person

_MAX_FILE_CHARACTERS = 50 << 20
_TRANSFERRED_CONFIDENCE = 0.95
_MAX_FACE_OFFSET_FRACTION = 0.1  # of the frame's width or height, between a correction and a face
_MIN_COVERED_FRACTION = 0.5  # of a turn or track, for a correction to apply to it

# Attribute -> JSON key. The report's JavaScript writes the same keys.
_STORED_CORRECTION_KEYS = {
    "name": "name",
    "is_hidden": "never",
    "speaker_spans": "speaker",
    "head_positions": "head",
}
_STORED_FILE_KEYS = {
    "format": "format",
    "version": "version",
    "uri": "uri",
    "video_digest": "video",
    "corrections": "corrections",
}


def _validate_name(name: str | None) -> str | None:
    if name is not None and not is_valid_name(name):
        raise ValueError(f"{name!r} cannot be a person's name")
    return name and " ".join(name.split())


class Correction(BaseModel):
    """A user's statement that a set of speech spans and faces belong to one person."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        alias_generator=_STORED_CORRECTION_KEYS.__getitem__,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    name: Annotated[str | None, AfterValidator(_validate_name)] = None
    """None removes the person's name."""
    is_hidden: bool = False
    """Whether the person is never to be identified. It overrides `name`."""
    speaker_spans: tuple[tuple[float, float], ...] = ()
    """The start and end of each turn, in seconds."""
    head_positions: tuple[tuple[float, float, float, float], ...] = ()
    """The start and end of each appearance, in seconds, and the face's x and y, as fractions of the frame."""

    @classmethod
    def from_person(cls, person: Person, name: str | None = None, is_hidden: bool = False) -> Self:
        """Return a correction that applies `name` and `is_hidden` to all turns and faces of `person`."""
        head_positions = []
        for appearance in person.appearances:
            box = appearance.box
            head_positions.append((appearance.span.start, appearance.span.end, box.center_x, box.center_y))
        return cls(
            name=name,
            is_hidden=is_hidden,
            speaker_spans=tuple((turn.start, turn.end) for turn in person.turns),
            head_positions=tuple(head_positions),
        )


class CorrectionsFile(BaseModel):
    """The corrections of one video, oldest first, as the report exports them."""

    model_config = ConfigDict(
        alias_generator=_STORED_FILE_KEYS.__getitem__, validate_by_name=True, serialize_by_alias=True
    )

    format: Literal["repere-corrections"] = "repere-corrections"
    version: Literal[1] = 1
    uri: str
    video_digest: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
    corrections: tuple[Correction, ...]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Return the content of the JSON file at `path`. Raise `FileError` if it is invalid or too new."""
        with open_text(path) as file:
            text = file.read(_MAX_FILE_CHARACTERS)
        try:
            return cls.model_validate_json(text, by_name=False)
        except ValidationError as error:
            first_error = error.errors()[0]
            if first_error["loc"] == ("version",) and isinstance(first_error["input"], int):
                raise FileError(path, "needs a newer repere-ebd") from error
            location = ".".join(map(str, first_error["loc"]))
            raise FileError(
                path, f"not corrections from a report: {location} {first_error['msg']}"
            ) from error

    def merge(self, newer: CorrectionsFile) -> CorrectionsFile:
        """Return `newer`, preceded by the corrections of this file that it does not repeat."""
        retained = [correction for correction in self.corrections if correction not in newer.corrections]
        return newer.model_copy(update={"corrections": (*retained, *newer.corrections)})

    def to_bytes(self) -> bytes:
        """Return the file's content as UTF-8 JSON."""
        return json.dumps(self.model_dump(), ensure_ascii=False).encode()


def apply_corrections(
    identities: Sequence[Identity], corrections: Sequence[Correction], is_transferred: bool = False
) -> list[Identity]:
    """Return `identities` regrouped so that each turn and track follows the last correction that covers it.

    `is_transferred` marks `corrections` as derived from another video's, which lowers their confidence.
    """
    if not corrections:
        return list(identities)
    kind: EvidenceKind = "carried" if is_transferred else "confirmed"
    confidence = _TRANSFERRED_CONFIDENCE if is_transferred else 1.0
    correction_indices = {
        member: index
        for index, correction in enumerate(corrections)
        for member in _find_covered_members(identities, correction)
    }
    # Keyed by name key; unnamed people by their original identity, or by the index of their correction.
    corrected_by_key: dict[object, Identity] = {}
    for original in identities:
        members_by_correction = defaultdict(list)
        for member in original.members:
            members_by_correction[correction_indices.get(member)].append(member)
        for index, members in members_by_correction.items() or [(None, [])]:
            correction = None if index is None else corrections[index]
            name = original.name
            if correction is not None:
                name = None if correction.is_hidden else correction.name
            unnamed_key = original if correction is None else index
            corrected = corrected_by_key.setdefault(
                get_name_key(name) if name else unnamed_key, Identity(name)
            )
            corrected.turns += [member for member in members if isinstance(member, Turn)]
            corrected.tracks += [member for member in members if isinstance(member, Track)]
            is_same_name = get_name_key(name or "") == get_name_key(original.name or "")
            corrected.evidence += [
                evidence for evidence in original.evidence if is_same_name or name or evidence.kind == "link"
            ]
            if correction is None:
                corrected.confidence = corrected.confidence or original.confidence
                corrected.is_hidden = original.is_hidden
                corrected.former_name = corrected.former_name or original.former_name
                corrected.catalogue_id = original.catalogue_id
                corrected.member_confidences |= {
                    member: member_confidence
                    for member in members
                    if (member_confidence := original.get_member_confidence(member)) is not None
                }
            else:
                corrected.name, corrected.confidence = name, confidence
                corrected.is_hidden = correction.is_hidden
                corrected.former_name = corrected.former_name or (None if is_same_name else original.name)
                corrected.catalogue_id = corrected.catalogue_id or (
                    original.catalogue_id if is_same_name else None
                )
                corrected.evidence.append(Evidence(kind, members[0].span, confidence))
                # A transfer matches the person as a whole, so a doubtful member remains doubtful.
                corrected.member_confidences |= {
                    member: confidence * (_get_membership(original, member) if is_transferred else 1.0)
                    for member in (members if name else ())
                }
    return [
        replace(identity, evidence=list(dict.fromkeys(identity.evidence)))
        for identity in corrected_by_key.values()
    ]


def _get_membership(identity: Identity, member: Member) -> float:
    """Return the probability that `member` belongs to `identity`, given that its name is correct."""
    name_confidence = identity.name_confidence
    if not name_confidence:
        return 1.0
    return min(identity.member_confidences.get(member, name_confidence) / name_confidence, 1.0)


def _find_covered_members(identities: Sequence[Identity], correction: Correction) -> Iterator[Member]:
    """Yield the turns and tracks of `identities` that `correction` applies to."""
    turns = [turn for identity in identities for turn in identity.turns]
    tracks = [track for identity in identities for track in identity.tracks]
    covered_seconds: dict[Member, float] = defaultdict(float)
    for member, seconds in (*_match_turns(turns, correction), *_match_tracks(tracks, correction)):
        covered_seconds[member] += seconds
    for member, seconds in covered_seconds.items():
        if seconds > _MIN_COVERED_FRACTION * member.span.duration:
            yield member


def _match_turns(turns: Sequence[Turn], correction: Correction) -> Iterator[tuple[Member, float]]:
    """Yield the turn and the seconds of each overlap between `turns` and `correction.speaker_spans`.

    Among turns that are spoken simultaneously, a span matches only the one whose times fit it best.
    """
    corrected_spans = [Segment(start, end) for start, end in correction.speaker_spans]
    overlaps_by_span: dict[int, list[tuple[float, Turn, Segment]]] = defaultdict(list)
    for turn_index, span_index, overlap in find_overlaps([turn.span for turn in turns], corrected_spans):
        turn = turns[turn_index]
        iou = overlap.duration / (turn.span | corrected_spans[span_index]).duration
        overlaps_by_span[span_index].append((iou, turn, overlap))
    for overlaps in overlaps_by_span.values():
        for iou, turn, overlap in overlaps:
            shared_seconds = sum(
                (overlap & other).duration for other_iou, _, other in overlaps if other_iou > iou
            )
            if shared_seconds <= _MIN_COVERED_FRACTION * overlap.duration:
                yield turn, overlap.duration


def _match_tracks(tracks: Sequence[Track], correction: Correction) -> Iterator[tuple[Member, float]]:
    """Yield the track and the seconds of each overlap between `tracks` and `correction.head_positions`.

    Among faces that are on screen simultaneously, a position matches only the nearest.
    """
    corrected_spans = [Segment(start, end) for start, end, _, _ in correction.head_positions]
    overlaps_by_position: dict[int, list[tuple[float, Track, Segment]]] = defaultdict(list)
    for track_index, position_index, overlap in find_overlaps(
        [track.span for track in tracks], corrected_spans
    ):
        track = tracks[track_index]
        _, _, center_x, center_y = correction.head_positions[position_index]
        box = track.face.get_median_box(overlap) if track.face else None
        offset = max(abs(box.center_x - center_x), abs(box.center_y - center_y)) if box else 0.0
        overlaps_by_position[position_index].append((offset, track, overlap))
    for overlaps in overlaps_by_position.values():
        for offset, track, overlap in overlaps:
            is_nearest = all(
                offset <= other_offset
                for other_offset, _, other_overlap in overlaps
                if (other_overlap & overlap).duration > overlap.duration / 2
            )
            if is_nearest and offset < _MAX_FACE_OFFSET_FRACTION:
                yield track, overlap.duration
