"""The spelling of a tagged name as in running text."""

import re

from repere.core.names import get_name_key, is_unspaced_script
from repere.written import vocabulary
from repere.written.names.tokens import Token

_NICKNAME_PATTERN = re.compile(r"\([^)]*\)|[\"“«][^\"“”«»]*[\"”»]|(?<!\S)['‘]\w+['’](?=\s)")
_INITIALS_PATTERN = re.compile(r"(?:[^\W\d_]\.-?)+[^\W\d_]?|[^\W\d_]")
# Initials without full stops: `CB`, `AJ`. `ED` and `NG` are names.
_BARE_INITIALS_PATTERN = re.compile(r"(?!NG|MC|ST)[B-DF-HJ-NP-TV-XZ]{2,3}|[A-Z]J")
_WORD_PATTERN = re.compile(r"[^\W\d_]+(?:[-'’`・·][^\W\d_]+)*\.?")
_LOWER_CASE_PARTICLES = {"de", "du", "des", "van", "von", "der", "den", "da", "dos", "bin", "y"}
_MAX_WORD_COUNT = 7


def format_name(tokens: list[Token]) -> str:
    """Return the name that `tokens` spell, or "" if they lack the syntax of a name."""
    text = ""
    for token in tokens:
        is_dropped_space = text[-1:].islower() and token.text[0].isupper()
        follows_abbreviation = text.endswith(".") and len(token.text.rstrip(".")) > 1
        text += " " * (token.follows_space or is_dropped_space or follows_abbreviation) + token.text
    words = _NICKNAME_PATTERN.sub(" ", text).replace("|", " ").split()
    if words and all(map(is_unspaced_script, words)):
        # Korean captions space out the syllables of short names.
        return ("" if all(len(word) == 1 for word in words) else " ").join(words)
    full_words = [word for word in words if not _INITIALS_PATTERN.fullmatch(word)]
    if not full_words or len(words) > _MAX_WORD_COUNT or not all(map(_WORD_PATTERN.fullmatch, full_words)):
        return ""
    if re.search(r"(?i)['’]s$", words[-1]):  # a possessive
        return ""
    if words[-1] in full_words:
        words[-1] = words[-1].rstrip(".")
    return " ".join(_normalize_case(words, index) for index in range(len(words)))


def _normalize_case(words: list[str], index: int) -> str:
    """Return `words[index]` as in running text: `McCall` for `McCALL`, and `de` for an interior `DE`."""
    word, is_last = words[index], index == len(words) - 1
    is_interior = index > 0 and not is_last
    if _INITIALS_PATTERN.fullmatch(word) and not (is_interior and word.islower()):
        return word.upper()
    if not is_last and _BARE_INITIALS_PATTERN.fullmatch(word):
        return word
    if (
        is_interior
        and get_name_key(word) in vocabulary.PARTICLES
        and (word.islower() or (word.isupper() and get_name_key(word) in _LOWER_CASE_PARTICLES))
    ):
        return word.lower()
    if word.islower():
        return word.title()
    word = re.sub(r"^MC(?=[A-Z]{3})", "Mc", word)
    return re.sub(r"[^\W\d_]+", lambda match: _lower_trailing_capitals(match[0]), word)


def _lower_trailing_capitals(letters: str) -> str:
    """Lower the final run of capitals in `letters`, except the first letter of the run."""
    run_index = len(letters)
    while run_index and letters[run_index - 1].isupper():
        run_index -= 1
    # A dotted capital I lowers to an i and a combining dot.
    return letters[: run_index + 1] + letters[run_index + 1 :].lower().replace("\u0307", "")
