"""Roll-up cues, speaker labels and inline timestamps."""

import pytest
from pyannote.core import Segment

from repere.pipeline.subtitles.sources import Cue
from repere.pipeline.subtitles.tokens import tokenize_cues
from repere.pipeline.subtitles.utterances import build_utterances
from repere.written.name_extraction import find_names


def parse_cues(*texts):
    cues = [Cue(Segment(2 * index, 2 * index + 2), text) for index, text in enumerate(texts)]
    return build_utterances(tokenize_cues(cues), find_names)


def join_words(utterances):
    return " ".join(word.text for utterance in utterances for word in utterance.words)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["a b", "a b\nc d", "c d\ne f", "e f\ng"], "a b c d e f g"),
        (["a", "a\nb", "a\nb\nc", "b\nc\nd"], "a b c d"),
        (
            [" \na<00:01.000><c> b</c>", "a b\n ", "a b\nc<00:05.000><c> d</c>", "c d\n ", "c d\ne"],
            "a b c d e",
        ),
        (
            ["Go", "Good eve", "Good evening", "Good evening\nand", "and wel", "and welcome"],
            "Good evening and welcome",
        ),
        (["a b c d", "b c d e", "c d e f"], "a b c d e f"),
        (["a b c d", "a b c d\ne"], "a b c d e"),
        (["Well?", "Well?\nNo.", "No.\nNo.", "No.\nNo.", "No.\nFine."], "Well? No. No. No. Fine."),
        (["No.", "No.", "No."], "No. No. No."),
        (["We will never stop.", "We will never stop."], "We will never stop. We will never stop."),
        (
            ["Hello.", "Thank you.", "Thank you.\nAnd now", "the news."],
            "Hello. Thank you. Thank you. And now the news.",
        ),
        (["I said that", "that was all."], "I said that that was all."),
    ],
)
def test_roll_up_cues_give_each_word_once_and_spoken_repetitions_remain(texts, expected):
    assert join_words(parse_cues(*texts)) == expected


@pytest.mark.parametrize(
    ("texts", "expected_name"),
    [
        (["HELEN MARCHAND: Good evening."], "Helen Marchand"),
        ([">> HELEN MARCHAND: GOOD EVENING."], "Helen Marchand"),
        ([">>Helen Marchand: Good evening."], "Helen Marchand"),
        (["Helen Marchand: Good evening."], "Helen Marchand"),
        (["- HELEN MARCHAND (on phone):\nGood evening."], "Helen Marchand"),
        (["[music] DR. HELEN MARCHAND, ECONOMIST:", "Good evening."], "Helen Marchand"),
        ([">> HELEN", ">> HELEN MARCHAND:", ">> HELEN MARCHAND: GOOD EVENING."], "Helen Marchand"),
        (["<v Helen Marchand>Good <i>eve</i>ning.</v>"], "Helen Marchand"),
        (["REPORTER: Good evening."], ""),
        ([">> Reporter: GOOD EVENING."], ""),
        (["MAN 2: Good evening."], ""),
        (["GUY: Good evening."], ""),
        (["Narrator: Good evening."], ""),
        (["BREAKING NEWS: Good evening."], ""),
        (["BREAKING NEWS: GOOD EVENING."], ""),
        (["<v Speaker 1>Good evening."], ""),
        (["HELEN MARCHAND SUPPORTER: Good evening."], ""),
        (["HELEN MARCHAND'S LAWYER: Good evening."], ""),
        (["HELEN MARCHAND (through translator): Good evening."], ""),
        ([">>> (APPLAUSE) ♪ Good evening. [door\ncloses]"], ""),
    ],
)
def test_speaker_label_names_only_a_person_and_is_not_speech(texts, expected_name):
    (utterance,) = parse_cues(*texts)
    assert (join_words([utterance]).lower(), utterance.speaker_name) == ("good evening.", expected_name)


@pytest.mark.parametrize(
    "text",
    [
        "Helen Marchand: a portrait.",
        "I put this to\nHelen Marchand: Is it true?",
        "THE PROBLEM IS THIS: NOBODY KNOWS.",
        "It starts at 10:30 (or so) at -5 degrees.",
        "Remember: It is cold.",
    ],
)
def test_colon_in_speech_is_not_a_label(text):
    (utterance,) = parse_cues(text)
    assert (join_words([utterance]).lower(), utterance.label) == (" ".join(text.lower().split()), "")


def test_cue_with_two_speakers_gives_two_utterances():
    utterances = parse_cues("HELEN MARCHAND: Is it ready? PETER LINDQVIST: It is.")
    assert [(utterance.speaker_name, join_words([utterance])) for utterance in utterances] == [
        ("Helen Marchand", "Is it ready?"),
        ("Peter Lindqvist", "It is."),
    ]
