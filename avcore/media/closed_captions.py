"""Decoding of CEA-608 closed captions, which needs no video decoding.

`cc_data` is a sequence of three-byte records: a header with a validity flag and the field, then a byte pair.
"""

import io
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from operator import itemgetter
from typing import Any

import av

# ATSC A/53 user data, in an H.264 or HEVC SEI message or after an MPEG-2 start code. Group 1 holds cc_count.
_A53_HEADER = re.compile(rb"GA94(?:(?<=\xb5\x00\x31GA94)|(?<=\x00\x01\xb2GA94))\x03(.).", re.DOTALL)
_RCWT_HEADER = b"\xcc\xcc\xed\xcc\x00\x50\x00\x01\x00\x00\x00"  # FFmpeg's container of timed cc_data
_MAX_RCWT_RECORD_COUNT = 0xFFFF
_FIELD_1_HEADER = 0xFC
_ERASE_DISPLAYED_MEMORY = bytes([_FIELD_1_HEADER, 0x94, 0x2C])
_CHANNEL_NAMES = ("CC1", "CC3")  # the first channel of each field
_FINAL_CAPTION_SECONDS = 3.0


def extract_a53_data(video_packet: bytes | memoryview) -> bytes:
    """Return the `cc_data` in the user data of `video_packet`."""
    parts = (
        bytes(video_packet[match.end() : match.end() + 3 * (match[1][0] & 0x1F)])
        for match in _A53_HEADER.finditer(video_packet)
    )
    return b"".join(part[: len(part) // 3 * 3] for part in parts)


def remove_padding(cc_data: bytes) -> bytes:
    """Return the valid CEA-608 records of `cc_data` that are not null pairs. CEA-708 records are removed."""
    return b"".join(
        cc_data[offset : offset + 3]
        for offset in range(0, len(cc_data) - 2, 3)
        if cc_data[offset] & 0x06 == 0x04 and (cc_data[offset + 1] | cc_data[offset + 2]) & 0x7F
    )


def iter_caption_channels(
    timed_data: Iterable[tuple[float, bytes]],
) -> Iterator[tuple[str, list[tuple[float, float, bytes]]]]:
    """Yield the name and the (start, end, ASS event) captions of CC1 and CC3, if they have any.

    `timed_data` holds presentation times in seconds, in any order, with the results of `remove_padding`.
    """
    sorted_data = sorted(timed_data, key=itemgetter(0))
    for field_index, name in enumerate(_CHANNEL_NAMES):
        channel_data = list(_iter_first_channel(sorted_data, field_index))
        if channel_data and (captions := _decode_channel(channel_data)):
            yield name, captions


def _iter_first_channel(
    timed_data: Iterable[tuple[float, bytes]], field_index: int
) -> Iterator[tuple[float, bytes]]:
    """Yield the records of the first channel of `field_index`. FFmpeg would mix a field's two channels."""
    is_selected = True
    for time_seconds, cc_data in timed_data:
        records = bytearray()
        for header, first_byte, second_byte in struct.iter_unpack("3B", cc_data):
            if header & 1 == field_index:
                if 0 < (code := first_byte & 0x7F) < 0x20:  # 0x18 and up: second channel; below 0x10: XDS
                    is_selected = 0x10 <= code < 0x18
                if is_selected:
                    records += bytes([_FIELD_1_HEADER, first_byte, second_byte])
        if records:
            yield time_seconds, bytes(records[: 3 * _MAX_RCWT_RECORD_COUNT])


def _decode_channel(timed_data: list[tuple[float, bytes]]) -> list[tuple[float, float, bytes]]:
    """Decode `timed_data` through an RCWT file, because only a demuxer sets a decoder's time base."""
    file = io.BytesIO()
    file.write(_RCWT_HEADER)
    final_erase = timed_data[-1][0] + _FINAL_CAPTION_SECONDS, _ERASE_DISPLAYED_MEMORY
    for time_seconds, records in (*timed_data, final_erase):
        file.write(struct.pack("<qH", round(1000 * max(time_seconds, 0)), len(records) // 3) + records)
    file.seek(0)
    captions = []
    with av.open(file, "r", format="rcwt") as container:
        stream: Any = container.streams[0]
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                if (subtitles := stream.codec_context.decode2(packet)) is not None:
                    # FFmpeg starts the first roll-up line at time 0.
                    start_seconds = subtitles.pts / av.time_base
                    end_seconds = start_seconds + subtitles.end_display_time / 1000
                    start_seconds = max(start_seconds, timed_data[0][0])
                    captions += [(start_seconds, end_seconds, subtitle.ass) for subtitle in subtitles]
    return captions
