"""Encoding of the debug video as H.264 and AAC in MP4, which browsers play."""

import heapq
import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from avcore.errors import FileError
from avcore.io.atomic import replace_atomically
from avcore.media.decoder import Media
from avcore.media.frame import VideoFrame
from avcore.progress import Progress, ignore_progress
from repere.core.result import Result
from repere.formats.debug_file import DEBUG_VIDEO_METADATA, check_debug_video_destination
from repere.pipeline.debug_video.drawing import MAX_SIDE_PIXELS, FrameRenderer

_FRAME_RATE_HZ = 15  # that of the analysis
_SAMPLE_RATE_HZ = 32_000
_VIDEO_OPTIONS = {"preset": "veryfast", "crf": "24", "g": str(2 * _FRAME_RATE_HZ)}
# The default coder can loop forever if the bit rate is too high for the signal.
_AUDIO_OPTIONS = {"aac_coder": "fast", "b": "64000"}
_CONTAINER_OPTIONS = {"movflags": "+faststart"}  # The index precedes the data, for progressive playback.


def write_debug_video(result: Result, media: Media, path: Path, progress: Progress = ignore_progress) -> None:
    """Atomically write to `path` the frames and the audio of `media`, overlaid with `result`.

    Raises FileError if `path` is not writable, or exists and is not an earlier debug video.
    """
    check_debug_video_destination(path)
    if "libx264" not in av.codecs_available:
        raise FileError(path, "this build of PyAV has no libx264 encoder")
    frames = media.iter_frames(_FRAME_RATE_HZ, MAX_SIDE_PIXELS)
    first_frame = next(frames, None)
    renderer = FrameRenderer(result, first_frame.size_pixels if first_frame else None)
    images = _iter_images(renderer, first_frame, frames, media.duration_seconds)
    with replace_atomically(path) as temporary_path:
        try:
            with av.open(str(temporary_path.absolute()), "w", "mp4", _CONTAINER_OPTIONS) as container:
                container.metadata.update(DEBUG_VIDEO_METADATA)
                _encode_streams(container, renderer.size_pixels, images, media, progress)
        except av.FFmpegError as error:
            raise FileError(path, f"cannot be encoded: {error.strerror}") from error


def _iter_images(
    renderer: FrameRenderer,
    first_frame: VideoFrame | None,
    later_frames: Iterator[VideoFrame],
    duration_seconds: float,
) -> Iterator[np.ndarray]:
    """Yield RGB images at `_FRAME_RATE_HZ`. A picture is repeated until the next frame is due."""
    picture, next_frame = renderer.render_picture(None), first_frame
    for index in range(max(1, math.ceil(duration_seconds * _FRAME_RATE_HZ))):
        frame = None
        while next_frame and next_frame.time_seconds < (index + 0.5) / _FRAME_RATE_HZ:
            frame, next_frame = next_frame, next(later_frames, None)
        if frame:
            picture = renderer.render_picture(frame)
        yield np.vstack([picture, renderer.render_panel(index / _FRAME_RATE_HZ)])


def _encode_streams(
    container: Any,
    size_pixels: tuple[int, int],
    images: Iterator[np.ndarray],
    media: Media,
    progress: Progress,
) -> None:
    """Encode `images` and the audio of `media` into `container`, interleaved by time."""
    video_stream = container.add_stream("libx264", _FRAME_RATE_HZ, _VIDEO_OPTIONS)
    video_stream.codec_context.width, video_stream.codec_context.height = size_pixels
    video_stream.codec_context.pix_fmt = "yuv420p"
    audio_stream = None
    if media.has_audio:
        audio_stream = container.add_stream("aac", _SAMPLE_RATE_HZ, _AUDIO_OPTIONS, layout="mono")
    for frame in heapq.merge(
        _iter_video_frames(images), _iter_audio_frames(media), key=lambda frame: frame.time
    ):
        stream: Any = video_stream if isinstance(frame, av.VideoFrame) else audio_stream
        progress("debug video", frame.time, media.duration_seconds)
        container.mux(stream.encode(frame))
    for stream in container.streams:
        container.mux(stream.encode(None))


def _iter_video_frames(images: Iterator[np.ndarray]) -> Iterator[Any]:
    for index, image in enumerate(images):
        frame = av.VideoFrame.from_ndarray(image, "rgb24")
        frame.pts, frame.time_base = index, Fraction(1, _FRAME_RATE_HZ)
        yield frame


def _iter_audio_frames(media: Media) -> Iterator[Any]:
    sample_count = 0
    for block in filter(len, media.iter_audio(_SAMPLE_RATE_HZ)):
        frame = av.AudioFrame.from_ndarray(block.clip(-1, 1).astype(np.float32)[None], "fltp", "mono")
        frame.sample_rate = _SAMPLE_RATE_HZ
        frame.pts, frame.time_base = sample_count, Fraction(1, _SAMPLE_RATE_HZ)
        sample_count += len(block)
        yield frame
