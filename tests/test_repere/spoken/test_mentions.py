"""Person names in a transcript."""

import pytest
from pyannote.core import Segment

from repere.core.analysis import Word, build_spoken_timeline, iter_labels
from repere.nlp.ner import PersonTagger
from repere.spoken.mentions import find_mentions
from repere.written.options import WrittenOptions


@pytest.fixture(scope="module")
def find_text_mentions():
    """Return a function that finds the mentions in a text whose words last one second each."""
    tagger = PersonTagger(WrittenOptions().ner, "cpu")

    def find_text_mentions(text):
        words = [Word(Segment(index, index + 1), word_text) for index, word_text in enumerate(text.split())]
        return find_mentions(
            words, [Segment(0, 20)], lambda sentence: tagger.predict_word_probabilities(sentence).tolist()
        )

    return find_text_mentions


def test_spoken_timeline_contains_only_names_with_a_first_and_a_last_name(find_text_mentions):
    text = "Thanks, Peter. Dr. Maria Lopez, Tom Baker and Mr. Jones met in New York about Anna Smith's book."
    mentions = find_text_mentions(text)
    assert list(iter_labels(build_spoken_timeline(mentions))) == [
        (Segment(3, 5), "Maria Lopez"),
        (Segment(5, 7), "Tom Baker"),
        (Segment(15, 17), "Anna Smith"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("With me is Ann Lee, who meets Tom Baker in Kyiv tomorrow.", [("Ann Lee", "next")]),
        ("I'm Don Lemon.", [("Don Lemon", "speaker")]),
        ("Muchas gracias, don Manuel Ortega.", [("Manuel Ortega", "previous")]),
        ("Soy María de la Cruz.", [("María de la Cruz", "speaker")]),
        ("Soy Manuel Ortega de Fedecafé.", [("Manuel Ortega", "speaker")]),
        ("Hola, Santa Marta.", []),
        ("Zugeschaltet ist unsere Korrespondentin Kirstin Mende.", [("Kirstin Mende", "next")]),
        ("Bei mir im Studio ist Wirtschaftsminister Peter Lang.", [("Peter Lang", "next")]),
        ("Ich bin Diplom Ingenieur. Ich bin Mitte Vierzig. Vielen Dank, Frau Bundeskanzlerin.", []),
        ("Eu sou João da Silva.", [("João da Silva", "speaker")]),
        ("Il servizio di Camilla Camicione.", [("Camilla Camicione", "next")]),
    ],
)
def test_participants_are_found_in_each_language(find_text_mentions, text, expected):
    mentions = find_text_mentions(text)
    assert [
        (mention.name, mention.referent) for mention in mentions if mention.referent != "absent"
    ] == expected
