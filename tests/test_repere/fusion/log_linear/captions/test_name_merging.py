"""Tests of the merging of OCR variants and short forms."""

import pytest
from fusion_cases import run_default_fusion
from staging import make_caption, make_face, make_voice


@pytest.mark.parametrize(
    ("second_person", "second_name", "expected_names"),
    [
        ("a", "Mario Rossl", ["Mario Rossi"]),
        ("a", "Marlo Rosso", ["Mario Rossi"]),
        ("a", "Mário ROSSI", ["Mário ROSSI"]),
        ("a", "Mario", ["Mario Rossi"]),
        ("b", "Maria Rossi", ["Mario Rossi", "Maria Rossi"]),
        ("b", "Mario", ["Mario Rossi", "Mario"]),
    ],
)
def test_similar_names_are_merged_unless_their_clusters_differ(second_person, second_name, expected_names):
    voices = [make_voice("a", 0, 9), make_voice(second_person, 10, 18)]
    faces = [
        make_face("a", 0, 9, speaking_span=(0, 9)),
        make_face(second_person, 10, 18, speaking_span=(10, 18)),
    ]
    captions = [make_caption("Mario Rossi", 1, 6), make_caption(second_name, 11, 14)]
    assert list(run_default_fusion(voices, faces, captions)) == expected_names
