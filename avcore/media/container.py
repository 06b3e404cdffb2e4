"""Media containers before decoding: safe opening, timestamp normalisation and completeness checks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import av
from av.container import InputContainer

from avcore.errors import FileError
from avcore.media.truncation import has_fragment_after, has_lost_avi_chunks, has_stale_avi_index, is_truncated

# In a broadcast stream, a larger timestamp jump is a splice point.
MAX_FORWARD_JUMP_SECONDS = 10.0
_MAX_BACKWARD_JUMP_SECONDS = 1.0
_MAX_FRAME_SIDE_PIXELS = 8192


class ByteRange(NamedTuple):
    """A part of a file that FFmpeg's demuxer `format_name` can read by itself."""

    start: int
    end: int
    format_name: str


class StreamEnd(NamedTuple):
    """The elapsed time at the end of a stream, and the timestamp of time zero after its last splice."""

    time_seconds: float
    origin_seconds: float


class _FileSlice:
    """A read-only file object for `byte_range` of `file`."""

    def __init__(self, file: BinaryIO, byte_range: ByteRange) -> None:
        self._file, self._start, self._end = file, byte_range.start, byte_range.end
        file.seek(self._start)

    def read(self, size: int) -> bytes:
        return self._file.read(max(0, min(size, self._end - self._file.tell())))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        base = {os.SEEK_SET: self._start, os.SEEK_CUR: self._file.tell(), os.SEEK_END: self._end}[whence]
        return self._file.seek(max(base + offset, self._start)) - self._start

    def tell(self) -> int:
        return self._file.tell() - self._start


@contextmanager
def open_container(path: Path, byte_range: ByteRange | None = None) -> Iterator[InputContainer]:
    """Open `byte_range`, or else all, of the local file `path` for demuxing.

    FFmpeg and I/O errors in the block raise `FileError`.
    """
    try:
        if path.exists() and not path.is_file():
            raise FileError(path, "not a file")
        if not path.exists() and path.parts[0].endswith(":") and len(path.parts[0]) > 2:
            raise FileError(path, "no such file, and an address is never opened; download it first")
        if path.stat().st_size == 0:
            raise FileError(path, "the file is empty")
        # With a file name or a permitted protocol, FFmpeg would follow a playlist to other files and hosts.
        container_options = {"protocol_whitelist": "none"}
        with path.open("rb") as file:
            if file.peek(12)[8:12] == b"AVI ":
                # Read chunks through the index. Sequential reading counts them, and so misses damaged ones.
                container_options["fflags"] = "+sortdts"
            source = file if byte_range is None else _FileSlice(file, byte_range)
            format_name = None if byte_range is None else byte_range.format_name
            with av.open(source, "r", format_name, container_options=container_options) as container:
                yield container
    except av.FFmpegError as error:
        raise FileError(path, "not an audio or video file, or a truncated one") from error
    except OSError as error:
        raise FileError(path, error) from error


def get_format_name(container: InputContainer) -> str:
    """Return the first name of the demuxer of `container`, such as "mov" for MP4."""
    return container.format.name.split(",")[0]


def check_frame_size(path: Path, frame_or_codec: Any) -> None:
    """Raise `FileError` for the file `path` if `frame_or_codec` exceeds the size limit."""
    if max(frame_or_codec.width, frame_or_codec.height) > _MAX_FRAME_SIDE_PIXELS:
        raise FileError(path, f"a video frame is over {_MAX_FRAME_SIDE_PIXELS} pixels on a side")


class TimestampNormalizer:
    """Converts the timestamps of one stream of `container` to elapsed playback time, across splice points.

    Attributes:
        origin_seconds: The timestamp of time zero. It changes at each splice point.
        end_seconds: The elapsed time at the end of the latest packet or frame.
    """

    def __init__(self, container: InputContainer, origin_seconds: float) -> None:
        self.origin_seconds = origin_seconds
        self._allows_discontinuities = bool(container.format.flags & av.format.Flags.ts_discont.value)
        self.end_seconds = 0.0

    def normalize(self, timestamp_seconds: float | None, duration_seconds: float) -> float:
        """Return the elapsed time at `timestamp_seconds`, and advance `end_seconds` by `duration_seconds`.

        A packet or frame without a timestamp starts where the previous packet or frame ended.
        """
        time_seconds = (
            self.end_seconds if timestamp_seconds is None else timestamp_seconds - self.origin_seconds
        )
        jump_seconds = time_seconds - self.end_seconds
        is_continuous = -_MAX_BACKWARD_JUMP_SECONDS < jump_seconds < MAX_FORWARD_JUMP_SECONDS
        if self._allows_discontinuities and self.end_seconds and not is_continuous:
            self.origin_seconds += jump_seconds
            time_seconds = self.end_seconds
        self.end_seconds = time_seconds + duration_seconds
        return max(time_seconds, 0.0)


def scan_stream_ends(path: Path, container: InputContainer, origin_seconds: float) -> dict[int, StreamEnd]:
    """Demux `container` and return the end of each non-empty stream, by stream index.

    `origin_seconds` is the timestamp of time zero. Raise `FileError` if the file `path` is truncated, or if
    damage hides the rest of it.
    """
    normalizers: dict[int, TimestampNormalizer] = {}
    end_times: dict[int, float] = {}
    has_partial_packet, last_offset_bytes = False, 0
    for packet in container.demux():
        if not packet.size or (time_base := packet.time_base) is None:
            continue
        stream_index, tick_seconds = packet.stream_index, time_base.numerator / time_base.denominator
        if stream_index not in normalizers:
            normalizers[stream_index] = TimestampNormalizer(container, origin_seconds)
        normalizer = normalizers[stream_index]
        # Video packets are not in presentation order. At a low frame rate, PTS would look like a splice.
        timestamp = packet.pts if packet.dts is None else packet.dts
        presentation_delay_seconds = 0.0
        if packet.pts is not None and timestamp is not None:
            presentation_delay_seconds = (packet.pts - timestamp) * tick_seconds
        time_seconds = normalizer.normalize(
            None if timestamp is None else timestamp * tick_seconds, (packet.duration or 0) * tick_seconds
        )
        end_times[stream_index] = max(
            end_times.get(stream_index, 0.0),
            normalizer.end_seconds + presentation_delay_seconds,
            time_seconds,
        )
        has_partial_packet, last_offset_bytes = packet.is_corrupt, max(last_offset_bytes, packet.pos or 0)
    end_seconds = max(end_times.values(), default=0.0)
    if is_truncated(path, container, end_seconds, has_partial_packet):
        raise FileError(
            path, f"truncated or damaged: it ends at {end_seconds:.1f} s, before its header says it does"
        )
    if container.format.name.startswith("mov") and has_fragment_after(path, last_offset_bytes):
        raise FileError(path, f"damaged at {end_seconds:.1f} s, and the rest cannot be read")
    if get_format_name(container) == "avi" and (
        has_lost_avi_chunks(container, end_times) or has_stale_avi_index(path, container)
    ):
        raise FileError(path, "damaged, and without a valid index its times cannot be recovered")
    return {index: StreamEnd(end, normalizers[index].origin_seconds) for index, end in end_times.items()}
