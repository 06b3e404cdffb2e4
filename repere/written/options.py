"""The `written.*` and `ocr.*` settings."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from avcore.options import Positive, options

if TYPE_CHECKING:
    from repere.written.ocr.base import OcrEngine
    from repere.written.ocr.scripts import ScriptReader


@options
class WrittenOptions:
    """Settings of text tracking and name extraction."""

    shortest: Positive = 0.6
    """The minimum time, in seconds, for which a line of text must be static to be recognized."""
    ner: str = "dslim/bert-base-NER"
    """The NER model that separates persons from locations and organisations: a hub name or a directory."""


@options
class OcrOptions:
    """The choice of OCR engine."""

    engine: Literal["rapidocr", "easyocr", "tesseract"] = "rapidocr"
    """The library that detects and recognizes text. The paper uses Tesseract."""
    languages: tuple[str, ...] = ()
    """Language codes in the engine's own notation; English if empty.

    For RapidOCR, ISO 639-1 or Tesseract codes: Tesseract reads the scripts of those that RapidOCR lacks.
    """
    positions: Path | None = None
    """A file from `experiment=repere_positions`. Only captions at its name positions are retained."""

    @property
    def model_id(self) -> str:
        """The identifier of the engine in results."""
        return self.engine

    @property
    def learns_positions(self) -> bool:
        """Whether experiments filter captions by trained name positions, as the paper's OCR does (3.3)."""
        return self.engine == "tesseract"

    def get_cache_key(self) -> tuple[str, tuple[str, ...]]:
        """Return the settings that determine the cached captions. `positions` is applied after the cache."""
        return self.engine, self.languages

    def get_script_cache_key(self, spoken_language: str | None) -> tuple[str | None, ...]:
        """Return what determines, besides `languages`, which scripts `create_script_reader` reads."""
        if self.engine != "rapidocr":
            return ()
        from repere.written.ocr.tesseract import list_installed_languages

        return spoken_language, *list_installed_languages()

    def create_script_reader(self, spoken_language: str | None) -> ScriptReader | None:
        """Return a reader, for one video, of the scripts that the engine lacks; None if it needs none."""
        if self.engine != "rapidocr":
            return None
        from repere.written.ocr.scripts import ScriptReader

        return ScriptReader(self.languages, spoken_language)

    def build_engine(self, device: str) -> OcrEngine:
        """Load the engine on `device`, importing only its own library."""
        match self.engine:
            case "rapidocr":
                from repere.written.ocr.rapidocr import RapidOcrEngine

                return RapidOcrEngine(device)
            case "easyocr":
                from repere.written.ocr.easyocr import EasyOcrEngine

                return EasyOcrEngine(self.languages or ["en"], device)
            case "tesseract":
                from repere.written.ocr.tesseract import TesseractEngine

                return TesseractEngine(self.languages or ["eng"])
