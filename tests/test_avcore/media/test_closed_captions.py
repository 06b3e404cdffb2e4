"""CEA-608 closed captions in video packets and in QuickTime tracks."""

from itertools import batched

import av
import numpy as np
import pytest

from avcore.media.decoder import Media
from avcore.media.subtitle_tracks import iter_subtitle_tracks

FRAME_RATE_HZ = 25
RESUME_LOADING, END_OF_CAPTION, ERASE_DISPLAY = b"\x14\x20", b"\x14\x2f", b"\x14\x2c"
ROLL_UP, CARRIAGE_RETURN, BOTTOM_ROW = b"\x14\x25", b"\x14\x2d", b"\x14\x70"
POP_ON = {0: RESUME_LOADING + BOTTOM_ROW + b"Good evening", 25: END_OF_CAPTION, 60: ERASE_DISPLAY}


def add_parity(data):
    return bytes(byte | (0x80 if byte.bit_count() % 2 == 0 else 0) for byte in data)


def write_captioned_video(path, codec, data_by_frame, field_index=0):
    """Write 3 s of video with B-frames. From each frame of `data_by_frame`, send one byte pair per frame."""
    pairs = {
        frame_index + offset: add_parity(pair)
        for frame_index, data in data_by_frame.items()
        for offset, pair in enumerate(batched(data, 2, strict=True))
    }
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, FRAME_RATE_HZ, width=64, height=64, options={"bf": "2"})
        packets = []
        for frame_index in range(3 * FRAME_RATE_HZ):
            frame = av.VideoFrame.from_ndarray(np.full((64, 64, 3), frame_index, np.uint8), format="rgb24")
            frame.pts = frame_index
            packets += stream.encode(frame)
        for packet in [*packets, *stream.encode(None)]:
            pair = pairs.get(packet.pts, b"\x80\x80")
            user_data = b"GA94\x03\x42\xff" + bytes([0xFC + field_index]) + pair + b"\xfa\x00\x00\xff"
            if codec == "mpeg2video":
                unit, slice_codes = b"\x00\x00\x01\xb2" + user_data, [b"\x00\x00\x01\x01"]
            else:
                unit = (
                    b"\x00\x00\x01\x06\x04"
                    + bytes([len(user_data) + 3])
                    + b"\xb5\x00\x31"
                    + user_data
                    + b"\x80"
                )
                slice_codes = [b"\x00\x00\x01" + bytes([header]) for header in (0x65, 0x41, 0x01)]
            data = bytes(packet)
            offset = min(data.index(code) for code in slice_codes if code in data)
            output = av.Packet(data[:offset] + unit + data[offset:])
            output.stream, output.time_base, output.is_keyframe = stream, packet.time_base, packet.is_keyframe
            output.pts, output.dts = packet.pts, packet.dts
            file.mux(output)
    return path


def read_tracks(path):
    return {
        name: [(cue.start_seconds, cue.end_seconds, cue.text.rpartition("}")[2]) for cue in cues]
        for name, cues in iter_subtitle_tracks(Media.open(path))
    }


def approximate_cue(start_seconds, end_seconds, text):
    return pytest.approx(start_seconds, abs=0.1), pytest.approx(end_seconds, abs=0.1), text


@pytest.mark.parametrize(
    ("file_name", "codec"), [("a.ts", "libx264"), ("a.mp4", "libx264"), ("a.ts", "mpeg2video")]
)
def test_pop_on_captions_are_read_in_presentation_order(tmp_path, file_name, codec):
    path = write_captioned_video(tmp_path / file_name, codec, POP_ON)
    with av.open(path) as file:  # FFmpeg's video decoder confirms that the user data is valid.
        assert next(file.decode(video=0)).side_data.get("A53_CC") is not None
    assert read_tracks(path) == {"closed captions CC1": [approximate_cue(1, 2.4, "Good evening")]}


def test_second_field_is_read_as_cc3(tmp_path):
    path = write_captioned_video(tmp_path / "a.ts", "libx264", POP_ON, field_index=1)
    assert read_tracks(path) == {"closed captions CC3": [approximate_cue(1, 2.4, "Good evening")]}


def test_roll_up_captions_exclude_the_second_channel_and_keep_the_last_line(tmp_path):
    line_start = ROLL_UP + CARRIAGE_RETURN + BOTTOM_ROW
    data_by_frame = {10: line_start + b"ONE.", 20: b"\x1c\x25UNO.", 40: line_start + b"TWO."}
    (cues,) = read_tracks(write_captioned_video(tmp_path / "a.ts", "libx264", data_by_frame)).values()
    assert [text for _, _, text in cues] == ["ONE.", "TWO."]
    assert [start for start, _, _ in cues] == pytest.approx([0.4, 1.6], abs=0.1)


def test_video_without_captions_has_no_tracks(tmp_path):
    assert read_tracks(write_captioned_video(tmp_path / "a.ts", "libx264", {})) == {}


def test_quicktime_c608_track_is_read(demo_clip, tmp_path):
    (tmp_path / "a.scc").write_text("Scenarist_SCC V1.0\n\n00:00:00:00\t9420\n\n")
    with (
        av.open(demo_clip) as video,
        av.open(tmp_path / "a.scc") as captions,
        av.open(tmp_path / "a.mov", "w") as output,
    ):
        video_stream = output.add_stream_from_template(video.streams.video[0])
        caption_stream = output.add_stream_from_template(captions.streams[0], opaque=True)
        for frame_index, data in POP_ON.items():
            packet = av.Packet(b"".join(b"\xfc" + add_parity(pair) for pair in batched(data, 2, strict=True)))
            packet.stream, packet.time_base = caption_stream, captions.streams[0].time_base
            packet.pts = packet.dts = 1000 * frame_index // FRAME_RATE_HZ
            packet.duration = 40
            output.mux(packet)
        for packet in filter(lambda packet: packet.size, video.demux(video=0)):
            packet.stream = video_stream
            output.mux(packet)
    assert read_tracks(tmp_path / "a.mov") == {
        "closed captions CC1": [approximate_cue(1, 2.4, "Good evening")]
    }
