"""Text detection and recognition with RapidOCR's PP-OCRv6 models."""

import logging
import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from rapidocr import EngineType, LangRec
from rapidocr.ch_ppocr_det import TextDetector
from rapidocr.ch_ppocr_rec import TextRecInput, TextRecognizer

from avcore.models.hub import get_installed_file
from avcore.models.onnx_session import create_session
from repere.core.geometry import Box
from repere.written.ocr.base import OcrResult, has_line_shape

_MAX_SKEW_RADIANS = math.radians(4)  # Overlaid text is horizontal; a more skewed line is scene text.
_DETECTOR_STRIDE_PIXELS = 32


class _AttributeDict(dict[str, Any]):
    """A RapidOCR configuration, which the library reads both by key and by attribute."""

    def __getattr__(self, key: str) -> Any:
        return self.get(key)


class RapidOcrEngine:
    """An `OcrEngine` that runs the ONNX models of the `rapidocr` package on `device`."""

    def __init__(self, device: str) -> None:
        logging.getLogger("RapidOCR").setLevel(logging.ERROR)
        self._detector = TextDetector(
            _build_config("det", device, limit_type="min", limit_side_len=32, unclip_ratio=1.6)
        )
        # Lines are padded to the width in `rec_img_shape`, so a small width is faster on short names.
        self._recognizer = TextRecognizer(
            _build_config("rec", device, lang_type=LangRec.CH, rec_batch_num=1, rec_img_shape=[3, 48, 96])
        )

    def detect_lines(self, rgb: np.ndarray) -> list[Box]:
        """Return the boxes, in pixels, of the horizontal text lines in `rgb`."""
        height, width = rgb.shape[:2]
        # Padding to a multiple of the stride preserves the glyphs' aspect ratio, which resizing would not.
        padded_rgb = cv2.copyMakeBorder(
            rgb,
            0,
            -height % _DETECTOR_STRIDE_PIXELS,
            0,
            -width % _DETECTOR_STRIDE_PIXELS,
            cv2.BORDER_CONSTANT,
        )
        quadrilaterals = self._detector(cv2.cvtColor(padded_rgb, cv2.COLOR_RGB2BGR)).boxes  # (lines, 4, 2)
        boxes = []
        for corners in [] if quadrilaterals is None else quadrilaterals:
            delta_x, delta_y = corners[1] - corners[0]
            box = Box(
                *map(float, corners.min(axis=0)),
                *map(float, np.minimum(corners.max(axis=0), [width, height])),
            )
            if abs(math.atan2(delta_y, delta_x)) <= _MAX_SKEW_RADIANS and has_line_shape(box):
                boxes.append(box)
        return boxes

    def recognize_lines(self, line_images: Sequence[np.ndarray]) -> list[OcrResult]:
        """Return a result for each of `line_images`, which are RGB crops of one line each."""
        if not line_images:
            return []
        bgr_images = [cv2.cvtColor(image, cv2.COLOR_RGB2BGR) for image in line_images]
        output = self._recognizer(TextRecInput(img=bgr_images))
        return [
            OcrResult(text.strip(), float(score))
            for text, score in zip(output.txts, output.scores, strict=True)
        ]


def _build_config(task: str, device: str, **settings: Any) -> _AttributeDict:
    model_path = get_installed_file("rapidocr", f"rapidocr/models/PP-OCRv6_{task}_small.onnx")
    return _AttributeDict(
        engine_type=EngineType.ONNXRUNTIME, session=create_session(model_path, device), **settings
    )
