"""Alignment of subtitles to speech, with a transcriber that returns the reference words."""

import math
import random

import numpy as np
import pytest
from pyannote.core import Segment
from recordings import make_tone, write_audio

from avcore.media.decoder import Media
from repere.core.analysis import SpeakerOutput, Word, build_timeline
from repere.pipeline.subtitles.sources import Cue
from repere.pipeline.subtitles.transcript import (
    LanguageModels,
    UnusableSubtitlesError,
    build_transcript,
    read_subtitles,
)

GREETING, INTRODUCTION = "Good evening and welcome.", "I'm Helen Marchand."
REPORT, REPORT_END = "The rocket stood ready this morning,", "after an inquiry that lasted nearly a year."
CUE_SPANS = [(2.1, 4.5), (4.5, 7.1), (7.3, 10.0), (10.0, 12.9)]
SURNAMES = ["Marchand", "Lindqvist", "Oakley", "Jennings", "Whitfield", "Varenne"]


class Show:
    """The reference `words` and `turns` of a recording. `transcribed_seconds` counts the cost of ASR."""

    def __init__(self, turns, words):
        self.turns, self.words, self.transcribed_seconds = turns, words, 0.0
        loudness = np.ones(100 * math.ceil(turns[-1][0].end))
        self.speaker_output = SpeakerOutput(build_timeline(turns), loudness=loudness)
        self.models = LanguageModels(
            self.transcribe,
            lambda texts: [float(text.strip(".,") in ("Helen", "Peter", *SURNAMES)) for text in texts],
            lambda label: [label.title()],
        )

    def transcribe(self, spans):
        self.transcribed_seconds += sum(span.duration for span in spans)
        return [word for span in spans for word in self.words if span.overlaps(word.span.middle)]

    def align(self, cues, timecode_seconds=None):
        return build_transcript(cues, self.speaker_output, self.models, timecode_seconds)

    def get_speaker(self, span):
        return next(label for turn, label in self.turns if turn.overlaps(span.middle))

    def get_claims(self, transcript):
        """Return the (surname, speaker) of each mention of `transcript` that names its own speaker."""
        return {
            (mention.name.split()[-1], self.get_speaker(mention.span))
            for mention in transcript.mentions
            if mention.referent == "speaker"
        }


def spread_words(text, span):
    times = np.linspace(span.start, span.end, len(text.split()) + 1).tolist()
    return list(map(Word, map(Segment, times, times[1:], strict=False), text.split(), strict=True))


def make_cues(texts, lag_seconds=0.0, spans=CUE_SPANS):
    return [
        Cue(Segment(start + lag_seconds, end + lag_seconds), text)
        for (start, end), text in zip(spans, texts, strict=True)
    ]


@pytest.fixture
def clip():
    """Two turns. The speech of the first differs from its subtitles."""
    first, second = Segment(2.1, 7.1), Segment(7.2, 12.9)
    words = spread_words("Good evening and welcome to a programme in which nothing is real.", first)
    words += spread_words(f"{REPORT} {REPORT_END}", second)
    return Show([(first, "Marchand"), (second, "Lindqvist")], words)


def generate_show(seed, get_lag, is_translation=False):
    """Return a show of 30 turns, whose speakers say their names next to a change, and its cues."""
    generator = random.Random(seed)
    turns, words, cues, time_seconds, speaker = [], [], [], 1.0, None
    for _ in range(30):
        speaker = generator.choice([surname for surname in SURNAMES if surname != speaker])
        sentences = [
            " ".join(f"word{generator.randrange(500)}" for _ in range(generator.randint(4, 12))) + "."
            for _ in range(generator.randint(1, 5))
        ]
        sentences.insert(generator.choice([0, len(sentences)]), f"I'm Helen {speaker}.")
        start_seconds = time_seconds
        for text in sentences:
            span = Segment(time_seconds, time_seconds + generator.uniform(0.3, 0.45) * len(text.split()))
            words += spread_words(text, span)
            cue_span = Segment(span.start + get_lag(span.start), span.end + get_lag(span.end))
            cues.append(Cue(cue_span, text.replace("word", "mot") if is_translation else text))
            time_seconds = span.end
        turns.append((Segment(start_seconds, time_seconds), speaker))
        time_seconds += 0.3
    return Show(turns, words), cues


def get_live_lag(time_seconds):
    return 5 + 3 * math.sin(time_seconds / 9)


def get_mixed_lag(time_seconds):
    return min(5.0, max(0.0, 12 * math.sin(time_seconds / 50)))


@pytest.mark.parametrize("lag_seconds", [0, 1.5, 3, -2, 3600, 36_000, 36_003])
def test_name_stays_with_its_speaker_at_any_offset(clip, lag_seconds):
    transcript = clip.align(make_cues([GREETING, INTRODUCTION, REPORT, REPORT_END], lag_seconds))
    assert clip.get_claims(transcript) == {("Marchand", "Marchand")}
    assert [clip.get_speaker(word.span) for word in transcript.words] == ["Marchand"] * 7 + ["Lindqvist"] * 14


def test_start_timecode_of_the_recording_is_the_origin(clip):
    transcript = clip.align(make_cues([GREETING, INTRODUCTION, REPORT, REPORT_END], 35_910), 35_910)
    assert clip.get_claims(transcript) == {("Marchand", "Marchand")}


def test_roll_up_line_is_not_repeated_by_the_next_speaker(clip):
    lines = [GREETING, INTRODUCTION, REPORT, REPORT_END]
    transcript = clip.align(
        make_cues(["\n".join(lines[max(0, index - 1) : index + 1]) for index in range(4)])
    )
    assert clip.get_claims(transcript) == {("Marchand", "Marchand")}
    assert " ".join(word.text for word in transcript.words) == " ".join(lines)


@pytest.mark.parametrize("lag_seconds", [0, 3])
@pytest.mark.parametrize("template", ["{}: ", ">> {}: ", "<v {}>"])
def test_labels_name_their_speakers(clip, template, lag_seconds):
    texts = [template.format("HELEN MARCHAND") + GREETING, template.format("PETER LINDQVIST") + REPORT]
    transcript = clip.align(make_cues(texts, lag_seconds, [(2.1, 7.1), (7.3, 12.9)]))
    assert clip.get_claims(transcript) == {("Marchand", "Marchand"), ("Lindqvist", "Lindqvist")}
    assert all(mention.is_subtitle_label for mention in transcript.mentions)
    assert " ".join(word.text for word in transcript.words) == f"{GREETING} {REPORT}"


def test_translation_that_fits_the_turns_keeps_its_names(clip):
    texts = ["Bonsoir à tous.", "Je suis Helen Marchand.", "La fusée était prête,", "après une enquête."]
    assert clip.get_claims(clip.align(make_cues(texts))) == {("Marchand", "Marchand")}


def test_inline_timestamps_are_the_word_times(clip):
    texts = ["Good <00:02.400>evening <00:04.000>all.", INTRODUCTION, REPORT, REPORT_END]
    assert [word.span.start for word in clip.align(make_cues(texts)).words[:3]] == [2.1, 2.4, 4.0]


@pytest.mark.parametrize("is_translation", [False, True])
@pytest.mark.parametrize("lag_seconds", [0, 4.3])
def test_constant_lag_keeps_every_name_with_little_transcription(lag_seconds, is_translation):
    show, cues = generate_show(0, lambda _: lag_seconds, is_translation)
    assert show.get_claims(show.align(cues)) == {(surname, surname) for surname in SURNAMES}
    assert show.transcribed_seconds < 0.1 * show.turns[-1][0].end


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("get_lag", [get_live_lag, get_mixed_lag])
def test_varying_lag_is_aligned_by_words(seed, get_lag):
    show, cues = generate_show(seed, get_lag)
    transcript = show.align(cues)
    assert show.get_claims(transcript) == {(surname, surname) for surname in SURNAMES}
    assert [word.text for word in transcript.words] == [word.text for word in show.words]


@pytest.mark.parametrize("seed", range(3))
def test_translation_with_a_varying_lag_is_unusable(seed):
    show, cues = generate_show(seed, get_live_lag, is_translation=True)
    with pytest.raises(UnusableSubtitlesError):
        show.align(cues)


def test_unusable_subtitles_give_one_warning(clip, tmp_path, caplog):
    media = Media.open(write_audio(tmp_path / "a.wav", make_tone(1)))
    for file_name in ("a.srt", "a.fr.srt"):
        (tmp_path / file_name).write_text("1\n00:00:02,000 --> 00:00:03,000\nExit\n")
    assert read_subtitles(media, clip.speaker_output, clip.models) is None
    assert caplog.messages == [
        f"{tmp_path / 'a.srt'}: the subtitles cover less than half of the speech; "
        "the speech is transcribed instead"
    ]
