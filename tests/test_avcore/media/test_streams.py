"""Selection of programmes, tracks and channels; picture conversion; timing after damage."""

from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition
from recordings import (
    corrupt_file,
    make_tone,
    merge_streams,
    multiplex_programmes,
    write_audio,
    write_programme,
)

import ebd
import repere
from avcore.errors import FileError
from avcore.media.decoder import Media
from avcore.media.streams.segments import get_video_cache_key
from avcore.options import StreamSelection

RATE_HZ = 16_000


def open_media(path, **selection):
    return Media.open(path, StreamSelection(**selection))


def decode_audio(path, **selection):
    return np.concatenate(list(open_media(path, **selection).iter_audio()))


def get_frequency_hz(samples):
    return round(np.abs(np.fft.rfft(samples)).argmax() * RATE_HZ / len(samples), -1)


def get_timeline(media):
    """Return the tone frequency and the grey level in the middle of each second of `media`."""
    samples, frames = np.concatenate(list(media.iter_audio())), list(media.iter_frames(25, 64))
    return [
        (
            get_frequency_hz(samples[second * RATE_HZ + 6000 :][:4000]),
            round(min(frames, key=lambda frame: abs(frame.time_seconds - second - 0.5)).rgb.mean(), -1),
        )
        for second in range(round(media.duration_seconds))
    ]


def write_service(path, level, number=1, first_pid=256, duration_seconds=2, **arguments):
    """Write a programme with the grey level `level` and a tone of `10 * level` Hz."""
    return write_programme(
        path,
        make_tone(duration_seconds, frequency_hz=10 * level),
        level,
        mpegts_service_id=number,
        mpegts_start_pid=first_pid,
        mpegts_pmt_start_pid=4095 + number,
        **arguments,
    )


def concatenate_files(target, *sources):
    target.write_bytes(b"".join(source.read_bytes() for source in sources))
    return target


@pytest.fixture
def multiplex(tmp_path):
    return multiplex_programmes(
        tmp_path / "multiplex.ts",
        write_service(tmp_path / "One.ts", 60),
        write_service(tmp_path / "Two.ts", 120, 2, 512, size_pixels=(96, 64), output_ts_offset=5000),
    )


@pytest.mark.parametrize(
    ("selection", "level", "stream_indices"),
    [
        ({}, 120, (2, 3)),
        ({"programme": 1}, 60, (0, 1)),
        ({"programme": "one"}, 60, (0, 1)),
        ({"track": 1}, 60, (0, 1)),
        ({"track": 2}, 120, (2, 3)),
        ({"programme": 2, "track": 1}, 120, (2, 3)),
    ],
)
def test_video_and_audio_come_from_one_programme(multiplex, caplog, selection, level, stream_indices):
    media = open_media(multiplex, **selection)
    assert get_timeline(media) == [(10 * level, level)] * 2
    assert media.stream_indices == stream_indices
    assert ("has programmes 1 (One), 2 (Two); using 2" in caplog.text) == (not selection)


def test_unknown_programme_is_rejected(multiplex, demo_clip):
    with pytest.raises(FileError, match=r"no programme 3, only 1 \(One\), 2 \(Two\)"):
        open_media(multiplex, programme=3)
    with pytest.raises(FileError, match="no programme table"):
        open_media(demo_clip, programme=1)


def test_track_is_in_the_video_cache_key_only_if_it_can_select_the_programme(multiplex, demo_clip):
    selections = [StreamSelection(), StreamSelection(track=1), StreamSelection(programme=1)]
    assert len({get_video_cache_key(multiplex, selection) for selection in selections}) == 3
    assert len({get_video_cache_key(demo_clip, selection) for selection in selections[:2]}) == 1


@pytest.mark.parametrize("product", [repere, ebd])
def test_settings_give_the_stream_selection(product):
    settings = product.Settings(programme=2, track="eng", channel="mix")
    assert settings.stream_selection == StreamSelection(programme=2, track="eng", channel="mix")


@pytest.mark.parametrize(
    "arguments",
    [
        {"output_ts_offset": 2},
        {"first_pid": 512, "output_ts_offset": 2.05, "tables_version": 1},
        {"first_pid": 512, "output_ts_offset": 900},
        {"first_pid": 512, "number": 7},
        {"codecs": ("libx264", "aac")},
    ],
    ids=["same PIDs", "new PIDs", "new PIDs and clock", "new programme number", "new codecs"],
)
def test_joined_transport_streams_lose_nothing_and_report_no_damage(tmp_path, caplog, arguments):
    path = concatenate_files(
        tmp_path / "joined.ts",
        write_service(tmp_path / "a.ts", 60),
        write_service(tmp_path / "b.ts", 120, **arguments),
        write_service(tmp_path / "c.ts", 180, output_ts_offset=3000),
    )
    assert get_timeline(open_media(path)) == [(10 * level, level) for level in (60, 60, 120, 120, 180, 180)]
    assert not caplog.text


def test_programme_that_ends_is_not_replaced_by_a_concurrent_programme(multiplex, tmp_path):
    path = concatenate_files(tmp_path / "joined.ts", multiplex, tmp_path / "One.ts")
    assert get_timeline(open_media(path)) == [(1200, 120)] * 2
    assert get_timeline(open_media(path, programme=1)) == [(600, 60)] * 4


def write_tracks(path, tracks, configure_streams=None):
    sources = [write_audio(path.with_name(f"{index}.wav"), samples) for index, samples in enumerate(tracks)]
    return merge_streams(path, *sources, configure_streams=configure_streams)


def write_mxf(path, tracks):
    with av.open(path, "w") as file:
        video_stream = file.add_stream("mpeg2video", 25, width=64, height=48)
        audio_streams = [file.add_stream("pcm_s24le", 48_000, layout="mono") for _ in tracks]
        for start in range(0, len(tracks[0]), 640):
            file.mux(
                video_stream.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8), "rgb24"))
            )
            for stream, samples in zip(audio_streams, tracks, strict=True):
                block = samples[None, start : start + 640].astype(np.float32)
                frame = av.AudioFrame.from_ndarray(block, "fltp", "mono")
                frame.sample_rate, frame.pts = RATE_HZ, start
                file.mux(stream.encode(frame))
        for stream in file.streams:
            file.mux(stream.encode(None))
    return path


@pytest.fixture(scope="module")
def signals(demo_clip):
    """Return signals of 10 s by name. `first` and `second` are the turns of `dialogue`."""
    samples = decode_audio(demo_clip)
    dialogue = samples[2 * RATE_HZ : 12 * RATE_HZ]
    is_first = np.arange(len(dialogue)) < 5.15 * RATE_HZ
    first, second = dialogue * is_first, dialogue * ~is_first
    other = samples[13 * RATE_HZ : 23 * RATE_HZ]
    music = np.resize(samples[:30_000], len(dialogue))
    return {
        "dialogue": dialogue,
        "inverted": -dialogue,
        "delayed": np.roll(dialogue, 40),
        "first": first,
        "second": second,
        "first with crosstalk": first + 0.2 * second,
        "second with crosstalk": second + 0.2 * first,
        "other": other,
        "dialogue over music": dialogue + 0.3 * music,
        "other over music": other + 0.3 * music,
        "music": music,
        "tone": make_tone(10, frequency_hz=1000),
        "silence": np.zeros_like(dialogue),
    }


def assert_same_signal(samples, expected):
    assert len(samples) == pytest.approx(len(expected), abs=1100)
    sample_count = min(len(samples), len(expected))
    assert np.corrcoef(samples[:sample_count], expected[:sample_count])[0, 1] > 0.97


@pytest.mark.parametrize("suffix", ["mxf", "mov"])
@pytest.mark.parametrize(
    "track_names",
    [
        ("silence", "silence", "dialogue", "dialogue"),
        ("first", "second"),
        ("dialogue", "inverted"),
        ("tone", "music", "dialogue"),
        ("dialogue", "dialogue", "other", "other"),
        ("first", "second", "other"),
    ],
    ids=",".join,
)
def test_mono_tracks_give_all_of_the_programmes_speech(signals, tmp_path, caplog, suffix, track_names):
    write = write_mxf if suffix == "mxf" else write_tracks
    path = write(tmp_path / f"a.{suffix}", [signals[name] for name in track_names])
    assert_same_signal(decode_audio(path), signals["dialogue"])
    assert ("other speech" in caplog.text) == ("other" in track_names)


def test_track_number_selects_one_mono_track(signals, tmp_path):
    path = write_tracks(tmp_path / "a.mov", [signals["first"], signals["second"]])
    assert_same_signal(decode_audio(path, track=1), signals["first"])
    assert_same_signal(decode_audio(path, track=2), signals["second"])


@pytest.mark.parametrize("metadata", [{"language": "fra"}, {"handler_name": "Audio Description"}])
def test_mono_track_with_another_language_or_description_is_not_mixed_in(signals, tmp_path, metadata):
    def set_metadata(streams):
        streams[0].metadata["language"] = "eng"
        streams[1].metadata.update(metadata)

    path = write_tracks(tmp_path / "a.mov", [signals["first"], signals["second"]], set_metadata)
    assert_same_signal(decode_audio(path), signals["first"])


@pytest.mark.parametrize("marker", ["nar", "qad", "QAD", Disposition.visual_impaired], ids=str)
def test_audio_description_is_not_the_main_audio(tmp_path, marker):
    def mark_description(streams):
        streams[0].disposition = Disposition.default
        if isinstance(marker, str):
            streams[0].metadata["language"] = marker
        else:
            streams[0].disposition |= marker

    tones = [make_tone(1, frequency_hz=frequency_hz) for frequency_hz in (300, 700)]
    path = write_tracks(tmp_path / "a.mkv", tones, mark_description)
    assert get_frequency_hz(decode_audio(path)) == 700
    assert get_frequency_hz(decode_audio(path, track=1)) == 300


@pytest.mark.parametrize(
    "channel_names",
    [
        ("dialogue", "other"),
        ("dialogue over music", "other over music"),
        ("dialogue", "dialogue", "other", "other", *["silence"] * 4),
    ],
    ids=",".join,
)
def test_two_languages_on_separate_channels_are_not_mixed(signals, tmp_path, caplog, channel_names):
    channels = [signals[name] for name in channel_names]
    media = open_media(write_audio(tmp_path / "a.wav", channels))
    for _ in range(2):
        assert_same_signal(np.concatenate(list(media.iter_audio())), channels[0])
    (message,) = caplog.messages
    assert "using channel 1" in message and "channel=N" in message


def test_channel_setting_overrides_the_analysis(signals, tmp_path, caplog):
    path = write_audio(tmp_path / "a.wav", [signals["dialogue"], signals["other"]])
    assert_same_signal(decode_audio(path, channel=2), signals["other"])
    assert_same_signal(decode_audio(path, channel="mix"), signals["dialogue"] + signals["other"])
    assert not caplog.text
    with pytest.raises(FileError, match="no audio channel 3, only 2"):
        open_media(path, channel=3)


@pytest.mark.parametrize(
    "channel_names",
    [
        ("dialogue", "inverted"),
        ("dialogue", "delayed"),
        ("first", "second"),
        ("first with crosstalk", "second with crosstalk"),
        ("music", "dialogue"),
        ("silence", "dialogue"),
    ],
    ids=",".join,
)
def test_channels_of_one_programme_are_mixed(signals, tmp_path, caplog, channel_names):
    path = write_audio(tmp_path / "a.wav", [signals[name] for name in channel_names])
    assert np.array_equal(decode_audio(path), decode_audio(path, channel="mix"))
    assert not caplog.text


def write_picture(path, frame, configure_stream):
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 25, {"qp": "0"}, width=frame.width, height=frame.height)
        stream.codec_context.pix_fmt = "yuv444p"
        configure_stream(stream)
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize("angle_degrees", [0, 90, 180, 270])
@pytest.mark.parametrize(("hflip", "vflip"), [(False, False), (True, False), (False, True)])
def test_display_matrix_rotates_and_mirrors_frames(tmp_path, angle_degrees, hflip, vflip):
    rgb = np.zeros((32, 64, 3), np.uint8)
    rgb[:8, :24] = 255
    path = write_picture(
        tmp_path / "a.mp4",
        av.VideoFrame.from_ndarray(rgb, "rgb24"),
        lambda stream: stream.set_display_rotation(angle_degrees, hflip=hflip, vflip=vflip),
    )
    expected = np.rot90(rgb, angle_degrees // 90)[:: -1 if vflip else 1, :: -1 if hflip else 1]
    np.testing.assert_allclose(next(Media.open(path).iter_frames(25, 64)).rgb, expected, atol=3)


def encode_ycgco(red, green, blue):
    luma, cg, co = green / 2 + (red + blue) / 4, green / 2 - (red + blue) / 4, (red - blue) / 2
    return 16 + 219 * luma, 128 + 219 * cg, 128 + 219 * co


def encode_bt2020_cl(red, green, blue):
    linear = ((np.array([red, green, blue]) + 0.099) / 1.099) ** (1 / 0.45)
    luma = 1.099 * (linear @ [0.2627, 0.678, 0.0593]) ** 0.45 - 0.099
    cb = (blue - luma) / (1.9404 if blue < luma else 1.5816)
    cr = (red - luma) / (1.7184 if red < luma else 0.9936)
    return 16 + 219 * luma, 128 + 224 * cb, 128 + 224 * cr


def write_colour(path, components, matrix):
    planes = np.tile(np.round(components).astype(np.uint8)[:, None, None], (1, 32, 64))
    frame = av.VideoFrame.from_ndarray(planes, "yuv444p")
    frame.colorspace = matrix
    return write_picture(path, frame, lambda stream: setattr(stream.codec_context, "colorspace", matrix))


@pytest.mark.parametrize(("matrix", "encode"), [(8, encode_ycgco), (10, encode_bt2020_cl)])
@pytest.mark.parametrize("rgb", [(200, 120, 60), (50, 160, 220)])
def test_ycgco_and_constant_luminance_video_give_the_original_colours(tmp_path, matrix, encode, rgb):
    path = write_colour(tmp_path / "a.mp4", encode(*np.divide(rgb, 255)), matrix)
    assert next(Media.open(path).iter_frames(25, 32)).rgb[8, 8].tolist() == pytest.approx(rgb, abs=3)


def test_unsupported_colour_matrix_is_named(tmp_path):
    with pytest.raises(FileError, match="unsupported colour matrix ICtCp"):
        next(Media.open(write_colour(tmp_path / "a.mp4", (128, 128, 128), 14)).iter_frames(25, 64))


def make_late_burst():
    """Return 20 s of faint noise with a tone from 18 s."""
    samples = 0.02 * np.random.default_rng(0).standard_normal(20 * RATE_HZ)
    samples[18 * RATE_HZ :] += make_tone(2)
    return samples


def get_burst_seconds(path):
    """Return the start of the last loud span of `path`."""
    samples = decode_audio(path)[:-RATE_HZ]
    levels = samples[: len(samples) // 160 * 160].reshape(-1, 160).std(axis=1)
    return np.flatnonzero(levels < 0.1)[-1] / 100


@pytest.mark.parametrize(
    ("file_name", "codec", "damaged_fractions"),
    [
        ("a.mp3", "mp3", [(0.3, 0.45)]),
        ("a.mp3", "mp3", [(0.1, 0.2), (0.5, 0.51), (0.6, 0.7)]),
        ("a.mp2", "mp2", [(0.3, 0.45)]),
        ("a.aac", "aac", [(0.3, 0.315)]),
        ("a.avi", "mp3", [(0.3, 0.45)]),
        ("a.avi", "pcm_s16le", [(0.3, 0.32)]),
    ],
)
def test_times_after_damage_are_unchanged(tmp_path, caplog, file_name, codec, damaged_fractions):
    path = tmp_path / file_name
    if path.suffix == ".avi":
        write_programme(path, make_late_burst(), 60, codecs=("mpeg4", codec))
    else:
        write_audio(path, make_late_burst(), codec=codec)
    expected_seconds = get_burst_seconds(path)
    expected_frame_times = [frame.time_seconds for frame in Media.open(path).iter_frames(25, 16)][-10:]
    assert not caplog.text
    for fractions in damaged_fractions:
        corrupt_file(path, *fractions)
    assert get_burst_seconds(path) == pytest.approx(expected_seconds, abs=0.08)
    assert [frame.time_seconds for frame in Media.open(path).iter_frames(25, 16)][
        -10:
    ] == expected_frame_times
    assert "damaged" in caplog.text


def test_variable_bit_rate_mp3_is_timed_by_its_declared_frame_count(tmp_path):
    samples = make_late_burst()
    samples[: 9 * RATE_HZ] = 0
    with av.open(path := tmp_path / "a.mp3", "w") as file:
        stream = file.add_stream("mp3", RATE_HZ, {"abr": "1", "b": "32000"}, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts, frame.time_base = RATE_HZ, 0, Fraction(1, RATE_HZ)
        file.mux([*stream.encode(frame), *stream.encode(None)])
    assert get_burst_seconds(corrupt_file(path, 0.05, 0.15)) == pytest.approx(18, abs=0.08)


def test_concatenated_mp3_files_are_not_damaged(tmp_path, caplog):
    part = write_audio(tmp_path / "part.mp3", make_tone(3), codec="mp3")
    media = Media.open(concatenate_files(tmp_path / "a.mp3", part, part))
    assert len(media.segments) == 1
    assert media.duration_seconds == pytest.approx(6, abs=0.3)


def test_damage_of_unknown_duration_is_rejected(tmp_path):
    with pytest.raises(FileError, match="later times cannot be recovered"):
        Media.open(corrupt_file(write_audio(tmp_path / "a.aac", make_late_burst(), codec="aac"), 0.3, 0.4))
    path = write_programme(tmp_path / "a.avi", make_late_burst(), 60, codecs=("mpeg4", "pcm_s16le"))
    path.write_bytes(path.read_bytes().rpartition(b"idx1")[0])
    assert Media.open(path).duration_seconds == pytest.approx(20, abs=0.1)
    with pytest.raises(FileError, match="without a valid index"):
        Media.open(corrupt_file(path, 0.3, 0.32))


@pytest.mark.parametrize("removed_bytes", [4000, 4400, 5001, 9000])
def test_avi_with_bytes_removed_is_rejected(tmp_path, removed_bytes):
    path = write_programme(tmp_path / "a.avi", make_tone(4), 60, codecs=("mpeg4", "pcm_s16le"))
    content = path.read_bytes()
    path.write_bytes(content[:50_000] + content[50_000 + removed_bytes :])
    with pytest.raises(FileError, match="damaged"):
        Media.open(path)
