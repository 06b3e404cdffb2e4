"""The paper's video OCR (3.3): coarse-to-fine text detection on edges, and recognition with Tesseract."""

import csv
import os
import re
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from avcore.errors import ModelError
from repere.core.geometry import Box
from repere.written.ocr.base import OcrResult

_MIN_SOBEL_RESPONSE = 160  # A step from black to white gives 1020.
_MAX_GLYPH_GAP_PIXELS = 17
_MIN_X_HEIGHT_PIXELS = 7
_MAX_X_HEIGHT_PIXELS = 70
_RECOGNITION_HEIGHT_PIXELS = 48
_RECOGNITION_PADDING_PIXELS = 8
_SYLLABIC_LANGUAGES = frozenset({"chi_sim", "chi_tra", "jpn", "kor", "tha"})
_SPACED_SYLLABLES_PATTERN = re.compile(r"^[가-힣](?: [가-힣]){1,3}(?!\w)")  # a letter-spaced Korean name


@cache
def list_installed_languages() -> tuple[str, ...]:
    """Return the codes of Tesseract's installed languages; none if Tesseract is not installed."""
    try:
        return tuple(_run_tesseract(["--list-langs"]).splitlines()[1:])
    except ModelError:
        return ()


class TesseractEngine:
    """An `OcrEngine` that runs the `tesseract` program for `languages`, given as Tesseract's codes."""

    def __init__(self, languages: Sequence[str]) -> None:
        if missing := sorted(set(languages) - set(_run_tesseract(["--list-langs"]).split())):
            raise ModelError(f"Tesseract lacks {missing[0]}: run `apt install tesseract-ocr-{missing[0]}`")
        self._language_argument = "+".join(languages)
        self._is_syllabic = not _SYLLABIC_LANGUAGES.isdisjoint(languages)

    def detect_lines(self, rgb: np.ndarray) -> list[Box]:
        """Return the boxes, in pixels, of the horizontal text lines in `rgb`."""
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        edges = (np.abs(cv2.Sobel(grey, cv2.CV_16S, 1, 0)) > _MIN_SOBEL_RESPONSE).astype(np.uint8)
        # Long vertical edges are the borders of banners.
        edges -= cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones((_MAX_X_HEIGHT_PIXELS // 2, 1)))
        coarse_mask = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((1, _MAX_GLYPH_GAP_PIXELS)))
        coarse_mask = cv2.morphologyEx(coarse_mask, cv2.MORPH_OPEN, np.ones((3, _MAX_GLYPH_GAP_PIXELS)))
        boxes = []
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(coarse_mask)[2][1:].tolist():
            # Fine stage: a run of rows with a high edge density is a line without ascenders and descenders.
            row_densities = edges[top : top + height, left : left + width].mean(1)
            is_dense = row_densities > max(0.15, 0.4 * row_densities.max())
            transitions = np.diff(is_dense, prepend=False, append=False)
            for start_row, end_row in np.flatnonzero(transitions).reshape(-1, 2).tolist():
                x_height = end_row - start_row
                if _MIN_X_HEIGHT_PIXELS <= x_height <= min(_MAX_X_HEIGHT_PIXELS, width / 2):
                    box = Box(left, top + start_row, left + width, top + end_row)
                    box = box.expand(0.4 * x_height, 0.45 * x_height)
                    boxes.append(Box(*map(float, np.clip(box, 0, grey.shape[::-1] * 2))))
        return boxes

    def recognize_lines(self, line_images: Sequence[np.ndarray]) -> list[OcrResult]:
        """Return a result for each of `line_images`, which one process reads as the pages of a TIFF file."""
        if not line_images:
            return []
        tiff = cv2.imencodemulti(".tiff", [_normalize_line_image(image) for image in line_images])[
            1
        ].tobytes()
        tsv, page_texts = self._recognize_pages(tiff)
        words_by_line: list[list[OcrResult]] = [[] for _ in line_images]
        for row in csv.DictReader(tsv.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["text"].strip():
                # Tesseract gives a word the confidence of its worst character. The root keeps one uncertain
                # accent from rejecting a name.
                confidence = (max(0, float(row["conf"])) / 100) ** (1 / len(row["text"]) ** 0.5)
                words_by_line[int(row["page_num"]) - 1].append(OcrResult(row["text"], confidence))
        return [
            OcrResult(
                page_texts[index] if page_texts and words else " ".join(word.text for word in words),
                float(np.mean([word.confidence for word in words] or 0)),
            )
            for index, words in enumerate(words_by_line)
        ]

    def _recognize_pages(self, tiff: bytes) -> tuple[str, list[str]]:
        """Return the TSV output for `tiff` and, for syllabic scripts, the text of each page.

        In those scripts the TSV output has a row for each syllable, so it lacks the spaces between words.
        """
        arguments = ["-l", self._language_argument, "--psm", "7"]
        if not self._is_syllabic:
            return _run_tesseract(["stdin", "stdout", *arguments, "tsv"], tiff), []
        with TemporaryDirectory() as directory:
            stem = Path(directory, "lines")
            _run_tesseract(
                ["stdin", str(stem), *arguments, "-c", "preserve_interword_spaces=1", "tsv", "txt"], tiff
            )
            tsv, text = (stem.with_suffix(suffix).read_text("utf-8") for suffix in (".tsv", ".txt"))
        return tsv, [
            _SPACED_SYLLABLES_PATTERN.sub(lambda match: match[0].replace(" ", ""), " ".join(page.split()))
            for page in text.split("\f")
        ]


def _normalize_line_image(rgb: np.ndarray) -> np.ndarray:
    """Return `rgb` as dark text on a light background, at the recognition height and padded."""
    scale = _RECOGNITION_HEIGHT_PIXELS / len(rgb)
    grey = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), None, None, scale, scale, cv2.INTER_CUBIC)
    grey = 255 - grey if np.median(grey) < grey.mean() else grey
    return np.pad(grey, _RECOGNITION_PADDING_PIXELS, constant_values=int(np.median(grey)))


def _run_tesseract(arguments: list[str], stdin: bytes = b"") -> str:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # More threads are slower on a single line.
    try:
        process = subprocess.run(["tesseract", *arguments], input=stdin, capture_output=True, env=environment)
    except FileNotFoundError as error:
        raise ModelError("Tesseract is not installed: run `apt install tesseract-ocr`") from error
    if process.returncode:
        raise ModelError(f"Tesseract failed: {process.stderr.decode(errors='replace').strip()[-200:]}")
    return process.stdout.decode()
