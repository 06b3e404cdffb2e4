"""Cheap tests on a line of text, which need no model."""

import re
import unicodedata

from repere.core.names import get_name_key
from repere.written import vocabulary

_MAX_LINE_CHARACTER_COUNT = 200
_MAX_FIELD_WORD_COUNT = 6
_FIELD_SEPARATOR_PATTERN = re.compile(r"[|,;:•·/&(–—]| [-Il] ")


def split_word_keys(text: str) -> list[str]:
    """Return the non-empty name key of each word in `text`."""
    return [key for key in map(get_name_key, re.split(r"[\s/,:;|]+", text)) if key]


def has_role(text: str) -> bool:
    """Return whether a word of `text`, or a part of a hyphenated word, is in the lists of roles."""
    keys = {*split_word_keys(text), *split_word_keys(text.replace("-", " "))}
    return not (keys.isdisjoint(vocabulary.ROLES) and keys.isdisjoint(vocabulary.ROLES_OR_SURNAMES))


def has_name_candidate(line: str) -> bool:
    """Return whether `line` may contain a name: it has a role or a short field, and is no question."""
    line = unicodedata.normalize("NFKC", line).strip()
    if len(line) > _MAX_LINE_CHARACTER_COUNT or line.endswith(("?", "!")):
        return False
    return has_role(line) or any(
        len(field.split()) <= _MAX_FIELD_WORD_COUNT and sum(map(str.isalpha, field)) > 1
        for field in _FIELD_SEPARATOR_PATTERN.split(line)
    )
