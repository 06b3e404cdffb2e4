"""Assignment of each name in a caption to the face track and the speech turns that it refers to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pyannote.core import Segment

from repere.core.analysis import Caption, find_overlaps
from repere.core.geometry import Box
from repere.core.identity import Member, Track, Turn
from repere.core.names import is_full_name, is_ocr_variant
from repere.core.result import Evidence, EvidenceKind
from repere.fusion.log_linear.active_speaker import SILENT_SCORE, SPEAKING_SCORE, ActiveSpeakerScorer

# The confidence of each rule. A rule with a gain adds that multiple of the face's speaking score.
_VOICE_ONLY_CONFIDENCE = 0.85
_NAME_PLATE_CONFIDENCE = 0.9
_UNVERIFIED_FACE_CONFIDENCE = 0.85
_SPEAKING_FACE_CONFIDENCE, _SPEAKING_FACE_GAIN = 0.8, 0.19
_SILENT_FACE_CONFIDENCE = 0.5
_EXCLUSIVE_VOICE_CONFIDENCE = 0.75
_ACTIVE_SPEAKER_CONFIDENCE, _ACTIVE_SPEAKER_GAIN = 0.7, 0.25
_CROSSTALK_CONFIDENCE = 0.6
_AMBIGUOUS_FACES_CONFIDENCE = 0.6
_NO_FACE_CONFIDENCE = 0.7
_READING_ORDER_CONFIDENCE = 0.8

# Which speech, faces and other captions count as concurrent with a caption.
_MIN_SPEECH_SECONDS = 0.5
_OVERLAP_ONLY_WEIGHT = 0.5  # of the speech of a turn with no embedding, whose cluster is a guess
_MIN_FACE_SECONDS = 0.4
_MIN_CAPTION_OVERLAP_FRACTION = 0.5  # of the caption's duration; also caps the two minimums above
_MIN_FACE_DURATION_FRACTION = 0.4  # of the longest time that any face is on screen with the caption
_MIN_FOREGROUND_HEIGHT_FRACTION = 0.55  # of the tallest face

# A voice belongs to a face with no jaw motion if it starts with that face, which covers this much of it.
_MIN_EXCLUSIVE_SPEECH_FRACTION = 0.8
_MAX_CUT_OFFSET_SECONDS = 1.0
_CUT_TOLERANCE_SECONDS = 0.1  # between a cut and the start of a track in the new shot

# The active speaker among several faces.
_MIN_ACTIVE_SPEAKER_SCORE = 1.5 * SILENT_SCORE
_MAX_RUNNER_UP_FRACTION = 0.75  # of the best face's score-weighted seconds

# Layout. A lower third names the current speaker; a name plate names the face above it.
_LOWER_THIRD_TOP_FRACTION = 0.7  # of the content's height
_PLATE_VERTICAL_WEIGHT = 0.5  # relative to the horizontal distance from a face
_MAX_PLATE_GAP_FACE_HEIGHTS = 1.5
_MAX_PLATE_OFFSET_FRACTION = 0.15  # of the frame's width
_POSITION_TOLERANCE_FRACTION = 0.02  # of the frame's width or height

# Reading order. A face is in the second row if it is lower than the top face by more than both offsets.
_MIN_SIMULTANEOUS_SECONDS = 0.5
_MIN_ROW_OFFSET_FRACTION = 0.3  # of the content's height
_MIN_ROW_OFFSET_FACE_HEIGHTS = 1.5


@dataclass(frozen=True)
class CaptionAssignment:
    """The `track` and `turns` that one `name` in `caption` refers to; by default, none."""

    name: str
    caption: Caption
    kind: EvidenceKind = "unplaced"
    confidence: float = 0.0
    track: Track | None = None
    turns: tuple[Turn, ...] = ()
    concurrent_turns: tuple[Turn, ...] = ()
    """The turns of the voice with the most speech during `caption`, whoever `name` refers to."""
    speaking_scores: Mapping[Track, float | None] = field(default_factory=dict)
    """The speaking score, during that speech, of each face in the foreground."""
    is_only_name: bool = True
    """Whether no other name is on screen."""

    def to_evidence(self) -> Evidence:
        """Return the assignment as evidence, with its confidence scaled by those of the OCR and caption."""
        confidence = self.confidence * self.caption.ocr_confidence * self.caption.confidence
        return Evidence(self.kind, self.caption.span, confidence, self.caption)


@dataclass(frozen=True)
class _VisibleFace:
    """A face track during one caption."""

    track: Track
    overlap_seconds: float
    box: Box | None
    speaking_score: float | None
    speech_fraction: float  # see `_measure_speech_fraction`

    @property
    def height(self) -> float:
        return self.box.height if self.box else 1.0

    @property
    def is_speaking(self) -> bool:
        return (self.speaking_score or 0) > SPEAKING_SCORE

    @property
    def is_silent(self) -> bool:
        return self.speaking_score is not None and self.speaking_score <= SILENT_SCORE

    @property
    def weighted_seconds(self) -> float:
        return (self.speaking_score or 0) * self.overlap_seconds


@dataclass(frozen=True)
class _CaptionScene:
    """A caption, with the faces, speech and other captions that are concurrent with it."""

    caption: Caption
    faces: list[_VisibleFace]  # in the foreground
    turns: tuple[Turn, ...]  # of the speaker cluster with the most speech during the caption
    other_captions: list[Caption]
    content_box: Box

    @property
    def lower_third_top(self) -> float:
        return self.content_box.top + _LOWER_THIRD_TOP_FRACTION * self.content_box.height


def assign_captions(
    captions: Sequence[Caption],
    turns: Sequence[Turn],
    tracks: Sequence[Track],
    scorer: ActiveSpeakerScorer,
    content_box: Box,
    cut_times: Sequence[float] = (),
) -> list[CaptionAssignment]:
    """Return the assignment of each name in `captions` to `turns` and `tracks`.

    A name that is probably a location gets no assignment. `content_box` is the frame without its black bars.
    """
    scenes = list(_build_scenes(captions, turns, tracks, scorer, content_box, cut_times))
    # A show puts its lower thirds where it puts the captions of single faces.
    lower_third_boxes = [scene.caption.box for scene in scenes if scene.caption.box and len(scene.faces) == 1]
    assignments = []
    for scene in scenes:
        if len(scene.caption.names) != 1:
            scene_assignments = _assign_in_reading_order(scene)
        else:
            scene_assignments = list(filter(None, [_assign_single_name(scene, lower_third_boxes)]))
        assignments += [
            replace(
                assignment,
                concurrent_turns=scene.turns,
                speaking_scores={face.track: face.speaking_score for face in scene.faces},
                is_only_name=len(scene.caption.names) == 1 and not scene.other_captions,
            )
            for assignment in scene_assignments
        ]
    return assignments


def _assign_single_name(scene: _CaptionScene, lower_third_boxes: list[Box]) -> CaptionAssignment | None:
    caption, faces, turns = scene.caption, scene.faces, scene.turns
    (name,) = caption.names
    if caption.is_voice_only and turns and not any(face.is_speaking for face in faces):
        return CaptionAssignment(name, caption, "voice", _VOICE_ONLY_CONFIDENCE, None, turns)
    if len(faces) > 1 and (face := _find_name_plate_face(scene, lower_third_boxes)):
        face_turns = _get_turns_if_speaking(face, scene)
        return CaptionAssignment(name, caption, "plate", _NAME_PLATE_CONFIDENCE, face.track, face_turns)
    if scene.other_captions:
        return CaptionAssignment(name, caption)
    if not faces:
        return _assign_without_faces(name, scene)
    return _assign_to_single_face(name, scene) if len(faces) == 1 else _assign_among_faces(name, scene)


def _assign_to_single_face(name: str, scene: _CaptionScene) -> CaptionAssignment:
    caption, (face,), turns = scene.caption, scene.faces, scene.turns
    if face.speaking_score is None or not turns:
        return CaptionAssignment(name, caption, "caption", _UNVERIFIED_FACE_CONFIDENCE, face.track, turns)
    if face.is_silent and face.speech_fraction >= _MIN_EXCLUSIVE_SPEECH_FRACTION:
        # The voice comes and goes with the cuts to this face, so its mouth is hidden or was not tracked.
        return CaptionAssignment(name, caption, "caption", _EXCLUSIVE_VOICE_CONFIDENCE, face.track, turns)
    if face.is_silent:  # A voice-over, or a caption that persists into a reaction shot.
        return CaptionAssignment(name, caption, "caption", _SILENT_FACE_CONFIDENCE, face.track)
    confidence = _SPEAKING_FACE_CONFIDENCE + _SPEAKING_FACE_GAIN * face.speaking_score
    return CaptionAssignment(name, caption, "caption", confidence, face.track, turns)


def _assign_among_faces(name: str, scene: _CaptionScene) -> CaptionAssignment:
    caption, faces, turns = scene.caption, scene.faces, scene.turns
    if speaker := _find_active_speaker(faces):
        confidence = _ACTIVE_SPEAKER_CONFIDENCE + _ACTIVE_SPEAKER_GAIN * (speaker.speaking_score or 0)
        return CaptionAssignment(name, caption, "talking", confidence, speaker.track, turns)
    if turns and sum(face.is_speaking for face in faces) > 1:
        # The name belongs to one of the overlapping speakers. A turn in a cluster of its own labels this
        # speech without propagating the name to any voice or face.
        crosstalk = Turn(caption.span & Segment(turns[0].span.start, turns[-1].span.end), cluster=name)
        return CaptionAssignment(name, caption, "crosstalk", _CROSSTALK_CONFIDENCE, None, (crosstalk,))
    if turns and not all(face.is_silent for face in faces):
        return CaptionAssignment(name, caption, "voice", _AMBIGUOUS_FACES_CONFIDENCE, None, turns)
    return CaptionAssignment(name, caption)


def _assign_without_faces(name: str, scene: _CaptionScene) -> CaptionAssignment | None:
    caption = scene.caption
    is_multiline = len(caption.lines) > 1
    if caption.box is None or (
        is_full_name(name) and (is_multiline or caption.box.center_y > scene.lower_third_top)
    ):
        if scene.turns:
            return CaptionAssignment(name, caption, "voice", _NO_FACE_CONFIDENCE, None, scene.turns)
        return CaptionAssignment(name, caption)
    # A single word over a frame with no faces is more often a location than a person.
    return CaptionAssignment(name, caption) if is_full_name(name) or is_multiline else None


def _assign_in_reading_order(scene: _CaptionScene) -> list[CaptionAssignment]:
    """Match the caption's N names to N simultaneous faces, row by row and from left to right."""
    caption = scene.caption
    boxed_faces = [(face.box, face) for face in scene.faces if face.box]
    if len(boxed_faces) > len(caption.names) and caption.box:
        boxed_faces = [(box, face) for box, face in boxed_faces if box.get_overlap_width(caption.box) > 0]
    are_simultaneous = all(
        (first.track.span & second.track.span).duration > _MIN_SIMULTANEOUS_SECONDS
        for _, first in boxed_faces
        for _, second in boxed_faces
    )
    if len(boxed_faces) != len(caption.names) or not are_simultaneous:
        return [CaptionAssignment(name, caption) for name in caption.names]
    top_y = min(box.center_y for box, _ in boxed_faces)

    def get_reading_position(box: Box) -> tuple[bool, float]:
        min_row_offset = max(
            _MIN_ROW_OFFSET_FRACTION * scene.content_box.height, _MIN_ROW_OFFSET_FACE_HEIGHTS * box.height
        )
        return box.center_y - top_y > min_row_offset, box.center_x

    boxed_faces.sort(key=lambda boxed_face: get_reading_position(boxed_face[0]))
    return [
        CaptionAssignment(
            name, caption, "order", _READING_ORDER_CONFIDENCE, face.track, _get_turns_if_speaking(face, scene)
        )
        for name, (_, face) in zip(caption.names, boxed_faces, strict=True)
    ]


def _find_name_plate_face(scene: _CaptionScene, lower_third_boxes: list[Box]) -> _VisibleFace | None:
    """Return the face above the caption if the caption is a name plate, and None if it is not."""
    plate = scene.caption.box
    if plate is None:
        return None
    faces_above = [
        (face.box, face) for face in scene.faces if face.box and face.box.center_y < plate.center_y
    ]
    if not faces_above:
        return None

    def compute_plate_distance(box: Box) -> float:
        return abs(box.center_x - plate.center_x) + _PLATE_VERTICAL_WEIGHT * (plate.top - box.bottom)

    nearest_box, nearest_face = min(faces_above, key=lambda boxed_face: compute_plate_distance(boxed_face[0]))
    horizontal_gap, vertical_gap = -nearest_box.get_overlap_width(plate), plate.top - nearest_box.bottom
    max_vertical_gap = _MAX_PLATE_GAP_FACE_HEIGHTS * nearest_box.height
    has_caption_beside = any(
        caption.box and caption.box.get_overlap_width(plate) < 0 for caption in scene.other_captions
    )
    if has_caption_beside or (scene.other_captions and vertical_gap < max_vertical_gap):
        return nearest_face if horizontal_gap < _MAX_PLATE_OFFSET_FRACTION else None
    is_under_several_faces = any(
        face is not nearest_face
        and box.get_overlap_height(nearest_box) > 0
        and box.get_overlap_width(plate) > 0
        for box, face in faces_above
    )
    if horizontal_gap > 0 or vertical_gap > max_vertical_gap or is_under_several_faces:
        return None
    if any(_has_same_position(box, plate) for box in lower_third_boxes):
        return None
    # A single caption at the bottom left or centre is a lower third, and is under a face only by chance.
    return (
        nearest_face if plate.top < scene.lower_third_top or plate.left > scene.content_box.center_x else None
    )


def _has_same_position(first: Box, second: Box) -> bool:
    """Return whether `first` and `second` have the same top, and the same left edge or centre."""
    horizontal_offset = min(abs(first.left - second.left), abs(first.center_x - second.center_x))
    return max(abs(first.top - second.top), horizontal_offset) < _POSITION_TOLERANCE_FRACTION


def _find_active_speaker(faces: list[_VisibleFace]) -> _VisibleFace | None:
    """Return the one of `faces` that speaks clearly more than the others, if there is one."""
    ranked_faces = sorted(faces, key=lambda face: -face.weighted_seconds)
    if not ranked_faces or (ranked_faces[0].speaking_score or 0) < _MIN_ACTIVE_SPEAKER_SCORE:
        return None
    best_face, *other_faces = ranked_faces
    runner_up_seconds = max((face.weighted_seconds for face in other_faces), default=0)
    return best_face if runner_up_seconds < _MAX_RUNNER_UP_FRACTION * best_face.weighted_seconds else None


def _get_turns_if_speaking(face: _VisibleFace, scene: _CaptionScene) -> tuple[Turn, ...]:
    return scene.turns if _find_active_speaker(scene.faces) is face and face.is_speaking else ()


def _build_scenes(
    captions: Sequence[Caption],
    turns: Sequence[Turn],
    tracks: Sequence[Track],
    scorer: ActiveSpeakerScorer,
    content_box: Box,
    cut_times: Sequence[float],
) -> Iterator[_CaptionScene]:
    turns_by_cluster = defaultdict(list)
    for turn in turns:
        turns_by_cluster[turn.cluster].append(turn)
    for caption, turn_overlaps, track_overlaps, caption_overlaps in zip(
        captions,
        _group_by_caption(captions, turns),
        _group_by_caption(captions, tracks),
        _group_by_caption(captions, captions),
        strict=True,
    ):
        main_turns, speech_span = _find_main_speaker_turns(caption.span, turn_overlaps)
        faces = [
            _VisibleFace(
                track,
                overlap.duration,
                track.face.get_median_box(overlap) if track.face else None,
                scorer.score_track(track.face, overlap & speech_span),
                _measure_speech_fraction(track, main_turns, turns_by_cluster),
            )
            for track, overlap in track_overlaps
        ]
        other_captions = [
            other
            for other, overlap in caption_overlaps
            if overlap.duration
            > _MIN_CAPTION_OVERLAP_FRACTION * min(caption.span.duration, other.span.duration)
            and not is_ocr_variant(other.names[0], caption.names[0])
        ]
        faces = [face for face in faces if not _is_cutaway(face, caption.span, cut_times)]
        foreground_faces = _select_foreground_faces(faces, caption.span)
        yield _CaptionScene(caption, foreground_faces, main_turns, other_captions, content_box)


def _is_cutaway(face: _VisibleFace, caption_span: Segment, cut_times: Sequence[float]) -> bool:
    """Return whether `face` does not speak, and enters in a later shot than the caption or near its end."""
    if face.track.face is None or face.is_speaking:
        return False
    start_seconds = face.track.span.start
    return start_seconds > caption_span.middle or any(
        caption_span.start + _MAX_CUT_OFFSET_SECONDS < time <= start_seconds + _CUT_TOLERANCE_SECONDS
        for time in cut_times
    )


def _measure_speech_fraction(
    track: Track, main_turns: Sequence[Turn], turns_by_cluster: Mapping[str, Sequence[Turn]]
) -> float:
    """Return the fraction of the speech of the voice of `main_turns` that `track` covers.

    It is 0 unless the voice starts with the track, and the show has another voice.
    """
    if not main_turns or len(turns_by_cluster) < 2:
        return 0.0
    spans = [turn.span for turn in turns_by_cluster[main_turns[0].cluster]]
    if abs(min(spans).start - track.span.start) > _MAX_CUT_OFFSET_SECONDS:
        return 0.0
    return sum((span & track.span).duration for span in spans) / sum(span.duration for span in spans)


def _group_by_caption[T: Member | Caption](
    captions: Sequence[Caption], events: Sequence[T]
) -> list[list[tuple[T, Segment]]]:
    """Return, for each of `captions`, the `events` that overlap it, each with the intersection."""
    groups: list[list[tuple[T, Segment]]] = [[] for _ in captions]
    overlaps = find_overlaps([caption.span for caption in captions], [event.span for event in events])
    for caption_index, event_index, overlap in overlaps:
        groups[caption_index].append((events[event_index], overlap))
    return groups


def _find_main_speaker_turns(
    caption_span: Segment, turn_overlaps: Sequence[tuple[Turn, Segment]]
) -> tuple[tuple[Turn, ...], Segment]:
    """Return the turns of the cluster with the most speech in `caption_span`, and the extent of that speech.

    If there is too little speech, return no turns and all of `caption_span`.
    """
    overlaps_by_cluster: dict[str, dict[Turn, Segment]] = defaultdict(dict)
    for turn, overlap in turn_overlaps:
        overlaps_by_cluster[turn.cluster][turn] = overlap
    if not overlaps_by_cluster:
        return (), caption_span
    main_overlaps = max(
        overlaps_by_cluster.values(),
        key=lambda overlaps: sum(
            span.duration * (_OVERLAP_ONLY_WEIGHT if turn.embedding is None else 1)
            for turn, span in overlaps.items()
        ),
    )
    speech_span = Segment(min(main_overlaps.values()).start, max(main_overlaps.values()).end)
    if speech_span.duration < min(_MIN_SPEECH_SECONDS, _MIN_CAPTION_OVERLAP_FRACTION * caption_span.duration):
        return (), caption_span
    return tuple(sorted(main_overlaps, key=lambda turn: turn.span)), speech_span


def _select_foreground_faces(faces: list[_VisibleFace], caption_span: Segment) -> list[_VisibleFace]:
    """Return the longest of `faces` in each cluster, except brief or small faces that are not speaking."""
    longest_by_cluster = {
        face.track.cluster: face for face in sorted(faces, key=lambda face: face.overlap_seconds)
    }
    min_seconds = max(
        _MIN_FACE_DURATION_FRACTION * max((face.overlap_seconds for face in faces), default=0),
        min(_MIN_FACE_SECONDS, _MIN_CAPTION_OVERLAP_FRACTION * caption_span.duration),
    )
    persistent_faces = [
        face
        for face in longest_by_cluster.values()
        if face.overlap_seconds >= min_seconds or face.is_speaking
    ]
    min_height = _MIN_FOREGROUND_HEIGHT_FRACTION * max((face.height for face in persistent_faces), default=0)
    return [face for face in persistent_faces if face.height >= min_height or face.is_speaking]
