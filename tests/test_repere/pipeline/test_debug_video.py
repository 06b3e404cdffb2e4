"""`repere identify --debug-video`, on a generated recording whose analysis is staged in the cache."""

import json
import stat
from dataclasses import replace

import av
import numpy as np
import pytest
from pyannote.core import Segment
from staged_archive import make_corrections_file
from staging import LOUDNESS, make_analysis, make_caption, make_talking_head

import repere
from avcore.media.decoder import Media
from repere.cli.file_discovery import find_media_files
from repere.core.analysis import ClassifiedLine, HeadOutput, SpeakerOutput, SpokenOutput, WrittenOutput
from repere.core.corrections import Correction, apply_corrections
from repere.core.geometry import Box
from repere.core.identity import Identity, build_people, get_tracks, get_turns
from repere.core.result import Evidence, Result
from repere.formats.debug_file import is_debug_video, remove_debug_video
from repere.pipeline.cache import AnalysisCache
from repere.pipeline.debug_video.encoding import write_debug_video
from repere.pipeline.debug_video.overlays import OverlayTimeline

DURATION_SECONDS = 3
CAPTION = make_caption("Ann Lee", 0.2, 2.8, roles=(("Mayor",),))
HEADLINE = ClassifiedLine(Segment(0, 3), Box(0.6, 0.05, 0.9, 0.12), "Lee resigns", "other")
ANALYSIS = replace(
    make_analysis(**make_talking_head("a", 0, DURATION_SECONDS), captions=[CAPTION]),
    text_lines=[ClassifiedLine(CAPTION.span, CAPTION.box, "ANN LEE", "name"), HEADLINE],
    cut_times=[2.0],
)


def write_recording(path, has_video=True, has_audio=True):
    """Write a white picture at 2 Hz, and a tone that starts after one second."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", 2, width=160, height=90) if has_video else None
        audio = container.add_stream("aac", 48_000, layout="mono") if has_audio else None
        if video:
            for _ in range(2 * DURATION_SECONDS):
                image = np.full((90, 160, 3), 255, np.uint8)
                container.mux(video.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        if audio:
            times = np.arange(48_000 * DURATION_SECONDS, dtype=np.float32)[None] / 48_000
            frame = av.AudioFrame.from_ndarray(0.5 * np.sin(2000 * times) * (times > 1), "fltp", "mono")
            frame.sample_rate, frame.pts = 48_000, 0
            container.mux(audio.encode(frame))
        for stream in container.streams:
            container.mux(stream.encode(None))
    return path


def make_result(is_hidden=False):
    turns, tracks = get_turns(ANALYSIS), get_tracks(ANALYSIS)
    evidence = [Evidence("talking", CAPTION.span, 0.9, CAPTION)]
    identities = [Identity("Ann Lee", turns, tracks, evidence, member_confidences={tracks[0]: 0.7})]
    if is_hidden:
        correction = Correction.from_person(*build_people(identities), is_hidden=True)
        identities = apply_corrections(identities, [correction])
    return Result(ANALYSIS, build_people(identities))


def list_labels(result, time_seconds):
    timeline = OverlayTimeline(result)
    lines = [line for overlay in timeline.get_overlays(time_seconds) for line in overlay.lines]
    return [*lines, *(speaker.text for speaker in timeline.get_speakers(time_seconds))]


@pytest.fixture
def recording(tmp_path):
    """A recording in `tmp_path`, whose analysis is in the cache of `tmp_path` as an output directory."""
    path = write_recording(tmp_path / "show.mp4")
    cache = AnalysisCache(tmp_path / ".repere/cache", path, repere.configure("voice=ge2e"))
    cache.store(SpeakerOutput(ANALYSIS.speaker, ANALYSIS.voice_embeddings, loudness=LOUDNESS))
    cache.store(HeadOutput(ANALYSIS.head, ANALYSIS.face_tracks, cut_times=ANALYSIS.cut_times))
    cache.store(WrittenOutput(captions=[CAPTION], text_lines=ANALYSIS.text_lines, unread_scripts=["Hangul"]))
    cache.store(SpokenOutput())
    return path


@pytest.fixture
def identify(run_cli, recording, tmp_path):
    return lambda *options: run_cli("identify", tmp_path, "--out", tmp_path, "voice=ge2e", *options)


def test_labels_describe_each_face_line_caption_and_speaker():
    labels = list_labels(make_result(), 1.5)
    assert labels.pop(1).startswith("track 1 · cluster a · talk ")
    assert labels == [
        "Ann Lee 0.70",
        "caption 1.00: Ann Lee",
        "talking 0.90 → Ann Lee",
        "name: ANN LEE",
        "other: Lee resigns",
        "Ann Lee 0.90 · cluster a",
    ]
    assert list_labels(make_result(), 3.5) == []


@pytest.mark.parametrize("is_hidden", [False, True])
def test_the_name_of_a_hidden_person_is_in_no_label_and_masked_in_every_frame(tmp_path, is_hidden):
    result, path = make_result(is_hidden), tmp_path / "show.debug.mp4"
    assert any("lee" in label.lower() for label in list_labels(result, 1.5)) != is_hidden
    write_debug_video(result, Media.open(write_recording(tmp_path / "show.mp4", has_audio=False)), path)
    for frame in Media.open(path).iter_frames(5, 960):
        for box in (CAPTION.box, HEADLINE.box):
            assert (np.median(frame.grey[box.scale(960, 540).to_slices()]) < 100) == is_hidden


def test_a_recording_without_video_gets_the_panel_and_its_audio_in_sync(tmp_path):
    media = Media.open(write_recording(tmp_path / "show.m4a", has_video=False))
    write_debug_video(make_result(), media, tmp_path / "show.debug.mp4")
    debug_media = Media.open(tmp_path / "show.debug.mp4")
    samples = np.concatenate(list(debug_media.iter_audio(16_000)))
    assert debug_media.video_end_seconds == pytest.approx(DURATION_SECONDS, abs=0.15)
    assert np.argmax(np.abs(samples) > 0.2) / 16_000 == pytest.approx(1, abs=0.02)


def test_a_video_that_is_removed_while_it_is_written_leaves_no_file(tmp_path):
    media, path = Media.open(write_recording(tmp_path / "show.m4a", False)), tmp_path / "out/show.debug.mp4"

    def remove_midway(stage, completed, total):
        if completed > total / 2:
            remove_debug_video(path)

    with pytest.raises(repere.FileError):
        write_debug_video(make_result(), media, path, remove_midway)
    assert list(path.parent.iterdir()) == []


def test_identify_writes_a_video_that_is_no_input_and_that_a_correction_deletes(
    identify, run_cli, recording, tmp_path
):
    path = tmp_path / "show.debug.mp4"
    status, stdout, _ = identify("--debug-video")
    assert status == 0 and str(path) in stdout
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with av.open(str(path)) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"]
        assert container.streams.video[0].codec_context.pix_fmt == "yuv420p"
    assert find_media_files([tmp_path]) == find_media_files([path, recording]) == [recording]
    with pytest.raises(repere.FileError, match="is a debug video"):
        find_media_files([path])

    result = make_result()
    corrections_file = make_corrections_file(result, Correction.from_person(result.people[0], is_hidden=True))
    digest = json.loads((tmp_path / "show.json").read_bytes())["digest"]
    (tmp_path / "saved.json").write_bytes(
        corrections_file.model_copy(update={"video_digest": digest}).to_bytes()
    )
    assert run_cli("correct", tmp_path / "saved.json")[0] == 0
    assert not path.exists()


def test_forget_deletes_the_video_of_the_person_and_videos_without_a_result(identify, run_cli, tmp_path):
    assert identify("--debug-video", "--gallery", tmp_path / "people.db", "--learn")[0] == 0
    (tmp_path / "deleted.debug.mp4").hardlink_to(tmp_path / "show.debug.mp4")
    assert run_cli("gallery", "forget", tmp_path / "people.db", "Ann Lee")[0] == 0
    assert list(tmp_path.glob("*.debug.mp4")) == []


def test_a_recording_with_the_name_of_the_debug_video_is_preserved(run_cli, recording, tmp_path):
    path = write_recording(tmp_path / "show.debug.mp4")
    arguments = "identify", recording, "--out", tmp_path, "voice=ge2e"
    status, _, stderr = run_cli(*arguments, "--debug-video")
    assert status == 2 and "is not a debug video" in stderr
    assert run_cli(*arguments)[0] == 0
    assert path in find_media_files([tmp_path]) and not is_debug_video(path)


def test_an_unread_script_is_reported_with_its_remedy(identify, tmp_path, caplog):
    assert identify()[0] == 0
    document = json.loads((tmp_path / "show.json").read_bytes())
    [warning] = document["warnings"]
    assert document["unread_scripts"] == ["Hangul"] and "ocr.languages=[kor]" in warning
    assert caplog.messages.count(f"show: {warning}") == 1
    assert "tesseract-ocr-kor" in (tmp_path / "show.html").read_text("utf-8")
    assert not (tmp_path / "show.debug.mp4").exists()
