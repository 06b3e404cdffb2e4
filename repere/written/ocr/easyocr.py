"""Text detection and recognition with EasyOCR's CRAFT and CRNN models."""

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from avcore.errors import ModelError
from avcore.models.hub import ModelFile, fetch_model_file, import_optional
from repere.core.geometry import Box
from repere.written.ocr.base import OcrResult, has_line_shape


class EasyOcrEngine:
    """An `OcrEngine` that runs EasyOCR on `device` for `languages`, given as EasyOCR's codes."""

    def __init__(self, languages: Sequence[str], device: str) -> None:
        create_reader = partial(
            import_optional("easyocr").Reader,
            list(languages),
            gpu=device != "cpu" and device,
            download_enabled=False,
            detector=False,
            verbose=False,
            quantize=False,
        )
        try:
            # EasyOCR derives the alphabet from the languages, and the alphabet identifies the recognizer.
            alphabet = create_reader(recognizer=False).character
        except ValueError as error:
            raise ModelError(f"ocr.languages: {error}") from error
        config = import_optional("easyocr.config")
        recognizer_specs = [
            *config.recognition_models["gen2"].values(),
            *config.recognition_models["gen1"].values(),
        ]
        recognizer_spec = next(spec for spec in recognizer_specs if spec["characters"] == alphabet)
        library_directory = Path(config.MODULE_PATH) / "model"
        self._reader = create_reader(
            model_storage_directory=_fetch_weights(recognizer_spec, library_directory)
        )
        # The detector is loaded separately, since its weights may be in another directory.
        self._reader.model_storage_directory = _fetch_weights(
            config.detection_models["craft"], library_directory
        )
        self._reader.setDetector("craft")

    def detect_lines(self, rgb: np.ndarray) -> list[Box]:
        """Return the boxes, in pixels, of the horizontal text lines in `rgb`."""
        [horizontal_boxes], _ = self._reader.detect(rgb, width_ths=0.8)
        height, width = rgb.shape[:2]
        boxes = [
            Box(*map(float, np.clip([left, top, right, bottom], 0, [width, height] * 2)))
            for left, right, top, bottom in horizontal_boxes
        ]
        return [box for box in boxes if has_line_shape(box)]

    def recognize_lines(self, line_images: Sequence[np.ndarray]) -> list[OcrResult]:
        """Return a result for each of `line_images`, which are RGB crops of one line each."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*pin_memory")
            outputs = [
                self._reader.recognize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)) for image in line_images
            ]
        # EasyOCR's score is the product of the character probabilities to the power 2 / sqrt(length). The
        # confidence is their geometric mean.
        return [
            OcrResult(text.strip(), float(score ** (0.5 / max(1, len(text)) ** 0.5)))
            for [(_, text, score)] in outputs
        ]


def _fetch_weights(spec: Mapping[str, str], library_directory: Path) -> str:
    """Fetch the model of `spec`, an entry of EasyOCR's configuration, and return its directory."""
    model_file = ModelFile(spec["filename"], spec["url"], f"md5:{spec['md5sum']}", is_zipped=True)
    return str(fetch_model_file(model_file, library_directory).parent)
