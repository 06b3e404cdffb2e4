"""Speed of `repere identify` and of a baseline pipeline: python benchmarks/naming_speed.py [VIDEO...]"""

import argparse
import tempfile
from pathlib import Path

import cv2
import torch
from timing import measure_call_seconds, measure_command
from video_variants import loop_videos, rescale_video

import repere
from avcore.media.decoder import Media
from repere.head.shot_detection import CutDetector
from repere.pipeline.analysis import (
    ANALYSIS_FRAME_RATE_HZ,
    MAX_FRAME_SIDE_PIXELS,
    create_trackers,
    diarize_audio,
    transcribe_speech,
)
from repere.pipeline.cache import AnalysisCache
from repere.pipeline.models import get_model_registry

BASELINE_SCRIPT = Path(__file__).with_name("baseline_pipeline.py")
DEMO_CLIP = Path(repere.__file__).with_name("demo") / "synthetic_news.mp4"


def print_speed(video: Path, method: str, elapsed_seconds: float, memory_gb: float | None = None) -> None:
    """Print `elapsed_seconds` of `method` on `video`, also as a multiple of real time, and `memory_gb`."""
    duration_seconds = Media.open(video).duration_seconds
    print(
        f"{video.name} ({duration_seconds:.0f} s), {method}: {elapsed_seconds:.1f} s, "
        f"{duration_seconds / elapsed_seconds:.2f} x real time"
        + (f", {memory_gb:.2f} GB" if memory_gb else ""),
        flush=True,
    )


def report_identify_command(video: Path) -> None:
    """Print the speed and memory of `repere identify` on `video`, and the size of its HTML report."""
    with tempfile.TemporaryDirectory() as output_directory:
        print_speed(
            video, "command", *measure_command("repere", "identify", video, "--out", output_directory)
        )
        report_path = Path(output_directory, f"{video.stem}.html")
        print(f"  HTML report: {report_path.stat().st_size / 1e6:.1f} MB")


def report_baseline(video: Path, use_twins: bool = False) -> None:
    """Print the speed and memory of the baseline on `video`; `use_twins` selects EasyOCR and FaceNet."""
    method, flags = ("baseline, EasyOCR and FaceNet", ["--twins"]) if use_twins else ("baseline", [])
    print_speed(video, method, *measure_command("python", BASELINE_SCRIPT, video, *flags))


def report_stages(video: Path) -> None:
    """Print the time of each pipeline stage on `video`, alone on one core. The models must be loaded."""
    models, media = get_model_registry(repere.Settings()), Media.open(video)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    cache = AnalysisCache(None, video, models.settings)
    face_tracker, text_tracker = create_trackers(media, models, cache, read_text=True)
    if face_tracker is None or text_tracker is None:
        raise SystemExit(f"{video} has no video stream")
    seconds_by_stage = {"faces": 0.0, "text": 0.0}
    cut_detector = CutDetector()

    def process_frames() -> None:
        for frame in media.iter_frames(ANALYSIS_FRAME_RATE_HZ, MAX_FRAME_SIDE_PIXELS):
            is_cut = cut_detector.detect_cut(frame)
            seconds_by_stage["faces"] += measure_call_seconds(face_tracker.process_frame, frame, is_cut)
            seconds_by_stage["text"] += measure_call_seconds(text_tracker.process_frame, frame)

    seconds_by_stage["video decoding"] = measure_call_seconds(process_frames) - sum(seconds_by_stage.values())
    seconds_by_stage["speakers"] = measure_call_seconds(diarize_audio, media, models, cache)
    speaker_output = diarize_audio(media, models, cache)
    seconds_by_stage["spoken names"] = measure_call_seconds(transcribe_speech, media, models, speaker_output)
    stage_times = (f"{stage} {seconds:.1f}" for stage, seconds in seconds_by_stage.items())
    print("seconds on one core:", ", ".join(stage_times))


def report_looped_videos(videos: list[Path], durations_minutes: list[int]) -> None:
    """Measure the command on `videos` looped to each of `durations_minutes`; the baseline on the shortest."""
    with tempfile.TemporaryDirectory() as directory:
        for minutes in durations_minutes:
            looped_video = loop_videos(videos, Path(directory, f"{minutes}_minutes.mp4"), 60 * minutes)
            report_identify_command(looped_video)
            if minutes == min(durations_minutes):
                report_baseline(looped_video)


def report_videos(videos: list[Path], use_twins: bool, add_variants: bool) -> None:
    """Measure the command and the baseline on each of `videos`, and the API and its stages on the first.

    `use_twins` adds the baseline with EasyOCR and FaceNet. `add_variants` adds 1080p and hand-held variants.
    """
    for video in videos:
        report_identify_command(video)
        report_baseline(video)
        if use_twins:
            report_baseline(video, use_twins=True)
    if add_variants:
        with tempfile.TemporaryDirectory() as directory:
            report_identify_command(rescale_video(videos[0], Path(directory, "1080p.mp4"), 1080))
            handheld_video = rescale_video(videos[0], Path(directory, "handheld.mp4"), 720, is_handheld=True)
            report_identify_command(handheld_video)
    repere.identify(videos[0])  # Loads the models.
    print_speed(videos[0], "Python, models loaded", measure_call_seconds(repere.identify, videos[0]))
    report_stages(videos[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, default=[DEMO_CLIP], help="default: the demo clip")
    parser.add_argument("--twins", action="store_true", help="also run the baseline with EasyOCR and FaceNet")
    parser.add_argument(
        "--harder", action="store_true", help="also run the first video at 1080p, and with camera shake"
    )
    parser.add_argument(
        "--minutes", nargs="+", type=int, help="run only the videos looped to these durations"
    )
    arguments = parser.parse_args()
    if arguments.minutes:
        report_looped_videos(arguments.videos, arguments.minutes)
    else:
        report_videos(arguments.videos, arguments.twins, arguments.harder)
