"""Grouping of tracked lines into blocks and rows, by time, distance, size and background colour."""

import math
from collections.abc import Sequence
from dataclasses import replace

from scipy.cluster.hierarchy import DisjointSet

from repere.core.analysis import find_overlaps
from repere.core.geometry import Box
from repere.core.names import is_ocr_variant
from repere.written.line_parser import has_role
from repere.written.tracking import TextLine

_MAX_GAP_SECONDS = 1.1  # between two fragments of one line
_MIN_FRAGMENT_IOU = 0.5
_MIN_BLOCK_TEMPORAL_IOU = 0.4
_MAX_BACKGROUND_DISTANCE = 70  # Euclidean, in RGB levels
_MAX_ROW_HEIGHT_RATIO = 1.6
_MAX_ROW_OFFSET = 0.25  # between the centres of two lines, in line heights


def merge_fragments(lines: Sequence[TextLine]) -> list[TextLine]:
    """Merge the fragments of `lines` whose tracks were briefly lost, for example at a background change."""
    closed_lines: list[TextLine] = []
    open_lines: list[TextLine] = []
    for line in lines:
        closed_lines += [other for other in open_lines if other.span.end + _MAX_GAP_SECONDS < line.span.start]
        open_lines = [other for other in open_lines if other.span.end + _MAX_GAP_SECONDS >= line.span.start]
        previous = next((other for other in open_lines if _is_same_line(other, line)), None)
        if previous is not None:
            open_lines.remove(previous)
            best_fragment = max(previous, line, key=lambda fragment: fragment.confidence)
            line = replace(best_fragment, span=previous.span | line.span)
        open_lines.append(line)
    return closed_lines + open_lines


def _is_same_line(first: TextLine, second: TextLine) -> bool:
    return first.box.iou(second.box) > _MIN_FRAGMENT_IOU and is_ocr_variant(first.text, second.text)


def group_blocks(lines: Sequence[TextLine]) -> list[list[TextLine]]:
    """Return the connected components of `lines` that are adjacent on screen and overlap in time."""
    components = DisjointSet(range(len(lines)))
    spans = [line.span for line in lines]
    for first_index, second_index, overlap in find_overlaps(spans, spans):
        first, second = lines[first_index], lines[second_index]
        if overlap.duration > _MIN_BLOCK_TEMPORAL_IOU * (first.span | second.span).duration and (
            is_stacked(first.box, second.box) or _continues_row(first, second)
        ):
            components.merge(first_index, second_index)
    return [[lines[index] for index in sorted(component)] for component in components.subsets()]


def is_stacked(first: Box, second: Box) -> bool:
    """Return whether one of `first` and `second` is directly above the other."""
    line_height = min(first.height, second.height)
    # A negative overlap is a gap.
    x_overlap, y_overlap = first.get_overlap_width(second), first.get_overlap_height(second)
    return x_overlap > 0.5 * min(first.width, second.width) and y_overlap > -0.7 * line_height


def has_same_background(first: TextLine, second: TextLine) -> bool:
    """Return whether `first` and `second` have backgrounds of a similar colour."""
    distance = math.dist(first.appearance.background_rgb, second.appearance.background_rgb)
    return distance < _MAX_BACKGROUND_DISTANCE


def _continues_row(first: TextLine, second: TextLine) -> bool:
    """Return whether `first` and `second` are side by side in one text, unlike a logo and a name."""
    min_height, max_height = sorted((first.box.height, second.box.height))
    return (
        first.box.get_overlap_width(second.box) > -0.5 * min_height
        and abs(first.box.center_y - second.box.center_y) < _MAX_ROW_OFFSET * max_height
        and max_height < _MAX_ROW_HEIGHT_RATIO * min_height
        and (has_same_background(first, second) or has_role(first.text) != has_role(second.text))
    )


def group_rows(block: Sequence[TextLine]) -> list[list[TextLine]]:
    """Return the lines of `block` in rows from top to bottom, each row from left to right."""
    rows: list[list[TextLine]] = []
    for line in sorted(block, key=lambda line: (line.box.center_y, line.span)):
        if rows and _is_same_row(rows[-1][-1].box, line.box):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.box.left) for row in rows]


def _is_same_row(first: Box, second: Box) -> bool:
    x_overlap, y_overlap = first.get_overlap_width(second), first.get_overlap_height(second)
    return y_overlap > 0.6 * min(first.height, second.height) and x_overlap < 0.5 * min(
        first.width, second.width
    )
