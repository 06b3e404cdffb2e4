"""The subtitle tracks of a recording: its sidecar files, its text tracks and its closed captions."""

import glob
import html
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pysubs2
import webvtt
from pyannote.core import Segment
from webvtt.errors import MalformedCaptionError, MalformedFileError

from avcore.errors import FileError
from avcore.escaping import escape_control_characters
from avcore.io.text_file import open_text
from avcore.media.decoder import Media
from avcore.media.subtitle_tracks import EmbeddedCue, iter_subtitle_tracks, read_scc_cues
from repere.formats.exports import WEBVTT_HEADER

logger = logging.getLogger(__name__)

_MAX_FILE_BYTES = 20 << 20
_SIDECAR_SUFFIX = re.compile(r"(\.[a-z]{2,3}(-\w+)?)?\.(srt|vtt|scc)", re.IGNORECASE)
_ASS_OVERRIDE_TAG = re.compile(r"\{\\[^{}]*\}")
_TIMING_LINE = re.compile(r"\d[.,]\d+\s*-->\s*\d")


class Cue(NamedTuple):
    """One subtitle. `text` is a WebVTT cue payload: lines, tags and character references."""

    span: Segment
    text: str


class SubtitleTrack(NamedTuple):
    """The `cues` of one track, and its `description` for warnings."""

    description: str
    cues: list[Cue]


def find_sidecar_files(video: Path) -> list[Path]:
    """Return the subtitle files of `video`: `STEM.srt`, `.vtt` and `.scc`, then such as `STEM.en.srt`."""
    stem = glob.escape(video.stem)
    paths = [*sorted(video.parent.glob(f"{stem}.???")), *sorted(video.parent.glob(f"{stem}.*.???"))]
    return [
        path
        for path in paths
        if _SIDECAR_SUFFIX.fullmatch(path.name[len(video.stem) :]) and not _is_result_export(path)
    ]


def iter_tracks(media: Media) -> Iterator[SubtitleTrack]:
    """Yield the sidecar files of `media`, then its embedded tracks. Log a warning for an unreadable file."""
    for path in find_sidecar_files(media.path):
        try:
            yield SubtitleTrack(escape_control_characters(path), read_sidecar_cues(path))
        except FileError as error:
            logger.warning("%s; it is not used", error)
    for track_name, cues in iter_subtitle_tracks(media):
        yield SubtitleTrack(
            f"{escape_control_characters(media.path)}, {track_name}", _convert_embedded_cues(cues)
        )


def read_sidecar_cues(path: Path) -> list[Cue]:
    """Return the cues of the SRT, WebVTT or SCC file `path`. Raise `FileError` if it has none."""
    with open_text(path) as file:
        text = file.read(_MAX_FILE_BYTES + 1)
    if len(text) > _MAX_FILE_BYTES:
        raise FileError(path, f"over {_MAX_FILE_BYTES >> 20} MB, the limit for subtitles")
    text = re.sub(r"\r*\n|\r", "\n", text).lstrip()
    try:
        if text.startswith("Scenarist_SCC"):
            cues = _convert_embedded_cues(read_scc_cues(text))
        elif text.startswith("WEBVTT"):
            cues = _parse_webvtt(text)
        else:
            cues = _parse_srt(text)
    except (MalformedCaptionError, MalformedFileError, pysubs2.Pysubs2Error, ValueError) as error:
        raise FileError(path, "not a valid subtitle file") from error
    if not cues:
        raise FileError(path, "holds no subtitles")
    return cues


def parse_timestamp(timestamp: str) -> float:
    """Return the seconds of the WebVTT `timestamp`, `[HH:]MM:SS.mmm`."""
    return sum(float(field) * 60**index for index, field in enumerate(reversed(timestamp.split(":"))))


def _parse_webvtt(text: str) -> list[Cue]:
    return [
        Cue(Segment(parse_timestamp(caption.start), parse_timestamp(caption.end)), caption.raw_text)
        for caption in webvtt.from_string(text).captions
    ]


def _parse_srt(text: str) -> list[Cue]:
    if not _TIMING_LINE.search(text):
        return []
    return [
        Cue(Segment(event.start / 1000, event.end / 1000), _remove_ass_markup(event.text))
        for event in pysubs2.SSAFile.from_string(text, "srt", keep_html_tags=True)
    ]


def _convert_embedded_cues(cues: Iterable[EmbeddedCue]) -> list[Cue]:
    return [
        Cue(
            Segment(cue.start_seconds, cue.end_seconds),
            cue.text if cue.is_webvtt else _build_voice_tag(cue.speaker) + _remove_ass_markup(cue.text),
        )
        for cue in cues
    ]


def _build_voice_tag(speaker: str) -> str:
    return f"<v {html.escape(speaker)}>" if speaker else ""


def _remove_ass_markup(text: str) -> str:
    return re.sub(r"\\[Nn]", "\n", _ASS_OVERRIDE_TAG.sub("", text)).replace(r"\h", " ")


def _is_result_export(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(WEBVTT_HEADER)) == WEBVTT_HEADER.encode()
    except OSError:
        return False
