"""Longer, rescaled and shaken variants of a video, as inputs to the speed benchmarks."""

import itertools
from pathlib import Path

import av
import cv2
import numpy as np

GAP_SECONDS = 0.1  # between concatenated videos, so that their timestamps cannot overlap
GRAIN_PATTERN_COUNT = 7


def loop_videos(source_paths: list[Path], output_path: Path, min_duration_seconds: float) -> Path:
    """Concatenate `source_paths` cyclically up to `min_duration_seconds`, and return `output_path`.

    Packets are copied, so all sources must have the same codecs and frame size.
    """
    with av.open(output_path, "w") as output, av.open(source_paths[0]) as template:
        output_streams = [output.add_stream_from_template(stream) for stream in template.streams]
        expected_extradata = template.streams.video[0].codec_context.extradata
        start_seconds = 0.0
        for source_path in itertools.cycle(source_paths):
            with av.open(source_path) as source:
                if source.streams.video[0].codec_context.extradata != expected_extradata:
                    raise SystemExit(f"{source_path} and {source_paths[0]} have different codec parameters")
                for packet in (packet for packet in source.demux() if packet.size):
                    offset = round(start_seconds / packet.time_base)
                    packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                    packet.stream = output_streams[packet.stream.index]
                    output.mux(packet)
                start_seconds += source.duration / av.time_base + GAP_SECONDS
            if start_seconds >= min_duration_seconds:
                break
    return output_path


def rescale_video(
    source_path: Path, output_path: Path, height_pixels: int, is_handheld: bool = False
) -> Path:
    """Re-encode `source_path` at `height_pixels`, and return `output_path`.

    `is_handheld` adds grain, and camera shake everywhere except the bottom quarter, where the captions are.
    """
    rng = np.random.default_rng(0)
    with av.open(source_path) as source, av.open(output_path, "w") as output:
        source_video = source.streams.video[0]
        source_codec = source_video.codec_context
        width_pixels = round(source_codec.width * height_pixels / source_codec.height / 2) * 2
        video_stream = output.add_stream("libx264", source_video.average_rate, options={"preset": "veryfast"})
        video_stream.codec_context.width, video_stream.codec_context.height = width_pixels, height_pixels
        audio_stream = output.add_stream_from_template(source.streams.audio[0])
        grain = rng.integers(0, 12, (GRAIN_PATTERN_COUNT, height_pixels, width_pixels, 3), np.uint8)
        shaken_height_pixels = 3 * height_pixels // 4
        pose, velocity = np.zeros(3), np.zeros(3)  # x and y in pixels, and rotation in degrees
        for packet in source.demux():
            if packet.stream.type == "audio" and packet.size:
                packet.stream = audio_stream
                output.mux(packet)
            for frame in packet.decode() if packet.stream.type == "video" else ():
                rgb = frame.to_ndarray(width=width_pixels, height=height_pixels, format="rgb24")
                if is_handheld:
                    velocity = 0.8 * velocity - 0.02 * pose + rng.normal(0, [1.5, 1.5, 0.05])
                    pose += velocity
                    warp = cv2.getRotationMatrix2D((width_pixels / 2, height_pixels / 2), pose[2], 1.05)
                    warp[:, 2] += pose[:2]
                    rgb[:shaken_height_pixels] = cv2.warpAffine(
                        rgb, warp, (width_pixels, shaken_height_pixels), borderMode=cv2.BORDER_REFLECT
                    )
                    rgb = cv2.add(rgb, grain[rng.integers(GRAIN_PATTERN_COUNT)])
                output.mux(video_stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        output.mux(video_stream.encode(None))
    return output_path
