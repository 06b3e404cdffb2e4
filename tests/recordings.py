"""Writers of small media files for tests. Each returns the path that it wrote."""

import heapq
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import batched, chain, repeat, zip_longest

import av
import numpy as np


def remux(source, target, stream_types=("audio", "video"), **container_options):
    """Copy the streams of `stream_types` from `source` to `target` without re-encoding."""
    with av.open(source) as input_file, av.open(target, "w", options=container_options) as output_file:
        input_streams = [stream for stream in input_file.streams if stream.type in stream_types]
        output_streams = {
            stream.index: output_file.add_stream_from_template(stream) for stream in input_streams
        }
        for packet in input_file.demux(input_streams):
            if packet.size:
                packet.stream = output_streams[packet.stream.index]
                output_file.mux(packet)
    return target


def write_audio(path, samples, sample_rate_hz=16_000, codec="pcm_s16le"):
    """Encode (samples,) mono or (channels, samples) `samples` to `path`."""
    samples = np.atleast_2d(samples).astype(np.float32)
    layout = {1: "mono", 2: "stereo", 4: "quad", 8: "7.1"}[len(samples)]
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, sample_rate_hz, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", layout)
        frame.sample_rate, frame.pts = sample_rate_hz, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def write_video(path, frames, frame_rate_hz=25, pixel_aspect_ratio=1, audio=None):
    """Encode the RGB arrays `frames` to `path` as H.264, with the 16 kHz mono samples `audio` if any."""
    height, width = frames[0].shape[:2]
    with av.open(path, "w") as file:
        video_stream = file.add_stream(
            "libx264", frame_rate_hz, width=width, height=height, options={"preset": "ultrafast"}
        )
        video_stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect_ratio)
        if audio is not None:
            audio_stream = file.add_stream("pcm_s16le", 16_000, layout="mono")
            audio_frame = av.AudioFrame.from_ndarray(audio[None].astype(np.float32), "fltp", "mono")
            audio_frame.sample_rate, audio_frame.pts = 16_000, 0
            file.mux([*audio_stream.encode(audio_frame), *audio_stream.encode(None)])
        for rgb in frames:
            file.mux(video_stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        file.mux(video_stream.encode(None))
    return path


def make_tone(duration_seconds, sample_rate_hz=16_000, frequency_hz=440):
    """Return the samples of a sine wave with an amplitude of 0.3."""
    sample_indices = np.arange(round(duration_seconds * sample_rate_hz))
    return 0.3 * np.sin(2 * np.pi * frequency_hz * sample_indices / sample_rate_hz)


def _iter_filtered_frames(source, stream_type, filters):
    """Yield the frames of the first `stream_type` stream after FFmpeg `filters` (`name=arguments`)."""
    with av.open(source) as input_file:
        stream, graph = input_file.streams.get({stream_type: 0})[0], av.filter.Graph()
        source_node = (graph.add_buffer if stream_type == "video" else graph.add_abuffer)(template=stream)
        filter_nodes = [
            graph.add(name, arguments or None)
            for name, _, arguments in (specification.partition("=") for specification in filters)
        ]
        sink_node = graph.add("buffersink" if stream_type == "video" else "abuffersink")
        graph.link_nodes(source_node, *filter_nodes, sink_node).configure()
        for frame in chain(input_file.decode(stream), [None]):
            with suppress(av.BlockingIOError, av.EOFError):
                graph.push(frame)
                while True:
                    yield graph.pull()


def transcode(
    source,
    target,
    video_filters=(),
    audio_filters=(),
    audio_codec="aac",
    x264_options=None,
    configure_stream=None,
    **container_options,
):
    """Re-encode `source` to `target` through FFmpeg filters. A stream whose filters are None is omitted.

    `configure_stream` is called with the output video stream before encoding.
    """
    with av.open(target, "w", options=container_options) as output_file:
        frame_iterators = []
        for stream_type, filters in (("video", video_filters), ("audio", audio_filters)):
            if filters is None:
                continue
            frames = _iter_filtered_frames(source, stream_type, filters)
            first_frame = next(frames)
            if stream_type == "audio":
                stream = output_file.add_stream(
                    audio_codec, first_frame.sample_rate, layout=first_frame.layout.name
                )
            else:
                stream = output_file.add_stream(
                    "libx264", 25, {"preset": "ultrafast", "crf": "21", "g": "25", **(x264_options or {})}
                )
                encoder = stream.codec_context
                encoder.width, encoder.height = first_frame.width, first_frame.height
                encoder.pix_fmt, encoder.time_base = first_frame.format.name, first_frame.time_base
                if configure_stream:
                    configure_stream(stream)
            frame_iterators.append(zip(chain([first_frame], frames), repeat(stream)))
        for frame, stream in heapq.merge(*frame_iterators, key=lambda pair: pair[0].time):
            if stream.type == "video":
                frame.pict_type = 0
            output_file.mux(stream.encode(frame))
        for stream in output_file.streams:
            output_file.mux(stream.encode(None))
    return target


def merge_streams(target, *sources, configure_streams=None):
    """Mux every stream of `sources` into `target`. `configure_streams` is called with the output streams."""
    with ExitStack() as stack, av.open(target, "w") as output_file:
        input_files = [stack.enter_context(av.open(source)) for source in sources]
        output_streams_by_input = [
            [output_file.add_stream_from_template(stream) for stream in input_file.streams]
            for input_file in input_files
        ]
        if configure_streams:
            configure_streams(output_file.streams)
        for input_file, output_streams in zip(input_files, output_streams_by_input, strict=True):
            for packet in input_file.demux():
                if packet.size:
                    packet.stream = output_streams[packet.stream.index]
                    output_file.mux(packet)
    return target


def splice(source, target, cut_seconds, first_arguments=None, second_arguments=None):
    """Write `source` as a broadcast capture that is spliced at `cut_seconds`.

    The two segments are encoded by `transcode` with `first_arguments` and `second_arguments`.
    """
    segments = []
    for trim_argument, arguments in (
        (f"end={cut_seconds}", dict(first_arguments or {})),
        (f"start={cut_seconds}", dict(second_arguments or {})),
    ):
        for parameter, trim_filter in (("video_filters", "trim"), ("audio_filters", "atrim")):
            if (filters := arguments.get(parameter, ())) is not None:
                arguments[parameter] = [f"{trim_filter}={trim_argument}", *filters]
        segments.append(transcode(source, target, **arguments).read_bytes())
    target.write_bytes(b"".join(segments))
    return target


def write_programme(path, samples, grey_level, size_pixels=(64, 48), codecs=("mpeg2video", "mp2"), **options):
    """Write 16 kHz mono `samples` with a uniform picture. `options` are those of the muxer."""
    with av.open(path, "w", options={key: str(value) for key, value in options.items()}) as file:
        file.metadata["service_name"] = path.stem
        video_stream = file.add_stream(codecs[0], 25, width=size_pixels[0], height=size_pixels[1])
        audio_stream = file.add_stream(codecs[1], 16_000, layout="mono")
        rgb = np.full((*size_pixels[::-1], 3), grey_level, np.uint8)
        for index, block in enumerate(samples.astype(np.float32).reshape(-1, 1, 640)):
            audio_frame = av.AudioFrame.from_ndarray(block, "fltp", "mono")
            audio_frame.sample_rate, audio_frame.pts = 16_000, 640 * index
            file.mux(video_stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
            file.mux(audio_stream.encode(audio_frame))
        file.mux([*video_stream.encode(None), *audio_stream.encode(None)])
    return path


def multiplex_programmes(target, *sources):
    """Interleave transport streams that have distinct programme numbers and PIDs, under one PAT."""
    streams = [[bytes(packet) for packet in batched(path.read_bytes(), 188, strict=True)] for path in sources]
    entries = b"".join(next(p[13:17] for p in packets if p[1:3] == b"\x40\0") for packets in streams)
    section = bytes([0, 0xB0, 9 + len(entries), 0, 1, 0xC1, 0, 0]) + entries
    crc = 0xFFFF_FFFF
    for byte in section:
        crc ^= byte << 24
        for _ in range(8):
            crc = crc << 1 ^ (0x1_04C1_1DB7 if crc >> 31 else 0)
    pat_payload = (b"\0" + section + crc.to_bytes(4)).ljust(184, b"\xff")
    packets = filter(None, chain.from_iterable(zip_longest(*streams)))
    target.write_bytes(b"".join(p[:4] + pat_payload if p[1:3] == b"\x40\0" else p for p in packets))
    return target


def corrupt_file(path, start_fraction=0.34, end_fraction=0.36):
    """Overwrite `path` with random bytes from `start_fraction` to `end_fraction` of its size."""
    content = bytearray(path.read_bytes())
    start, end = int(start_fraction * len(content)), int(end_fraction * len(content))
    content[start:end] = np.random.default_rng(0).bytes(end - start)
    path.write_bytes(content)
    return path
