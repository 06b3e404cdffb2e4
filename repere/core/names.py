"""Normalisation, validation and comparison of person names."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from rapidfuzz.distance import Levenshtein

from avcore.errors import UserError

_ANONYMOUS_LABEL_PATTERN = re.compile(
    r"(inconnu|unknown|speaker#|head#).*|([mf][st]|s|spk|speaker|head|face|cluster)[_-]?\d+", re.IGNORECASE
)
# Letters that NFKD does not decompose into a base letter and a combining accent.
_TO_BASE_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
# Zero-width joiners and direction marks are not printable, but occur in Persian and Indic names.
_REMOVE_JOINERS = dict.fromkeys(range(0x200C, 0x2010))
_MERGE_HOMOGLYPHS = str.maketrans("1l0", "iio")
# Kana, Han and Hangul, as the content of a regular expression's character class.
UNSPACED_SCRIPT_RANGES = r"\u3005\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
_UNSPACED_SCRIPT_PATTERN = re.compile(f"[{UNSPACED_SCRIPT_RANGES}]+")
_LAST_LATIN_ACCENT = "\u036f"
_CHARACTERS_PER_OCR_ERROR = 7


@lru_cache(maxsize=65_536)
def get_name_key(name: str) -> str:
    """Return `name` without case, accents, spaces or punctuation.

    `Hélène Le Gall` and `Helene_LE_GALL` have the same key.
    """
    characters = unicodedata.normalize("NFKD", name).casefold().translate(_TO_BASE_LETTERS)
    # Only Latin accents are removed: the combining marks of other scripts are vowels, and distinguish names.
    return "".join(
        character
        for character in characters
        if character.isalnum()
        or (character > _LAST_LATIN_ACCENT and unicodedata.category(character)[0] == "M")
    )


def get_word_keys(name: str) -> list[str]:
    """Return the name key of each word of `name`, or `[""]` if it has no words."""
    return [get_name_key(word) for word in name.replace("_", " ").split()] or [""]


def is_unspaced_script(text: str) -> bool:
    """Return whether `text` is in Han, kana or Hangul, in which a full name needs no space."""
    return _UNSPACED_SCRIPT_PATTERN.fullmatch(unicodedata.normalize("NFC", get_name_key(text))) is not None


def is_full_name(name: str) -> bool:
    """Return whether `name` has a given and a family name: two words, or two Han or Hangul characters."""
    if is_unspaced_script(name):
        return len(unicodedata.normalize("NFC", get_name_key(name))) > 1
    return len(get_word_keys(name)) > 1


def get_glyph_key(name: str) -> str:
    """Return the name key of `name` with homoglyphs merged: i, l and 1; o and 0; m and rn."""
    return get_name_key(name).translate(_MERGE_HOMOGLYPHS).replace("rn", "m")


def is_anonymous(label: str) -> bool:
    """Return whether `label` is a placeholder or a cluster label, which is valid within one show only."""
    return _ANONYMOUS_LABEL_PATTERN.fullmatch(label) is not None


def is_valid_name(text: str) -> bool:
    """Return whether `text`, written to a timeline file, would be read back as a person's name."""
    return (
        bool(get_name_key(text))
        and not is_anonymous("_".join(text.split()))
        and " ".join(text.split()).translate(_REMOVE_JOINERS).isprintable()
    )


def to_display_name(name: str) -> str:
    """Return `name` with single spaces between its words. Raise `UserError` if it is not a valid name."""
    if not is_valid_name(name):
        raise UserError(f"{name!r} cannot be a person's name")
    return " ".join(name.replace("_", " ").split())


def is_ocr_variant(first: str, second: str) -> bool:
    """Return whether the edit distance between `first` and `second` is within the OCR error rate."""
    first_key, second_key = get_glyph_key(first), get_glyph_key(second)
    # Keys are decomposed, and a Hangul syllable, which is one glyph, has up to three code points.
    first_key, second_key = (unicodedata.normalize("NFC", key) for key in (first_key, second_key))
    max_edit_count = min(len(first_key), len(second_key)) // _CHARACTERS_PER_OCR_ERROR
    return Levenshtein.distance(first_key, second_key, score_cutoff=max_edit_count) <= max_edit_count


def has_same_glyphs(first: str, second: str) -> bool:
    """Return whether `first` and `second` differ only in case, accents, spacing or homoglyphs."""
    return get_glyph_key(first) == get_glyph_key(second)


def select_best_spelling(seconds_by_spelling: Mapping[str, float]) -> str:
    """Return the spelling in `seconds_by_spelling` whose name key was on screen the longest.

    Among the spellings of that key, an accented spelling is preferred, and then the longest on screen.
    """
    seconds_by_key: dict[str, float] = {}
    for spelling, seconds in seconds_by_spelling.items():
        name_key = get_name_key(spelling)
        seconds_by_key[name_key] = seconds_by_key.get(name_key, 0.0) + seconds
    return max(
        seconds_by_spelling,
        key=lambda spelling: (
            seconds_by_key[get_name_key(spelling)],
            not spelling.isascii(),
            seconds_by_spelling[spelling],
        ),
    )
