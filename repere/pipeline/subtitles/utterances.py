"""Utterances: the speech of subtitle tokens, without speaker labels, change markers and sound effects."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import Word
from repere.core.names import get_name_key
from repere.nlp.transcript import is_title
from repere.pipeline.subtitles.tokens import Token
from repere.written.vocabulary import PARTICLES, ROLES, TITLES

type NameFinder = Callable[[str], Sequence[str]]  # the person names in one line of text

_MAX_LABEL_TOKEN_COUNT = 8
_MAX_ANNOTATION_TOKEN_COUNT = 20
_MIN_UPPER_CASE_FRACTION = 0.7
_MAX_CUE_GAP_IN_SENTENCE_SECONDS = 1.0
_MAX_TIMED_WORD_SECONDS = 0.8
_SENTENCE_END = re.compile(r"[.?!…。؟？！][\"'”’»)]*$")
_WORD_INITIAL = re.compile(r"(?<![\w'’])\w")
_PARENTHETICAL = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_INTERPRETER = re.compile(r"translat|interpr[eèé]t|tradu[ciz]|dolmetsch|übersetz", re.IGNORECASE)
_DASHES = "-‐–—"
_GENERIC_LABEL = re.compile(
    r"(all|announcer|audience|both|boy|caller|child|crowd|(fe)?male|girl|guy|interpreter|interviewer|"
    r"(wo)?m[ae]n|translator|unidentified|voice(over)?)\d*"
)


@dataclass(slots=True)
class Utterance:
    """The words of one speaker in one cue.

    Attributes:
        words: The words with their subtitle times.
        is_sentence_start: Whether a sentence, or another speaker's speech, starts with the first word.
        has_timestamps: Whether the times of `words` come from inline timestamps.
        label: The speaker label as written, or "".
        speaker_name: The person whom `label` names, or "".
    """

    words: list[Word] = field(default_factory=list)
    is_sentence_start: bool = False
    has_timestamps: bool = False
    label: str = ""
    speaker_name: str = ""

    @property
    def span(self) -> Segment:
        """The extent of `words`."""
        return Segment(self.words[0].span.start, self.words[-1].span.end)


def is_sentence_end(text: str) -> bool:
    """Return whether the word `text` ends a sentence. An initial or an abbreviated title does not."""
    is_abbreviation = text[-1] == "." and (
        len(text) == 2 or is_title(Word(Segment(), text)) or (len(text) < 6 and get_name_key(text) in TITLES)
    )
    return bool(_SENTENCE_END.search(text)) and not is_abbreviation


def build_utterances(tokens: Sequence[Token], find_names: NameFinder) -> list[Utterance]:
    """Return the utterances of `tokens`. `find_names` decides which speaker labels name a person."""
    cased_texts = [token.text for token in tokens if token.text.upper() != token.text.lower()]
    is_upper_case = sum(map(str.isupper, cased_texts)) > _MIN_UPPER_CASE_FRACTION * len(cased_texts)
    speech = list(_iter_speech_tokens(tokens, is_upper_case, find_names))
    utterances: list[Utterance] = []
    previous: Token | None = None
    for _, group in groupby(speech, lambda item: id(item[0].cue_span)):
        cue_tokens, labels = zip(*group, strict=True)
        has_timestamps = any(token.start_seconds is not None for token in cue_tokens)
        words = _build_words(cue_tokens, is_upper_case)
        for index, (token, label, word) in enumerate(zip(cue_tokens, labels, words, strict=True)):
            if index == 0 or label is not None:
                name = _get_speaker_name(label, find_names) if label else ""
                is_sentence_start = label is not None or _is_sentence_start(previous, token)
                utterances.append(Utterance([], is_sentence_start, has_timestamps, label or "", name))
            utterances[-1].words.append(word)
            previous = token
    return utterances


def _iter_speech_tokens(
    tokens: Sequence[Token], is_upper_case: bool, find_names: NameFinder
) -> Iterator[tuple[Token, str | None]]:
    """Yield each spoken token with its label: "" at an unlabelled speaker change, and None at no change."""
    previous: Token | None = None
    label: str | None = None
    follows_annotation = False
    index = 0
    while index < len(tokens):
        token = tokens[index]
        is_sentence_start = _is_sentence_start(previous, token)
        if token.text.startswith(">>"):
            label, index = label or "", index + 1
            continue
        has_dash = token.text[0] in _DASHES and not token.text[1:2].isdigit()
        if has_dash and (token.is_line_start or is_sentence_start):
            label, token = label or "", replace(token, text=token.text.lstrip(_DASHES))
        if annotation_count := _count_annotation_tokens(token, tokens, index, is_upper_case):
            follows_annotation, index = True, index + annotation_count
            continue
        is_boundary = is_sentence_start or label is not None
        if token.text and not label and (is_boundary or token.is_line_start or follows_annotation):
            following = tokens[index + 1 : index + _MAX_LABEL_TOKEN_COUNT + 1]
            if texts := _match_label(
                [token, *following], is_boundary, label == "", is_upper_case, find_names
            ):
                label, index = " ".join(texts).rstrip(": "), index + len(texts)
                continue
        if text := token.text.strip("♪♫"):
            if (previous.voice if previous else "") != token.voice or (
                token.voice and previous and previous.cue_span is not token.cue_span and is_sentence_start
            ):
                label = token.voice or label or ""
            yield replace(token, text=text), label
            previous, label, follows_annotation = token, None, False
        index += 1


def _is_sentence_start(previous: Token | None, token: Token) -> bool:
    return (
        previous is None
        or is_sentence_end(previous.text)
        or token.cue_span.start - previous.cue_span.end > _MAX_CUE_GAP_IN_SENTENCE_SECONDS
    )


def _count_annotation_tokens(token: Token, tokens: Sequence[Token], index: int, is_upper_case: bool) -> int:
    """Return the length of the `[music]` or `(APPLAUSE)` that `token`, at `index` of `tokens`, starts."""
    if (closing := {"[": "]", "(": ")"}.get(token.text[:1])) is None:
        return 0
    texts = [other.text for other in tokens[index : index + _MAX_ANNOTATION_TOKEN_COUNT]]
    count = next((count for count, text in enumerate(texts, 1) if closing in text), 0)
    is_annotation = closing == "]" or token.is_line_start or is_upper_case or "".join(texts[:count]).isupper()
    return count * is_annotation


def _match_label(
    tokens: Sequence[Token], is_boundary: bool, has_marker: bool, is_upper_case: bool, find_names: NameFinder
) -> list[str]:
    """Return the texts of the `LABEL:` that starts `tokens`, or an empty list.

    Args:
        tokens: The candidate label and the speech after it.
        is_boundary: Whether `tokens` start a sentence.
        has_marker: Whether `>>` or a dash precedes `tokens`.
        is_upper_case: Whether the track is in upper case, so that case does not distinguish a label.
        find_names: Returns the person names in a line.
    """
    count = next((count for count, token in enumerate(tokens[:-1], 1) if token.text.endswith(":")), 0)
    texts = [token.text for token in tokens[:count]]
    if not texts or any(is_sentence_end(text) or text.startswith(">>") for text in texts):
        return []
    label = _PARENTHETICAL.sub("", " ".join(texts)).rstrip(": ")
    words, keys = label.split(), [get_name_key(word) for word in label.split()]
    name_words = label.partition(",")[0].split()
    if not label[:1].isalpha() or any(word.islower() and word not in PARTICLES for word in name_words):
        return []
    if label.isupper() and not is_upper_case:
        return texts
    if any(token.is_line_start for token in tokens[1:count]) and not has_marker:
        return []
    # Without a case contrast, `Helen Marchand: a portrait` and `THE PROBLEM IS THIS:` are speech.
    if not (is_boundary or is_upper_case) or (tokens[count].text.islower() and not has_marker):
        return []
    is_generic = len(words) <= 3 and any(_GENERIC_LABEL.fullmatch(key) or key in ROLES for key in keys[-2:])
    if is_generic or (len(words) <= 2 and (has_marker or (is_upper_case and is_boundary))):
        return texts
    return texts if is_boundary and _get_speaker_name(label, find_names) else []


def _get_speaker_name(label: str, find_names: NameFinder) -> str:
    """Return the one person whom `label` names, or "". An interpreter's voice is not that person's."""
    text = " ".join(_PARENTHETICAL.sub(" ", label).split())
    key = get_name_key(text)
    if not key or _INTERPRETER.search(label) or _GENERIC_LABEL.fullmatch(key):
        return ""
    names = find_names(text)
    # In `JANE DOE SUPPORTER`, the name modifies the speaker's role.
    fields = [get_name_key(re.sub(r"(?i)\s(jr|sr|ii|iii)\.?$", "", part)) for part in re.split(",| - ", text)]
    is_head = len(names) == 1 and any(part.endswith(get_name_key(names[0])) for part in fields)
    return names[0] if is_head else ""


def _build_words(tokens: Sequence[Token], is_upper_case: bool) -> list[Word]:
    """Return the `tokens` of one cue, with their characters spread evenly between the known times."""
    cue_span, texts = tokens[0].cue_span, [token.text for token in tokens]
    offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
    times_by_index = {0: cue_span.start}
    for index, token in enumerate(tokens):
        if token.start_seconds is not None and cue_span.start <= token.start_seconds < cue_span.end:
            times_by_index[index] = token.start_seconds
    end_seconds = cue_span.end
    if (last_index := max(times_by_index)) > 0:  # The cue can outlast its last word.
        max_duration_seconds = _MAX_TIMED_WORD_SECONDS * (len(texts) - last_index)
        end_seconds = min(end_seconds, times_by_index[last_index] + max_duration_seconds)
    known_times = np.maximum.accumulate([*times_by_index.values(), end_seconds])
    times = np.interp(offsets, offsets[[*times_by_index, len(texts)]], known_times).tolist()
    if "".join(texts).isupper() and (is_upper_case or len(texts) > 1):
        texts = [_WORD_INITIAL.sub(lambda match: match[0].upper(), text.lower()) for text in texts]
    return [
        Word(Segment(start, max(end, start + 0.01)), text)
        for (start, end), text in zip(pairwise(times), texts, strict=True)
    ]
