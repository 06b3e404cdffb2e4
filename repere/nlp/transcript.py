"""Grouping of transcribed words into sentences and speaker turns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pyannote.core import Annotation, Segment

from repere.core.analysis import Word, build_timeline, find_overlaps, iter_labels
from repere.nlp.language_cues import is_title_word

# Either limit ends a sentence that has no final punctuation.
_MAX_PAUSE_SECONDS = 1.5
_MAX_SENTENCE_WORD_COUNT = 60


def is_title(word: Word) -> bool:
    """Return whether `word` is an honorific such as `Dr.` or `Madame`."""
    return is_title_word(word.text)


def split_sentences(words: Sequence[Word]) -> Iterator[list[Word]]:
    """Yield the sentences of `words`, which end at final punctuation, a long pause or the maximum length."""
    sentence: list[Word] = []
    for word in words:
        if sentence and (
            _ends_sentence(sentence[-1])
            or word.span.start - sentence[-1].span.end > _MAX_PAUSE_SECONDS
            or len(sentence) >= _MAX_SENTENCE_WORD_COUNT
        ):
            yield sentence
            sentence = []
        sentence.append(word)
    if sentence:
        yield sentence


def find_dominant_spans(turns: Sequence[Segment]) -> list[Segment]:
    """Return the part of each of `turns` that no longer turn overlaps, which is the part that is transcribed.

    A longer turn cannot lie inside a shorter one, so each part is one span, which may be empty. Of two turns
    of equal duration, the one with the lower index takes precedence.
    """
    starts, ends = [turn.start for turn in turns], [turn.end for turn in turns]
    for index, other_index, _ in find_overlaps(turns, turns):
        turn, other = turns[index], turns[other_index]
        if (other.duration, -other_index) > (turn.duration, -index):
            if other.start <= turn.start:
                starts[index] = max(starts[index], other.end)
            else:
                ends[index] = min(ends[index], other.start)
    return [Segment(start, max(start, end)) for start, end in zip(starts, ends, strict=True)]


def remove_overlaps(timeline: Annotation) -> Annotation:
    """Return `timeline` with each turn reduced to its dominant span, and without the empty ones."""
    turns = list(iter_labels(timeline))
    spans = find_dominant_spans([span for span, _ in turns])
    return build_timeline((span, label) for span, (_, label) in zip(spans, turns, strict=True) if span)


def group_words_by_turn(words: Sequence[Word], turns: Sequence[Segment]) -> dict[int, list[Word]]:
    """Return `words` by the index in `turns` of their longest overlap, omitting words outside every turn.

    Where `turns` overlap each other, a word belongs to the longest turn.
    """
    dominant_spans = find_dominant_spans(turns)
    best_overlaps: dict[int, tuple[float, int]] = {}  # word index -> (overlap in seconds, turn index)
    for word_index, turn_index, overlap in find_overlaps([word.span for word in words], dominant_spans):
        best_overlaps[word_index] = max(
            best_overlaps.get(word_index, (0.0, 0)), (overlap.duration, turn_index)
        )
    words_by_turn = defaultdict(list)
    for word_index, (_, turn_index) in sorted(best_overlaps.items()):
        words_by_turn[turn_index].append(words[word_index])
    return words_by_turn


def _ends_sentence(word: Word) -> bool:
    is_initial = len(word.text) == 2
    return word.text[-1] in ".?!" and not is_initial and not is_title(word)
