"""Timing of damaged MP3 and raw AAC (ADTS) files.

These formats have no timestamps. FFmpeg counts frames, so every frame lost to damage makes later times early.
"""

import mmap
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path

from avcore.errors import FileError
from avcore.media.container import ByteRange

_MIN_RUN_FRAME_COUNT = 4  # Fewer consecutive frame headers can occur in random data.
_MAX_ESTIMATED_LOSS_SECONDS = 0.5  # At a variable bit rate, the estimate of a longer loss is too imprecise.
_SYNC_PATTERN = re.compile(rb"\xff(?=[\xe2-\xfe])|ID3(?=[\x02-\x04]\x00.[\x00-\x7f]{4})", re.DOTALL)
_TAG_PREFIXES = (b"ID3", b"TAG", b"APETAGEX", b"LYRICSBEGIN")
_XING_FRAME_COUNT_PATTERN = re.compile(
    rb"(?:Xing|Info)\0\0\0[\x01\x03\x05\x07\x09\x0b\x0d\x0f](.{4})", re.DOTALL
)
_ADTS_SAMPLE_RATES_HZ = (
    96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8000, 7350,
)  # fmt: skip
_MPEG1_SAMPLE_RATES_HZ = (44_100, 48_000, 32_000)
_SAMPLE_RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # by the version field: MPEG-1, MPEG-2, MPEG-2.5
_MPEG1_BIT_RATES_KBPS = {
    2: (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    3: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}  # by layer
_MPEG2_BIT_RATES_KBPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)


@dataclass
class _FrameRun:
    """Consecutive intact frames."""

    start_bytes: int
    end_bytes: int
    frame_count: int = 0
    duration_seconds: float = 0.0
    min_frame_bytes: int = 1 << 16
    max_frame_bytes: int = 0


def find_intact_ranges(path: Path, format_name: str) -> list[tuple[ByteRange, float]]:
    """Return each intact byte range of `path` with its start time, or nothing if no damage separates frames.

    `format_name` is "mp3" or "aac". The duration of the damage comes from the frame count in the Xing header,
    or else from the bit rate. Raise `FileError` if neither determines it.
    """
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        runs = _find_frame_runs(content, is_adts=format_name == "aac")
        if len(runs) < 2:
            return []
        xing_match = _XING_FRAME_COUNT_PATTERN.search(content[runs[0].start_bytes : runs[0].start_bytes + 64])
    frame_seconds = runs[0].duration_seconds / runs[0].frame_count
    if xing_match:  # The frame that holds the header has no audio.
        runs[0].duration_seconds -= frame_seconds
    intact_seconds = sum(run.duration_seconds for run in runs)
    seconds_per_byte = intact_seconds / sum(run.end_bytes - run.start_bytes for run in runs)
    gaps_seconds = [(after.start_bytes - run.end_bytes) * seconds_per_byte for run, after in pairwise(runs)]
    # At a constant bit rate, frame sizes differ only by a padding byte.
    is_exact = max(run.max_frame_bytes for run in runs) - min(run.min_frame_bytes for run in runs) <= 1
    declared_seconds = int.from_bytes(xing_match[1]) * frame_seconds if xing_match else 0.0
    has_intact_end = path.stat().st_size - runs[-1].end_bytes < _MAX_ESTIMATED_LOSS_SECONDS / seconds_per_byte
    if declared_seconds > intact_seconds - frame_seconds and has_intact_end:
        scale = max(declared_seconds - intact_seconds, 0.0) / sum(gaps_seconds)
        gaps_seconds, is_exact = [gap * scale for gap in gaps_seconds], is_exact or len(gaps_seconds) == 1
    if not is_exact and sum(gaps_seconds) > _MAX_ESTIMATED_LOSS_SECONDS:
        raise FileError(
            path, f"damaged at {runs[0].duration_seconds:.1f} s, and later times cannot be recovered"
        )
    start_times = accumulate(
        (run.duration_seconds + gap for run, gap in zip(runs, gaps_seconds, strict=False)), initial=0.0
    )
    return [
        (ByteRange(run.start_bytes, run.end_bytes, format_name), start)
        for run, start in zip(runs, start_times, strict=True)
    ]


def _find_frame_runs(content: mmap.mmap, is_adts: bool) -> list[_FrameRun]:
    """Return the runs of frames in `content`. Tags and changes of format do not end a run."""
    runs: list[_FrameRun] = []
    offset = 0
    while match := _SYNC_PATTERN.search(content, offset):
        offset = match.start()
        if match[0] == b"ID3":  # The size is a big-endian integer with 7 bits per byte.
            size_field = content[offset + 6 : offset + 10]
            offset += 10 + sum(byte << 7 * (3 - index) for index, byte in enumerate(size_field))
            continue
        run = _read_frame_run(content, offset, is_adts)
        if run.frame_count < _MIN_RUN_FRAME_COUNT:
            offset += 1
            continue
        offset = run.end_bytes
        if runs and _is_contiguous(content, runs[-1].end_bytes, run.start_bytes):
            previous = runs.pop()
            run = _FrameRun(
                previous.start_bytes,
                run.end_bytes,
                previous.frame_count + run.frame_count,
                previous.duration_seconds + run.duration_seconds,
                min(previous.min_frame_bytes, run.min_frame_bytes),
                max(previous.max_frame_bytes, run.max_frame_bytes),
            )
        runs.append(run)
    return runs


def _is_contiguous(content: mmap.mmap, end_bytes: int, next_start_bytes: int) -> bool:
    return next_start_bytes <= end_bytes or content[end_bytes : end_bytes + 16].startswith(_TAG_PREFIXES)


def _read_frame_run(content: mmap.mmap, start_bytes: int, is_adts: bool) -> _FrameRun:
    """Return the consecutive frames from `start_bytes` that have the same duration."""
    run, first_frame_seconds = _FrameRun(start_bytes, start_bytes), None
    while True:
        header = content[run.end_bytes : run.end_bytes + 7]
        frame = _parse_adts_header(header) if is_adts else _parse_mpeg_header(header[:3])
        if frame is None or frame[1] != (first_frame_seconds := first_frame_seconds or frame[1]):
            return run
        size_bytes, duration_seconds = frame
        run.end_bytes += size_bytes
        run.frame_count += 1
        run.duration_seconds += duration_seconds
        if run.frame_count > 1:  # The frame with a Xing header has its own bit rate.
            run.min_frame_bytes = min(run.min_frame_bytes, size_bytes)
            run.max_frame_bytes = max(run.max_frame_bytes, size_bytes)


def _parse_adts_header(header: bytes) -> tuple[int, float] | None:
    """Return the size in bytes and the duration in seconds of the frame, or None if `header` is invalid."""
    if len(header) < 7 or header[0] != 0xFF or header[1] & 0xF6 != 0xF0:
        return None
    rate_index, size_bytes = header[2] >> 2 & 15, int.from_bytes(header[3:6]) >> 5 & 0x1FFF
    if rate_index >= len(_ADTS_SAMPLE_RATES_HZ) or size_bytes < 7:
        return None
    return size_bytes, 1024 * (1 + (header[6] & 3)) / _ADTS_SAMPLE_RATES_HZ[rate_index]


@lru_cache(maxsize=1024)
def _parse_mpeg_header(header: bytes) -> tuple[int, float] | None:
    """Return the size in bytes and the duration in seconds of a layer II or III frame, or else None."""
    if len(header) < 3 or header[0] != 0xFF or header[1] < 0xE0:
        return None
    divisor, layer = _SAMPLE_RATE_DIVISORS.get(header[1] >> 3 & 3), 4 - (header[1] >> 1 & 3)
    bit_rate_index, rate_index, padding_bytes = header[2] >> 4, header[2] >> 2 & 3, header[2] >> 1 & 1
    if divisor is None or layer not in (2, 3) or bit_rate_index in (0, 15) or rate_index == 3:
        return None
    bit_rate_kbps = (_MPEG1_BIT_RATES_KBPS[layer] if divisor == 1 else _MPEG2_BIT_RATES_KBPS)[
        bit_rate_index - 1
    ]
    sample_count = 576 if layer == 3 and divisor > 1 else 1152
    sample_rate_hz = _MPEG1_SAMPLE_RATES_HZ[rate_index] // divisor
    return 125 * bit_rate_kbps * sample_count // sample_rate_hz + padding_bytes, sample_count / sample_rate_hz
