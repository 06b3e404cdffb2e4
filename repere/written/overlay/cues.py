"""The cues, apart from its words, that text is a caption and not a logo, subtitle, credit or scene text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pyannote.core import Segment
from rapidfuzz import fuzz

from repere.core.geometry import Box
from repere.core.names import get_name_key
from repere.written.overlay.layout import is_stacked
from repere.written.tracking import MAX_OVERLAY_DRIFT_PIXELS, TextLine

_MIN_LOGO_SECONDS = 40.0
_MIN_LOGO_CUT_COUNT = 5
_CUT_TOLERANCE_SECONDS = 0.5
_MIN_CAPTION_SECONDS = 1.0
_END_FRACTION = 0.12  # of the video, in which credits are expected
_MIN_LOWER_AREA_FRACTION = 0.6  # of the content's height
_MAX_CAPTION_HEIGHT_FRACTION = 0.17  # likewise
_MAX_CENTRE_OFFSET_FRACTION = 0.03  # of the content's width
_EDGE_MARGIN_FRACTION = 0.004
# A final word that is short and capitalised may be an abbreviation: `Jr.`, `Corp.`.
_SENTENCE_END_PATTERN = re.compile(r"(?:[?!…]|\.\.\.|(?:\w{5}|\b[a-z]{2,4})\.)[\"'”»]?$")
_MIN_SUBTITLE_SENTENCE_COUNT = 3  # at one position, which then is the position of subtitles
_MAX_FRAGMENT_GAP_SECONDS = 5.0
_MIN_FRAGMENT_SIMILARITY = 85  # percent, between the shorter text and a part of the longer one
_MIN_FRAGMENT_LENGTH = 4
_MIN_DISPLACEMENT = 0.4  # in line heights
_MIN_SCENE_FRAGMENT_COUNT = 2  # One may be a step of a caption's animation.

# The log-odds that each cue adds. They are set by hand, so that no weak cue decides alone.
_PRIOR_LOG_ODDS = -1.5
_LOWER_AREA_LOG_ODDS = 4.0
_ROLE_LOG_ODDS = 2.0
_TRANSITION_LOG_ODDS = 1.25  # for appearing within a shot, and again for vanishing within one
_CUT_SURVIVAL_LOG_ODDS = 2.0
_DRIFT_LOG_ODDS = -3.5
_OVERSIZE_LOG_ODDS = -5.0
_CROPPED_LOG_ODDS = -2.0
_BRIEF_LOG_ODDS = -1.5
_BLANK_FRAME_LOG_ODDS = -2.0


@dataclass(frozen=True)
class ShowContext:
    """The shot cuts in seconds, sorted, the frame without its black bars, and the duration of one video."""

    cut_times: Sequence[float]
    content_box: Box
    duration_seconds: float

    def count_cuts(self, start_seconds: float, end_seconds: float) -> int:
        """Return the number of cuts from `start_seconds` to `end_seconds`."""
        start_index, end_index = np.searchsorted(self.cut_times, [start_seconds, end_seconds])
        return max(0, int(end_index - start_index))

    def is_within_shot(self, time_seconds: float) -> bool:
        """Return whether `time_seconds` is near neither a cut nor an end of the video."""
        start_seconds, end_seconds = (
            time_seconds - _CUT_TOLERANCE_SECONDS,
            time_seconds + _CUT_TOLERANCE_SECONDS,
        )
        is_inside = start_seconds > 0 and end_seconds < self.duration_seconds
        return is_inside and not self.count_cuts(start_seconds, end_seconds)

    def is_at_end(self, span: Segment) -> bool:
        """Return whether `span` starts in the final part of the video."""
        return span.start > (1 - _END_FRACTION) * self.duration_seconds

    def is_in_lower_area(self, box: Box) -> bool:
        """Return whether `box` is at a height where captions are usual."""
        return box.center_y > self.content_box.top + _MIN_LOWER_AREA_FRACTION * self.content_box.height

    def is_centred(self, box: Box) -> bool:
        """Return whether `box` is horizontally centred in the content."""
        return (
            abs(box.center_x - self.content_box.center_x)
            < _MAX_CENTRE_OFFSET_FRACTION * self.content_box.width
        )


def is_logo(line: TextLine, show: ShowContext) -> bool:
    """Return whether `line` persists over so many shots that it is the programme's title or topic."""
    cut_count = show.count_cuts(line.span.start + 1, line.span.end - 1)
    return line.span.duration > _MIN_LOGO_SECONDS and cut_count >= _MIN_LOGO_CUT_COUNT


def find_subtitles(lines: Sequence[TextLine], show: ShowContext) -> set[TextLine]:
    """Return the burnt-in subtitles among `lines`: centred sentences, and their first lines."""
    centred_lines = [line for line in lines if show.is_centred(line.box) and show.is_in_lower_area(line.box)]
    sentences = [line for line in centred_lines if _SENTENCE_END_PATTERN.search(line.text)]
    subtitles = set(sentences)
    for line in centred_lines:
        subtitles.update(
            line
            for sentence in sentences
            if sentence.span.overlaps(line.span.middle)
            and line.box.center_y < sentence.box.center_y
            and is_stacked(line.box, sentence.box)
            and (sentence.text[0].islower() or line.text.endswith(","))
        )
    return subtitles


def is_at_subtitle_position(box: Box, subtitles: Sequence[TextLine], show: ShowContext) -> bool:
    """Return whether `box` is centred in a row in which `subtitles` are frequent."""
    sentence_count = sum(
        line.box.get_overlap_height(box) > 0.7 * max(line.box.height, box.height) for line in subtitles
    )
    return show.is_centred(box) and sentence_count >= _MIN_SUBTITLE_SENTENCE_COUNT


def count_scene_fragments(line: TextLine, lines: Sequence[TextLine]) -> int:
    """Return how many of `lines` show the text of `line` nearby, but drifting, displaced or partly occluded.

    Scene text is tracked in such fragments when the camera moves, or when a person moves in front of it.
    """
    key, min_offset = get_name_key(line.text), _MIN_DISPLACEMENT * line.box.height
    window = Segment(line.span.start - _MAX_FRAGMENT_GAP_SECONDS, line.span.end + _MAX_FRAGMENT_GAP_SECONDS)
    area = line.box.expand(line.box.height, line.box.height)
    fragment_count = 0
    for other in lines:
        if (
            other.span.end < window.start
            or other.span.start > window.end
            or not area.get_overlap_area(other.box)
        ):
            continue
        other_key = get_name_key(other.text)
        min_length, max_length = sorted(map(len, (key, other_key)))
        if min_length < max(_MIN_FRAGMENT_LENGTH, max_length / 2):  # A headline may contain the name.
            continue
        x_offset = min(abs(line.box.left - other.box.left), abs(line.box.right - other.box.right))
        fragment_count += fuzz.partial_ratio(key, other_key) >= _MIN_FRAGMENT_SIMILARITY and (
            other.appearance.drift_pixels > MAX_OVERLAY_DRIFT_PIXELS
            or max(x_offset, abs(line.box.center_y - other.box.center_y)) > min_offset
            or max_length - min_length > 1
        )
    return fragment_count


def compute_overlay_log_odds(
    name_lines: Sequence[TextLine],
    block: Sequence[TextLine],
    lines: Sequence[TextLine],
    has_role: bool,
    show: ShowContext,
) -> float:
    """Return the log-odds that `name_lines`, which are part of `block`, are the name of a caption.

    `lines` are all the lines of the video, before their fragments are merged.
    """
    line = max(name_lines, key=lambda line: line.span.duration)
    box, span = Box.enclose(line.box for line in name_lines), line.span
    fragment_count = count_scene_fragments(line, lines)
    is_drifting = (
        line.appearance.drift_pixels > MAX_OVERLAY_DRIFT_PIXELS or fragment_count >= _MIN_SCENE_FRAGMENT_COUNT
    )
    # A moving camera also starts and ends the tracks of scene text within a shot.
    transition_count = 0 if is_drifting or fragment_count else sum(map(show.is_within_shot, span))
    survives_cut = show.count_cuts(span.start + _CUT_TOLERANCE_SECONDS, span.end - _CUT_TOLERANCE_SECONDS) > 0
    max_height = _MAX_CAPTION_HEIGHT_FRACTION * show.content_box.height
    return (
        _PRIOR_LOG_ODDS
        + _LOWER_AREA_LOG_ODDS * show.is_in_lower_area(box)
        + _ROLE_LOG_ODDS * has_role
        + _TRANSITION_LOG_ODDS * transition_count
        + _CUT_SURVIVAL_LOG_ODDS * survives_cut
        + _DRIFT_LOG_ODDS * is_drifting
        + _OVERSIZE_LOG_ODDS * any(other.box.height > max_height for other in block)
        + _CROPPED_LOG_ODDS * (box.left < _EDGE_MARGIN_FRACTION or box.right > 1 - _EDGE_MARGIN_FRACTION)
        + _BRIEF_LOG_ODDS * (span.duration < _MIN_CAPTION_SECONDS)
        + _BLANK_FRAME_LOG_ODDS * line.appearance.is_on_blank_frame
    )
