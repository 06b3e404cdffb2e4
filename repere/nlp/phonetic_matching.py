"""Correction of ASR errors in names, by phonetic matching against captioned and known names."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache
from itertools import chain

from jellyfish import metaphone
from rapidfuzz import process
from rapidfuzz.distance import Indel

from repere.core.analysis import Analysis, build_spoken_timeline
from repere.core.identity import Identity
from repere.core.names import get_name_key, get_word_keys, is_full_name
from repere.nlp.respelling import are_homophones, is_evident_misrecognition

# Candidates are shortlisted by spelling before they are scored phonetically.
_SHORTLIST_SIZE = 8
_MIN_SHORTLIST_SIMILARITY = 0.5
_MIN_FULL_NAME_SIMILARITY = 0.74
_MIN_WORD_SIMILARITY = 0.5  # of the first words, and of the last words after the penalty
_LAST_WORD_PENALTY = 0.1
# A full-name similarity that skips the per-word test, for names that the ASR split at other word boundaries.
_CONCLUSIVE_FULL_NAME_SIMILARITY = 0.86
_MIN_SIMILARITY_MARGIN = 0.04  # of the best candidate over the second best
_SPOKEN_EVIDENCE_KINDS = ("says", "announced", "thanked")


class PhoneticIndex:
    """Phonetic look-up among `names`. Single-word names are not indexed."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names_by_key = {get_name_key(name): name for name in sorted(names) if is_full_name(name)}
        self._keys = list(self._names_by_key)

    def __contains__(self, name: str) -> bool:
        return get_name_key(name) in self._names_by_key

    def find_nearest(self, spoken_name: str) -> str | None:
        """Return the indexed name that matches `spoken_name`, or None if there is no unambiguous match."""
        spoken_key = get_name_key(spoken_name)
        if spoken_key in self._names_by_key:
            return self._names_by_key[spoken_key]
        shortlist = process.extract(
            spoken_key,
            self._keys,
            scorer=Indel.normalized_similarity,
            limit=_SHORTLIST_SIZE,
            score_cutoff=_MIN_SHORTLIST_SIMILARITY,
        )
        candidates = [self._names_by_key[key] for key, _, _ in shortlist]
        ranking = sorted((compute_phonetic_similarity(spoken_name, name), name) for name in candidates)
        if not ranking:
            return None
        best_similarity, best_name = ranking[-1]
        second_similarity = ranking[-2][0] if len(ranking) > 1 else 0.0
        return best_name if best_similarity > second_similarity + _MIN_SIMILARITY_MARGIN else None


def compute_phonetic_similarity(spoken_name: str, name: str) -> float:
    """Return a similarity from 0 to 1, which is 0 unless `spoken_name` could be an ASR error for `name`."""
    spoken_words, name_words = get_word_keys(spoken_name), get_word_keys(name)
    full_similarity = _compute_key_similarity("".join(spoken_words), "".join(name_words))
    word_similarity = min(
        _compute_key_similarity(spoken_words[0], name_words[0]),
        _compute_key_similarity(spoken_words[-1], name_words[-1]) - _LAST_WORD_PENALTY,
    )
    is_match = full_similarity >= _CONCLUSIVE_FULL_NAME_SIMILARITY or (
        full_similarity >= _MIN_FULL_NAME_SIMILARITY and word_similarity >= _MIN_WORD_SIMILARITY
    )
    return full_similarity if is_match else 0.0


def get_plausibility_key(name: str) -> tuple[bool, str]:
    """Return a sort key for transcriptions of a name, higher if `name` starts with a known given name.

    The key depends on `name` alone, so that every show chooses the same transcription.
    """
    return get_word_keys(name)[0] in _load_given_name_keys(), name


def correct_spoken_names(analysis: Analysis, known_names: PhoneticIndex) -> Analysis:
    """Return `analysis` with each homophone or evident misrecognition of a known name respelt.

    A plausible name is unchanged, since it may be another person's; fusion respells it on evidence of the
    person. The captions of `analysis` take precedence over `known_names`. A single-word mention is expanded
    to the full name if exactly one person in the show has that given name, and is dropped otherwise.
    """
    if not (mentions := analysis.get_mentions()):
        return analysis
    caption_names = [name for caption in analysis.get_captions() for name in caption.names]
    label_names = {
        mention.name for mention in mentions if mention.is_subtitle_label and is_full_name(mention.name)
    }
    spellings = _resolve_spellings(
        (mention.name for mention in mentions if is_full_name(mention.name)),
        PhoneticIndex([*caption_names, *label_names]),
        known_names,
    )
    spellings |= {name: name for name in label_names}  # A subtitle label is written, so it is not respelt.
    participant_names = [
        spellings[mention.name]
        for mention in mentions
        if mention.name in spellings and mention.referent != "absent"
    ]
    full_names_by_given_name = defaultdict(set)
    for name in [*participant_names, *caption_names]:
        full_names_by_given_name[get_word_keys(name)[0]].add(name)
    corrected_mentions = []
    for mention in mentions:
        if mention.name in spellings:
            corrected_mentions.append(replace(mention, name=spellings[mention.name]))
        elif mention.referent != "absent":
            full_names = full_names_by_given_name[get_name_key(mention.name)]
            if len(set(map(get_name_key, full_names))) == 1:
                corrected_mentions.append(replace(mention, name=min(full_names)))
    return replace(analysis, mentions=corrected_mentions, spoken=build_spoken_timeline(corrected_mentions))


def respell_attributed_mentions(analysis: Analysis, identities: Iterable[Identity]) -> Analysis:
    """Return `analysis` with each mention that is evidence for one of `identities` spelled as their name."""
    names_by_span = {
        evidence.span: identity.name
        for identity in identities
        for evidence in identity.evidence
        if identity.name and evidence.kind in _SPOKEN_EVIDENCE_KINDS
    }
    mentions = [
        replace(mention, name=name)
        if (name := names_by_span.get(mention.span)) and compute_phonetic_similarity(mention.name, name)
        else mention
        for mention in analysis.get_mentions()
    ]
    if mentions == list(analysis.get_mentions()):
        return analysis
    return replace(analysis, mentions=mentions, spoken=build_spoken_timeline(mentions))


def _resolve_spellings(
    spoken_names: Iterable[str], caption_names: PhoneticIndex, known_names: PhoneticIndex
) -> dict[str, str]:
    """Map each of `spoken_names`, which are in order of time, to its corrected spelling.

    Variants of a name that is in neither index get the spelling of its first mention, since an introduction
    is articulated more clearly than the thanks that follow it.
    """
    spellings: dict[str, str] = {}
    unindexed_names: list[str] = []
    for spoken_name in dict.fromkeys(spoken_names):
        is_known = spoken_name in caption_names or spoken_name in known_names
        can_respell = are_homophones if is_known else is_evident_misrecognition
        similar_names = chain(
            filter(None, (index.find_nearest(spoken_name) for index in (caption_names, known_names))),
            (name for name in unindexed_names if compute_phonetic_similarity(spoken_name, name)),
        )
        spelling = next((name for name in similar_names if can_respell(spoken_name, name)), None)
        if spelling is None:
            unindexed_names.append(spoken_name)
        spellings[spoken_name] = spelling or spoken_name
    return spellings


@cache
def _load_given_name_keys() -> set[str]:
    from faker.providers.person import en, fr_FR

    return {get_name_key(name) for locale in (en, fr_FR) for name in locale.Provider.first_names}


@lru_cache(maxsize=65_536)
def _compute_key_similarity(first_key: str, second_key: str) -> float:
    """Return the mean of the spelling and Metaphone similarities; the former alone if a code is empty."""
    spelling_similarity = Indel.normalized_similarity(first_key, second_key)
    phonetic_codes = metaphone(first_key), metaphone(second_key)
    if not all(phonetic_codes):
        return spelling_similarity
    return (spelling_similarity + Indel.normalized_similarity(*phonetic_codes)) / 2
