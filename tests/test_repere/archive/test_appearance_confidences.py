"""Confidences, roles and participants in the files of an output directory."""

import csv
import json
from dataclasses import replace

import pytest
from rich.console import Console
from staged_archive import make_corrections_file
from staging import make_analysis, make_caption, make_face, make_voice

from repere.archive.output_directory import OutputDirectory
from repere.archive.storage.result_store import ResultStore
from repere.archive.storage.snapshot import FusionSnapshot
from repere.cli.tables import build_people_table
from repere.core.corrections import Correction
from repere.core.identity import Identity, get_tracks, get_turns
from repere.core.result import Evidence


@pytest.fixture
def result(tmp_path):
    """A stored show with Ann Lee, whose second turn is doubtful, an unnamed speaker and a passer-by."""
    voices = [make_voice("a", 0, 20), make_voice("a", 20, 30), make_voice("b", 30, 60)]
    analysis = make_analysis(voices, [make_face("a", 0, 20), make_face("c", 40, 41)])
    turns, tracks = get_turns(analysis), get_tracks(analysis)
    caption = make_caption("Ann Lee", 1, 4, roles=(("Mayor", "<Green>"),))
    named = Identity("Ann Lee", turns[:2], tracks[:1], [Evidence("caption", caption.span, 0.97, caption)])
    identities = [
        replace(named, member_confidences={turns[1]: 0.6, tracks[0]: 0.85}),
        Identity(None, turns[2:]),
        Identity(None, [], tracks[1:]),
    ]
    return ResultStore(tmp_path).write_show(FusionSnapshot(analysis, identities, "", None), (), identities)


def test_confidences_and_roles_are_exported_and_survive_the_correction_of_another_person(result, tmp_path):
    corrections_file = make_corrections_file(result, Correction.from_person(result.people[1], "Bob Ray"))
    list(OutputDirectory(tmp_path).apply_corrections([corrections_file], None))
    people = json.loads((tmp_path / "show.json").read_bytes())["people"]
    assert [
        (
            [appearance["confidence"] for appearance in person["turns"] + person["face_tracks"]],
            person["roles"],
            person["participant"],
        )
        for person in people
    ] == [([0.97, 0.6, 0.85], ["Mayor", "<Green>"], True), ([1], [], True), ([None], [], False)]
    rows = csv.DictReader((tmp_path / "show.csv").read_text("utf-8-sig").splitlines())
    assert [row["confidence"] for row in rows] == ["0.850", "0.970", "0.970", "0.600", "1.000", ""]


def test_the_report_shows_roles_shades_doubtful_turns_and_collapses_the_background(result, tmp_path):
    participants, _, background = (
        (tmp_path / "show.html").read_text("utf-8").partition('class="collapsed-people"')
    )
    assert "<bdi>Mayor</bdi> · <bdi>&lt;Green&gt;</bdi>" in participants
    assert participants.count('class="bar speaker doubtful"') == 1 and "head doubtful" not in participants
    assert "head#1</h2>" in background and "head#1</h2>" not in participants


def test_the_table_and_the_summary_count_the_background_separately(result, tmp_path):
    console = Console(width=100, record=True)
    console.print(build_people_table(result))
    table = console.export_text()
    assert "speaker#1" in table and "1 in the background" in table and "head#1" not in table
    summary = ResultStore(tmp_path).read_summary("show")
    assert (summary.unnamed_count, summary.unnamed_screen_seconds, summary.background_count) == (1, 0, 1)
