"""The fit of subtitle times to speaker turns, which needs no transcription and holds for a translation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from math import comb

import numpy as np
from numpy.typing import ArrayLike
from pyannote.core import Annotation, Segment

from repere.core.analysis import Word, iter_labels
from repere.pipeline.subtitles.utterances import Utterance, is_sentence_end

MAX_LEAD_SECONDS = 10.0
MAX_LAG_SECONDS = 30.0

_LAGS_SECONDS = np.arange(-10 * MAX_LEAD_SECONDS, 10 * MAX_LAG_SECONDS + 1) / 10
_ZERO_LAG_INDEX = int(np.abs(_LAGS_SECONDS).argmin())
_ONSET_TOLERANCE_SECONDS = 0.6
_IS_RIVAL_LAG = np.abs(_LAGS_SECONDS) > 2 * _ONSET_TOLERANCE_SECONDS
_MIN_PAUSE_SECONDS = 1.0  # before an onset of the same speaker
_MIN_RUN_SECONDS = 1.0  # Subtitles often omit a shorter interjection.
_WINDOW_ONSET_COUNT = 8
_NEAREST_ONSET_COUNT = 2  # on each side; all of them match in a conclusive fit
_MAX_CHANGE_DISTANCE_SECONDS = 15.0  # A speaker change within this distance of a name must match.
_MIN_MATCHED_FRACTION = 0.6
_MAX_CHANCE_PROBABILITY = 0.02
_MIN_DOMINANT_FRACTION = 0.75  # of an utterance's speech, for the run that receives all its words
_MIN_SENTENCE_START_FRACTION = 0.15  # A track with fewer sentence starts has no punctuation.
_MIN_WORD_SECONDS = 0.01


class SpeechTimeline:
    """The non-overlapping turns of `timeline`, grouped into runs: consecutive turns of one speaker.

    Speech time is a clock that advances only during turns.

    Attributes:
        turns: The turns in chronological order.
        runs: The extent of each run.
        run_labels: The speaker of each run.
        duration_seconds: The total duration of `turns`.
    """

    def __init__(self, timeline: Annotation) -> None:
        labelled_turns = list(iter_labels(timeline))
        self.turns = [span for span, _ in labelled_turns]
        self.runs: list[Segment] = []
        self.run_labels: list[str] = []
        for label, group in groupby(labelled_turns, lambda turn: turn[1]):
            spans = [span for span, _ in group]
            self.runs.append(spans[0] | spans[-1])
            self.run_labels.append(label)
        self._run_starts = np.array([run.start for run in self.runs])
        self._edges = np.maximum.accumulate([edge for turn in self.turns for edge in turn])
        self._elapsed = np.append(0, np.cumsum(self._edges[1::2] - self._edges[::2]))
        self.duration_seconds = float(self._elapsed[-1])

    def to_speech_time(self, times: ArrayLike) -> np.ndarray:
        """Return the duration of the speech before each of `times`."""
        times = np.asarray(times, float)
        indices = (np.searchsorted(self._edges, times, "right") - 1).clip(0) // 2
        starts, ends = self._edges[2 * indices], self._edges[2 * indices + 1]
        return self._elapsed[indices] + times.clip(starts, ends) - starts

    def build_words(self, texts: Sequence[str], starts: np.ndarray, ends: np.ndarray) -> list[Word]:
        """Return `texts` as words from the speech times `starts` to `ends`, each cropped to one turn."""
        indices = (np.searchsorted(self._elapsed, (starts + ends) / 2) - 1).clip(0, len(self.turns) - 1)
        turn_starts, turn_ends = self._edges[2 * indices], self._edges[2 * indices + 1]
        offsets = turn_starts - self._elapsed[indices]
        starts = (starts + offsets).clip(turn_starts, turn_ends - _MIN_WORD_SECONDS)
        ends = (ends + offsets).clip(starts + _MIN_WORD_SECONDS, turn_ends)
        return list(map(Word, map(Segment, starts.tolist(), ends.tolist(), strict=True), texts, strict=True))

    def get_run_index(self, time_seconds: float) -> int:
        """Return the index of the last run that starts before `time_seconds`, or 0."""
        return max(0, int(np.searchsorted(self._run_starts, time_seconds, "right")) - 1)

    def find_dominant_run(self, span: Segment) -> tuple[Segment, float]:
        """Return the part of `span` in the run with most of its speech, and that fraction of its speech."""
        runs = self.runs[self.get_run_index(span.start) : self.get_run_index(span.end) + 1]
        overlaps = [overlap for run in runs if (overlap := run & span)]
        durations = np.diff(self.to_speech_time([tuple(overlap) for overlap in overlaps])).ravel()
        if not durations.any():
            return span, 0.0
        return overlaps[durations.argmax()], float(durations.max() / durations.sum())

    def compute_coverage(self, spans: np.ndarray) -> float:
        """Return the fraction of the speech in the union of `spans`, shape (count, 2), sorted by start."""
        starts, ends = self.to_speech_time(spans).T
        ends = np.maximum.accumulate(ends)
        return float((ends - np.maximum(starts, np.append(0, ends[:-1]))).sum() / self.duration_seconds)


@dataclass(frozen=True)
class TimingFit:
    """How well sentence starts match the onsets near one time.

    Attributes:
        is_plausible: Whether most onsets match, including the adjacent changes, and no lag matches more.
        is_conclusive: Whether, in addition, chance does not explain the matches and every other lag is worse.
    """

    is_plausible: bool
    is_conclusive: bool


class OnsetMatcher:
    """Matches the sentence starts of `utterances` to the onsets of `speech`: speaker changes and pauses."""

    def __init__(self, utterances: Sequence[Utterance], speech: SpeechTimeline) -> None:
        self._speech = speech
        starts = [utterance.span.start for utterance in utterances if utterance.is_sentence_start]
        if len(starts) < _MIN_SENTENCE_START_FRACTION * len(utterances):
            starts = [utterance.span.start for utterance in utterances]
        self._starts = np.array([-np.inf, *sorted(starts), np.inf])
        change_times = {run.start for run in speech.runs if run.duration >= _MIN_RUN_SECONDS}
        pause_ends = {
            turn.start
            for previous, turn in pairwise(speech.turns)
            if turn.start - previous.end >= _MIN_PAUSE_SECONDS and turn.duration >= _MIN_RUN_SECONDS
        }
        self._onsets = np.array(sorted(change_times | pause_ends) or [speech.turns[0].start])

    def estimate_lag(self) -> tuple[float, bool]:
        """Return the constant lag in seconds, or 0 if none fits better, and whether it is conclusive."""
        errors = [self._compute_errors(self._onsets + lag) for lag in _LAGS_SECONDS]
        match_counts = np.array([(error <= _ONSET_TOLERANCE_SECONDS).sum() for error in errors])
        scores = np.array([(1 - error / (2 * _ONSET_TOLERANCE_SECONDS)).clip(0).sum() for error in errors])
        best_index = int((scores - 1e-3 * np.abs(_LAGS_SECONDS)).argmax())
        match_count, onset_count = int(match_counts[best_index]), len(self._onsets)
        if match_count <= max(1, match_counts[_ZERO_LAG_INDEX]):
            return 0.0, True
        if match_count < _MIN_MATCHED_FRACTION * onset_count:
            return 0.0, True
        # Hoeffding's bound on the probability that the best of all the lags matches so many by chance.
        excess_fraction = max(0.0, (match_count - match_counts.mean()) / onset_count)
        probability = len(_LAGS_SECONDS) / 10 * np.exp(-2 * onset_count * excess_fraction**2)
        return float(_LAGS_SECONDS[best_index]), bool(probability < _MAX_CHANCE_PROBABILITY)

    def compute_matched_fraction(self) -> float:
        """Return the fraction of all the onsets at which a sentence starts."""
        return float(self._is_matched(self._onsets).mean())

    def compute_fit(self, time_seconds: float) -> TimingFit:
        """Return the fit of the onsets around `time_seconds`."""
        center_index = int(np.searchsorted(self._onsets, time_seconds))
        first_index = min(center_index - _WINDOW_ONSET_COUNT // 2, len(self._onsets) - _WINDOW_ONSET_COUNT)
        onsets = self._onsets[max(0, first_index) :][:_WINDOW_ONSET_COUNT]
        is_matched = self._is_matched(onsets + _LAGS_SECONDS[:, None])  # (lags, onsets)
        match_counts, is_missed = is_matched.sum(axis=1), ~is_matched[_ZERO_LAG_INDEX]
        match_count, rival_count = int(match_counts[_ZERO_LAG_INDEX]), match_counts[_IS_RIVAL_LAG].max()
        run_index = self._speech.get_run_index(time_seconds)
        adjacent_changes = [
            run.start
            for run in self._speech.runs[run_index : run_index + 2]
            if run.duration >= _MIN_RUN_SECONDS
            and abs(run.start - time_seconds) <= _MAX_CHANGE_DISTANCE_SECONDS
        ]
        is_plausible = bool(
            match_count >= max(rival_count, _MIN_MATCHED_FRACTION * len(onsets))
            and not (is_missed[:-1] & is_missed[1:]).any()  # Consecutive misses indicate a late section.
            and self._is_matched(np.array(adjacent_changes)).all()
        )
        # The probability that an arbitrary time in the speech of the window matches.
        extent = self._speech.to_speech_time([onsets[0], onsets[-1] + MAX_LEAD_SECONDS])
        start_indices = np.searchsorted(self._starts, [onsets[0] - 1, onsets[-1] + MAX_LEAD_SECONDS])
        rate = min(1.0, 2 * _ONSET_TOLERANCE_SECONDS * np.ptp(start_indices) / max(np.ptp(extent), 1.0))
        probability = sum(
            comb(len(onsets), count) * rate**count * (1 - rate) ** (len(onsets) - count)
            for count in range(match_count, len(onsets) + 1)
        )
        is_unique = match_count > rival_count and probability < _MAX_CHANCE_PROBABILITY
        nearest_onsets = self._onsets[
            max(0, center_index - _NEAREST_ONSET_COUNT) : center_index + _NEAREST_ONSET_COUNT
        ]
        return TimingFit(
            is_plausible, is_plausible and bool(is_unique and self._is_matched(nearest_onsets).all())
        )

    def _is_matched(self, times: np.ndarray) -> np.ndarray:
        return self._compute_errors(times) <= _ONSET_TOLERANCE_SECONDS

    def _compute_errors(self, times: np.ndarray) -> np.ndarray:
        """Return the distance in seconds from each of `times` to the nearest sentence start."""
        indices = np.searchsorted(self._starts, times)
        return np.minimum(times - self._starts[indices - 1], self._starts[indices] - times)


def get_spans(utterances: Sequence[Utterance]) -> np.ndarray:
    """Return the (start, end) of each of `utterances`, sorted by start, shape (count, 2)."""
    return np.array(sorted(tuple(utterance.span) for utterance in utterances)).reshape(-1, 2)


def select_origin(spans: np.ndarray, speech: SpeechTimeline, timecode_seconds: float | None) -> float:
    """Return the subtitle time at which the recording starts: the one at which `spans` cover most speech.

    The candidates are 0, the recording's `timecode_seconds`, and the whole hours around the first span. A
    leader can precede the hour, and a span at time 0 can hold the title of the file.
    """
    hours = [int(start // 3600) + step for start in spans[:2, 0] for step in (0, 1)]
    origins = [0.0, *([timecode_seconds] if timecode_seconds else []), *(3600.0 * hour for hour in hours)]
    coverages = np.array([speech.compute_coverage(spans - origin) for origin in origins])
    return origins[int((coverages >= 0.8 * coverages.max()).argmax())]


def shift_utterances(utterances: Sequence[Utterance], lag_seconds: float) -> list[Utterance]:
    """Return `utterances`, earlier by `lag_seconds`."""

    def shift_word(word: Word) -> Word:
        return Word(Segment(word.span.start - lag_seconds, word.span.end - lag_seconds), word.text)

    if not lag_seconds:
        return list(utterances)
    return [replace(utterance, words=list(map(shift_word, utterance.words))) for utterance in utterances]


def iter_snapped_words(utterance: Utterance, speech: SpeechTimeline) -> Iterator[tuple[Word, bool]]:
    """Yield each word of `utterance` inside the speech, and whether its speaker is unambiguous.

    A cue outlasts its speech, so its words are spread over the run that dominates it. If no run does, each of
    its sentences is spread separately. Inline timestamps, and words outside all speech, keep their times.
    """
    if utterance.has_timestamps:
        for word in utterance.words:
            yield word, speech.find_dominant_run(word.span)[1] >= _MIN_DOMINANT_FRACTION
        return
    words, boundaries = utterance.words, {0, len(utterance.words)}
    if speech.find_dominant_run(utterance.span)[1] < _MIN_DOMINANT_FRACTION:
        boundaries |= {index for index, word in enumerate(words, 1) if is_sentence_end(word.text)}
    for start_index, end_index in pairwise(sorted(boundaries)):
        part = words[start_index:end_index]
        span = part[0].span | part[-1].span
        overlap, fraction = speech.find_dominant_run(span)
        if fraction:
            times = [*(word.span.start for word in part), span.end]
            speech_times = np.interp(times, tuple(span), speech.to_speech_time(tuple(overlap)))
            part = speech.build_words([word.text for word in part], speech_times[:-1], speech_times[1:])
        yield from ((word, fraction >= _MIN_DOMINANT_FRACTION) for word in part)
