"""Recognition, with Tesseract's language packages, of the scripts that RapidOCR's recognizer lacks.

RapidOCR reads Latin, Chinese and Japanese. It omits the letters of other scripts, or replaces them with Latin
homoglyphs at full confidence.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from repere.core.names import is_unspaced_script
from repere.nlp.lexicon import Lexicon
from repere.written.ocr.base import OcrResult
from repere.written.ocr.tesseract import TesseractEngine, list_installed_languages

# For each script, the Tesseract code of each ISO 639-1 code.
_LANGUAGES_BY_SCRIPT = {
    "Arabic": {"ar": "ara", "fa": "fas", "ur": "urd"},
    "Armenian": {"hy": "hye"},
    "Bengali": {"bn": "ben"},
    "Cyrillic": {"ru": "rus", "uk": "ukr", "bg": "bul", "sr": "srp", "be": "bel", "mk": "mkd", "kk": "kaz"},
    "Devanagari": {"hi": "hin", "mr": "mar", "ne": "nep"},
    "Georgian": {"ka": "kat"},
    "Greek": {"el": "ell"},
    "Hangul": {"ko": "kor"},
    "Hebrew": {"he": "heb"},
    "Tamil": {"ta": "tam"},
    "Telugu": {"te": "tel"},
    "Thai": {"th": "tha"},
    "Vietnamese": {"vi": "vie"},
}
_SCRIPT_BY_LANGUAGE = {
    language: script for script, codes in _LANGUAGES_BY_SCRIPT.items() for language in codes.values()
}
_LANGUAGE_BY_ISO_CODE = {
    iso_code: language for codes in _LANGUAGES_BY_SCRIPT.values() for iso_code, language in codes.items()
}
_HOMOGLYPHS_BY_SCRIPT = {"Cyrillic": frozenset("ABCEHKMOPTXYacekopxy"), "Greek": frozenset("ABEHIKMNOPTXYZ")}
_GREEK_PATTERN = re.compile("[\u0391-\u03c9]")
_VIETNAMESE_PATTERN = re.compile("[ƠơƯư\u1ea0-\u1ef9]")
# Letters that Vietnamese shares with other languages, and words that have lost their vowel.
_POSSIBLY_VIETNAMESE_PATTERN = re.compile(r"[ĂăĐđ]|\b(?:Th|Ph|Tr|Ng)[cmnpt]?\b")

_load_lexicon = cache(Lexicon.load)

_MIN_ASPECT_RATIO = 2.5  # of a line that is evidence of a script
_MIN_CHARACTERS_PER_HEIGHT = 0.6  # Latin text has about 2; a reading with fewer has omitted letters.
_MIN_LEGIBLE_CONFIDENCE = 0.75
_MIN_HOMOGLYPH_COUNT = 6
_MIN_OMITTED_CHARACTER_COUNT = 4
_MIN_SCRIPT_FRACTION = 0.6  # of the letters of a reading
_MIN_READING_CONFIDENCE = 0.8
_MIN_DETECTION_CONFIDENCE = 0.93
_MIN_DETECTION_CHARACTER_COUNT = 6
_MAX_PROBE_LINE_COUNT = 4  # for each batch and installed language
_MIN_UNREAD_FRACTION = 0.25  # of the overlaid lines, to report a script that was not identified
_MIN_LATIN_LINE_COUNT = 3  # for each illegible line and one more, to accept homoglyphs as Latin


class LineReading(NamedTuple):
    """A line image, RapidOCR's result for it, and whether it is static and low, as a caption is."""

    image: np.ndarray
    result: OcrResult
    is_overlay: bool


def select_languages(codes: Iterable[str]) -> list[str]:
    """Return the Tesseract code of each of `codes`, ISO 639-1 or Tesseract's, that RapidOCR cannot read."""
    languages = (_LANGUAGE_BY_ISO_CODE.get(code, code) for code in codes)
    return [language for language in dict.fromkeys(languages) if language in _SCRIPT_BY_LANGUAGE]


def list_fallback_languages() -> list[str]:
    """Return the installed Tesseract languages that RapidOCR cannot read."""
    return select_languages(list_installed_languages())


class ScriptReader:
    """Corrects RapidOCR's results for the lines of one video.

    The languages of `language_codes` must be installed, or ModelError is raised. `spoken_language` is used if
    it is installed. If neither needs Tesseract, the installed languages are tried on illegible lines.
    """

    def __init__(self, language_codes: Sequence[str] = (), spoken_language: str | None = None) -> None:
        self._engines = {
            language: TesseractEngine([language]) for language in select_languages(language_codes)
        }
        self._expected_scripts = set()
        for language in select_languages([spoken_language or ""]):
            if language in list_installed_languages():
                self._engines[language] = TesseractEngine([language])
            else:
                self._expected_scripts.add(_SCRIPT_BY_LANGUAGE[language])
        self._detects_languages = not self._engines and not language_codes
        self._unread_scripts: set[str] = set()
        self._overlay_count = self._illegible_count = self._latin_count = 0

    @property
    def unread_scripts(self) -> list[str]:
        """The scripts of the overlays so far that had no recognizer; "unknown" if it was not identified."""
        scripts = self._unread_scripts - {_SCRIPT_BY_LANGUAGE[language] for language in self._engines}
        if self._illegible_count > _MIN_UNREAD_FRACTION * self._overlay_count:
            scripts = scripts | self._expected_scripts or {"unknown"}
        return sorted(scripts)

    def correct_results(self, readings: Sequence[LineReading]) -> list[OcrResult | None]:
        """Return the result for each of `readings`, or None if no recognizer can read it."""
        if self._detects_languages:
            self._detect_languages(readings)
        images = [reading.image for reading in readings]
        alternatives = {
            language: engine.recognize_lines(images) for language, engine in self._engines.items()
        }
        replacements = [
            _select_replacement(
                reading, {language: results[index] for language, results in alternatives.items()}
            )
            for index, reading in enumerate(readings)
        ]
        for reading, replacement in zip(readings, replacements, strict=True):
            self._overlay_count += reading.is_overlay
            if replacement is None and reading.is_overlay:
                self._illegible_count += _is_illegible(reading)
                self._latin_count += not _is_doubtful(reading) and reading.result.text.isascii()
        return [
            replacement or self._check_result(reading)
            for reading, replacement in zip(readings, replacements, strict=True)
        ]

    def _detect_languages(self, readings: Sequence[LineReading]) -> None:
        """Add an engine for each installed language that is the best, and confident, on a doubtful line."""
        probes = [
            reading
            for reading in readings
            if reading.is_overlay and (_is_illegible(reading) or _guess_script(reading.result.text))
        ]
        probes = sorted(probes, key=lambda reading: -reading.image.size)[:_MAX_PROBE_LINE_COUNT]
        if not probes:
            return
        scripts = [None if _is_illegible(probe) else _guess_script(probe.result.text) for probe in probes]
        known_scripts = {_SCRIPT_BY_LANGUAGE[language] for language in self._engines}
        best_by_index: dict[int, tuple[float, str]] = {}
        for language in list_fallback_languages():
            script = _SCRIPT_BY_LANGUAGE[language]
            indices = [index for index, guess in enumerate(scripts) if guess in (None, script)]
            if not indices or (script in known_scripts and language not in self._engines):
                continue
            results = TesseractEngine([language]).recognize_lines([probes[index].image for index in indices])
            for index, result in zip(indices, results, strict=True):
                if (
                    result.confidence >= _MIN_DETECTION_CONFIDENCE
                    and _is_in_script(result.text, script)
                    and _count_characters(result.text) >= _MIN_DETECTION_CHARACTER_COUNT
                ):
                    best_by_index[index] = max(
                        best_by_index.get(index, (0, "")), (result.confidence, language)
                    )
        for _, language in best_by_index.values():
            self._engines[language] = TesseractEngine([language])

    def _check_result(self, reading: LineReading) -> OcrResult | None:
        """Return RapidOCR's result, or None if it is a corrupt transcription of another script."""
        text = reading.result.text
        if _is_illegible(reading) and not any(map(str.isalpha, text)):
            return None
        script = _identify_script(text)
        if script is None and (script := _find_homoglyph_script(text)) and self._is_latin(text):
            script = None
        if script is None:
            return reading.result
        if reading.is_overlay:
            self._unread_scripts.add(script)
        return None

    def _is_latin(self, text: str) -> bool:
        """Return whether `text`, which consists of homoglyphs, is Latin by its context or its words."""
        if not self._expected_scripts and self._latin_count >= _MIN_LATIN_LINE_COUNT * (
            self._illegible_count + 1
        ):
            return True
        lexicon = _load_lexicon()
        return any(
            lexicon.is_given_name(word) or lexicon.is_family_name(word) or lexicon.is_common_word(word)
            for word in re.findall(r"\w{3,}", text)
        )


def _select_replacement(reading: LineReading, results_by_language: dict[str, OcrResult]) -> OcrResult | None:
    """Return the best of `results_by_language` that is in its own script and improves on `reading`."""
    min_character_count = _count_characters(reading.result.text) + _MIN_OMITTED_CHARACTER_COUNT
    results = [
        result
        for language, result in results_by_language.items()
        if result.confidence >= _MIN_READING_CONFIDENCE
        and _is_in_script(result.text, _SCRIPT_BY_LANGUAGE[language])
        and (
            language == "vie"
            or _is_doubtful(reading)
            or _count_characters(result.text) >= min_character_count
        )
    ]
    return max(results, key=lambda result: result.confidence, default=None)


def _is_doubtful(reading: LineReading) -> bool:
    text = reading.result.text
    return not text or _is_illegible(reading) or bool(_guess_script(text) or _find_homoglyph_script(text))


def _is_illegible(reading: LineReading) -> bool:
    height, width = reading.image.shape[:2]
    return width >= _MIN_ASPECT_RATIO * height and (
        reading.result.confidence < _MIN_LEGIBLE_CONFIDENCE
        or _count_characters(reading.result.text) < _MIN_CHARACTERS_PER_HEIGHT * width / height
    )


def _count_characters(text: str) -> int:
    """Return the number of letters and digits in `text`. A syllable or an ideograph counts twice."""
    return sum(1 + is_unspaced_script(character) for character in text if character.isalnum())


def _identify_script(text: str) -> str | None:
    """Return the script of `text` if it contains letters of one that RapidOCR reads only in part."""
    if _GREEK_PATTERN.search(text):
        return "Greek"
    return "Vietnamese" if _VIETNAMESE_PATTERN.search(text) else None


def _guess_script(text: str) -> str | None:
    return _identify_script(text) or ("Vietnamese" if _POSSIBLY_VIETNAMESE_PATTERN.search(text) else None)


def _find_homoglyph_script(text: str) -> str | None:
    """Return the script, if any, that has a homoglyph of every letter of `text`."""
    letters = [character for character in text if character.isalpha()]
    if len(letters) < _MIN_HOMOGLYPH_COUNT:
        return None
    return next(
        (script for script, glyphs in _HOMOGLYPHS_BY_SCRIPT.items() if glyphs.issuperset(letters)), None
    )


def _is_in_script(text: str, script: str) -> bool:
    if script == "Vietnamese":
        return _VIETNAMESE_PATTERN.search(text) is not None
    names = [unicodedata.name(character, "") for character in text if character.isalpha()]
    script_count = sum(name.startswith(script.upper()) for name in names)
    return script_count > 1 and script_count >= _MIN_SCRIPT_FRACTION * len(names)
