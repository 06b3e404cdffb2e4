"""Alignment of subtitle words to transcribed words. An anchor is a word that both contain."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from statistics import median

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import Word
from repere.core.names import get_name_key
from repere.pipeline.subtitles.timing import MAX_LAG_SECONDS, MAX_LEAD_SECONDS, SpeechTimeline

type Anchors = Mapping[int, Segment]  # the transcribed span of a subtitle word, by the index of that word

_ON_TIME_MARGIN_SECONDS = 1.5
_MAX_LAG_SPREAD_SECONDS = 2.5  # within one excerpt
_MAX_CANDIDATE_WORD_COUNT = 1000
_MIN_PHRASE_WORD_COUNT = 3
_MIN_ANCHORED_FRACTION = 0.25  # of the words of an excerpt


class WordMatcher:
    """Finds transcribed excerpts in the subtitle `words`."""

    def __init__(self, words: Sequence[Word]) -> None:
        self._times = [word.span.middle for word in words]
        self._sorted_times = np.maximum.accumulate(self._times)
        self._keys = [get_name_key(word.text) or word.text for word in words]

    def find_anchors(self, excerpt: Sequence[Word]) -> Anchors:
        """Return the anchors of `excerpt`, or none if the subtitles near it have other words.

        Of two equally good occurrences of its words, the one that is on time is preferred.
        """
        if not excerpt:
            return {}
        on_time_anchors = self._match(excerpt, _ON_TIME_MARGIN_SECONDS, _ON_TIME_MARGIN_SECONDS)
        return max(on_time_anchors, self._match(excerpt, MAX_LEAD_SECONDS, MAX_LAG_SECONDS), key=len)

    def compute_lag(self, anchors: Anchors) -> float:
        """Return the median time in seconds by which the subtitle words of `anchors` follow the speech."""
        return median(self._times[index] - span.middle for index, span in anchors.items())

    def _match(self, excerpt: Sequence[Word], lead_seconds: float, lag_seconds: float) -> Anchors:
        window = excerpt[0].span.start - lead_seconds, excerpt[-1].span.end + lag_seconds
        start_index, end_index = np.searchsorted(self._sorted_times, window).tolist()
        end_index = min(end_index, start_index + _MAX_CANDIDATE_WORD_COUNT)
        excerpt_keys = [get_name_key(word.text) or word.text for word in excerpt]
        matcher = SequenceMatcher(None, excerpt_keys, self._keys[start_index:end_index], autojunk=False)
        phrases = [
            {start_index + block.b + step: excerpt[block.a + step].span for step in range(block.size)}
            for block in matcher.get_matching_blocks()
            if block.size > 1
        ]
        longest_phrase = max(phrases, key=len, default={})
        if len(longest_phrase) < _MIN_PHRASE_WORD_COUNT:
            return {}
        excerpt_lag_seconds = self.compute_lag(longest_phrase)
        anchors = {
            index: span
            for phrase in phrases
            if abs(self.compute_lag(phrase) - excerpt_lag_seconds) <= _MAX_LAG_SPREAD_SECONDS
            for index, span in phrase.items()
        }
        return anchors if len(anchors) >= _MIN_ANCHORED_FRACTION * len(excerpt) else {}


def select_monotonic_anchors(anchor_groups: Sequence[Anchors]) -> Anchors:
    """Return the largest subset of `anchor_groups` whose word indices increase with time."""
    candidates = sorted((span, index) for anchors in anchor_groups for index, span in anchors.items())
    tail_indices: list[int] = []  # by length, the candidate that ends the best increasing subsequence
    predecessors: list[int] = []
    for candidate_index, (_, word_index) in enumerate(candidates):
        length = bisect_left(tail_indices, word_index, key=lambda index: candidates[index][1])
        predecessors.append(tail_indices[length - 1] if length else -1)
        tail_indices[length : length + 1] = [candidate_index]
    selected, candidate_index = [], tail_indices[-1] if tail_indices else -1
    while candidate_index >= 0:
        selected.append(candidates[candidate_index])
        candidate_index = predecessors[candidate_index]
    return {index: span for span, index in reversed(selected)}


def retime_words(
    words: Sequence[Word], sentence_indices: Sequence[int], anchors: Anchors, speech: SpeechTimeline
) -> list[Word]:
    """Return `words` at the times of the monotonic `anchors`, and interpolated in speech time elsewhere.

    Words with the same value in `sentence_indices` stay in one run if their anchors are in one run.
    """
    indices = list(anchors)
    anchor_times = np.array([span.middle for span in anchors.values()])
    subtitle_times = np.array([word.span.middle for word in words])
    lags = subtitle_times[indices] - anchor_times
    character_counts = np.array([len(word.text) + 1 for word in words])
    offsets = np.cumsum(character_counts) - character_counts / 2
    middles = np.interp(offsets, offsets[indices], speech.to_speech_time(anchor_times))
    middles[: indices[0]] = speech.to_speech_time(subtitle_times[: indices[0]] - lags[0])
    middles[indices[-1] :] = speech.to_speech_time(subtitle_times[indices[-1] :] - lags[-1])

    runs_by_sentence: dict[int, set[int]] = {}
    for index, span in anchors.items():
        runs_by_sentence.setdefault(sentence_indices[index], set()).add(speech.get_run_index(span.middle))
    run_bounds = speech.to_speech_time([tuple(run) for run in speech.runs])
    bounds = np.tile([0.0, speech.duration_seconds], (len(words), 1))
    for index, sentence_index in enumerate(sentence_indices):
        if run_indices := runs_by_sentence.get(sentence_index):
            bounds[index] = run_bounds[min(run_indices), 0], run_bounds[max(run_indices), 1]
    middles = np.maximum.accumulate(middles.clip(bounds[:, 0] + 0.01, bounds[:, 1] - 0.01))
    gaps = np.diff(middles, prepend=-np.inf, append=np.inf)
    half_durations = np.minimum(np.minimum(gaps[:-1], gaps[1:]), 1.0) / 2
    return speech.build_words(
        [word.text for word in words], middles - half_durations, middles + half_durations
    )
