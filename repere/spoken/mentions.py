"""Extraction of the person names in a transcript."""

import re
from collections.abc import Callable, Iterator, Sequence

from pyannote.core import Segment

from repere.core.analysis import Mention, Word
from repere.core.names import get_name_key
from repere.nlp.language_cues import is_role_word
from repere.nlp.lexicon import load_name_keys
from repere.nlp.transcript import group_words_by_turn, is_title, split_sentences
from repere.spoken.reference_patterns import find_reference

WordTagger = Callable[[Sequence[str]], Sequence[float]]  # the probability that each word is in a person name

_CONTEXT_WORDS = 14  # on each side of a name
_MIN_NAME_PROBABILITY = 0.5
_NER_LANGUAGE = "en"  # of the default NER model, which misses names in sentences of other languages
_CARRIER_PREFIX = ("I", "spoke", "to")
_NAME_PARTICLE_PATTERN = re.compile(r"d[aeiou]|das|dos|del|della|de[nr]|l[ae]|v[ao]n")
_AFFILIATION_PARTICLE_PATTERN = re.compile(r"d[aeiou]|del|della|von")
# Group 1 is a word without its punctuation, its French elision (d', l') and its possessive suffix.
_STEM_PATTERN = re.compile(r"\W*(?:[dl]['’](?=[A-ZÀ-Ý]))?(.*?)(?:['’]s)?\W*")


def find_mentions(
    words: Sequence[Word], turns: Sequence[Segment], tag_words: WordTagger
) -> Iterator[Mention]:
    """Yield the person names that `tag_words` finds in `words`, each with its referent.

    Neither a name nor its context crosses a boundary of `turns`.
    """
    for turn_words in group_words_by_turn(words, turns).values():
        sentence_offset = 0
        for sentence in split_sentences(turn_words):
            if _may_contain_name(sentence):
                sentence_range = range(sentence_offset, sentence_offset + len(sentence))
                for name_range in _find_name_ranges(turn_words, sentence_range, tag_words):
                    yield _build_mention(turn_words, name_range)
            sentence_offset += len(sentence)


def _may_contain_name(sentence: Sequence[Word]) -> bool:
    """Return whether `sentence` starts with a vocative or has a capitalised word after its first word."""
    return len(sentence) > 1 and (sentence[0].text[-1] == "," or any(map(_is_capitalised, sentence[1:])))


def _find_name_ranges(
    turn_words: Sequence[Word], sentence_range: range, tag_words: WordTagger
) -> list[range]:
    """Return the index range in `turn_words` of each name in the sentence at `sentence_range`, in order.

    Capitalised words that a cue of another language than English introduces, and that `tag_words` does not
    find as a full name, are tagged again in an English sentence.
    """
    name_ranges = [
        _remove_affiliation(turn_words, _remove_cue_word(turn_words, name_range))
        for name_range in _iter_tagged_ranges(turn_words, sentence_range, tag_words)
    ]
    for candidate in _iter_capitalised_ranges(turn_words, sentence_range):
        overlapping = [name_range for name_range in name_ranges if set(name_range) & set(candidate)]
        if any(len(name_range) > 1 for name_range in overlapping):
            continue
        referent, cues = find_reference(*_get_contexts(turn_words, candidate))
        if cues and referent != "absent" and cues.code != _NER_LANGUAGE:
            stems = [_get_stem(turn_words[index]) for index in candidate]
            probabilities = tag_words([*_CARRIER_PREFIX, *stems, "."])[len(_CARRIER_PREFIX) : -1]
            if min(probabilities) > _MIN_NAME_PROBABILITY:
                name_ranges = [*(other for other in name_ranges if other not in overlapping), candidate]
    return sorted(name_ranges, key=lambda name_range: name_range.start)


def _remove_cue_word(turn_words: Sequence[Word], name_range: range) -> range:
    """Return `name_range` without its first word if that is part of a cue, as in "Soy Ana Ruiz"."""
    if len(name_range) == 1 or find_reference(*_get_contexts(turn_words, name_range)).cues:
        return name_range
    left_context, right_context = _get_contexts(turn_words, name_range[1:])
    return name_range[1:] if find_reference(left_context, right_context).cues else name_range


def _remove_affiliation(turn_words: Sequence[Word], name_range: range) -> range:
    """Return `name_range` without an unlisted word that `de` or the like joins to a complete name."""
    if len(name_range) < 4:
        return name_range
    family_name, particle, last_word = (turn_words[index] for index in name_range[-3:])
    is_affiliation = (
        _AFFILIATION_PARTICLE_PATTERN.fullmatch(particle.text)
        and _is_family_name(family_name)
        and not (_is_given_name(family_name) or _is_family_name(last_word))
    )
    return name_range[:-2] if is_affiliation else name_range


def _build_mention(turn_words: Sequence[Word], name_range: range) -> Mention:
    name_words = turn_words[name_range.start : name_range.stop]
    left_context, right_context = _get_contexts(turn_words, name_range)
    referent, cues = find_reference(left_context, right_context)
    # NER reads the nouns of "Ich bin Diplom Ingenieur" as a name.
    if cues and cues.capitalises_nouns and not _is_given_name(name_words[0]):
        referent = "absent"
    name = " ".join(map(_get_stem, name_words))
    return Mention(
        name_words[0].span | name_words[-1].span, name, referent, f"{left_context}{name}{right_context}"
    )


def _get_contexts(turn_words: Sequence[Word], name_range: range) -> tuple[str, str]:
    """Return the text before and the text after the name at `name_range` of `turn_words`."""
    first_word, last_word = turn_words[name_range[0]], turn_words[name_range[-1]]
    preceding_words = turn_words[max(0, name_range.start - _CONTEXT_WORDS) : name_range.start]
    following_words = turn_words[name_range.stop : name_range.stop + _CONTEXT_WORDS]
    prefix = first_word.text[: _find_stem_range(first_word)[0]]
    suffix = last_word.text[_find_stem_range(last_word)[1] :]
    return (
        " ".join([*(word.text for word in preceding_words), prefix]),
        " ".join([suffix, *(word.text for word in following_words)]),
    )


def _iter_tagged_ranges(
    turn_words: Sequence[Word], sentence_range: range, tag_words: WordTagger
) -> Iterator[range]:
    """Yield the range of each name that `tag_words` finds at `sentence_range`, without titles and roles."""
    sentence = turn_words[sentence_range.start : sentence_range.stop]
    # French elisions are removed, so that the tagger reads the name as a word of its own.
    tokens = [word.text[_find_stem_range(word)[0] :] or word.text for word in sentence]
    name_indices = {
        index
        for index, word, probability in zip(sentence_range, sentence, tag_words(tokens), strict=True)
        if probability > _MIN_NAME_PROBABILITY and _get_stem(word) and not is_title(word)
    }
    first_index = None
    for index in sorted(name_indices):
        if first_index is None and not is_role_word(_get_stem(turn_words[index])):
            first_index = index
        if first_index is not None and (index + 1 not in name_indices or turn_words[index].text[-1] in ",;:"):
            yield range(first_index, index + 1)
            first_index = None


def _iter_capitalised_ranges(turn_words: Sequence[Word], sentence_range: range) -> Iterator[range]:
    """Yield each run at `sentence_range` of a given name and at least one more capitalised word.

    A particle such as `de` continues a run only before a listed family name, since it also means "of".
    """
    start = sentence_range.start
    while start < sentence_range.stop:
        stop = start + 1
        if _is_capitalised(turn_words[start]) and not is_title(turn_words[start]):
            for index in range(start + 1, sentence_range.stop):
                word = turn_words[index]
                if turn_words[index - 1].text[-1] in ",;:":
                    break
                if _NAME_PARTICLE_PATTERN.fullmatch(word.text):
                    continue
                if not _is_capitalised(word) or (index > stop and not _is_family_name(word)):
                    break
                stop = index + 1
        if stop > start + 1 and _is_given_name(turn_words[start]):
            yield range(start, stop)
            start = stop
        else:
            start += 1


def _is_given_name(word: Word) -> bool:
    given_name_keys, _ = load_name_keys()
    return get_name_key(_get_stem(word).split("-")[0]) in given_name_keys


def _is_family_name(word: Word) -> bool:
    _, family_name_keys = load_name_keys()
    return get_name_key(_get_stem(word)) in family_name_keys


def _find_stem_range(word: Word) -> tuple[int, int]:
    match = _STEM_PATTERN.fullmatch(word.text)
    return match.span(1) if match else (0, len(word.text))


def _get_stem(word: Word) -> str:
    return word.text[slice(*_find_stem_range(word))]


def _is_capitalised(word: Word) -> bool:
    """Return whether `word` starts with a capital letter and is not the pronoun "I"."""
    stem = _get_stem(word)
    return stem[:1].isupper() and stem.partition("'")[0] != "I"
