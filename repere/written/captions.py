"""Selection, among tracked text lines, of the captions that introduce people."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from pyannote.core import Segment
from scipy.special import expit

from avcore.media.frame import downscale_image, encode_jpeg
from repere.core.analysis import Caption, ClassifiedLine, WrittenOutput, build_written_timeline
from repere.core.geometry import Box
from repere.core.names import get_word_keys, is_full_name, is_ocr_variant
from repere.written import vocabulary
from repere.written.line_parser import has_role, split_word_keys
from repere.written.name_extraction import ExtractedName, NameExtractor
from repere.written.overlay.cues import (
    ShowContext,
    compute_overlay_log_odds,
    find_subtitles,
    is_at_subtitle_position,
    is_logo,
)
from repere.written.overlay.layout import group_blocks, group_rows, merge_fragments
from repere.written.positions import is_aligned
from repere.written.tracking import CLOCK_PATTERN, TextLine

# Log-odds that are added to those of `compute_overlay_log_odds`.
_SINGLE_WORD_LOG_ODDS = -2.0  # without a role
_SUBTITLE_POSITION_LOG_ODDS = -5.5  # likewise
_NAME_POSITION_LOG_ODDS = 2.5
_OTHER_POSITION_LOG_ODDS = -1.5  # in a show that has a name position
_PEER_LOG_ODDS = 2.0

_MIN_TEACHING_LOG_ODDS = 4.0  # for a caption to define a name position
_MIN_POSITION_NAME_COUNT = 3  # at one position, for other positions to be unlikely
_MAX_HEIGHT_RATIO = 1.35  # between names of one style
_MIN_CREDIT_NAME_COUNT = 3
_CAPTION_ROW_COUNT = 2  # a name and a role
_MIN_LINE_CONFIDENCE = 0.8  # of the OCR of a name
_MIN_SMALL_LINE_CONFIDENCE = 0.85
_MAX_DAMAGED_CONFIDENCE = 0.93  # of the OCR of a line in which no name was found
_DAMAGED_NAME_PATTERN = re.compile(r"(?=.{7,30}$)[^\W\d]+(?: [^\W\d]+){0,2}")
_INITIAL_PATTERN = re.compile(r"\w\.")
_THUMBNAIL_MARGIN_PIXELS = (8, 6)  # horizontal, vertical
_MAX_THUMBNAIL_SIDE_PIXELS = 480


@dataclass(eq=False)
class _Candidate:
    """A block of lines in which names were found."""

    rows: list[list[TextLine]]
    names: list[ExtractedName]
    name_lines: list[TextLine]
    is_damaged: bool
    log_odds: float = 0.0

    @property
    def block(self) -> list[TextLine]:
        return [line for row in self.rows for line in row]

    @property
    def span(self) -> Segment:
        spans = [line.span for line in self.name_lines]
        return Segment(min(span.start for span in spans), max(span.end for span in spans))

    @property
    def box(self) -> Box:
        return Box.enclose(line.box for line in self.name_lines)

    @property
    def has_role(self) -> bool:
        return any(has_role(line.text) for line in self.block)


def classify_lines(
    lines: Sequence[TextLine], show: ShowContext, name_extractor: NameExtractor
) -> WrittenOutput:
    """Return the captions among `lines`, sorted by time, and the class of each line.

    `lines` are sorted by time. One without text is in a script that could not be read.
    """
    decisions = {line: "unread" for line in lines if not line.text}
    texts = {line: CLOCK_PATTERN.sub("", line.text).strip(" |") for line in lines if line.text}
    decisions |= {line: "clock" for line, text in texts.items() if not text}
    fragments = [replace(line, text=text) for line, text in texts.items() if text]
    merged_lines = merge_fragments(fragments)
    subtitles = list(find_subtitles(merged_lines, show))
    decisions |= dict.fromkeys(subtitles, "subtitle")
    decisions |= {line: "logo" for line in merged_lines if is_logo(line, show)}
    blocks = group_blocks([line for line in merged_lines if line not in decisions])
    candidates = [candidate for block in blocks if (candidate := _find_candidate(block, name_extractor))]
    for candidate in candidates:
        candidate.log_odds = _compute_log_odds(candidate, fragments, subtitles, show)
    _apply_name_positions(candidates)

    captions: dict[str, list[Caption]] = {"name": [], "damaged": []}
    for candidate in sorted(candidates, key=lambda candidate: (candidate.span, candidate.box)):
        decision = _classify_candidate(candidate, candidates, show)
        if decision in captions:
            captions[decision].append(_build_caption(candidate))
        decisions |= dict.fromkeys(candidate.block, "role" if decision == "name" else "other")
        decisions |= dict.fromkeys(candidate.name_lines, decision)
    text_lines = [
        ClassifiedLine(line.span, line.box, line.text, decision)
        for line, decision in (dict.fromkeys(merged_lines, "other") | decisions).items()
    ]
    return WrittenOutput(
        build_written_timeline(captions["name"]),
        captions["name"],
        show.content_box,
        damaged_captions=captions["damaged"],
        text_lines=sorted(text_lines, key=lambda line: (line.span, line.box)),
    )


def _join_rows(rows: list[list[TextLine]]) -> list[str]:
    return [" | ".join(line.text for line in row) for row in rows]


def _extract_names(rows: list[list[TextLine]], name_extractor: NameExtractor) -> list[ExtractedName]:
    """Return the names in `rows`, or else in the first part of them that can be a caption by itself.

    Such a part is the first two rows, above a ticker or scene text, or a row with a role whose size differs
    from that of its neighbours, so that it does not continue their headline.
    """
    texts = _join_rows(rows)
    heights = [row[0].box.height for row in rows]
    ranges = [(0, len(rows)), (0, min(len(rows), _CAPTION_ROW_COUNT))]
    for index, height in enumerate(heights):
        neighbour_heights = heights[max(0, index - 1) : index] + heights[index + 1 : index + 2]
        if has_role(texts[index]) and all(
            max(height, other) > _MAX_HEIGHT_RATIO * min(height, other) for other in neighbour_heights
        ):
            ranges.append((index, index + 1))
    for start, end in dict.fromkeys(ranges):
        if names := name_extractor.extract_names(texts[start:end]):
            return [extracted._replace(line_index=start + extracted.line_index) for extracted in names]
    return []


def _find_candidate(block: list[TextLine], name_extractor: NameExtractor) -> _Candidate | None:
    """Return the names in `block`, or else its first line if that may be a misread name, or None."""
    if not any(line.frame_jpeg for line in block):
        return None
    rows = group_rows(block)
    if names := _extract_names(rows, name_extractor):
        row_indices = sorted({index for extracted in names for index in extracted.line_indices})
        row_lines = [line for index in row_indices for line in rows[index]]
        name_keys = {key for extracted in names for key in get_word_keys(extracted.name)}
        name_lines = [
            line for line in row_lines if not name_keys.isdisjoint(get_word_keys(line.text))
        ] or row_lines
        is_damaged = any(
            line.confidence
            < (_MIN_SMALL_LINE_CONFIDENCE if line.appearance.is_small else _MIN_LINE_CONFIDENCE)
            for line in name_lines
        )
        return _Candidate(rows, names, name_lines, is_damaged)
    line = rows[0][0]
    if line.confidence < _MAX_DAMAGED_CONFIDENCE and _DAMAGED_NAME_PATTERN.fullmatch(line.text):
        return _Candidate(rows, [ExtractedName(0, line.text)], [line], is_damaged=True)
    return None


def _compute_log_odds(
    candidate: _Candidate, lines: Sequence[TextLine], subtitles: Sequence[TextLine], show: ShowContext
) -> float:
    log_odds = compute_overlay_log_odds(
        candidate.name_lines, candidate.block, lines, candidate.has_role, show
    )
    if not candidate.has_role:
        log_odds += _SINGLE_WORD_LOG_ODDS * (not is_full_name(candidate.names[0].name))
        log_odds += _SUBTITLE_POSITION_LOG_ODDS * is_at_subtitle_position(candidate.box, subtitles, show)
    return log_odds


def _apply_name_positions(candidates: Sequence[_Candidate]) -> None:
    """Update the log-odds of `candidates` with the positions of the show's confident captions (3.3)."""
    references = [
        candidate
        for candidate in candidates
        if candidate.log_odds >= _MIN_TEACHING_LOG_ODDS and candidate.has_role and not candidate.is_damaged
    ]
    aligned_names = {
        candidate: {
            reference.names[0].name
            for reference in references
            if is_aligned(candidate.box, reference.box) and _has_same_height(candidate, reference)
        }
        for candidate in candidates
    }
    has_name_position = any(len(names) >= _MIN_POSITION_NAME_COUNT for names in aligned_names.values())
    for candidate, names in aligned_names.items():
        if any(not is_ocr_variant(name, candidate.names[0].name) for name in names):
            candidate.log_odds += _NAME_POSITION_LOG_ODDS
        elif any(_is_peer(candidate, other) for other in candidates):
            candidate.log_odds += _PEER_LOG_ODDS
        elif has_name_position:
            candidate.log_odds += _OTHER_POSITION_LOG_ODDS


def _has_same_height(first: _Candidate, second: _Candidate) -> bool:
    min_height, max_height = sorted(candidate.name_lines[0].box.height for candidate in (first, second))
    return max_height < _MAX_HEIGHT_RATIO * min_height


def _is_peer(first: _Candidate, second: _Candidate) -> bool:
    """Return whether `first` and `second` are level, simultaneous plates of a split screen."""
    return (
        first.span.overlaps(second.span.middle)
        and first.names[0].name != second.names[0].name
        and first.box.get_overlap_height(second.box) > 0.8 * first.box.height
        and _has_same_height(first, second)
    )


def _classify_candidate(candidate: _Candidate, candidates: Sequence[_Candidate], show: ShowContext) -> str:
    """Return the `ClassifiedLine.decision` for the name lines of `candidate`, one of `candidates`."""
    if _is_credit(candidate, candidates, show):
        return "credit"
    if candidate.log_odds <= 0:
        return "scene"
    if candidate.is_damaged:
        return "damaged"
    return "other" if any(_extends_name(candidate, other) for other in candidates) else "name"


def _is_credit(candidate: _Candidate, candidates: Sequence[_Candidate], show: ShowContext) -> bool:
    """Return whether `candidate` lists a crew: by initials, or at the end on a card or with other names."""
    names = [extracted.name for extracted in candidate.names]
    if len(names) > 1 and all(map(_INITIAL_PATTERN.match, names)):
        return True
    if not show.is_at_end(candidate.span):
        return False
    # A guest who is captioned at the end was usually captioned before, and a crew was not.
    earlier_names = {
        extracted.name for other in candidates if not show.is_at_end(other.span) for extracted in other.names
    }
    simultaneous_names = {
        extracted.name
        for other in candidates
        if other.span.intersects(candidate.span)
        for extracted in other.names
    }
    return (
        candidate.name_lines[0].appearance.is_on_blank_frame
        or len(simultaneous_names - earlier_names) >= _MIN_CREDIT_NAME_COUNT
        or (len(names) > 1 and earlier_names.isdisjoint(names))
    )


def _extends_name(candidate: _Candidate, other: _Candidate) -> bool:
    """Return whether `candidate` is a headline that starts with the name of `other`, at the same position."""
    keys, other_keys = get_word_keys(candidate.names[0].name), get_word_keys(other.names[0].name)
    return (
        1 < len(other_keys) < len(keys)
        and keys[: len(other_keys)] == other_keys
        and other.log_odds > 0
        and not other.is_damaged
        and other.span.duration > 0.25 * candidate.span.duration  # not a step of a reveal animation
        and (other.has_role or not candidate.has_role)
        and is_aligned(candidate.box, other.box)
    )


def _build_caption(candidate: _Candidate) -> Caption:
    row_texts = _join_rows(candidate.rows)
    lines = [*candidate.name_lines, *candidate.block]
    return Caption(
        candidate.span,
        tuple(extracted.name for extracted in candidate.names),
        tuple(row_texts),
        candidate.box,
        ocr_confidence=min(line.confidence for line in candidate.name_lines),
        is_voice_only=not vocabulary.VOICE_ONLY_CUES.isdisjoint(split_word_keys(" ".join(row_texts))),
        image=_crop_thumbnail(
            next(line.frame_jpeg for line in lines if line.frame_jpeg),
            Box.enclose(line.box for line in lines),
        ),
        roles=tuple(extracted.roles for extracted in candidate.names),
        confidence=float(expit(candidate.log_odds))
        * min(extracted.probability for extracted in candidate.names),
    )


def _crop_thumbnail(frame_jpeg: bytes, box: Box) -> bytes:
    """Return a JPEG of `box`, in fractions of the frame, cropped from `frame_jpeg` with a margin."""
    rgb = cv2.imdecode(np.frombuffer(frame_jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
    height, width = rgb.shape[:2]
    crop = rgb[box.scale(width, height).expand(*_THUMBNAIL_MARGIN_PIXELS).to_slices()]
    return encode_jpeg(downscale_image(crop, _MAX_THUMBNAIL_SIDE_PIXELS))
