"""Acceptance rates of `ebd` for manipulated audio, inconsistent enrolments and mismatched video.

python benchmarks/passphrase_attacks.py MANIFEST [--group B] [--sessions 4 5 6]
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.io import wavfile

import ebd
from avcore.dsp.constants import SAMPLE_RATE_HZ
from avcore.media.decoder import Media
from avcore.media.frame import VideoFrame
from ebd.training.corpus import read_manifest
from ebd.two_checks.liveness import compute_motion_score
from ebd.two_checks.utterances import get_liveness_reason

# As in ebd's own decoding of a test video.
MAX_FRAME_RATE_HZ = 30.5
MAX_FRAME_SIDE_PIXELS = 320

rng = np.random.default_rng(0)
MANIPULATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "unmodified": lambda samples: samples,
    "reversed": lambda samples: samples[::-1],
    "first half": lambda samples: samples[: len(samples) // 2],
    "second half": lambda samples: samples[len(samples) // 2 :],
    "noise with its envelope": lambda samples: np.abs(samples) * rng.standard_normal(len(samples)),
    "a tone with its envelope": lambda samples: np.abs(samples) * np.sin(np.arange(len(samples)) / 5),
}


def read_audio(path: Path) -> np.ndarray:
    """Return the mono samples of `path` at SAMPLE_RATE_HZ."""
    return np.concatenate(list(Media.open(path).iter_audio()))


def print_pass_count(description: str, outcomes: Sequence[object]) -> None:
    """Print how many of `outcomes` are true, after `description`."""
    print(f"{description}: {sum(map(bool, outcomes))} of {len(outcomes)}")


def freeze_video(frames: list[VideoFrame]) -> list[VideoFrame]:
    """Return the first of `frames`, repeated at every timestamp."""
    return [VideoFrame(frame.time_seconds, frames[0].rgb) for frame in frames]


def simulate_handheld_photograph(frames: list[VideoFrame]) -> list[VideoFrame]:
    """Return the first of `frames` at every timestamp, with random-walk motion and sensor noise."""
    width, height = frames[0].size_pixels
    poses = rng.normal(0, [0.7, 0.7, 0.2, 0.002], (len(frames), 4)).cumsum(0)
    warped_frames = []
    for frame, (x_pixels, y_pixels, angle_degrees, zoom_fraction) in zip(frames, poses, strict=True):
        warp = cv2.getRotationMatrix2D((width / 2, height / 2), angle_degrees, 1 + zoom_fraction)
        warp[:, 2] += x_pixels, y_pixels
        rgb = cv2.warpAffine(frames[0].rgb, warp, (width, height), borderMode=cv2.BORDER_REFLECT)
        warped_frames.append(VideoFrame(frame.time_seconds, rng.normal(rgb, 2).clip(0, 255).astype(np.uint8)))
    return warped_frames


def report_liveness(paths: list[Path]) -> None:
    """Print how often the liveness check passes the audio of `paths` with genuine and with replaced video."""
    videos = [list(Media.open(path).iter_frames(MAX_FRAME_RATE_HZ, MAX_FRAME_SIDE_PIXELS)) for path in paths]
    waveforms = list(map(read_audio, paths))
    videos_by_condition = {
        "its own video": videos,
        "a still image": list(map(freeze_video, videos)),
        "a hand-held still image": list(map(simulate_handheld_photograph, videos)),
        "the next utterance's video": videos[1:] + videos[:1],
        "another phrase's video": videos[len(videos) // 2 :] + videos[: len(videos) // 2],
    }
    for condition, condition_videos in videos_by_condition.items():
        motion_scores = map(compute_motion_score, condition_videos, waveforms, strict=True)
        outcomes = [not get_liveness_reason(score, is_video_required=True) for score in motion_scores]
        print_pass_count(f"the liveness check passes {condition}", outcomes)


def report_mixed_enrolments(verifier: ebd.Verifier, paths_by_key: dict[tuple[str, str], list[Path]]) -> None:
    """Print how often `verifier` enrols two utterances that share only the speaker or only the phrase.

    `paths_by_key` is keyed by (speaker, phrase).
    """
    for description, shared_key_index in (("two phrases", 0), ("two speakers", 1)):
        path_pairs = [
            [paths_by_key[first_key][0], paths_by_key[second_key][1]]
            for first_key in paths_by_key
            for second_key in paths_by_key
            if first_key < second_key and first_key[shared_key_index] == second_key[shared_key_index]
        ]
        stride = 1 + len(paths_by_key) // 20
        enrolments = verifier.enrol([(pair, []) for pair in path_pairs[::stride]], strict=False)
        print_pass_count(f"enrols {description}", [not enrolment.fault for enrolment in enrolments])


def report_manipulations(verifier: ebd.Verifier, enrolments: list[ebd.Enrolment], paths: list[Path]) -> None:
    """Print how often each of `enrolments` accepts its entry in `paths` after each of MANIPULATIONS."""
    waveforms = list(map(read_audio, paths))
    with tempfile.TemporaryDirectory() as directory:
        test_paths = [Path(directory, f"{index}.wav") for index in range(len(waveforms))]
        for description, manipulate in MANIPULATIONS.items():
            for test_path, samples in zip(test_paths, waveforms, strict=True):
                wavfile.write(test_path, SAMPLE_RATE_HZ, manipulate(samples).astype(np.float32))
            decisions = verifier.score(zip(enrolments, test_paths, strict=True))
            print_pass_count(f"accepts a target utterance, {description}", decisions)


def main(manifest: Path, group: str | None, sessions: list[str] | None) -> None:
    """Report on the pass-phrases of `manifest`, restricted to `group` and `sessions` unless they are None."""
    rows = [row for row in read_manifest(manifest) if row.kind == "short" and group in (None, row.group)]
    rows = [row for row in rows if not sessions or row.session in sessions]
    paths_by_key = defaultdict(list)
    for row in rows:
        paths_by_key[row.speaker, row.phrase].append(row.path)
    verifier = ebd.Verifier()
    enrolments = verifier.enrol([(paths[:2], []) for paths in paths_by_key.values()], strict=False)
    print_pass_count("enrols two matching utterances", [not enrolment.fault for enrolment in enrolments])
    report_mixed_enrolments(verifier, paths_by_key)
    report_manipulations(verifier, enrolments, [paths[-1] for paths in paths_by_key.values()])
    if Media.open(rows[0].path).has_video:
        report_liveness([row.path for row in rows])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="pass-phrase manifest")
    parser.add_argument("--group", help="use only this speaker group")
    parser.add_argument("--sessions", nargs="+", help="use only these sessions")
    main(**vars(parser.parse_args()))
