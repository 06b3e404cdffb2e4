"""Mutual correction of a damaged caption and a misheard name.

OCR of small text drops letters, and ASR keeps the sounds but not the spelling. So `VLECASTRO` and "Valerie
Koster" give Valerie Castro, which neither has alone.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from jellyfish import metaphone
from pyannote.core import Segment
from rapidfuzz.distance import Indel

from repere.core.analysis import Analysis, Caption, Mention, build_spoken_timeline, build_written_timeline
from repere.core.names import get_name_key, is_full_name
from repere.nlp.lexicon import load_name_keys

_MAX_MENTION_GAP_SECONDS = 60.0  # between a damaged caption and the mention that repairs it
_MIN_READING_LENGTH = 6
_MIN_WORD_LENGTH = 2
_MIN_READ_FRACTION = 0.6  # of the letters of the repaired name
_MAX_RESTORED_LETTER_COUNT = 2  # in a word that only the name lists complete
_MIN_PHONETIC_CODE_LENGTH = 3  # A shorter code matches too many names.
_REPAIRED_CONFIDENCE = 0.9
_MIN_CONTRADICTION_SIMILARITY = 0.5
# The factors on the probability of a heard name, if a damaged caption on the person has another spelling of
# it, or has unrelated text.
_RESPELLING_FACTOR, _UNRELATED_FACTOR = 0.5, 0.8


def repair_damaged_captions(analysis: Analysis) -> Analysis:
    """Return `analysis` with each damaged caption that one spoken name repairs moved to its `captions`.

    The mentions of that name take the repaired spelling.
    """
    mentions = [mention for mention in analysis.mentions if is_full_name(mention.name)]
    repaired_captions, damaged_captions = [], []
    spellings: dict[str, str] = {}
    for caption in analysis.damaged_captions:
        repairs = _find_repairs(caption, mentions)
        if len(set(map(get_name_key, repairs.values()))) == 1:
            name = min(repairs.values())
            repaired_captions.append(
                replace(caption, names=(name,), ocr_confidence=1.0, confidence=_REPAIRED_CONFIDENCE)
            )
            spellings |= dict.fromkeys(repairs, name)
        else:
            damaged_captions.append(caption)
    if not repaired_captions:
        return analysis
    captions = sorted([*analysis.captions, *repaired_captions], key=lambda caption: caption.span)
    mentions = [
        replace(mention, name=spellings.get(mention.name, mention.name)) for mention in analysis.mentions
    ]
    return replace(
        analysis,
        captions=captions,
        written=build_written_timeline(captions),
        damaged_captions=damaged_captions,
        mentions=mentions,
        spoken=build_spoken_timeline(mentions),
    )


def repair_name(reading: str, spoken_name: str) -> str | None:
    """Return the name of which `reading` is an OCR error and `spoken_name` an ASR error; None if unknown."""
    reading_key, spoken_words = get_name_key(reading), spoken_name.split()
    if len(reading_key) < _MIN_READING_LENGTH or len(spoken_words) < 2:
        return None
    given_name, family_name = spoken_words[0], " ".join(spoken_words[1:])
    names = set()
    for index in range(_MIN_WORD_LENGTH, len(reading_key) - _MIN_WORD_LENGTH + 1):
        first, last = (
            _repair_word(reading_key[:index], given_name),
            _repair_word(reading_key[index:], family_name),
        )
        # One word must be as it was heard, or the two sources share too little.
        if first and last and (first == given_name or last == family_name):
            names.add(f"{first} {last}")
    names = {name for name in names if len(reading_key) >= _MIN_READ_FRACTION * len(get_name_key(name))}
    if spoken_name in names:
        return spoken_name
    return names.pop() if len(names) == 1 else None


def compute_contradiction_factor(
    spoken_name: str, spans: Sequence[Segment], damaged_captions: Sequence[Caption]
) -> float:
    """Return the factor on the probability of `spoken_name`, for a person who speaks during `spans`.

    It is 1 unless one of `damaged_captions` lies mostly in `spans`, and is not a reading of that name.
    """
    factor, name_key = 1.0, get_name_key(spoken_name)
    for caption in damaged_captions:
        if sum((span & caption.span).duration for span in spans) > caption.span.duration / 2:
            reading_key = get_name_key(caption.names[0])
            if not _is_subsequence(reading_key, name_key):
                is_similar = (
                    Indel.normalized_similarity(reading_key, name_key) >= _MIN_CONTRADICTION_SIMILARITY
                )
                factor = min(factor, _RESPELLING_FACTOR if is_similar else _UNRELATED_FACTOR)
    return factor


def _find_repairs(caption: Caption, mentions: Sequence[Mention]) -> dict[str, str]:
    """Return the repaired name of `caption` by each spoken name near it that gives one."""
    window = Segment(
        caption.span.start - _MAX_MENTION_GAP_SECONDS, caption.span.end + _MAX_MENTION_GAP_SECONDS
    )
    spoken_names = {mention.name for mention in mentions if mention.span.intersects(window)}
    return {
        spoken_name: name
        for spoken_name in spoken_names
        if (name := repair_name(caption.names[0], spoken_name))
    }


def _repair_word(reading_key: str, spoken_word: str) -> str | None:
    """Return `spoken_word` if `reading_key` omits letters of it, or a listed name that sounds like it."""
    spoken_key = get_name_key(spoken_word)
    if _is_subsequence(reading_key, spoken_key):
        return spoken_word
    if len(phonetic_code := metaphone(spoken_key)) < _MIN_PHONETIC_CODE_LENGTH:
        return None
    listed_keys = _index_names_by_sound().get(phonetic_code, set())
    if reading_key in listed_keys:
        return reading_key.capitalize()
    completions = [
        key
        for key in listed_keys
        if key[0] == reading_key[0]
        and len(key) - len(reading_key) <= _MAX_RESTORED_LETTER_COUNT
        and _is_subsequence(reading_key, key)
    ]
    return completions[0].capitalize() if len(completions) == 1 else None


@cache
def _index_names_by_sound() -> dict[str, set[str]]:
    keys_by_code: dict[str, set[str]] = {}
    for name_keys in load_name_keys():
        for key in name_keys:
            keys_by_code.setdefault(metaphone(key), set()).add(key)
    return keys_by_code


def _is_subsequence(short_key: str, long_key: str) -> bool:
    characters = iter(long_key)
    return all(character in characters for character in short_key)
