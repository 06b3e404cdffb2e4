"""Scripts that RapidOCR lacks are read with Tesseract, or are reported and give no text."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from avcore.errors import ModelError
from repere.written.ocr import scripts
from repere.written.ocr.rapidocr import RapidOcrEngine
from repere.written.ocr.scripts import LineReading, ScriptReader, select_languages
from repere.written.ocr.tesseract import list_installed_languages

LATIN_FONT, HANGUL_FONT = "DejaVuSans-Bold.ttf", "NotoSansCJK-Regular.ttc"


@pytest.fixture(scope="module")
def ocr_engine():
    return RapidOcrEngine("cpu")


@pytest.fixture
def no_language_packages(monkeypatch):
    monkeypatch.setattr(scripts, "list_installed_languages", lambda: ("eng",))


def require_language(language):
    if language not in list_installed_languages():
        pytest.skip(f"tesseract-ocr-{language} is not installed")


def draw_line(text, font_name):
    try:
        font = ImageFont.truetype(font_name, 24)
    except OSError:
        pytest.skip(f"the font {font_name} is not installed")
    image = Image.new("RGB", (round(font.getlength(text)) + 10, 34), "navy")
    ImageDraw.Draw(image).text((5, 2), text, "white", font)
    return np.asarray(image)


def read_lines(ocr_engine, reader, texts, font_name=LATIN_FONT):
    images = [draw_line(text, font_name) for text in texts]
    results = ocr_engine.recognize_lines(images)
    readings = [LineReading(image, result, True) for image, result in zip(images, results, strict=True)]
    return [result and result.text for result in reader.correct_results(readings)]


@pytest.mark.parametrize(
    ("language", "texts", "font_name"),
    [
        ("rus", ["ТАМАРА МАКАРОВА", "Марина Соколова", "Anna Moreno"], LATIN_FONT),
        ("ell", ["ΜΑΡΙΑ ΑΝΤΩΝΙΟΥ"], LATIN_FONT),
        ("vie", ["Nguyễn Thị Hồng", "Reporter"], LATIN_FONT),
        ("kor", ["김수민 기자"], HANGUL_FONT),
    ],
)
def test_an_installed_language_is_detected_and_read(ocr_engine, language, texts, font_name):
    require_language(language)
    reader = ScriptReader()
    assert read_lines(ocr_engine, reader, texts, font_name) == texts
    assert reader.unread_scripts == []


@pytest.mark.parametrize("arguments", [{"language_codes": ["ru"]}, {"spoken_language": "ru"}])
def test_a_configured_language_decides_between_homoglyphs(ocr_engine, arguments):
    require_language("rus")
    assert read_lines(ocr_engine, ScriptReader(**arguments), ["ТАМАРА МАКАРОВА"]) == ["ТАМАРА МАКАРОВА"]


@pytest.mark.usefixtures("no_language_packages")
@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("ТАМАРА МАКАРОВА", "Cyrillic"),
        ("ΜΑΡΙΑ ΑΝΤΩΝΙΟΥ", "Greek"),
        ("Nguyễn Thị Hồng", "Vietnamese"),
        ("Марина Соколова", "unknown"),
    ],
)
def test_a_script_without_a_recognizer_gives_no_text_and_is_reported(ocr_engine, text, script):
    reader = ScriptReader()
    assert read_lines(ocr_engine, reader, [text]) == [None]
    assert reader.unread_scripts == [script]


@pytest.mark.usefixtures("no_language_packages")
def test_the_spoken_language_identifies_an_unread_script(ocr_engine):
    reader = ScriptReader(spoken_language="uk")
    read_lines(ocr_engine, reader, ["Марина Соколова"])
    assert reader.unread_scripts == ["Cyrillic"]


def test_a_latin_name_of_homoglyphs_stays_latin(ocr_engine):
    reader = ScriptReader()
    assert read_lines(ocr_engine, reader, ["EMMA COOK"]) == ["EMMA COOK"]
    assert reader.unread_scripts == []


def test_only_languages_that_rapidocr_lacks_are_selected():
    assert select_languages(["fr", "ko", "kor", "ja", "rus"]) == ["kor", "rus"]


def test_a_configured_language_must_be_installed():
    if "tel" in list_installed_languages():
        pytest.skip("tesseract-ocr-tel is installed")
    with pytest.raises(ModelError, match="apt install tesseract-ocr"):
        ScriptReader(["te"])
