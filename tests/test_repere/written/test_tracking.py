"""Text that is drawn on a moving background is detected, timed and recognized."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from avcore.media.frame import VideoFrame
from repere.core.geometry import Box
from repere.written.ocr.base import OcrResult
from repere.written.ocr.rapidocr import RapidOcrEngine
from repere.written.overlay.appearance import estimate_drift, split_stacked_lines
from repere.written.tracking import TextTracker, select_consensus

BACKGROUND = cv2.resize(np.random.default_rng(0).integers(0, 150, (12, 60, 3), np.uint8), (1800, 360))


@pytest.fixture(scope="module")
def ocr_engine():
    return RapidOcrEngine("cpu")


def track_overlays(ocr_engine, get_overlays, duration_seconds=6):
    """Return the text and span of each line tracked in frames that show `get_overlays(time_seconds)`."""
    tracker = TextTracker(ocr_engine, min_duration_seconds=0.6, is_candidate=lambda text: True)
    for time_seconds in np.arange(0, duration_seconds, 0.08):
        image = Image.fromarray(np.roll(BACKGROUND, round(60 * time_seconds), axis=1)[:, :640])
        for text, left, top in get_overlays(time_seconds):
            ImageDraw.Draw(image).text((left, top), text, "white", ImageFont.load_default(24))
        tracker.process_frame(VideoFrame(time_seconds, np.asarray(image)))
    return [
        (line.text, pytest.approx(list(line.span), abs=0.25)) for line in tracker.finish(duration_seconds)
    ]


def test_consecutive_names_at_one_position_are_separate_lines(ocr_engine):
    def get_overlays(time_seconds):
        name = "Anna Lambert" if time_seconds < 3 else "Anna Ferrand"
        return [(name, 50, 290)] if 1 <= time_seconds < 5 else []

    assert track_overlays(ocr_engine, get_overlays) == [("Anna Lambert", [1, 3]), ("Anna Ferrand", [3, 5])]


@pytest.mark.parametrize("pixels_per_second", [15, 120])
def test_a_scrolling_ticker_is_not_tracked(ocr_engine, pixels_per_second):
    def get_overlays(time_seconds):
        return [("Peter Novak        Maria Lopez        " * 4, -pixels_per_second * time_seconds, 320)]

    assert track_overlays(ocr_engine, get_overlays) == []


def test_a_name_that_is_typed_out_is_one_complete_line(ocr_engine):
    def get_overlays(time_seconds):
        return [("Christopher Wellington"[: int(12 * time_seconds)], 50, 290)]

    assert [text for text, _ in track_overlays(ocr_engine, get_overlays)] == ["Christopher Wellington"]


def test_the_consensus_prefers_the_majority_to_a_confident_error():
    results = [OcrResult("Ann Lee", 0.9), OcrResult("Ann Lec", 0.99), OcrResult("Ann Lee", 0.8)]
    assert select_consensus(results).text == "Ann Lee"


def test_a_running_timecode_does_not_interrupt_the_name_beside_it(ocr_engine):
    def get_overlays(time_seconds):
        timecode = f"10:00:{int(time_seconds):02}:{int(25 * time_seconds) % 25:02}"
        return [("Nora Whitfield", 50, 290), (timecode, 220, 290)]

    assert track_overlays(ocr_engine, get_overlays, duration_seconds=3) == [("Nora Whitfield", [0, 3])]


@pytest.mark.parametrize("step_pixels", [0, 0.5])
def test_drift_is_the_displacement_between_samples(step_pixels):
    image = Image.new("L", (200, 36))
    ImageDraw.Draw(image).text((10, 4), "Nora Whitfield", 255, ImageFont.load_default(24))
    translations = [np.float32([[1, 0, index * step_pixels], [0, 1, 0]]) for index in range(4)]
    samples = [cv2.warpAffine(np.asarray(image), translation, image.size) for translation in translations]
    assert estimate_drift(samples) == pytest.approx(step_pixels, abs=0.15)


@pytest.mark.parametrize(("texts", "box_count"), [(["KIM SLATER", "EQUALITY"], 2), (["ÉMILE ÖZTÜRK"], 1)])
def test_a_box_around_two_lines_is_split(texts, box_count):
    image = Image.new("L", (180, 8 + 26 * len(texts)))
    for index, text in enumerate(texts):
        ImageDraw.Draw(image).text((5, 3 + 26 * index), text, 255, ImageFont.load_default(24))
    assert len(split_stacked_lines(np.asarray(image), Box(0, 0, *image.size))) == box_count
