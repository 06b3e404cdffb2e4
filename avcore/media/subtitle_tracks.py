"""Extraction of embedded subtitles. Times are in seconds from the start of the file."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from avcore.media.closed_captions import extract_a53_data, iter_caption_channels, remove_padding
from avcore.media.container import TimestampNormalizer, open_container
from avcore.media.decoder import Media
from avcore.media.streams.segments import Segment

_A53_CODEC_NAMES = {"h264", "hevc", "mpeg2video"}
_CEA_608_CODEC_NAMES = {"cc_dec", "eia_608"}
_TIMECODE = re.compile(r"(\d\d):(\d\d):(\d\d)[:;.]\d+")
_ASS_FIELD_COUNT = 9
_ASS_SPEAKER_FIELD_INDEX = 3


class EmbeddedCue(NamedTuple):
    """One subtitle. `text` has WebVTT tags if `is_webvtt`, and otherwise SubStation Alpha (ASS) tags."""

    start_seconds: float
    end_seconds: float
    text: str
    speaker: str = ""
    is_webvtt: bool = False


def iter_subtitle_tracks(media: Media) -> Iterator[tuple[str, list[EmbeddedCue]]]:
    """Yield a name and the cues of each text track of `media`, then of each CEA-608 channel in its video.

    Bitmap subtitles and teletext are skipped. The video is demuxed only if the iteration reaches it.
    """
    cues_by_track: dict[int, list[EmbeddedCue]] = defaultdict(list)
    cc_data_by_track: dict[int, list[tuple[float, bytes]]] = defaultdict(list)
    for container, segment in _iter_segments(media):
        streams: Any = [
            stream
            for stream in container.streams.subtitles
            if stream.index in segment.stream_indices and stream.codec_context is not None
        ]
        for packet in container.demux(streams) if streams else ():
            if not packet.size or packet.pts is None:
                continue
            track_number = streams.index(packet.stream) + 1
            start_seconds = float(packet.pts * packet.time_base) - segment.origin_seconds
            if packet.stream.codec_context.name in _CEA_608_CODEC_NAMES:
                cc_data_by_track[track_number].append((start_seconds, remove_padding(bytes(packet))))
            elif packet.duration:
                with suppress(av.FFmpegError):
                    cues_by_track[track_number] += _decode_text_packet(packet, start_seconds)
    yield from ((f"subtitle track {number}", cues) for number, cues in sorted(cues_by_track.items()) if cues)
    for timed_data in cc_data_by_track.values():
        yield from _iter_caption_tracks(timed_data)
    yield from _iter_caption_tracks(list(_iter_a53_data(media)))


def read_scc_cues(text: str) -> list[EmbeddedCue]:
    """Return the cues of `text`, the content of a Scenarist (SCC) file, at the times of its timecodes."""
    with suppress(av.FFmpegError), av.open(io.BytesIO(text.encode()), "r", format="scc") as container:
        timed_data = [
            (float(packet.pts * packet.time_base), remove_padding(bytes(packet)))
            for packet in container.demux()
            if packet.pts is not None and packet.time_base is not None
        ]
        return next((cues for _, cues in _iter_caption_tracks(timed_data)), [])
    return []


def read_timecode_seconds(media: Media) -> float | None:
    """Return the start timecode of `media` in whole seconds, or None if it has none."""
    with open_container(media.path) as container:
        for metadata in (container.metadata, *(stream.metadata for stream in container.streams)):
            if match := _TIMECODE.fullmatch(metadata.get("timecode", "")):
                return 3600.0 * int(match[1]) + 60 * int(match[2]) + int(match[3])
    return None


def _iter_segments(media: Media) -> Iterator[tuple[InputContainer, Segment]]:
    for segment in media.segments:
        with open_container(media.path, segment.byte_range) as container:
            yield container, segment


def _iter_a53_data(media: Media) -> Iterator[tuple[float, bytes]]:
    """Yield the presentation time and the CEA-608 records of each video packet of `media` that has any."""
    for container, segment in _iter_segments(media):
        if segment.video_track is None or segment.video_track.codec_name not in _A53_CODEC_NAMES:
            continue
        stream: Any = container.streams[segment.video_track.stream_index]
        normalizer, tick_seconds = (
            TimestampNormalizer(container, segment.origin_seconds),
            float(stream.time_base),
        )
        for packet in container.demux(stream):
            if not packet.size:
                continue
            # Packets are in decoding order, in which only the DTS is monotonic.
            timestamp = packet.pts if packet.dts is None else packet.dts
            time_seconds = normalizer.normalize(
                None if timestamp is None else timestamp * tick_seconds, (packet.duration or 0) * tick_seconds
            )
            if cc_data := remove_padding(extract_a53_data(memoryview(packet))):
                if timestamp is not None:
                    # `normalize` clips a DTS before the origin to 0, which would reorder the first frames.
                    time_seconds = normalizer.end_seconds - (packet.duration or 0) * tick_seconds
                    time_seconds += 0 if packet.pts is None else (packet.pts - timestamp) * tick_seconds
                yield time_seconds, cc_data


def _iter_caption_tracks(timed_data: list[tuple[float, bytes]]) -> Iterator[tuple[str, list[EmbeddedCue]]]:
    for channel_name, captions in iter_caption_channels(timed_data):
        yield f"closed captions {channel_name}", [_parse_ass_event(*caption) for caption in captions]


def _decode_text_packet(packet: Any, start_seconds: float) -> list[EmbeddedCue]:
    end_seconds = start_seconds + float(packet.duration * packet.time_base)
    if packet.stream.codec_context.name == "webvtt":  # The decoder would drop voice tags and timestamps.
        return [
            EmbeddedCue(start_seconds, end_seconds, bytes(packet).decode(errors="replace"), is_webvtt=True)
        ]
    events = [subtitle.ass for subtitle in packet.decode() if hasattr(subtitle, "ass")]
    return [_parse_ass_event(start_seconds, end_seconds, event) for event in events]


def _parse_ass_event(start_seconds: float, end_seconds: float, event: bytes) -> EmbeddedCue:
    fields = event.decode(errors="replace").split(",", _ASS_FIELD_COUNT - 1)
    speaker = fields[_ASS_SPEAKER_FIELD_INDEX] if len(fields) == _ASS_FIELD_COUNT else ""
    return EmbeddedCue(start_seconds, end_seconds, fields[-1], speaker)
