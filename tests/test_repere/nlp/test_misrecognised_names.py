"""Phonetic correction of names that ASR misspells."""

import pytest

from repere.nlp.phonetic_matching import PhoneticIndex
from repere.nlp.respelling import is_evident_misrecognition


@pytest.mark.parametrize(
    ("spoken_name", "expected"),
    [
        ("Irene Benarley", "Irène Benali"),
        ("Steven Macdonald", "Stephen McDonald"),
        ("Irene Marchand", None),
        ("Peter McDonald", None),
    ],
)
def test_misrecognised_name_matches_only_a_phonetically_similar_name(spoken_name, expected):
    index = PhoneticIndex(["Irène Benali", "Stephen McDonald", "Ann Lee"])
    assert index.find_nearest(spoken_name) == expected


@pytest.mark.parametrize(
    ("spoken_name", "known_name", "expected"),
    [
        ("Steven Macdonald", "Stephen McDonald", True),
        ("Jon Smyth", "John Smith", True),
        ("Sara Clarke", "Sarah Clark", True),
        ("Peter Lindquist", "Peter Lindqvist", True),
        ("Irene Benarley", "Irène Benali", True),
        ("Tatrick Stone", "Patrick Stone", True),
        ("Rand Paul", "Ron Paul", False),
        ("Maria Rossi", "Mario Rossi", False),
        ("Joan Miller", "John Miller", False),
        ("Danielle Roy", "Daniel Roy", False),
        ("Tom Hanks", "Tom Banks", False),
        ("Mitt Romney", "Matt Romney", False),
        ("Rahul Dravid", "Rahul David", False),
        ("Марина Соколова", "Карина Соколова", False),
    ],
)
def test_only_homophones_and_implausible_names_are_evident_misrecognitions(spoken_name, known_name, expected):
    assert is_evident_misrecognition(spoken_name, known_name) == expected
