"""The interface of an OCR engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from repere.core.geometry import Box

_MIN_LINE_HEIGHT_PIXELS = 4


@dataclass(frozen=True)
class OcrResult:
    """The recognized text of one line, with a confidence from 0 to 1."""

    text: str
    confidence: float


class OcrEngine(Protocol):
    """A text detector and a text recognizer."""

    def detect_lines(self, rgb: np.ndarray) -> list[Box]:
        """Return the boxes, in pixels, of the horizontal text lines in `rgb`, of shape (height, width, 3)."""

    def recognize_lines(self, line_images: Sequence[np.ndarray]) -> list[OcrResult]:
        """Return a result for each of `line_images`, which are RGB crops of one line each."""


def has_line_shape(box: Box) -> bool:
    """Return whether `box`, in pixels, is wider than it is tall and tall enough to be legible."""
    return box.width > box.height > _MIN_LINE_HEIGHT_PIXELS
