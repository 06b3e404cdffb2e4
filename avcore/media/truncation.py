"""Detection of recordings that are shorter than their header declares.

MPEG transport and program streams, Ogg and raw streams declare no length, so they cannot be checked.
"""

import mmap
import re
import struct
from pathlib import Path

import av
from av.container import InputContainer

_FORMATS_WITH_DECLARED_DURATION = {"mov", "matroska", "avi", "flac", "flv", "mxf"}
# FFmpeg derives the duration of these formats from the file size, so only the declared size is informative.
_FORMATS_WITH_DECLARED_SIZE = {"wav", "aiff", "mp3"}
_MAX_MISSING_SECONDS = 1.0
_MAX_MISSING_AVI_SECONDS = 0.1
_CHECKED_AVI_CHUNK_COUNT = 25
_MIN_SIZE_FRACTION = 0.99  # of the declared size
_SIZE_TOLERANCE_BYTES = 64
_MIN_PLACEHOLDER_SIZE_BYTES = 0x7FFF_0000  # Encoders that write to a pipe declare this size or a larger size.
_ID3_HEADER_SIZE_BYTES = 10


def is_truncated(path: Path, container: InputContainer, end_seconds: float, has_partial_packet: bool) -> bool:
    """Return whether the file `path`, open as `container`, is shorter than its header declares.

    `end_seconds` is the end time of the last packet, and `has_partial_packet` whether it is incomplete.
    """
    format_name = container.format.name.split(",")[0]
    if format_name in _FORMATS_WITH_DECLARED_DURATION:
        # Some containers measure their duration from time zero, others from their first frame.
        declared_seconds = ((container.duration or 0) - max(container.start_time or 0, 0)) / av.time_base
        return has_partial_packet or declared_seconds - end_seconds > _MAX_MISSING_SECONDS
    return (
        format_name in _FORMATS_WITH_DECLARED_SIZE
        and path.stat().st_size < _MIN_SIZE_FRACTION * _read_declared_size_bytes(path) - _SIZE_TOLERANCE_BYTES
    )


def has_fragment_after(path: Path, offset_bytes: int) -> bool:
    """Return whether the MP4 file `path` has a fragment header after `offset_bytes`.

    A fragmented MP4 declares no length, and FFmpeg stops without an error at the first damaged fragment.
    """
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(b"moof\0\0\0\x10mfhd", offset_bytes) >= 0


def has_lost_avi_chunks(container: InputContainer, end_times: dict[int, float]) -> bool:
    """Return whether a stream of the AVI `container` ends, by `end_times`, before its declared length.

    Without an index, chunks are timed by counting them, so each lost chunk makes all later times early.
    """
    return any(
        stream.frames * stream.time_base - end_times[stream.index] > _MAX_MISSING_AVI_SECONDS
        and stream.index_entries[-1].timestamp * stream.time_base < end_times[stream.index]
        for stream in container.streams
        if stream.index in end_times and len(stream.index_entries)
    )


def has_stale_avi_index(path: Path, container: InputContainer) -> bool:
    """Return whether the index of the AVI file `path` misses its last chunks, as after a loss of bytes."""
    with path.open("rb") as file:
        for stream in container.streams.video:
            entries, chunk_ids = stream.index_entries, []
            for index in range(max(0, len(entries) - _CHECKED_AVI_CHUNK_COUNT), len(entries)):
                file.seek(entries[index].pos)
                chunk_ids.append(file.read(4))
            if chunk_ids and not any(re.fullmatch(rb"\d\d[a-z]{2}", chunk_id) for chunk_id in chunk_ids):
                return True
    return False


def _read_declared_size_bytes(path: Path) -> int:
    """Return the size that the header of a WAV, AIFF or MP3 file declares, or 0 if it declares none."""
    with path.open("rb") as file:
        header = file.read(_ID3_HEADER_SIZE_BYTES).ljust(_ID3_HEADER_SIZE_BYTES, b"\0")
        if header[:4] in {b"RIFF", b"FORM"}:
            (size_bytes,) = struct.unpack_from("<I" if header[:4] == b"RIFF" else ">I", header, 4)
            return size_bytes if size_bytes < _MIN_PLACEHOLDER_SIZE_BYTES else 0
        id3_size_bytes = 0
        if header[:3] == b"ID3":  # The size is a big-endian integer with 7 bits per byte.
            payload_size_bytes = sum(byte << 7 * (3 - index) for index, byte in enumerate(header[6:]))
            id3_size_bytes = _ID3_HEADER_SIZE_BYTES + payload_size_bytes
        file.seek(id3_size_bytes)
        # The first MP3 frame may hold a Xing header: flags, frame count, byte count.
        xing_match = re.search(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", file.read(64), re.DOTALL)
        return id3_size_bytes + int.from_bytes(xing_match[1], "big") if xing_match else 0
