"""Streaming decoding of audio and video. Times are in seconds from the start of the file."""

import logging
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard

from avcore.dsp.constants import SAMPLE_RATE_HZ
from avcore.errors import FileError
from avcore.escaping import escape_control_characters
from avcore.media.container import TimestampNormalizer, check_frame_size, get_format_name, open_container
from avcore.media.frame import VideoFrame
from avcore.media.streams.channels import ChannelMix, analyse_channels, analyse_stereo, stack_tracks
from avcore.media.streams.picture import PictureConverter
from avcore.media.streams.segments import Segment, Track, join_segments, scan_segments
from avcore.options import AUTOMATIC_SELECTION, StreamSelection

logger = logging.getLogger(__name__)

_MAX_DURATION_HOURS = 48
_MAX_TIMESTAMP_JITTER_SECONDS = 0.05  # A smaller gap between audio frames is timestamp rounding.
_MAX_UNREPORTED_GAP_SECONDS = 0.25  # A larger gap between audio frames is reported as damage.
_MIN_DAMAGED_SPAN_GAP_SECONDS = 1  # Closer damaged spans are merged.
_MAX_LOGGED_SPAN_COUNT = 5
_MAX_JOIN_TO_KEYFRAME_PACKETS = 3  # The parser delays packets relative to their corruption flag.
_MAX_SIDE_TO_MID_ENERGY_RATIO = 4  # Above this ratio, the two channels are in opposite phase.
_FALLBACK_FRAME_RATE_HZ = 25
# Keep the LFE channel in the downmix: a multitrack recorder's fourth microphone is labelled as LFE.
_DOWNMIX_OPTIONS = {"lfe_mix_level": "1"}
_LAYOUT_NAMES = {1: "mono", 2: "stereo"}


@dataclass(frozen=True)
class Media:
    """A recording that `Media.open` has checked to be complete.

    Attributes:
        path: The file.
        duration_seconds: The end time of the longer of the selected streams.
        segments: The byte ranges of the file that are demuxed separately, with their selected streams.
        video_end_seconds: The end time of the video stream. The audio may continue after it.
        channel: The 1-based audio channel, "mix" for all channels, or None to select by content.
        damaged_spans: The (start, end) times that could not be decoded, under "audio" and "video". An entry
            appears when that stream has been decoded to its end.
    """

    path: Path
    duration_seconds: float
    segments: tuple[Segment, ...]
    video_end_seconds: float
    channel: int | str | None = None
    damaged_spans: dict[str, list[tuple[float, float]]] = field(default_factory=dict, compare=False)

    @classmethod
    def open(cls, path: str | PathLike[str], selection: StreamSelection = AUTOMATIC_SELECTION) -> Media:
        """Demux all of `path` without decoding it, so that a bad file raises `FileError` before any analysis.

        `selection` overrides the automatic choice of the programme, the audio track and the channel.
        """
        path = Path(path)
        with open_container(path) as container:
            format_name = get_format_name(container)
            if format_name == "image2" or format_name.endswith("_pipe"):
                raise FileError(path, "a still image, not a recording")
            if format_name == "tty":
                raise FileError(path, "not an audio or video file")
            segments = tuple(scan_segments(path, container, selection))
        video_end_seconds = max((s.video_track.end_seconds for s in segments if s.video_track), default=0.0)
        audio_end_times = [track.end_seconds for segment in segments for track in segment.audio_tracks]
        duration_seconds = max([video_end_seconds, *audio_end_times])
        if duration_seconds > 3600 * _MAX_DURATION_HOURS:
            raise FileError(path, f"lasts over {_MAX_DURATION_HOURS} hours, or its timestamps are damaged")
        media = cls(path, duration_seconds, segments, video_end_seconds, selection.channel)
        channel_count = sum(track.channel_count for track in media._audio_tracks)
        if isinstance(selection.channel, int) and 0 < channel_count < selection.channel:
            raise FileError(path, f"has no audio channel {selection.channel}, only {channel_count}")
        return media

    @property
    def has_audio(self) -> bool:
        """Whether the file has a non-empty audio stream."""
        return bool(self._audio_tracks)

    @property
    def has_video(self) -> bool:
        """Whether the file has a non-empty video stream other than cover art."""
        return any(segment.video_track for segment in self.segments)

    @property
    def sample_rate_hz(self) -> int:
        """The native sample rate of the main audio stream, or 0."""
        return self._audio_tracks[0].sample_rate_hz if self._audio_tracks else 0

    @property
    def stream_indices(self) -> tuple[int, ...]:
        """The streams of the selected programme in the first segment, including subtitles."""
        return self.segments[0].stream_indices

    def iter_audio(self, sample_rate_hz: int = SAMPLE_RATE_HZ) -> Iterator[np.ndarray]:
        """Yield blocks of mono float32 samples at `sample_rate_hz`, from time zero, with gaps zero-filled."""
        if not self.has_audio:
            return
        if (weights := self._channel_weights) is not None:
            yield from (weights @ block for block in self._iter_channels(sample_rate_hz))
            return
        mid_side_energy = np.zeros(2)
        for stereo in self._iter_track_samples(0, 2, sample_rate_hz):
            # Channels in opposite phase cancel in their sum (mid) and are intact in their difference (side).
            mid_side = np.nan_to_num([stereo[0] + stereo[1], stereo[0] - stereo[1]], posinf=0, neginf=0) / 2
            mid_side_energy += np.square(mid_side).sum(axis=1)
            is_opposite_phase = mid_side_energy[1] > _MAX_SIDE_TO_MID_ENERGY_RATIO * mid_side_energy[0]
            yield mid_side[int(is_opposite_phase)]

    def iter_frames(self, frame_rate_hz: float, max_side_pixels: int) -> Iterator[VideoFrame]:
        """Yield frames at up to about `frame_rate_hz`, with the longer side at most `max_side_pixels`."""
        if not self.has_video:
            return
        next_time_seconds, initial_pixel_aspect = 0.0, None
        converter = PictureConverter(self.path)
        tracks = [(segment, segment.video_track) for segment in self.segments if segment.video_track]
        for time_seconds, frame, stream in self._decode_tracks(tracks, "video", frame_rate_hz):
            if time_seconds < next_time_seconds:
                continue
            next_time_seconds = time_seconds + 0.99 / frame_rate_hz
            check_frame_size(self.path, frame)
            # The container's pixel aspect ratio overrides the codec's, unless the codec's changes mid-stream.
            pixel_aspect = float(stream.codec_context.sample_aspect_ratio or 1)
            initial_pixel_aspect = initial_pixel_aspect or pixel_aspect
            if pixel_aspect == initial_pixel_aspect:
                pixel_aspect = float(stream.sample_aspect_ratio or pixel_aspect)
            width, height = frame.width * pixel_aspect, frame.height
            scale = min(1.0, max_side_pixels / max(width, height))
            size = max(1, round(width * scale)), max(1, round(height * scale))
            yield VideoFrame(time_seconds, converter.convert(frame, size))

    @property
    def _audio_tracks(self) -> tuple[Track, ...]:
        return next((segment.audio_tracks for segment in self.segments if segment.audio_tracks), ())

    @cached_property
    def _channel_weights(self) -> np.ndarray | None:
        """The gain of each channel of the audio tracks, or None to downmix the only track."""
        tracks = self._audio_tracks
        channel_count = sum(track.channel_count for track in tracks)
        if channel_count < 2 or (self.channel == "mix" and len(tracks) == 1):
            return None
        if self.channel == "mix":
            return np.full(channel_count, 1 / channel_count, np.float32)
        if isinstance(self.channel, int):
            return np.eye(channel_count, dtype=np.float32)[self.channel - 1]
        if len(tracks) == 1 and channel_count == 2:
            mix = analyse_stereo(self._iter_channels(SAMPLE_RATE_HZ), self.duration_seconds)
        elif len(tracks) > 1 or tracks[0].is_pcm:
            mix = analyse_channels(self._iter_channels(SAMPLE_RATE_HZ), channel_count)
        else:  # A compressed multichannel track is a surround mix.
            return None
        if mix is not None and mix.conflicting_channels:
            self._report_conflict(mix)
            return mix.weights
        return mix.weights if mix is not None and len(tracks) > 1 else None

    def _iter_channels(self, sample_rate_hz: int) -> Iterator[np.ndarray]:
        """Yield (channels, samples) blocks with every channel of the audio tracks, from time zero."""
        channel_counts = [track.channel_count for track in self._audio_tracks]
        tracks = [
            self._iter_track_samples(track_index, channel_count, sample_rate_hz)
            for track_index, channel_count in enumerate(channel_counts)
        ]
        for block in stack_tracks(tracks, channel_counts):
            yield np.nan_to_num(block, copy=False, posinf=0, neginf=0)

    def _iter_track_samples(
        self, track_index: int, channel_count: int, sample_rate_hz: int
    ) -> Iterator[np.ndarray]:
        """Yield (channel_count, samples) blocks of an audio track, from time zero, with gaps zero-filled."""
        sample_count = 0
        for start_seconds, block in self._iter_track_blocks(track_index, channel_count, sample_rate_hz):
            gap_samples = round(start_seconds * sample_rate_hz) - sample_count
            if gap_samples > (_MAX_TIMESTAMP_JITTER_SECONDS * sample_rate_hz if sample_count else 0):
                for filled_samples in range(0, gap_samples, sample_rate_hz):
                    yield np.zeros(
                        (channel_count, min(sample_rate_hz, gap_samples - filled_samples)), np.float32
                    )
                sample_count += gap_samples
            sample_count += block.shape[1]
            yield block

    def _iter_track_blocks(
        self, track_index: int, channel_count: int, output_rate_hz: int
    ) -> Iterator[tuple[float, np.ndarray]]:
        """Yield the start time and the (channel_count, samples) data of gapless blocks of about one second.

        Codec frames are too small to process efficiently one at a time.
        """

        def get_audio_format(decoded: tuple[float, Any, Any]) -> tuple[str, str, int]:
            frame = decoded[1]
            return frame.format.name, frame.layout.name, frame.sample_rate

        def get_samples(block: av.AudioFrame) -> np.ndarray:
            samples = block.to_ndarray()
            if len(samples) == channel_count:
                return samples
            return samples[np.arange(channel_count) % len(samples)]  # The layout changed mid-stream.

        tracks = [
            (s, s.audio_tracks[track_index]) for s in self.segments if track_index < len(s.audio_tracks)
        ]
        # A resampler accepts a single input format, so each change of format needs a new resampler.
        for (_, _, input_rate_hz), frames in groupby(self._decode_tracks(tracks, "audio"), get_audio_format):
            resampler = av.AudioResampler(
                "fltp", _LAYOUT_NAMES.get(channel_count), output_rate_hz, options=_DOWNMIX_OPTIONS
            )
            fifo = av.AudioFifo()
            start_seconds = 0.0
            for time_seconds, frame, _ in frames:
                buffered_samples = fifo.samples
                if buffered_samples >= input_rate_hz or (
                    buffered_samples
                    and time_seconds - start_seconds - buffered_samples / input_rate_hz
                    > _MAX_TIMESTAMP_JITTER_SECONDS
                ):
                    for block in resampler.resample(_drain_fifo(fifo)):
                        yield start_seconds, get_samples(block)
                if not fifo.samples:
                    start_seconds = time_seconds
                frame.pts = None
                fifo.write(frame)
            for final_frame in (_drain_fifo(fifo), None):  # None flushes the resampler.
                for block in resampler.resample(final_frame):
                    yield start_seconds, get_samples(block)

    def _decode_tracks(
        self, tracks: list[tuple[Segment, Track]], stream_type: str, frame_rate_hz: float = math.inf
    ) -> Iterator[tuple[float, Any, Any]]:
        """Yield the time, the PyAV frame and the PyAV stream of each frame, and record damage at the end.

        `tracks` are the consecutive parts of one stream. Frames may be skipped if the video's frame rate is
        well above `frame_rate_hz`.
        """
        damaged_spans: list[tuple[float, float]] = []
        end_seconds = None  # of the latest frame
        for segment, track in join_segments(tracks):
            follows_damage = segment.follows_damage
            with open_container(self.path, segment.byte_range) as container:
                stream = self._configure_decoder(container, track.stream_index, frame_rate_hz)
                normalizer = TimestampNormalizer(container, segment.origin_seconds)
                for frame in _iter_decoded_frames(container, stream):
                    if frame is None:
                        follows_damage = True
                        continue
                    time_seconds = normalizer.normalize(
                        frame.time, _get_frame_duration_seconds(frame, stream)
                    )
                    has_gap = (
                        end_seconds is not None
                        and stream_type == "audio"
                        and time_seconds - end_seconds > _MAX_UNREPORTED_GAP_SECONDS
                    )
                    if has_gap or follows_damage or frame.is_corrupt:
                        damaged_spans.append((min(end_seconds or 0.0, time_seconds), time_seconds))
                    end_seconds, follows_damage = normalizer.end_seconds, False
                    yield time_seconds, frame, stream
            if follows_damage:
                damaged_spans.append((end_seconds or 0.0, end_seconds or 0.0))
        if end_seconds is None:
            raise FileError(self.path, f"its {stream_type} cannot be decoded")
        if damaged_spans and stream_type not in self.damaged_spans:
            self._report_damage(stream_type, _merge_spans(damaged_spans))

    def _configure_decoder(self, container: InputContainer, stream_index: int, frame_rate_hz: float) -> Any:
        """Return the stream `stream_index` of `container`, set up to decode at `frame_rate_hz`."""
        stream: Any = container.streams[stream_index]
        if stream.codec_context is None:
            raise FileError(self.path, f"no decoder for its {stream.type}")
        if stream.type == "audio" and get_format_name(container) in ("mov", "mxf"):
            for other_stream in container.streams:  # These demuxers seek past discarded streams.
                if other_stream.index != stream_index:
                    other_stream.discard = Discard.all
        # Frame-level threading costs a third more CPU time, so it is used only with spare cores.
        stream.codec_context.thread_type = "AUTO" if (os.cpu_count() or 1) > 4 else "SLICE"
        if stream.type == "video" and (stream.average_rate or 0) > 1.5 * frame_rate_hz:
            # Non-reference frames are about half of all frames, and no other frame depends on them.
            stream.codec_context.skip_frame = "NONREF"
        return stream

    def _report_conflict(self, mix: ChannelMix) -> None:
        logger.warning(
            "%s: audio channel %s has other speech at the same time, such as another language; "
            "using channel %s. Override with channel=N or channel=mix",
            escape_control_characters(self.path),
            "+".join(str(channel + 1) for channel in mix.conflicting_channels),
            "+".join(str(channel + 1) for channel in np.flatnonzero(mix.weights)),
        )

    def _report_damage(self, stream_type: str, spans: list[tuple[float, float]]) -> None:
        self.damaged_spans[stream_type] = spans
        description = ", ".join(
            f"{start:.1f} to {end:.1f} s" for start, end in spans[:_MAX_LOGGED_SPAN_COUNT]
        )
        if len(spans) > _MAX_LOGGED_SPAN_COUNT:
            description += f" and {len(spans) - _MAX_LOGGED_SPAN_COUNT} more spans"
        logger.warning("%s: damaged %s at %s", escape_control_characters(self.path), stream_type, description)


def _merge_spans(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    merged_spans: list[tuple[float, float]] = []
    for start, end in sorted(spans):
        if merged_spans and start - merged_spans[-1][1] < _MIN_DAMAGED_SPAN_GAP_SECONDS:
            start, previous_end = merged_spans.pop()
            end = max(end, previous_end)
        merged_spans.append((start, end))
    return merged_spans


def _iter_decoded_frames(container: InputContainer, stream: Any) -> Iterator[Any]:
    """Yield the frames of `stream`, and None for each damaged packet."""
    # A transport stream's continuity counters also restart at a clean join, which flags the last packets
    # before it as corrupt. At a join, a keyframe follows them.
    allows_joins = get_format_name(container) == "mpegts"
    keyframe_deadline = None  # the index of the last packet that can be that keyframe
    for packet_index, packet in enumerate(container.demux(stream)):
        if packet.is_corrupt and allows_joins and stream.type == "video":
            keyframe_deadline = keyframe_deadline or packet_index + _MAX_JOIN_TO_KEYFRAME_PACKETS
        elif packet.is_keyframe:
            keyframe_deadline = None
        if packet_index == keyframe_deadline or (packet.is_corrupt and not allows_joins):
            keyframe_deadline = None
            yield None
        try:
            frames = packet.decode()
        except av.FFmpegError:
            frames = [None]
        yield from frames


def _drain_fifo(fifo: av.AudioFifo) -> av.AudioFrame | None:
    if frame := fifo.read():
        frame.pts = None
    return frame


def _get_frame_duration_seconds(frame: Any, stream: Any) -> float:
    if stream.type == "audio":
        return frame.samples / frame.sample_rate
    return 1 / float(stream.guessed_rate or _FALLBACK_FRAME_RATE_HZ)
