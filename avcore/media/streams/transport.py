"""The programme tables (PAT and PMT, ISO/IEC 13818-1) of an MPEG transport stream.

FFmpeg reports only the union of the tables that it sees while probing, and PyAV drops the packets of streams
that appear later. The tables are therefore parsed here, so that each version can be demuxed separately.
"""

import mmap
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from avcore.media.container import ByteRange

type ProgrammeTable = dict[int, dict[int, int]]  # programme number -> PID -> stream type

_PACKET_BYTES = 188
_PAT_ID, _PMT_ID = 0, 2
_CRC_BYTES = 4
_MAX_PAT_TO_PMT_BYTES = 16 * _PACKET_BYTES  # A PAT this close to a new PMT is part of the same update.
_MAX_CONTINUATION_DISTANCE_BYTES = 1 << 20
# A packet with payload_unit_start_indicator, and either an adaptation field or the header of a PAT or a PMT.
# A search needs no packet alignment, so it also covers 192-byte and 204-byte packets, and damaged files.
_SECTION_PACKET_PATTERN = re.compile(
    rb"\x47(?=[\x40-\x7f].(?:[\x10-\x1f]\x00[\x00\x02][\xb0-\xb3]|[\x30-\x3f]))", re.DOTALL
)
_REVERSED_BITS = bytes(int(f"{value:08b}"[::-1], 2) for value in range(256))


@dataclass(frozen=True)
class TableVersion:
    """The programmes of a transport stream within `byte_range`."""

    byte_range: ByteRange
    programmes: ProgrammeTable


def read_table_versions(path: Path) -> list[TableVersion]:
    """Split the transport stream `path` wherever a programme or one of its PIDs changes."""
    versions: list[TableVersion] = []
    programmes: ProgrammeTable = {}
    pmt_pids: dict[int, int] = {}
    start_bytes = pat_offset_bytes = 0
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for offset_bytes, pid, section in _iter_sections(content):
            if section[0] == _PAT_ID and pid == 0:
                pat_offset_bytes, pmt_pids = offset_bytes, _parse_pat(section)
                updated = {number: pids for number, pids in programmes.items() if number in pmt_pids}
            elif section[0] == _PMT_ID and pmt_pids.get(number := int.from_bytes(section[3:5])) == pid:
                updated = programmes | {number: _parse_pmt(section)}
            else:
                continue
            is_near_pat = offset_bytes - pat_offset_bytes <= _MAX_PAT_TO_PMT_BYTES
            end_bytes = pat_offset_bytes if is_near_pat else offset_bytes
            has_changed = any(updated.get(number) != pids for number, pids in programmes.items())
            if has_changed and end_bytes > start_bytes:
                versions.append(TableVersion(ByteRange(start_bytes, end_bytes, "mpegts"), programmes))
                start_bytes = end_bytes
            programmes = updated
        return [*versions, TableVersion(ByteRange(start_bytes, len(content), "mpegts"), programmes)]


def _iter_sections(content: mmap.mmap) -> Iterator[tuple[int, int, bytes]]:
    """Yield the byte offset, the PID and the data of each current PAT or PMT section with a valid CRC."""
    for match in _SECTION_PACKET_PATTERN.finditer(content):
        offset_bytes = match.start()
        payload = _get_payload(content, offset_bytes)
        if len(payload) < 4 or payload[0] or payload[1] not in (_PAT_ID, _PMT_ID) or payload[2] >> 2 != 0x2C:
            continue
        pid = _read_field(content[offset_bytes : offset_bytes + 3], 1, 13)
        section, size_bytes = payload[1:], 3 + _read_field(payload, 2, 12)
        continuation_header = bytes([0x47, content[offset_bytes + 1] & ~0x40, pid & 0xFF])
        next_offset_bytes = offset_bytes
        while len(section) < size_bytes and next_offset_bytes >= 0:
            next_offset_bytes = content.find(
                continuation_header,
                next_offset_bytes + _PACKET_BYTES,
                offset_bytes + _MAX_CONTINUATION_DISTANCE_BYTES,
            )
            section += _get_payload(content, next_offset_bytes) if next_offset_bytes >= 0 else b""
        section = section[:size_bytes]
        # CRC-32/MPEG-2 is zlib's CRC with the opposite bit order and no final inversion.
        is_valid = len(section) >= 12 and zlib.crc32(section.translate(_REVERSED_BITS)) == 0xFFFF_FFFF
        if is_valid and section[5] & 1 and section[6] == 0:  # current_next_indicator, section_number
            yield offset_bytes, pid, section


def _get_payload(content: mmap.mmap, offset_bytes: int) -> bytes:
    packet = content[offset_bytes : offset_bytes + _PACKET_BYTES]
    has_adaptation_field = len(packet) > 4 and packet[3] & 0x20
    return packet[5 + packet[4] :] if has_adaptation_field else packet[4:]


def _parse_pat(section: bytes) -> dict[int, int]:
    """Return the PID of each programme's PMT, by programme number."""
    return {
        _read_field(section, offset, 16): _read_field(section, offset + 2, 13)
        for offset in range(8, len(section) - _CRC_BYTES, 4)
    }


def _parse_pmt(section: bytes) -> dict[int, int]:
    """Return the stream type of each elementary stream, by PID."""
    stream_types, offset = {}, 12 + _read_field(section, 10, 12)
    while offset + 5 <= len(section) - _CRC_BYTES:
        stream_types[_read_field(section, offset + 1, 13)] = section[offset]
        offset += 5 + _read_field(section, offset + 3, 12)
    return stream_types


def _read_field(data: bytes, offset: int, bit_count: int) -> int:
    """Return the low `bit_count` bits of the big-endian 16-bit integer at `offset`."""
    return int.from_bytes(data[offset : offset + 2]) & ((1 << bit_count) - 1)
