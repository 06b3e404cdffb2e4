"""The boxes and labels that the debug video shows at each time, independent of how they are drawn."""

import colorsys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import Caption, ClassifiedLine, FaceTrack
from repere.core.geometry import Box
from repere.core.names import get_name_key
from repere.core.result import Appearance, Person, Result
from repere.fusion.log_linear.active_speaker import ActiveSpeakerScorer

type Colour = tuple[int, int, int]

_GREY: Colour = (185, 185, 185)
_CAPTION_COLOUR: Colour = (255, 225, 60)
_DECISION_COLOURS: dict[str, Colour] = {
    "name": (110, 255, 110),
    "role": (110, 220, 255),
    "damaged": (255, 165, 70),
    "unread": (255, 110, 110),
}
_TALKING_STEP_SECONDS = 0.5
_TALKING_WINDOW_SECONDS = 2.0
_MASK_MARGIN_SECONDS = 2.0  # Text is legible while it fades or slides in, before it is tracked.
_MASK_MARGIN_FRACTION = 0.015  # of the frame's width and height


class Overlay(NamedTuple):
    """A `box`, in fractions of the frame, and the `lines` of its label."""

    box: Box
    lines: tuple[str, ...]
    colour: Colour
    is_prominent: bool


class SpeakerLabel(NamedTuple):
    """The description of one speech turn."""

    text: str
    colour: Colour


class _SpanIndex[T]:
    """Values that are looked up by a time within their span."""

    def __init__(self, values_with_spans: Iterable[tuple[Segment, T]]) -> None:
        self.entries = list(values_with_spans)
        self._starts = np.array([span.start for span, _ in self.entries])
        self._ends = np.array([span.end for span, _ in self.entries])

    def find_values(self, time_seconds: float) -> list[T]:
        is_current = (self._starts <= time_seconds) & (time_seconds < self._ends)
        return [self.entries[index][1] for index in np.flatnonzero(is_current)]


class OverlayTimeline:
    """The overlays of `result`.

    If `result` has a hidden person, all text is masked and no reading is shown, since a headline or a
    misread line can contain the name too. Only the names that `result` gives to other people remain.
    """

    def __init__(self, result: Result) -> None:
        analysis = result.analysis
        self.is_redacted = any(person.hidden for person in result.people)
        self._name_keys = set(map(get_name_key, result.names))
        self._talking_scores: dict[int, tuple[int, float | None]] = {}  # the latest step, by track number
        people = [(person, _get_person_colour(index, person)) for index, person in enumerate(result.people)]
        faces = sorted(
            (
                (appearance, appearance.face, person, colour)
                for person, colour in people
                for appearance in person.appearances
                if appearance.face
            ),
            key=lambda entry: (entry[0].span, entry[1].boxes[0, 0]),
        )
        self._scorer = ActiveSpeakerScorer(
            analysis.loudness, [face for _, face, *_ in faces if not face.is_inset]
        )
        self._faces = _SpanIndex((entry[0].span, (number, *entry)) for number, entry in enumerate(faces, 1))
        self._speakers = _SpanIndex(
            (
                turn,
                SpeakerLabel(
                    _join_fields(_describe_person(person, confidence), _describe_cluster(cluster)), colour
                ),
            )
            for person, colour in people
            for (turn, confidence), cluster in zip(
                person.iter_turns(), person.turn_clusters or [""] * len(person.turns), strict=True
            )
        )
        self._texts = _SpanIndex(
            [
                *self._iter_caption_overlays(result),
                *((line.span, self._build_line_overlay(line)) for line in analysis.text_lines),
            ]
        )
        self._masks = _SpanIndex(self._iter_masks(result) if self.is_redacted else ())

    def get_overlays(self, time_seconds: float) -> list[Overlay]:
        """Return the faces, captions and text lines at `time_seconds`, the prominent ones first."""
        faces = [
            self._build_face_overlay(time_seconds, *face) for face in self._faces.find_values(time_seconds)
        ]
        overlays = [*faces, *self._texts.find_values(time_seconds)]
        return sorted(overlays, key=lambda overlay: not overlay.is_prominent)

    def get_masks(self, time_seconds: float) -> list[Box]:
        """Return the regions that must be illegible at `time_seconds`, in fractions of the frame."""
        return self._masks.find_values(time_seconds)

    def get_speakers(self, time_seconds: float) -> list[SpeakerLabel]:
        """Return a label for each turn that is spoken at `time_seconds`."""
        return self._speakers.find_values(time_seconds)

    def get_turns(self) -> list[tuple[Segment, SpeakerLabel]]:
        """Return the span and the label of every turn."""
        return self._speakers.entries

    def _build_face_overlay(
        self,
        time_seconds: float,
        track_number: int,
        appearance: Appearance,
        face: FaceTrack,
        person: Person,
        colour: Colour,
    ) -> Overlay:
        box = Box(*(float(np.interp(time_seconds, face.times, side)) for side in face.boxes.T))
        score = self._get_talking_score(track_number, face, time_seconds)
        details = _join_fields(
            f"track {track_number}",
            _describe_cluster(appearance.cluster),
            "talk -" if score is None else f"talk {score:.2f}",
            "inset" if face.is_inset else "",
        )
        lines = (_describe_person(person, appearance.confidence), details)
        return Overlay(box, lines, colour, person.is_participant)

    def _get_talking_score(self, track_number: int, face: FaceTrack, time_seconds: float) -> float | None:
        step = int(time_seconds / _TALKING_STEP_SECONDS)
        cached_step, score = self._talking_scores.get(track_number, (None, None))
        if cached_step != step:
            start_seconds = (step + 0.5) * _TALKING_STEP_SECONDS - _TALKING_WINDOW_SECONDS / 2
            window = Segment(start_seconds, start_seconds + _TALKING_WINDOW_SECONDS)
            score = self._scorer.score_track(face, window)
            self._talking_scores[track_number] = step, score
        return score

    def _build_line_overlay(self, line: ClassifiedLine) -> Overlay:
        label = line.decision if self.is_redacted else f"{line.decision}: {line.text}"
        return Overlay(line.box, (label,), _DECISION_COLOURS.get(line.decision, _GREY), False)

    def _iter_caption_overlays(self, result: Result) -> Iterator[tuple[Segment, Overlay]]:
        # Fusion can respell a caption, so evidence is matched to captions by time and position.
        evidence_captions: dict[tuple[Segment, Box | None], Caption] = {}
        decisions: dict[tuple[Segment, Box | None], list[str]] = defaultdict(list)
        for person in result.people:
            for evidence in person.evidence:
                if caption := evidence.caption:
                    evidence_captions[caption.span, caption.box] = caption
                    decisions[caption.span, caption.box].append(
                        f"{evidence.kind} {evidence.confidence:.2f} → {person.label}"
                    )
        captions = {(caption.span, caption.box): caption for caption in result.analysis.captions}
        for key, caption in (evidence_captions | captions).items():
            if caption.box:
                names = "(redacted)" if self._is_redacted_caption(caption) else " & ".join(caption.names)
                title = f"caption {caption.confidence:.2f}: {names}"
                lines = (title, *dict.fromkeys(decisions[key] or ["not used"]))
                box = caption.box.expand(0.004, 0.007)  # outside the boxes of its lines
                yield caption.span, Overlay(box, lines, _CAPTION_COLOUR, True)

    def _iter_masks(self, result: Result) -> Iterator[tuple[Segment, Box]]:
        analysis = result.analysis
        regions = [(line.span, line.box) for line in analysis.text_lines]
        for caption in (*analysis.captions, *analysis.damaged_captions):
            if box := caption.box:
                if self._is_redacted_caption(caption):  # the whole row, in which the name may slide
                    box = Box(0, box.top - box.height / 2, 1, box.bottom + box.height / 2)
                regions.append((caption.span, box))
        for span, box in regions:
            yield (
                Segment(span.start - _MASK_MARGIN_SECONDS, span.end + _MASK_MARGIN_SECONDS),
                box.expand(_MASK_MARGIN_FRACTION, _MASK_MARGIN_FRACTION),
            )

    def _is_redacted_caption(self, caption: Caption) -> bool:
        return self.is_redacted and not self._name_keys.issuperset(map(get_name_key, caption.names))


def _describe_person(person: Person, confidence: float | None) -> str:
    if confidence is not None:
        return f"{person.label} {confidence:.2f}"
    return f"{person.label} (hidden)" if person.hidden else person.label


def _describe_cluster(cluster: str) -> str:
    """The prefix is dropped, since `head#3` as a cluster is unrelated to `head#3` as a person."""
    return cluster and f"cluster {cluster.rpartition('#')[2]}"


def _join_fields(*fields: str) -> str:
    return " · ".join(filter(None, fields))


def _get_person_colour(index: int, person: Person) -> Colour:
    """A participant has the hue of their row in the report."""
    if not person.is_participant:
        return _GREY
    red, green, blue = colorsys.hls_to_rgb((215 + index * 137) % 360 / 360, 0.72, 0.95)
    return round(255 * red), round(255 * green), round(255 * blue)
