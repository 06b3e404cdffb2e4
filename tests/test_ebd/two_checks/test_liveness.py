"""Liveness detection from video."""

import cv2
import numpy as np
import pytest
from recordings import write_video

import ebd
from avcore.media.decoder import Media
from avcore.media.frame import VideoFrame
from ebd.two_checks.liveness import compute_motion_score
from ebd.two_checks.utterances import get_liveness_reason


@pytest.mark.parametrize("motion", ["talking", "still", "shaken", "antiphase"])
def test_video_must_be_correlated_with_the_speech(enrolment, demo_audio, tmp_path, motion):
    rng, samples = np.random.default_rng(0), demo_audio["owner"]
    face = cv2.GaussianBlur(rng.uniform(0, 255, (240, 320, 1)).repeat(3, 2), (0, 0), 5)
    face = (150 + 8 * (face - face.mean())).clip(60, 255).astype(np.uint8)
    levels = np.sqrt(np.square(samples[: len(samples) // 640 * 640]).reshape(-1, 640).mean(1))
    openings = {"talking": levels, "antiphase": levels.max() - levels}.get(motion, 0 * levels) / levels.max()
    frames = [
        cv2.ellipse(face.copy(), (160, 170), (20, round(10 * opening)), 0, 0, 360, (0, 0, 0), -1)
        for opening in openings
    ]
    if motion == "shaken":
        frames = [
            np.roll(frame, round(3 * level / levels.max()), 0)
            for frame, level in zip(frames, levels, strict=True)
        ]
    decision = ebd.verify(enrolment, write_video(tmp_path / "attempt.mkv", frames, audio=samples))
    assert (decision.reason or "accepted").startswith("accepted" if motion == "talking" else "video")


def test_audio_only_recording_is_rejected_if_video_is_required(enrolment, demo_files):
    settings = ebd.Settings(system=ebd.TwoChecks(video="require"))
    assert (
        ebd.verify(enrolment, demo_files["owner"], settings).reason == "video: the recording has no picture"
    )


def test_real_videos_pass_and_their_first_frames_fail(data_root):
    pass_flags = []
    for path in sorted((data_root / "passphrase/grid").glob("*_[456].mp4")):
        media = Media.open(path)
        frames, samples = list(media.iter_frames(30.5, 320)), np.concatenate(list(media.iter_audio()))
        still_frames = [VideoFrame(frame.time_seconds, frames[0].rgb) for frame in frames]
        pass_flags.append(not get_liveness_reason(compute_motion_score(frames, samples), True))
        assert get_liveness_reason(compute_motion_score(still_frames, samples), True)
    assert np.mean(pass_flags) >= 0.9
