"""Decoding of audio and video, and rejection of files that are not complete recordings."""

import select
import socket
from fractions import Fraction

import av
import numpy as np
import pytest
from recordings import corrupt_file, make_tone, remux, transcode, write_audio, write_video

from avcore.errors import FileError
from avcore.media.decoder import Media


def decode_audio(path):
    return np.concatenate(list(Media.open(path).iter_audio()))


def truncate_file(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    return path


@pytest.mark.parametrize("sample_rate_hz", [8000, 44_100, 48_000])
def test_resampling_preserves_duration_and_frequency(tmp_path, sample_rate_hz):
    samples = decode_audio(write_audio(tmp_path / "a.wav", make_tone(2, sample_rate_hz), sample_rate_hz))
    assert len(samples) == pytest.approx(32_000, abs=20)
    assert np.abs(np.fft.rfft(samples, 32_000)).argmax() == 2 * 440


def test_channels_in_opposite_phase_do_not_cancel(tmp_path):
    samples = decode_audio(write_audio(tmp_path / "a.wav", [make_tone(1), -make_tone(1)]))
    assert samples.std() == pytest.approx(make_tone(1).std(), rel=0.02)


def test_frames_are_subsampled_and_scaled_to_square_pixels(tmp_path):
    path = write_video(tmp_path / "a.mp4", [np.zeros((120, 160, 3), np.uint8)] * 50, pixel_aspect_ratio=2)
    frames = list(Media.open(path).iter_frames(frame_rate_hz=5, max_side_pixels=160))
    assert [frame.time_seconds for frame in frames] == pytest.approx(np.arange(10) / 5)
    assert {frame.size_pixels for frame in frames} == {(160, 60)}


@pytest.mark.parametrize("suffix", ["mkv", "ts", "mov"])
def test_times_start_at_zero_in_any_container(demo_clip, tmp_path, suffix):
    original = Media.open(demo_clip)
    remuxed = Media.open(remux(demo_clip, tmp_path / f"a.{suffix}", output_ts_offset="900"))
    assert remuxed.duration_seconds == pytest.approx(original.duration_seconds, abs=0.15)
    assert next(remuxed.iter_frames(15, 64)).time_seconds < 0.15


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b"", "empty"), (b"Dear all,\n" * 999, "not an audio or video file")],
    ids=["missing", "empty", "text"],
)
@pytest.mark.parametrize("file_name", ["a.mp4", "a.txt"])
def test_file_that_is_not_a_recording_is_rejected(tmp_path, file_name, content, cause):
    if content is not None:
        (tmp_path / file_name).write_bytes(content)
    with pytest.raises(FileError, match=f"{file_name}: .*{cause}"):
        Media.open(tmp_path / file_name)


@pytest.mark.parametrize(
    ("file_name", "container_options"), [("a.mp4", {}), ("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})]
)
def test_truncated_video_is_rejected(demo_clip, tmp_path, file_name, container_options):
    with pytest.raises(FileError, match="truncated"):
        Media.open(truncate_file(remux(demo_clip, tmp_path / file_name, **container_options)))


@pytest.mark.parametrize(
    ("file_name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.aiff", "pcm_s16be"), ("a.mp3", "mp3"), ("a.flac", "flac")],
)
def test_audio_is_accepted_when_complete_and_rejected_when_truncated(tmp_path, file_name, codec):
    path = write_audio(tmp_path / file_name, make_tone(8), codec=codec)
    assert Media.open(path).duration_seconds == pytest.approx(8, abs=0.1)
    with pytest.raises(FileError, match="truncated"):
        Media.open(truncate_file(path))


def test_fragmented_mp4_is_accepted_when_intact_and_rejected_when_damaged(demo_clip, tmp_path):
    path = transcode(demo_clip, tmp_path / "a.mp4", ["scale=64:36"], movflags="frag_keyframe+empty_moov")
    assert Media.open(path).duration_seconds == pytest.approx(26.6, abs=0.2)
    with pytest.raises(FileError, match="damaged"):
        Media.open(corrupt_file(path, 0.3, 0.4))


def test_size_and_duration_limits_are_checked_without_decoding(tmp_path):
    oversized_path = write_video(tmp_path / "a.mp4", [np.zeros((16, 8200, 3), np.uint8)])
    with pytest.raises(FileError, match="over 8192 pixels"):
        Media.open(oversized_path)
    with av.open(tmp_path / "a.mkv", "w") as file:
        stream = file.add_stream("pcm_s16le", 8000, layout="mono")
        for hours in (0, 49):
            packet = av.Packet(bytes(1600))
            packet.stream, packet.time_base = stream, Fraction(1)
            packet.pts = packet.dts = 3600 * hours
            file.mux(packet)
    with pytest.raises(FileError, match="over 48 hours"):
        Media.open(tmp_path / "a.mkv")


def test_url_opens_no_connection_directly_or_from_a_playlist(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        (tmp_path / "a.m3u8").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{url}\n#EXT-X-ENDLIST\n"
        )
        with pytest.raises(FileError, match="an address is never opened"):
            Media.open(url)
        with pytest.raises(FileError):
            Media.open(tmp_path / "a.m3u8")
        assert not select.select([server], [], [], 0)[0]


def test_playlist_opens_no_other_file(demo_clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    remux(demo_clip, tmp_path / "other.ts")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.ts\n")
    with pytest.raises(FileError):
        Media.open("a.mp4")
