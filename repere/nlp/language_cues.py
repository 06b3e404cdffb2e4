"""The titles, roles and introduction cues of each language, from the data files `languages/CODE.yaml`."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import resources

import yaml


@dataclass(frozen=True)
class LanguageCues:
    """The content of one data file. Its text is in lower case, and is matched without diacritics.

    Titles are words, and the other values are regular expressions. In a cue, `@` is the name, and `<KEY>` is
    one of `macros` or of the macros in `repere.spoken.reference_patterns`.

    Attributes:
        code: The language code, which is the stem of the file.
        titles: Honorifics, without a final period.
        roles: Nouns that precede a name, such as `correspondent`.
        determiners: The words that start a role phrase, such as `our`.
        prepositions: A name after one of these is not the person that its noun phrase describes.
        relative_pronouns: A name in a relative clause is not the person who is introduced.
        subordinators: The other words that start a clause about something other than the introduction.
        conjunctions: The words after which a fronted time adverbial may stand.
        postponements: Time adverbials that defer an introduction, such as `tomorrow`.
        absent: Cues that override all others: reported speech, negation and possessives.
        speaker: Cues of a self-introduction.
        previous: Cues that refer to the previous speaker.
        next: Cues that announce the next speaker, unless a postponement modifies them.
        addressed: Cues that address the next speaker, which cannot be postponed.
        lower_case_titles: Honorifics that are given names when capitalised, such as `don`.
        capitalises_nouns: Whether common nouns are capitalised, so that NER mistakes them for names.
        macros: Subexpressions of the cues, by key.
    """

    code: str
    titles: list[str]
    roles: str
    determiners: str
    prepositions: str
    relative_pronouns: str
    subordinators: str
    conjunctions: str
    postponements: str
    absent: list[str]
    speaker: list[str]
    previous: list[str]
    next: list[str]
    addressed: list[str]
    lower_case_titles: list[str] = field(default_factory=list)
    capitalises_nouns: bool = False
    macros: Mapping[str, str] = field(default_factory=dict)


@cache
def load_language_cues() -> tuple[LanguageCues, ...]:
    """Return the cues of every language, in order of language code."""
    paths = sorted((resources.files(__package__) / "languages").iterdir(), key=lambda path: path.name)
    return tuple(
        LanguageCues(path.name.removesuffix(".yaml"), **yaml.safe_load(fold_text(path.read_text("utf-8"))))
        for path in paths
        if path.name.endswith(".yaml")
    )


def fold_text(text: str) -> str:
    """Return `text` in lower case, with straight apostrophes and without diacritics."""
    characters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return "".join(character for character in characters if not unicodedata.combining(character))


def is_title_word(text: str) -> bool:
    """Return whether `text`, with any punctuation, is an honorific in any language."""
    word = text.strip('.,"¿¡«»„“”')
    return fold_text(word) in _collect_titles(word.islower())


def is_role_word(text: str) -> bool:
    """Return whether `text`, without punctuation, is a role noun in any language."""
    return _compile_role_pattern().fullmatch(fold_text(text)) is not None


@cache
def _collect_titles(is_lower_case: bool) -> frozenset[str]:
    return frozenset(
        title
        for cues in load_language_cues()
        for title in [*cues.titles, *(cues.lower_case_titles if is_lower_case else ())]
    )


@cache
def _compile_role_pattern() -> re.Pattern[str]:
    return re.compile("|".join(cues.roles for cues in load_language_cues()))
