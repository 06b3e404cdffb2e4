"""Classification of the referent of a spoken name from its context, with the cues of every language.

A cue is a phrase of one language only, so the language of the text need not be known.
"""

import re
from functools import cache
from typing import NamedTuple

from repere.core.analysis import Referent
from repere.nlp.language_cues import LanguageCues, fold_text, is_title_word, load_language_cues

_PLACEHOLDER = "@"  # for the name
# The first kind with a matching cue determines the referent.
_REFERENTS_BY_CUE_KIND: dict[str, Referent] = {
    "absent": "absent",
    "speaker": "speaker",
    "previous": "previous",
    "next": "next",
    "addressed": "next",
}
_SHARED_MACROS = {
    "sentence_start": r"(?:^|[.?!] )¿?",
    "clause_start": r"(?:^|[.?!,] )",
    "clause_end": r"(?: ?[.,?!]|$)",
    "word": r"[\w'-]+",
    "title": r"(?:(?:<titles>) ){0,2}",
    "person": r"(?:(?:(?:<determiners>) (?:<word> ){0,3})?(?:<roles>),? )?<title>@",
    # `the mayor of Leeds,` or `Leeds mayor`, but not `the lawyer of` or `Ann Lee, who met`
    "apposition": r"(?:(?:<word>,? ){0,9}?<word>, )?"
    r"(?:(?:(?!(?:<relatives>) )<word> ){0,6}?(?!(?:<prepositions>) )<word> )?",
}


class Reference(NamedTuple):
    """The `referent` of a name, and the `cues` of the language that determined it, if any did."""

    referent: Referent
    cues: LanguageCues | None = None


def find_reference(left_context: str, right_context: str) -> Reference:
    """Return the reference of a name that is spoken between `left_context` and `right_context`.

    The default is "absent", since most names are those of people who are not in the show.
    """
    text = f"{_normalize_context(left_context)}{_PLACEHOLDER}{_normalize_context(right_context)}"
    for kind, referent in _REFERENTS_BY_CUE_KIND.items():
        for cues, patterns in _compile_cues():
            for pattern in patterns[kind]:
                if (match := pattern.search(text)) and not (kind == "next" and _is_postponed(match, cues)):
                    return Reference(referent, cues)
    return Reference("absent")


def _is_postponed(match: re.Match[str], cues: LanguageCues) -> bool:
    """Return whether a time adverbial modifies the introduction `match`, rather than another clause.

    It does in "Tomorrow I am joined by @" and "@ joins us tomorrow", but not in "With me is @, who flies to
    Kyiv tomorrow" or "The vote is tomorrow, and @ joins us".
    """
    adverbial, conjunction = rf"\b(?:{cues.postponements})\b", rf"\b(?:{cues.conjunctions}) "
    subordinator = rf"\b(?:{cues.relative_pronouns}|{cues.subordinators})\b"
    text, name_index = match.string, match.string.index(_PLACEHOLDER)
    cue_index = match.end() - len(match[0].lstrip(".?! "))
    before_cue = re.split(r"[.?!]", text[:cue_index])[-1].lstrip()
    before_name, after_name = text[cue_index:name_index], re.split(r"[.?!]", text[name_index:])[0]
    # A fronted adverbial modifies the rest of the sentence, and any other only its own clause.
    is_fronted = re.search(rf"(?:^|[,;:] |{conjunction}){adverbial}", before_cue) is not None
    main_clause_parts = [re.split(conjunction, before_cue)[-1], before_name, after_name]
    return (
        is_fronted
        or any(re.search(adverbial, re.split(subordinator, part)[0]) for part in main_clause_parts)
        or re.search(rf", {adverbial}$", after_name) is not None
    )


@cache
def _compile_cues() -> list[tuple[LanguageCues, dict[str, list[re.Pattern[str]]]]]:
    """Return each language with its compiled cues by kind."""
    return [
        (
            cues,
            {
                kind: [_compile_cue(cue, cues) for cue in getattr(cues, kind)]
                for kind in _REFERENTS_BY_CUE_KIND
            },
        )
        for cues in load_language_cues()
    ]


def _compile_cue(cue: str, cues: LanguageCues) -> re.Pattern[str]:
    macros = {
        **_SHARED_MACROS,
        "titles": "|".join(map(re.escape, [*cues.titles, *cues.lower_case_titles])),
        "roles": cues.roles,
        "determiners": cues.determiners,
        "prepositions": cues.prepositions,
        "relatives": cues.relative_pronouns,
        **cues.macros,
    }
    substitution_count = 1
    while substitution_count:
        cue, substitution_count = re.subn(r"<(\w+)>", lambda match: macros[match[1]], cue)
    return re.compile(cue)


def _normalize_context(text: str) -> str:
    """Return `text` folded, without the placeholder and the periods of titles, which end no sentence."""
    text = re.sub(r"(\S+)\.(?= )", lambda match: match[1] if is_title_word(match[1]) else match[0], text)
    return fold_text(text).replace(_PLACEHOLDER, "").replace("¡", "")
