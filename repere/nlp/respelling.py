"""The test of whether a spoken name may take a similar known spelling without evidence of the person."""

import re

from jellyfish import metaphone

from repere.core.names import get_word_keys
from repere.nlp.lexicon import load_name_keys

# One edit of a shorter word is often another real name, which the name lists may lack.
_MIN_IMPLAUSIBLE_WORD_LENGTH = 6
# Spellings of one sound, applied in order. Unlike Metaphone they keep the vowels, which distinguish Mario
# from Maria and Jon from Joan.
_HOMOPHONE_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"^mc", "mac"),
        (r"^steph(?=[ae]n$)", "stev"),
        (r"ph", "f"),
        (r"chr", "kr"),
        (r"sch", "sh"),
        (r"c(?=[eiy])|z", "s"),
        (r"q[uv]|kv", "kw"),
        (r"ck|c(?!h)|q", "k"),
        (r"x", "ks"),
        (r"dt$", "t"),
        (r"(?<=[aeiouwt])h(?![aeiouy])|(?<=[wt])h", ""),
        (r"(?:ie|ey|ee)$|y", "i"),
        (r"ee|ie(?=[^aeiou]{2})", "i"),
        (r"(?<=[ao])w(?![aeiou])", "u"),
        (r"(?:(?<=^ann)|(?<=[^aeiou][kpd])|(?<=[aeiou]{2}[^aeiou]))e$", ""),
        (r"(?<=..)sen$", "son"),
        (r"(.)\1", r"\1"),
    ]
]


def are_homophones(first_name: str, second_name: str) -> bool:
    """Return whether `first_name` and `second_name` are pronounced alike, so ASR cannot distinguish them."""
    first_key, second_key = (
        "".join(map(_get_homophone_key, get_word_keys(name))) for name in (first_name, second_name)
    )
    return first_key == second_key


def is_evident_misrecognition(spoken_name: str, known_name: str) -> bool:
    """Return whether `spoken_name` is unlikely to be the name of anyone but the similar `known_name`.

    Every word must be a homophone of its counterpart, or implausible as a name. The lists lack many real
    family names, so an unlisted one must also have the consonants of its counterpart.
    """
    if are_homophones(spoken_name, known_name):
        return True
    spoken_words, known_words = get_word_keys(spoken_name), get_word_keys(known_name)
    if len(spoken_words) != len(known_words):
        return any(map(_is_implausible, spoken_words)) and _have_same_consonants(
            "".join(spoken_words), "".join(known_words)
        )
    return all(
        are_homophones(spoken_word, known_word)
        or (_is_implausible(spoken_word) and (index == 0 or _have_same_consonants(spoken_word, known_word)))
        for index, (spoken_word, known_word) in enumerate(zip(spoken_words, known_words, strict=True))
    )


def _get_homophone_key(word_key: str) -> str:
    for pattern, replacement in _HOMOPHONE_RULES:
        word_key = pattern.sub(replacement, word_key)
    return word_key


def _is_implausible(word_key: str) -> bool:
    """The name lists cover the Latin script only."""
    return (
        len(word_key) >= _MIN_IMPLAUSIBLE_WORD_LENGTH
        and word_key.isascii()
        and not any(word_key in name_keys for name_keys in load_name_keys())
    )


def _have_same_consonants(first_key: str, second_key: str) -> bool:
    """An r before a consonant is ignored, since it is silent in non-rhotic accents."""
    first_code, second_code = (
        metaphone(re.sub(r"r(?![aeiouy])", "", key)) for key in (first_key, second_key)
    )
    return first_code == second_code
