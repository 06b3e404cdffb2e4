"""Corrections in an output directory of staged shows."""

import json

import pytest
from staged_archive import (
    correct_misspelt_name,
    get_member_names,
    get_names_by_uri,
    make_corrections_file,
    name_and_learn,
    read_statuses,
)
from staging import LEFT_X, RIGHT_X, make_analysis, make_caption, make_face, make_solo_analysis, make_voice

from repere.core.corrections import Correction

PAIR_VOICES = [make_voice("a", 0, 8), make_voice("b", 8, 16)]
PAIR_FACES = [make_face("a", 0, 16, LEFT_X, (0, 8)), make_face("b", 0, 16, RIGHT_X, (8, 16))]
PAIR_CAPTIONS = [make_caption("Ann Lea", 1, 4)]
ANALYSES = [
    make_analysis(PAIR_VOICES, PAIR_FACES, PAIR_CAPTIONS, uri="pair"),
    make_solo_analysis("solo_b", "b"),
    make_solo_analysis("solo_a", "a"),
]


@pytest.fixture
def pair_result(tmp_path):
    """The result of the show "pair", after ANALYSES are named into `tmp_path/out`."""
    return name_and_learn(tmp_path, ANALYSES)[0]


def run_correct_command(run_cli, root, result, *corrections):
    (root / "saved.json").write_bytes(make_corrections_file(result, *corrections).to_bytes())
    assert run_cli("correct", root / "saved.json", "--out", root / "out")[0] == 0


def test_correction_updates_every_file_and_the_gallery_and_survives_a_new_analysis(
    run_cli, pair_result, tmp_path
):
    run_correct_command(
        run_cli,
        tmp_path,
        pair_result,
        Correction.from_person(pair_result.people[0], "Ann Lee"),
        Correction.from_person(pair_result.people[1], "Bob Ray"),
    )
    expected_statuses = {
        "pair": {"Ann Lee": "confirmed", "Bob Ray": "confirmed"},
        "solo_b": {"Bob Ray": "recognised"},
        "solo_a": {"Ann Lee": "recognised"},
    }
    assert read_statuses(tmp_path) == expected_statuses
    assert get_member_names(tmp_path / "people.db") == ["Ann Lee", "Bob Ray"]
    for suffix in ("repere", "rttm", "vtt", "csv", "eaf", "html"):
        assert "Bob Ray" in (tmp_path / f"out/pair.{suffix}").read_text(encoding="utf-8").replace("_", " ")

    reclustered_voices = [
        make_voice("a", 0.2, 7.9, "x"),
        make_voice("b", 8.1, 12, "y"),
        make_voice("b", 12, 16, "z"),
    ]
    new_analysis = make_analysis(reclustered_voices, PAIR_FACES[::-1], PAIR_CAPTIONS, uri="pair")
    name_and_learn(tmp_path, [new_analysis, *ANALYSES[1:]])
    assert read_statuses(tmp_path) == expected_statuses
    assert get_member_names(tmp_path / "people.db") == ["Ann Lee", "Bob Ray"]


def test_name_of_a_hidden_person_is_removed_from_every_result_and_the_gallery(run_cli, pair_result, tmp_path):
    correction = Correction.from_person(pair_result.people[0], is_hidden=True)
    run_correct_command(run_cli, tmp_path, pair_result, correction)
    for _ in range(2):
        result_paths = [path for path in (tmp_path / "out").iterdir() if path.is_file()]
        assert not any(b"Lea" in path.read_bytes() for path in [*result_paths, tmp_path / "people.db"])
        name_and_learn(tmp_path, ANALYSES)
    new_analysis = make_solo_analysis("new", "a", "Ann Lea")
    assert get_names_by_uri(new_analysis, gallery=tmp_path / "people.db") == {"new": []}


@pytest.mark.parametrize(
    ("changed_fields", "expected_message"),
    [
        ({"uri": "../pair"}, "contains no result"),
        ({"video": "0" * 32}, "another video"),
        ({"version": 2}, "needs a newer"),
    ],
)
def test_mismatched_corrections_are_rejected(
    run_cli, pair_result, tmp_path, changed_fields, expected_message
):
    document = {"uri": "pair", "video": pair_result.analysis.source.digest, "corrections": []}
    (tmp_path / "saved.json").write_text(json.dumps(document | changed_fields))
    status, _, stderr = run_cli("correct", tmp_path / "saved.json", "--out", tmp_path / "out")
    assert status == 2 and expected_message in stderr


def test_correction_is_applied_when_its_gallery_is_missing(tmp_path, caplog):
    name_and_learn(tmp_path)
    (tmp_path / "people.db").unlink()
    correct_misspelt_name(tmp_path)
    assert "Ann_Lee" in (tmp_path / "out/2.rttm").read_text() and "the gallery does not exist" in caplog.text


def test_correction_rewrites_only_changed_results_and_damaged_summaries(tmp_path):
    name_and_learn(tmp_path)
    assert [result.uri for result in correct_misspelt_name(tmp_path)] == ["1", "2"]
    (tmp_path / "out/.repere/3.summary").write_bytes(b"damaged")
    assert [result.uri for result in correct_misspelt_name(tmp_path)] == ["1", "3"]
