"""Division of a recording into segments: byte ranges with a fixed set of streams, on one timeline."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from avcore.errors import FileError
from avcore.escaping import escape_control_characters
from avcore.media.container import (
    MAX_FORWARD_JUMP_SECONDS,
    ByteRange,
    StreamEnd,
    check_frame_size,
    get_format_name,
    open_container,
    scan_stream_ends,
)
from avcore.media.streams.elementary import find_intact_ranges
from avcore.media.streams.selection import (
    Programme,
    is_pcm,
    list_audio_tracks,
    list_programmes,
    select_audio_streams,
    select_programme,
    select_video_stream,
)
from avcore.media.streams.transport import ProgrammeTable, read_table_versions
from avcore.options import StreamSelection

logger = logging.getLogger(__name__)

_MAX_SEGMENT_OVERLAP_SECONDS = (
    0.1  # A segment that starts earlier than this before the last ends is a splice.
)


@dataclass(frozen=True)
class Track:
    """A selected, non-empty stream of a segment. The last three attributes describe audio only."""

    stream_index: int
    stream_id: int  # the PID in a transport stream
    codec_name: str
    end_seconds: float
    sample_rate_hz: int = 0
    channel_count: int = 0
    is_pcm: bool = False


@dataclass(frozen=True)
class Segment:
    """A part of a file that is demuxed separately. Most files have one.

    Attributes:
        byte_range: The argument of `open_container`; None for the whole file.
        origin_seconds: The timestamp, on this segment's clock, of the recording's time zero.
        stream_indices: Every stream of the selected programme, including subtitles.
        video_track: The selected video stream, or None.
        audio_tracks: The main audio stream, followed by any that may hold other parts of the mix.
        follows_damage: Whether data was lost between the previous segment and this one.
    """

    byte_range: ByteRange | None
    origin_seconds: float
    stream_indices: tuple[int, ...]
    video_track: Track | None
    audio_tracks: tuple[Track, ...]
    follows_damage: bool = False


def scan_segments(path: Path, container: InputContainer, selection: StreamSelection) -> list[Segment]:
    """Demux `path`, open as `container`, and return its segments that have audio or video for `selection`."""
    format_name = get_format_name(container)
    scanner = _SegmentScanner(path, selection)
    versions = read_table_versions(path) if format_name == "mpegts" else []
    if len(versions) < 2:
        scanner.scan(container, None, versions[0].programmes if versions else {})
    else:
        for version in versions:
            if version.programmes:
                with open_container(path, version.byte_range) as version_container:
                    scanner.scan(version_container, version.byte_range, version.programmes)
    segments = scanner.finish()
    if format_name in ("mp3", "aac") and (ranges := find_intact_ranges(path, format_name)):
        return [
            _scan_intact_range(path, segments[0], *entry, index > 0) for index, entry in enumerate(ranges)
        ]
    return segments


def get_video_cache_key(path: Path, selection: StreamSelection) -> object:
    """Return the values of `selection` that determine the video stream of `path`."""
    if selection.programme is None and selection.track is not None:
        with suppress(FileError), open_container(path) as container:
            if get_format_name(container) == "mpegts":  # The track determines the programme.
                return None, selection.track
    return selection.programme


def join_segments(tracks: Sequence[tuple[Segment, Track]]) -> list[tuple[Segment, Track]]:
    """Join adjacent segments of `tracks` across which the stream continues, so that its decoder does too."""
    joined: list[tuple[Segment, Track]] = []
    for segment, track in tracks:
        if joined:
            previous_segment, previous_track = joined[-1]
            previous_range, byte_range = previous_segment.byte_range, segment.byte_range
            if (
                previous_range is not None
                and byte_range is not None
                and previous_range.end == byte_range.start
                and (previous_track.stream_id, previous_track.codec_name)
                == (track.stream_id, track.codec_name)
            ):
                joined_segment = replace(
                    previous_segment, byte_range=previous_range._replace(end=byte_range.end)
                )
                joined[-1] = joined_segment, previous_track
                continue
        joined.append((segment, track))
    return joined


class _SegmentScanner:
    """Follows one programme of `path` through consecutive byte ranges."""

    def __init__(self, path: Path, selection: StreamSelection) -> None:
        self._path, self._selection = path, selection
        self._segments: list[Segment] = []
        self._previous_ends: dict[str, StreamEnd] = {}  # by stream type
        self._selected_label: str | None = None
        self._selected_number: int | None = None
        self._other_numbers: set[int | None] = set()  # of programmes concurrent with the selected one
        self._programme_labels: dict[int, str] = {}
        self._available_tracks = ""
        self._has_matching_track = False

    def scan(self, container: InputContainer, byte_range: ByteRange | None, table: ProgrammeTable) -> None:
        """Append the segment for `container`, which holds `byte_range` and the programmes of `table`."""
        programmes = list_programmes(container, table)
        programme, audio_streams = self._select_programme(programmes)
        if programme is None:
            return
        audio_streams = select_audio_streams(audio_streams, get_format_name(container))
        video_stream = select_video_stream(programme)
        if video_stream is not None:
            check_frame_size(self._path, video_stream.codec_context)
        elif not audio_streams and byte_range is None:
            raise FileError(self._path, "not an audio or video file")
        main_streams = [stream for stream in (*audio_streams[:1], video_stream) if stream is not None]
        start_seconds = (container.start_time or 0) / av.time_base
        if len(programmes) > 1:  # Each programme has its own clock.
            start_times = [_get_start_seconds(s) for s in programme.streams if s.type in ("audio", "video")]
            start_seconds = min(time for time in start_times if time is not None)
        origin_seconds = self._compute_origin_seconds(main_streams, start_seconds)
        ends = scan_stream_ends(self._path, container, origin_seconds)
        audio_tracks = tuple(_make_track(s, ends[s.index]) for s in audio_streams if s.index in ends)
        has_video = video_stream is not None and video_stream.index in ends
        video_track = _make_track(video_stream, ends[video_stream.index]) if has_video else None
        if audio_tracks or video_track:
            stream_indices = tuple(stream.index for stream in programme.streams)
            self._segments.append(
                Segment(byte_range, origin_seconds, stream_indices, video_track, audio_tracks)
            )
            self._previous_ends = {s.type: ends[s.index] for s in main_streams if s.index in ends}

    def finish(self) -> list[Segment]:
        """Return the segments. Raise `FileError` if there are none, or if the selection matched nothing."""
        path, selection = self._path, self._selection
        labels = ", ".join(label for _, label in sorted(self._programme_labels.items()))
        if selection.programme is not None and self._selected_label is None:
            alternatives = f"only {labels}" if labels else "because it has no programme table"
            raise FileError(path, f"has no programme {selection.programme}, {alternatives}")
        if self._available_tracks and not self._has_matching_track:
            raise FileError(path, f"has no audio track {selection.track}, only {self._available_tracks}")
        if not self._segments:
            raise FileError(path, "contains no audio and no video")
        if selection.programme is None and selection.track is None and self._other_numbers:
            message = (
                f"has programmes {labels}; using {self._selected_label}. Select another with programme=N"
            )
            logger.warning("%s: %s", escape_control_characters(path), escape_control_characters(message))
        return self._segments

    def _select_programme(self, programmes: list[Programme]) -> tuple[Programme | None, list[Any]]:
        """Return the programme to follow, and its candidate audio streams."""
        numbers = {programme.number for programme in programmes}
        self._programme_labels |= {p.number: p.label for p in programmes if p.number is not None}
        # A programme that is renumbered is followed; one that ends is not replaced by a concurrent one.
        candidate_numbers = numbers - self._other_numbers
        if self._selected_number in numbers:
            candidate_numbers = {self._selected_number}
        programme, audio_streams = select_programme(programmes, self._selection, candidate_numbers)
        if programme is None:
            return None, []
        self._selected_number, self._selected_label = (
            programme.number,
            self._selected_label or programme.label,
        )
        self._other_numbers |= numbers - {programme.number}
        self._has_matching_track |= bool(audio_streams)
        tracks = list_audio_tracks(programmes if self._selection.programme is None else [programme])
        self._available_tracks = self._available_tracks or ", ".join(
            f"{number} ({stream.language or 'und'})" for number, stream in enumerate(tracks, 1)
        )
        # As a receiver does, use the main audio while the selected track is not broadcast.
        return programme, audio_streams or programme.audio_streams

    def _compute_origin_seconds(self, streams: Sequence[Any], start_seconds: float) -> float:
        """Return the origin of a segment of `streams` whose first timestamp is `start_seconds`."""
        for stream in streams:
            previous_end, stream_start_seconds = (
                self._previous_ends.get(stream.type),
                _get_start_seconds(stream),
            )
            if previous_end is not None and stream_start_seconds is not None:
                jump_seconds = stream_start_seconds - previous_end.origin_seconds - previous_end.time_seconds
                if -_MAX_SEGMENT_OVERLAP_SECONDS < jump_seconds < MAX_FORWARD_JUMP_SECONDS:
                    return previous_end.origin_seconds
        return start_seconds - max((end.time_seconds for end in self._previous_ends.values()), default=0.0)


def _scan_intact_range(
    path: Path, whole_file: Segment, byte_range: ByteRange, start_seconds: float, follows_damage: bool
) -> Segment:
    """Return the segment for `byte_range` of an MP3 or AAC file, which starts at `start_seconds`."""
    origin_seconds = whole_file.origin_seconds - start_seconds
    with open_container(path, byte_range) as container:
        stream = container.streams.audio[0]
        end_seconds = sum(float((p.duration or 0) * p.time_base) for p in container.demux(stream) if p.size)
        track = _make_track(stream, StreamEnd(end_seconds - origin_seconds, origin_seconds))
    return Segment(byte_range, origin_seconds, (track.stream_index,), None, (track,), follows_damage)


def _get_start_seconds(stream: Any) -> float | None:
    return None if stream.start_time is None else float(stream.start_time * stream.time_base)


def _make_track(stream: Any, end: StreamEnd) -> Track:
    codec = stream.codec_context
    track = Track(stream.index, stream.id, codec.name if codec else "", end.time_seconds)
    if stream.type != "audio" or codec is None:
        return track
    return replace(
        track, sample_rate_hz=codec.sample_rate, channel_count=codec.channels, is_pcm=is_pcm(stream)
    )
