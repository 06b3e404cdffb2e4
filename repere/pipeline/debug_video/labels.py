"""Rasterisation of text labels, in any script for which a font is installed."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from matplotlib import get_data_path
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

from avcore.escaping import escape_control_characters
from repere.pipeline.debug_video.overlays import Colour

_DEFAULT_FONT_PATH = str(Path(get_data_path()) / "fonts/ttf/DejaVuSans.ttf")
_MAX_LINE_CHARACTERS = 90
_PADDING_PIXELS = 2


@lru_cache(maxsize=1024)
def render_label(lines: tuple[str, ...], colour: Colour, size_pixels: int) -> np.ndarray:
    """Return `lines` in `colour` on black, as a read-only (height, width, 3) uint8 image."""
    texts = [escape_control_characters(line[:_MAX_LINE_CHARACTERS]) for line in lines]
    fonts = [_load_font(_select_font_path(text), size_pixels) for text in texts]
    line_height = round(1.25 * size_pixels)
    width = max(round(font.getlength(text)) for font, text in zip(fonts, texts, strict=True))
    image = Image.new("RGB", (width + 2 * _PADDING_PIXELS, len(texts) * line_height))
    draw = ImageDraw.Draw(image)
    for index, (font, text) in enumerate(zip(fonts, texts, strict=True)):
        draw.text((_PADDING_PIXELS, index * line_height + size_pixels), text, colour, font, anchor="ls")
    return np.asarray(image)


def _select_font_path(text: str) -> str:
    """Return the font that has the most characters of `text`, among those that have its non-Latin ones."""
    paths = dict.fromkeys([_DEFAULT_FONT_PATH, *map(_find_font_path, text)])
    return max(paths, key=lambda path: sum(_has_glyph(path, character) for character in text))


@cache
def _find_font_path(character: str) -> str:
    if _has_glyph(_DEFAULT_FONT_PATH, character):
        return _DEFAULT_FONT_PATH
    return next((path for path in _list_system_fonts() if _has_glyph(path, character)), _DEFAULT_FONT_PATH)


@cache
def _list_system_fonts() -> list[str]:
    from matplotlib.font_manager import findSystemFonts  # slow to import

    return sorted(findSystemFonts(), key=lambda path: ("Regular" not in path, path))


def _has_glyph(font_path: str, character: str) -> bool:
    font = _open_character_map(font_path)
    return font is not None and font.get_char_index(ord(character)) > 0


@lru_cache(maxsize=16)
def _open_character_map(font_path: str) -> FT2Font | None:
    """Return None for a damaged font, or a bitmap font, which has only fixed sizes."""
    try:
        font = FT2Font(font_path)
    except OSError, RuntimeError:
        return None
    return font if font.scalable else None


@cache
def _load_font(font_path: str, size_pixels: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_path, size_pixels)
