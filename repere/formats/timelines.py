"""Reading and writing of the line-based timeline formats: .repere, .rttm, .mdtm and .uem."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pyannote.core import Segment

from avcore.errors import FileError
from avcore.io.text_file import open_text
from repere.core.analysis import MODALITIES, Analysis, build_timeline
from repere.core.result import Result

_NUMBER_PATTERN = re.compile(r"-?[\d.]+(e[-+]?\d+)?")
_IGNORED_RTTM_TYPES = {
    *("SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P"),
}


class _Row(NamedTuple):
    uri: str
    span: Segment
    modality: str = ""
    label: str = ""


class _LineFormat(NamedTuple):
    layout: str  # quoted in error messages
    parse_row: Callable[[list[str]], _Row | None]  # returns None to skip a line; raises ValueError


class _FieldError(ValueError):
    """An invalid field, whose message is reported in place of the expected layout."""


def read_timelines(paths: Iterable[str | Path]) -> dict[str, Analysis]:
    """Read timeline files, and return an analysis of each show by its uri.

    Args:
        paths: Files that end in .repere, .rttm or .mdtm. A show may be spread over several files.

    Raises:
        FileError: A file is unreadable, has another suffix, or has an invalid line.
    """
    labelled_spans: dict[str, dict[str, set[tuple[Segment, str]]]] = defaultdict(lambda: defaultdict(set))
    for path in map(Path, paths):
        if path.suffix.lower() not in _FORMATS_BY_SUFFIX:
            raise FileError(path, f"a timeline file name must end in {', '.join(_FORMATS_BY_SUFFIX)}")
        for row in _read_rows(path, _FORMATS_BY_SUFFIX[path.suffix.lower()]):
            labelled_spans[row.uri][row.modality].add((row.span, row.label))
    return {
        uri: Analysis(
            uri, **{modality: build_timeline(sorted(spans)) for modality, spans in by_modality.items()}
        )
        for uri, by_modality in labelled_spans.items()
    }


def read_uem(path: str | Path) -> dict[str, list[Segment]]:
    """Return the evaluation regions in the UEM file at `path`, by uri."""
    regions = defaultdict(list)
    for row in _read_rows(Path(path), _UEM_FORMAT):
        regions[row.uri].append(row.span)
    if not regions:
        raise FileError(path, "contains no region")
    return dict(regions)


def format_repere(result: Result) -> str:
    """Return the rows of `result` in the .repere format."""
    return "".join(
        f"{format_field(result.uri)} {span.start:.3f} {span.end:.3f} {modality} {format_field(label)}\n"
        for span, modality, label in result.rows()
    )


def format_rttm(result: Result) -> str:
    """Return the speaker turns of `result` in the RTTM format."""
    return "".join(
        f"SPEAKER {format_field(result.uri)} 1 {span.start:.3f} {span.duration:.3f} "
        f"<NA> <NA> {format_field(label)} <NA> <NA>\n"
        for span, modality, label in result.rows()
        if modality == "speaker"
    )


def format_field(text: str) -> str:
    """Return `text` as one field: with `_` for white space, and in NFC since macOS decomposes file names."""
    return "_".join(unicodedata.normalize("NFC", text).split())


def _read_rows(path: Path, line_format: _LineFormat) -> Iterator[_Row]:
    with open_text(path) as file:
        lines = unicodedata.normalize("NFC", file.read()).splitlines()
    for line_number, line in enumerate(lines, start=1):
        fields = line.split()
        if not fields or fields[0] == "#" or fields[0].startswith(";;"):
            continue
        try:
            row = line_format.parse_row(fields)
        except ValueError as error:
            # A uri may start with `#`, so such a line is a comment only if it does not parse.
            if fields[0].startswith("#"):
                continue
            cause = error if isinstance(error, _FieldError) else f"expected `{line_format.layout}`"
            raise FileError(path, f"line {line_number}: {cause}, in {line.strip()[:120]!r}") from error
        if row:
            yield row


def _build_span(start_seconds: float, end_seconds: float) -> Segment:
    if not 0 <= start_seconds <= end_seconds < math.inf:
        raise _FieldError("times must be seconds, with the start before the end")
    return Segment(start_seconds, end_seconds)


def _parse_modality(field: str) -> str:
    if field.lower() not in MODALITIES:
        raise _FieldError(f"the modality must be one of {', '.join(MODALITIES)}")
    return field.lower()


def _parse_repere_row(fields: list[str]) -> _Row:
    uri, start, end, modality, first_word, *later_words = fields
    span = _build_span(float(start), float(end))
    return _Row(uri, span, _parse_modality(modality), " ".join([first_word, *later_words]))


def _parse_rttm_row(fields: list[str]) -> _Row | None:
    if fields[0].upper() in _IGNORED_RTTM_TYPES:
        return None
    row_type, uri, _, start, duration, orthography, _, first_word, *later_words = fields
    if row_type.upper() != "SPEAKER":
        raise ValueError(row_type)
    if _NUMBER_PATTERN.fullmatch(orthography):  # The duration has shifted into this field.
        raise _FieldError("the uri contains a space; replace it with _")
    for _ in range(
        2
    ):  # The label, which may contain spaces, is followed by a confidence and a look-ahead time.
        if later_words and _is_number_or_null(later_words[-1]):
            later_words.pop()
    span = _build_span(float(start), float(start) + float(duration))
    return _Row(uri, span, "speaker", " ".join([first_word, *later_words]))


def _is_number_or_null(field: str) -> bool:
    return field.upper() in ("<NA>", "NA", "-") or _NUMBER_PATTERN.fullmatch(field) is not None


def _parse_mdtm_row(fields: list[str]) -> _Row:
    uri, _, start, duration, modality, _, _, first_word, *later_words = fields
    span = _build_span(float(start), float(start) + float(duration))
    return _Row(uri, span, _parse_modality(modality), " ".join([first_word, *later_words]))


def _parse_uem_row(fields: list[str]) -> _Row:
    uri, _, start, end = fields
    return _Row(uri, _build_span(float(start), float(end)))


_UEM_FORMAT = _LineFormat("uri channel start end", _parse_uem_row)
_FORMATS_BY_SUFFIX = {
    ".repere": _LineFormat("uri start end modality label", _parse_repere_row),
    ".rttm": _LineFormat("SPEAKER uri channel start duration <NA> <NA> label <NA> <NA>", _parse_rttm_row),
    ".mdtm": _LineFormat("uri channel start duration speaker confidence gender label", _parse_mdtm_row),
}
