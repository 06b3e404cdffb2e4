"""The screen positions at which each programme displays names (3.3)."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from avcore.io.serialization import RecordFormat, RecordSchema
from avcore.io.tensor_file import TensorFormat
from repere.core.analysis import Analysis, build_written_timeline
from repere.core.geometry import Box
from repere.core.names import is_ocr_variant

type NamePositions = Mapping[str, Sequence[Box]]  # by programme name

_POSITIONS_FORMAT = RecordFormat(
    TensorFormat("name-positions", 1),
    [RecordSchema("Box", Box, {"left": "left", "top": "top", "right": "right", "bottom": "bottom"})],
)
_MAX_OFFSET_FRACTION = 0.03  # of the frame


def read_positions(path: Path) -> NamePositions:
    """Return the name positions stored at `path`."""
    return _POSITIONS_FORMAT.read(path)


def write_positions(path: Path, positions: NamePositions) -> None:
    """Write `positions` to `path` atomically."""
    _POSITIONS_FORMAT.write(path, positions)


def get_programme_name(uri: str) -> str:
    """Return `uri` up to its episode number or date, case-folded: `news` for `News_03`."""
    return re.split(r"[\W_]\d|\d+$", uri)[0].casefold()


def learn_positions(analyses: Iterable[Analysis], names: Iterable[str]) -> NamePositions:
    """Return the boxes of the captions in `analyses` that contain one of `names`, up to OCR errors."""
    known_names = set(names)
    positions = defaultdict(list)
    for analysis in analyses:
        for caption in analysis.captions:
            if caption.box and any(
                is_ocr_variant(name, known_name) for name in caption.names for known_name in known_names
            ):
                positions[get_programme_name(analysis.uri)].append(caption.box)
    return dict(positions)


def filter_captions_by_position(analysis: Analysis, positions: NamePositions) -> Analysis:
    """Return `analysis` with only the captions at its programme's `positions`, or all if it has none."""
    if not (reference_boxes := positions.get(get_programme_name(analysis.uri))):
        return analysis
    captions = [
        caption
        for caption in analysis.captions
        if caption.box and any(is_aligned(caption.box, reference) for reference in reference_boxes)
    ]
    return replace(analysis, captions=captions, written=build_written_timeline(captions))


def is_aligned(box: Box, reference: Box) -> bool:
    """Return whether `box` is at the position of `reference`.

    Names differ in width, so horizontally only the left edges, centres or right edges need to match.
    """
    x_offset = min(
        abs(box.left - reference.left),
        abs(box.center_x - reference.center_x),
        abs(box.right - reference.right),
    )
    return max(x_offset, abs(box.center_y - reference.center_y)) < _MAX_OFFSET_FRACTION
