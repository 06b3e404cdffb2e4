"""The demo clip in real-world encodings. Each variant must give the original's people and times."""

import io
import json
from fractions import Fraction
from functools import partial
from itertools import islice

import av
import numpy as np
import pytest
from av.stream import Disposition
from PIL import Image
from pyannote.core import Segment, Timeline
from recordings import corrupt_file, merge_streams, remux, splice, transcode, write_audio, write_video

import repere
from avcore.media.decoder import Media

FAST_OVERRIDES = "device=cpu", "spoken.transcribe=nothing"
PTS_WRAP_SECONDS = 2**33 / 90_000  # the range of a transport stream's timestamps


def make_offset_arguments(offset_seconds):
    return {"output_ts_offset": str(offset_seconds)}


def make_pixel_aspect_setter(ratio):
    return lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(ratio))


def make_rotation_setter(angle_degrees):
    return lambda stream: stream.set_display_rotation(angle_degrees)


def make_video_variant(*filters, **arguments):
    return partial(transcode, video_filters=filters, **arguments)


def make_audio_variant(*filters, codec):
    return partial(transcode, video_filters=None, audio_filters=filters, audio_codec=codec)


def make_spliced_variant(cut_seconds, first_arguments=None, second_arguments=None):
    return partial(
        splice, cut_seconds=cut_seconds, first_arguments=first_arguments, second_arguments=second_arguments
    )


def write_with_late_audio(source, target):
    return transcode(source, target, audio_filters=["atrim=start=1.5"])


def write_with_cover_art(source, target):
    def mark_cover_art(streams):
        streams.video[0].disposition = Disposition.attached_pic

    cover_path = target.with_suffix(".jpg")
    with av.open(source) as file:
        next(islice(file.decode(video=0), 100, None)).to_image().save(cover_path)
    audio_path = remux(source, target.with_suffix(".m4a"), ["audio"])
    return merge_streams(target, audio_path, cover_path, configure_streams=mark_cover_art)


# Each value is called with the source path and the target path, whose file name is the key.
VIDEO_VARIANTS = {
    "variable frame rate.mkv": make_video_variant("select=lt(mod(t,6),3)+not(mod(n,2))"),
    "60 fps.mp4": make_video_variant("fps=60", x264_options={"bf": "3"}),
    "timestamp wraparound.ts": make_video_variant(**make_offset_arguments(PTS_WRAP_SECONDS - 10)),
    "forward timestamp jump.ts": make_spliced_variant(
        9, make_offset_arguments(100), make_offset_arguments(5000)
    ),
    "backward timestamp jump.ts": make_spliced_variant(
        9, make_offset_arguments(100), make_offset_arguments(95)
    ),
    "late audio.mkv": write_with_late_audio,
    "late audio.ts": write_with_late_audio,
    "rotated 90.mp4": make_video_variant("transpose=clock", configure_stream=make_rotation_setter(90)),
    "rotated 180.mov": make_video_variant("hflip", "vflip", configure_stream=make_rotation_setter(180)),
    "interlaced.ts": make_video_variant(
        "scale=1024:288", "framerate=50", "weave", x264_options={"flags": "+ildct+ilme"}
    ),
    "anamorphic.mkv": make_video_variant(
        "scale=540:576", configure_stream=make_pixel_aspect_setter("256/135")
    ),
    "aspect ratio change.ts": make_spliced_variant(
        9,
        {
            "video_filters": ["pad=768:576:0:72", "scale=720:576"],
            "configure_stream": make_pixel_aspect_setter("16/15"),
        },
        {"video_filters": ["scale=720:576"], "configure_stream": make_pixel_aspect_setter("64/45")},
    ),
    "letterboxed.mp4": make_video_variant("pad=768:576:0:72"),
    "portrait.mp4": make_video_variant("pad=768:1366:0:466"),
    "windowboxed.mp4": make_video_variant("pad=1024:576:128:72"),
    "very quiet.mkv": make_video_variant(audio_filters=["volume=-50dB"], audio_codec="pcm_s24le"),
    "10 bits.mkv": make_video_variant("format=yuv420p10le"),
    "4K.mp4": make_video_variant("fps=12.5", "scale=3840:2160:flags=fast_bilinear"),
    "240p.mp4": make_video_variant("scale=426:240"),
    "resolution change.ts": make_spliced_variant(15, second_arguments={"video_filters": ["scale=1280:720"]}),
}
AC3_ONLY_ARGUMENTS = {"video_filters": None, "audio_codec": "ac3"}
AUDIO_VARIANTS = {
    "8 kHz.wav": make_audio_variant("aresample=8000", codec="pcm_mulaw"),
    "96 kHz.flac": make_audio_variant("aresample=96000", codec="flac"),
    "5.1.ac3": make_audio_variant("aresample=48000", "pan=5.1|FC=c0", codec="ac3"),
    "channel layout change.ts": make_spliced_variant(
        9,
        AC3_ONLY_ARGUMENTS | {"audio_filters": ["aresample=48000", "pan=stereo|c0=c0|c1=c0"]},
        AC3_ONLY_ARGUMENTS | {"audio_filters": ["aresample=48000", "pan=5.1|FC=c0"]},
    ),
    "opposite phase.wav": make_audio_variant("pan=stereo|c0=c0|c1=-1*c0", codec="pcm_s16le"),
    "silent channel.wav": make_audio_variant("pan=stereo|c1=c0", codec="pcm_s16le"),
    "one of eight channels.wav": make_audio_variant("pan=7.1|c3=c0", codec="pcm_s16le"),
    "very quiet.wav": make_audio_variant("volume=-50dB", codec="pcm_s24le"),
    "cover art.mp4": write_with_cover_art,
}


def identify_people(path, *overrides):
    return repere.identify(path, repere.configure(*FAST_OVERRIDES, *overrides))


def get_boundary_times(result, modality, offset_seconds=0.0):
    """Return the start and end times of each label in `modality`, less `offset_seconds`."""
    timelines = {}
    for span, row_modality, label in result.rows():
        if row_modality == modality:
            shifted_span = Segment(span.start - offset_seconds, span.end - offset_seconds)
            timelines.setdefault(label, Timeline()).add(shifted_span)
    return {
        label: [time for span in timeline.support(0.3) for time in span]
        for label, timeline in timelines.items()
    }


def assert_same_timelines(
    result, expected_result, modalities=("speaker", "head", "written"), offset_seconds=0.0
):
    for modality in modalities:
        expected_times = get_boundary_times(expected_result, modality)
        assert expected_times
        assert get_boundary_times(result, modality, offset_seconds) == {
            label: pytest.approx(times, abs=0.3) for label, times in expected_times.items()
        }


@pytest.fixture(scope="module")
def audio_only_result(demo_clip, tmp_path_factory):
    return identify_people(remux(demo_clip, tmp_path_factory.mktemp("audio") / "original.m4a", ["audio"]))


@pytest.fixture(scope="module")
def demo_samples(demo_clip):
    return np.concatenate(list(Media.open(demo_clip).iter_audio()))


@pytest.mark.parametrize("file_name", VIDEO_VARIANTS)
def test_video_variant_gives_the_same_timelines(demo_clip, demo_result, tmp_path, file_name):
    result = identify_people(VIDEO_VARIANTS[file_name](demo_clip, tmp_path / file_name))
    assert_same_timelines(result, demo_result)


@pytest.mark.parametrize("file_name", AUDIO_VARIANTS)
def test_audio_variant_gives_the_same_speaker_timeline(demo_clip, audio_only_result, tmp_path, file_name):
    result = identify_people(AUDIO_VARIANTS[file_name](demo_clip, tmp_path / file_name))
    assert_same_timelines(result, audio_only_result, ["speaker"])
    assert not result.analysis.source.has_video


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_damaged_span_is_reported_and_the_rest_is_analysed(demo_clip, demo_result, tmp_path, caplog, suffix):
    result = identify_people(corrupt_file(transcode(demo_clip, tmp_path / f"a.{suffix}")))
    output_paths = repere.save(result, tmp_path / "out")
    spans = json.loads(output_paths["json"].read_text())["damaged"]
    assert spans and all(7 < span["start"] < span["end"] < 13 for span in spans)
    assert f"a.{suffix}: damaged" in caplog.text
    assert "is damaged at 0:" in output_paths["html"].read_text()
    assert_same_timelines(result, demo_result, ["head", "written"])
    assert not demo_result.analysis.damaged_spans


def test_audio_track_is_selected_by_number_or_language_and_cached_separately(demo_samples, tmp_path, run_cli):
    def set_languages(streams):
        for stream, language in zip(streams, ["fra", "eng"], strict=True):
            stream.metadata["language"] = language

    speech_path = write_audio(tmp_path / "speech.wav", demo_samples)
    silence_path = write_audio(tmp_path / "silence.wav", np.zeros_like(demo_samples))
    path = merge_streams(tmp_path / "two.mkv", silence_path, speech_path, configure_streams=set_languages)
    for overrides, speaker_count in (([], 0), (["track=2"], 3), (["track=fra"], 0), (["track=eng"], 3)):
        assert run_cli("identify", path, "--out", tmp_path / "out", *FAST_OVERRIDES, *overrides)[0] == 0
        assert len(json.loads((tmp_path / "out/two.json").read_text())["people"]) == speaker_count
    exit_status, _, stderr = run_cli("identify", path, "--out", tmp_path / "out", "track=3")
    assert exit_status == 2 and "no audio track 3, only 1 (fra), 2 (eng)" in stderr


def test_long_digital_silence_only_shifts_the_turns(demo_samples, audio_only_result, tmp_path):
    silence = np.zeros(300 * 16_000)
    path = write_audio(tmp_path / "a.wav", np.concatenate([silence, demo_samples, silence]))
    assert_same_timelines(identify_people(path), audio_only_result, ["speaker"], offset_seconds=300)


@pytest.mark.parametrize("gain", [1, 0.003])
def test_music_gives_no_people_even_when_everything_is_transcribed(demo_samples, tmp_path, gain):
    path = write_audio(tmp_path / "a.wav", gain * np.tile(demo_samples[:30_000], 15))
    result = identify_people(path, "spoken.transcribe=everything")
    assert not result.people and not result.analysis.words


def test_half_a_second_of_speech_is_one_unnamed_speaker(demo_samples, tmp_path):
    result = repere.identify(write_audio(tmp_path / "a.wav", demo_samples[40_000:48_000]))
    assert [person.label for person in result.people] == ["speaker#1"]


@pytest.mark.parametrize(
    ("side_pixels", "row_count", "column_count", "expected_person_count"),
    [(12, 3, 5, 0), (112, 5, 10, 50)],
    ids=["tiny", "crowd"],
)
def test_simultaneous_faces_stay_separate_and_unnamed(
    demo_result, tmp_path, side_pixels, row_count, column_count, expected_person_count
):
    person = next(person for person in demo_result.people if person.name == "Nora Whitfield")
    face = Image.open(io.BytesIO(person.appearances[0].face.portrait)).resize((side_pixels, side_pixels))
    frame = np.full((720, 1280, 3), 90, np.uint8)
    frame[: row_count * side_pixels, : column_count * side_pixels] = np.tile(
        face, (row_count, column_count, 1)
    )
    result = identify_people(write_video(tmp_path / "a.mp4", [frame] * 40))
    assert (len(result.people), result.names) == (expected_person_count, [])
