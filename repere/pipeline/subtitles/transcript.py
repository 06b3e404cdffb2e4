"""The words and the names of subtitles, verified against the speech.

Verification escalates with its cost. Sentence starts that match the speaker changes need no ASR. Elsewhere,
short excerpts (probes) are transcribed. Only the regions in which a probe shows a lag are aligned by words.
"""

import logging
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from pyannote.core import Segment, Timeline

from avcore.media.decoder import Media
from avcore.media.subtitle_tracks import read_timecode_seconds
from repere.core.analysis import Mention, SpeakerOutput, Word, find_overlaps
from repere.nlp.transcript import group_words_by_turn
from repere.pipeline.subtitles.anchors import Anchors, WordMatcher, retime_words, select_monotonic_anchors
from repere.pipeline.subtitles.sources import Cue, iter_tracks
from repere.pipeline.subtitles.timing import (
    OnsetMatcher,
    SpeechTimeline,
    TimingFit,
    get_spans,
    iter_snapped_words,
    select_origin,
    shift_utterances,
)
from repere.pipeline.subtitles.tokens import tokenize_cues
from repere.pipeline.subtitles.utterances import NameFinder, Utterance, build_utterances, is_sentence_end
from repere.spoken.mentions import WordTagger, find_mentions
from repere.spoken.segments import select_segments_near_changes, split_turns

logger = logging.getLogger(__name__)

_MIN_SPEECH_COVERAGE_FRACTION = 0.5  # A track with less translates foreign passages or signs.
_PROBE_SECONDS = 6.0
_PROBE_INTERVAL_SECONDS = 120.0
_MIN_PROBE_COUNT = 3
_MAX_CHECK_DISTANCE_SECONDS = 20.0  # A conclusive fit within this distance replaces a probe.
_MAX_PROBES_PER_CLAIM = 2
_MAX_ON_TIME_LAG_SECONDS = 1.25  # The estimated word times of ASR and of a cue differ by up to this.
_MAX_MISATTRIBUTED_WORD_COUNT = 1  # of one probe
_LATE_REGION_RADIUS_SECONDS = 150.0
_MAX_ANCHOR_DISTANCE_WORDS = 8  # between a name and a single anchor in its sentence
_MAX_SENTENCE_WORD_COUNT = 60  # A longer sentence is unpunctuated text, and can have several speakers.
_MIN_VERIFIED_FRACTION = 0.5
_MIN_UNIFORM_FRACTION = 0.8  # With fewer matched onsets, a track may have late sections.
_LABEL_CONTEXT_WORD_COUNT = 8


class UnusableSubtitlesError(Exception):
    """A subtitle track cannot replace transcription. The message is the cause."""


@dataclass(frozen=True)
class LanguageModels:
    """The models that subtitles need. Each is called only if the subtitles require it.

    Attributes:
        transcribe: Returns the words spoken in spans that are in chronological order.
        tag_words: Returns the probability that each word of a sentence is in a person name.
        find_names: Returns the person names in a speaker label.
    """

    transcribe: Callable[[Sequence[Segment]], list[Word]]
    tag_words: WordTagger
    find_names: NameFinder


class Transcript(NamedTuple):
    """The `words` of a recording, and the `mentions` of people, both in chronological order."""

    words: list[Word]
    mentions: list[Mention]


class _LocatedMention(NamedTuple):
    """A `mention`, with the indices of its first and last word. Those of a label are the word after it."""

    mention: Mention
    first_index: int
    last_index: int


def read_subtitles(media: Media, speaker_output: SpeakerOutput, models: LanguageModels) -> Transcript | None:
    """Return the transcript of the first usable subtitle track of `media`, or None.

    If `media` has tracks and none is usable, log one warning with the cause for the first track.
    """
    failures = []
    for track in iter_tracks(media):
        try:
            return build_transcript(track.cues, speaker_output, models, read_timecode_seconds(media))
        except UnusableSubtitlesError as error:
            failures.append(f"{track.description}: {error}")
    if failures:
        logger.warning("%s; the speech is transcribed instead", failures[0])
    return None


def build_transcript(
    cues: Sequence[Cue],
    speaker_output: SpeakerOutput,
    models: LanguageModels,
    timecode_seconds: float | None = None,
) -> Transcript:
    """Return the words of `cues` aligned to `speaker_output`, and the mentions whose speaker is verified.

    `timecode_seconds` is the start timecode of the recording. Raise `UnusableSubtitlesError` if `cues` cover
    too little of the speech, or if neither their times nor their words match it.
    """
    speech = SpeechTimeline(speaker_output.timeline)
    utterances = build_utterances(tokenize_cues(cues), cache(models.find_names))
    if not utterances:
        raise UnusableSubtitlesError("the subtitles hold no speech")
    spans = get_spans(utterances)
    utterances = shift_utterances(utterances, select_origin(spans, speech, timecode_seconds))
    lag_seconds, is_lag_conclusive = OnsetMatcher(utterances, speech).estimate_lag()
    # A lag that chance explains needs the confirmation of a probe. Without it, the original times are tried.
    if not is_lag_conclusive:
        try:
            shifted = shift_utterances(utterances, lag_seconds)
            return _Aligner(shifted, speech, speaker_output, models).align(requires_anchors=True)
        except UnusableSubtitlesError:
            lag_seconds = 0.0
    shifted = shift_utterances(utterances, lag_seconds)
    return _Aligner(shifted, speech, speaker_output, models).align(requires_anchors=False)


class _Aligner:
    """Verifies and corrects the times of `utterances`, the text of one track, against `speech`."""

    def __init__(
        self,
        utterances: Sequence[Utterance],
        speech: SpeechTimeline,
        speaker_output: SpeakerOutput,
        models: LanguageModels,
    ) -> None:
        if speech.compute_coverage(get_spans(utterances)) <= _MIN_SPEECH_COVERAGE_FRACTION:
            raise UnusableSubtitlesError("the subtitles cover less than half of the speech")
        self._utterances, self._speech = utterances, speech
        self._speaker_output, self._models = speaker_output, models
        self._onset_matcher = OnsetMatcher(utterances, speech)
        self._has_uniform_timing = self._onset_matcher.compute_matched_fraction() >= _MIN_UNIFORM_FRACTION
        snapped = [item for utterance in utterances for item in iter_snapped_words(utterance, speech)]
        self._words = [word for word, _ in snapped]
        self._has_clear_speaker = [is_clear for _, is_clear in snapped]
        self._word_matcher = WordMatcher([word for utterance in utterances for word in utterance.words])
        self._sentence_indices = list(accumulate(map(int, _iter_sentence_start_flags(utterances))))
        self._sentence_lengths = np.bincount(self._sentence_indices)
        self._anchors: Anchors = {}
        self._anchor_indices: list[int] = []
        self._is_late = np.zeros(len(self._words), bool)
        self._tag_words = cache(models.tag_words)

    def align(self, requires_anchors: bool) -> Transcript:
        """Return the verified transcript. If `requires_anchors`, matching times alone verify nothing."""
        mentions = self._find_mentions()
        check_times = self._select_check_times()
        check_fits = [self._onset_matcher.compute_fit(time_seconds) for time_seconds in check_times]
        confirmed_times = np.compress([fit.is_conclusive for fit in check_fits], check_times)
        probe_times = [
            time_seconds
            for time_seconds in check_times
            if requires_anchors
            or not (abs(confirmed_times - time_seconds) < _MAX_CHECK_DISTANCE_SECONDS).any()
        ]
        for group in self._group_by_claim(mentions).values():
            if requires_anchors or not any(self._compute_fit(located).is_conclusive for located in group):
                probe_times += [located.mention.span.middle for located in group[:_MAX_PROBES_PER_CLAIM]]
        probes = self._transcribe_excerpts(self._select_probe_spans(probe_times))
        matched_probes = [anchors for anchors in probes if anchors]
        if requires_anchors and not matched_probes:
            raise UnusableSubtitlesError("the subtitles do not match the speech")
        has_one_speaker = len(set(self._speech.run_labels)) == 1
        has_matching_words = len(matched_probes) >= _MIN_VERIFIED_FRACTION * len(probes)
        has_matching_times = np.mean([fit.is_plausible for fit in check_fits]) >= _MIN_VERIFIED_FRACTION
        if not (has_one_speaker or has_matching_words or has_matching_times):
            raise UnusableSubtitlesError("neither the times nor the words of the subtitles match the speech")

        if matched_probes:
            self._apply_anchors(matched_probes)
        if self._is_late.any():
            mentions = self._find_mentions()
        verified_claims = {
            claim
            for claim, group in self._group_by_claim(mentions).items()
            if has_one_speaker or any(map(self._is_verified, group))
        }
        words_by_turn = group_words_by_turn(self._words, self._speech.turns)
        return Transcript(
            [word for turn_index in sorted(words_by_turn) for word in words_by_turn[turn_index]],
            [
                mention
                for mention, _, _ in mentions
                if mention.referent == "absent" or self._get_claim(mention) in verified_claims
            ],
        )

    def _find_mentions(self) -> list[_LocatedMention]:
        """Return the spoken names and the speaker labels, at the current times of the words."""
        words = self._words
        order = sorted(range(len(words)), key=lambda index: words[index].span.middle)
        middles = [words[index].span.middle for index in order]
        mentions = []
        for mention in find_mentions(words, self._speech.turns, lambda texts: self._tag_words(tuple(texts))):
            indices = order[
                bisect_left(middles, mention.span.start) : bisect_right(middles, mention.span.end)
            ]
            mentions.append(_LocatedMention(mention, min(indices), max(indices)))
        first_index = 0
        for utterance in self._utterances:
            if utterance.speaker_name:
                # The middle of three words is less sensitive than the first to an error in a turn boundary.
                labelled_words = words[first_index : first_index + min(len(utterance.words), 3)]
                span = labelled_words[0].span | labelled_words[-1].span
                text = " ".join(word.text for word in utterance.words[:_LABEL_CONTEXT_WORD_COUNT])
                if self._speech.find_dominant_run(span)[1]:
                    context = f"{utterance.label}: {text}"
                    mention = Mention(
                        span, utterance.speaker_name, "speaker", context, is_subtitle_label=True
                    )
                    mentions.append(_LocatedMention(mention, first_index, first_index))
            first_index += len(utterance.words)
        return sorted(mentions, key=lambda located: located.mention.span)

    def _get_claim(self, mention: Mention) -> Hashable:
        """Return a key that is equal for mentions that give the same name to the same voice."""
        index, labels = self._speech.get_run_index(mention.span.middle), self._speech.run_labels
        step = {"next": 1, "previous": -1}.get(mention.referent or "", 0)
        return mention.name, labels[index + step] if 0 <= index + step < len(labels) else None

    def _group_by_claim(self, mentions: Sequence[_LocatedMention]) -> dict[Hashable, list[_LocatedMention]]:
        groups = defaultdict(list)
        for located in mentions:
            if located.mention.referent != "absent":
                groups[self._get_claim(located.mention)].append(located)
        return groups

    def _compute_fit(self, located: _LocatedMention) -> TimingFit:
        indices = range(located.first_index, located.last_index + 1)
        if all(self._has_clear_speaker[index] and not self._is_late[index] for index in indices):
            return self._onset_matcher.compute_fit(located.mention.span.middle)
        return TimingFit(is_plausible=False, is_conclusive=False)

    def _is_verified(self, located: _LocatedMention) -> bool:
        """Return whether anchors or, where no probe shows a lag, the times confirm who says `located`."""
        run_index = self._speech.get_run_index(located.mention.span.middle)
        left = bisect_right(self._anchor_indices, located.first_index) - 1
        right = bisect_left(self._anchor_indices, located.last_index)
        neighbours = [self._anchor_indices[i] for i in (left, right) if 0 <= i < len(self._anchor_indices)]
        in_run = [i for i in neighbours if self._speech.get_run_index(self._anchors[i].middle) == run_index]
        sentence_index = self._sentence_indices[located.first_index]
        in_sentence = [
            index
            for index in neighbours
            if self._sentence_indices[index] == sentence_index
            and self._sentence_lengths[sentence_index] <= _MAX_SENTENCE_WORD_COUNT
            and max(located.first_index - index, index - located.last_index) <= _MAX_ANCHOR_DISTANCE_WORDS
        ]
        if in_sentence:
            return set(in_sentence) <= set(in_run)
        fit = self._compute_fit(located)
        return len(in_run) == 2 or fit.is_conclusive or (fit.is_plausible and self._has_uniform_timing)

    def _select_check_times(self) -> list[float]:
        """Return the times of evenly spaced words, at which the timing of the track is checked."""
        times = [word.span.middle for word in self._words]
        times = [time for time in times if self._speech.turns[0].start <= time <= self._speech.turns[-1].end]
        count = max(_MIN_PROBE_COUNT, round(self._speech.duration_seconds / _PROBE_INTERVAL_SECONDS))
        return [times[int((index + 0.5) * len(times) / count)] for index in range(count)]

    def _select_probe_spans(self, times: Sequence[float]) -> list[Segment]:
        """Return disjoint single-speaker excerpts around `times`."""
        turns = self._speech.turns
        windows_by_turn = defaultdict(list)
        for time_seconds in times:
            turn_index = max(0, bisect_right(turns, time_seconds, key=lambda turn: turn.start) - 1)
            turn = turns[turn_index]
            start = max(turn.start, min(time_seconds - _PROBE_SECONDS / 2, turn.end - _PROBE_SECONDS))
            windows_by_turn[turn_index].append(Segment(start, min(turn.end, start + _PROBE_SECONDS)))
        spans = sorted(span for windows in windows_by_turn.values() for span in Timeline(windows).support())
        return split_turns(spans, self._speaker_output.loudness)

    def _transcribe_excerpts(self, spans: Sequence[Segment]) -> list[Anchors]:
        """Return the anchors of each of `spans` in which ASR finds words."""
        words = self._models.transcribe(spans) if spans else []
        return list(map(self._word_matcher.find_anchors, group_words_by_turn(words, spans).values()))

    def _is_late_probe(self, anchors: Anchors) -> bool:
        get_run_index = self._speech.get_run_index
        misattributed_count = sum(
            get_run_index(span.middle) != get_run_index(self._words[index].span.middle)
            for index, span in anchors.items()
        )
        lag_seconds = np.median([self._words[i].span.middle - span.middle for i, span in anchors.items()])
        return (
            abs(lag_seconds) > _MAX_ON_TIME_LAG_SECONDS or misattributed_count > _MAX_MISATTRIBUTED_WORD_COUNT
        )

    def _apply_anchors(self, probes: Sequence[Anchors]) -> None:
        """Transcribe the speaker changes around the late `probes`, and move the words there to their anchors.

        Elsewhere words keep their times, and a nearby anchor only marks those that it gives another speaker.
        """
        centers = [min(anchors.values()).start for anchors in probes if self._is_late_probe(anchors)]
        radius = _LATE_REGION_RADIUS_SECONDS
        regions = list(Timeline(Segment(center - radius, center + radius) for center in centers).support())
        spans = select_segments_near_changes(self._speaker_output.timeline, self._speaker_output.loudness)
        spans = [spans[index] for index in sorted({index for index, _, _ in find_overlaps(spans, regions)})]
        self._anchors = select_monotonic_anchors([*self._transcribe_excerpts(spans), *probes])
        self._anchor_indices = list(self._anchors)
        subtitle_words = [word for utterance in self._utterances for word in utterance.words]
        retimed = retime_words(subtitle_words, self._sentence_indices, self._anchors, self._speech)
        for index, _, _ in find_overlaps([word.span for word in retimed], regions):
            self._words[index], self._is_late[index] = retimed[index], True
        distance, get_run_index = _MAX_ANCHOR_DISTANCE_WORDS, self._speech.get_run_index
        for index in {anchor + step for anchor in self._anchors for step in range(-distance, distance + 1)}:
            if 0 <= index < len(retimed):
                has_same_run = get_run_index(retimed[index].span.middle) == get_run_index(
                    self._words[index].span.middle
                )
                self._has_clear_speaker[index] &= has_same_run


def _iter_sentence_start_flags(utterances: Sequence[Utterance]) -> Iterator[bool]:
    for utterance in utterances:
        yield utterance.is_sentence_start
        yield from (is_sentence_end(word.text) for word in utterance.words[:-1])
