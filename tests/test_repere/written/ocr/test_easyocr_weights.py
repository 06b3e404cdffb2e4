"""EasyOCR with its published weights. The tests are skipped without a local copy."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import repere

TEXT_ORIGINS = {"Anna Lambert": (40, 20), "Mayor of Leeds": (40, 90)}
FONT = ImageFont.load_default(28)


@pytest.fixture(scope="module")
def engine():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("REPERE_EBD_OFFLINE", "1")
        try:
            return repere.configure("ocr=easyocr").ocr.build_engine("cpu")
        except repere.ModelError as error:
            if "REPERE_EBD_OFFLINE" not in str(error):
                raise
    pytest.skip("needs EasyOCR's weights: run `repere download ocr=easyocr`, or set EASYOCR_MODULE_PATH")


def test_each_line_of_a_caption_is_located_and_read(engine):
    image = Image.new("RGB", (320, 144), "navy")
    canvas = ImageDraw.Draw(image)
    for text, origin in TEXT_ORIGINS.items():
        canvas.text(origin, text, "white", FONT)
    rgb = np.array(image)
    boxes = sorted(engine.detect_lines(rgb), key=lambda box: box.top)
    expected_boxes = [canvas.textbbox(origin, text, FONT) for text, origin in TEXT_ORIGINS.items()]
    np.testing.assert_allclose(boxes, expected_boxes, atol=12)
    results = engine.recognize_lines([rgb[box.to_slices()] for box in boxes])
    assert [result.text for result in results] == list(TEXT_ORIGINS)
    assert min(result.confidence for result in results) > 0.9


def test_noise_is_not_read_confidently(engine):
    noise = np.random.default_rng(0).integers(0, 256, (40, 200, 3), np.uint8)
    assert engine.detect_lines(noise) == []
    [result] = engine.recognize_lines([noise])
    assert not result.text or result.confidence < 0.7
