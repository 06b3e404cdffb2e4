"""Subtitles as a replacement for transcription."""

import shutil

import av
import pytest
import webvtt

from avcore.errors import FileError
from avcore.media.decoder import Media
from repere.pipeline.subtitles.sources import iter_tracks, read_sidecar_cues
from repere.pipeline.subtitles.tokens import tokenize_cues
from repere.spoken.asr import Transcriber

SRT = """\
1
00:00:02,200 --> 00:00:07,500
<i>Good evening.</i> [music]
Our correspondent Thomas Reed reports.

2
00:00:07,600 --> 00:00:13,000
Fish & chips > rice.

3
00:00:13,200 --> 00:00:26,000
AND SO ON.
"""
WEBVTT = """\
WEBVTT - a title
Kind: captions

STYLE
::cue { color: yellow }

REGION
id:lower
width:40%

intro
00:02.100 --> 00:07.100 align:start region:lower
<v.loud Helen Marchand>Good <00:03.500><c>evening</c> &lt;all&gt;.

NOTE checked by Carla Jennings. I'm Carla Jennings, call me with queries

2024
00:00:07.300 --> 00:00:12.900
NOTE the rocket.
"""


def test_subtitles_replace_transcription_and_are_exported_with_speaker_names(
    run_cli, demo_clip, tmp_path, monkeypatch
):
    monkeypatch.delattr(Transcriber, "transcribe")
    video_path = shutil.copy(demo_clip, tmp_path / "news.mp4")
    (tmp_path / "news.en.srt").write_text(SRT, encoding="utf-8-sig", newline="\r\n")
    for _ in range(2):  # The second run must not read the first run's news.vtt as subtitles.
        status, stdout, _ = run_cli("identify", video_path, "--out", tmp_path, "--transcript")
        assert status == 0 and "Thomas Reed" in stdout
    lines = [cue.text for cue in webvtt.read(tmp_path / "news.vtt")]
    assert lines[:3] == [
        "Nora Whitfield: Good evening.",
        "Nora Whitfield: Our correspondent Thomas Reed reports.",
        "Thomas Reed: Fish & chips > rice.",
    ]


@pytest.mark.parametrize(("file_name", "text"), [("a.srt", SRT), ("a.vtt", WEBVTT)], ids=["srt", "vtt"])
def test_subtitle_track_gives_the_same_tokens_as_a_sidecar_file(demo_clip, tmp_path, file_name, text):
    (tmp_path / file_name).write_text(text)
    with (
        av.open(demo_clip) as video,
        av.open(tmp_path / file_name) as subtitles,
        av.open(tmp_path / "embedded.mkv", "w") as output,
    ):
        sources = video.streams.audio[0], subtitles.streams[0]
        for source, target in [(source, output.add_stream_from_template(source)) for source in sources]:
            for packet in filter(lambda packet: packet.size, source.container.demux(source)):
                packet.stream = target
                output.mux(packet)
    (track,) = iter_tracks(Media.open(tmp_path / "embedded.mkv"))
    sidecar_tokens, embedded_tokens = (
        [(token.text, token.voice) for token in tokenize_cues(cues)]
        for cues in (read_sidecar_cues(tmp_path / file_name), track.cues)
    )
    assert sidecar_tokens == embedded_tokens != []


def test_webvtt_identifiers_notes_styles_and_regions_are_not_speech(tmp_path):
    (tmp_path / "a.vtt").write_text(WEBVTT)
    tokens = tokenize_cues(read_sidecar_cues(tmp_path / "a.vtt"))
    assert " ".join(token.text for token in tokens) == "Good evening <all>. NOTE the rocket."
    assert (tokens[1].start_seconds, tokens[1].voice, tokens[3].voice) == (3.5, "Helen Marchand", "")


@pytest.mark.parametrize("newline", ["\n", "\r", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(("file_name", "text"), [("a.srt", SRT), ("a.vtt", WEBVTT)], ids=["srt", "vtt"])
def test_encodings_and_line_ends_give_the_same_cues(tmp_path, file_name, text, encoding, newline):
    path, text = tmp_path / file_name, text.replace("rocket", "fusée").replace("rice", "Hélène")
    path.write_text(text, "utf-8")
    expected_cues = read_sidecar_cues(path)
    path.write_text(text, encoding, newline=newline)
    assert read_sidecar_cues(path) == expected_cues


def test_scc_file_gives_cues_at_its_timecodes(tmp_path):
    (tmp_path / "a.scc").write_text(
        "Scenarist_SCC V1.0\n\n01:00:02:00\t9420 9420 9470 9470 c8e5 ecec ef80 942f 942f\n\n"
        "01:00:05:00\t942c 942c\n\n"
    )
    (cue,) = read_sidecar_cues(tmp_path / "a.scc")
    assert (cue.text, tuple(cue.span)) == ("Hello", pytest.approx((3602, 3605), abs=0.3))


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"no cues",
        b"WEBVTT\n\nNOTE x",
        b"WEBVTT\n\n1.0 --> 2\nx",
        b"Scenarist_SCC",
        b"\xff\xfe\x00",
        b"\xe9",
    ],
)
def test_file_without_cues_raises_file_error(tmp_path, content):
    (tmp_path / "a.srt").write_bytes(content)
    with pytest.raises(FileError):
        read_sidecar_cues(tmp_path / "a.srt")
