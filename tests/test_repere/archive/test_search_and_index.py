"""`repere find` and the index page, on staged shows."""

import pytest
from staged_archive import name_and_learn
from staging import make_solo_analysis

from repere.archive.output_directory import OutputDirectory


@pytest.fixture(autouse=True)
def named_shows(tmp_path):
    analyses = [
        make_solo_analysis("1", "a", "Hélène Le Gall"),
        make_solo_analysis("2", "a"),
        make_solo_analysis("3", "b", "Hélène Le Gall"),
        make_solo_analysis("4", "c", "<b> X"),
    ]
    name_and_learn(tmp_path, analyses)


def test_find_ignores_case_and_accents_and_matches_whole_words(run_cli, tmp_path):
    status, stdout, _ = run_cli("find", "HELENE le-gall", tmp_path)
    lines = stdout.splitlines()
    assert status == 0 and len(lines) == 6
    assert lines[0] == f"{tmp_path}/out/1\t0:00:00.0\t0:00:09.0\tseen\tHélène Le Gall"
    assert run_cli("find", "Gal", tmp_path)[0] == 1


def test_index_sums_times_separates_homonyms_and_preserves_a_user_page(tmp_path):
    (tmp_path / "out/index.html").write_text("user page")
    page = OutputDirectory(tmp_path / "out").write_index().read_text(encoding="utf-8")
    assert page.count("Hélène Le Gall") == 2 and "0:18" in page and "<b> X" not in page
    assert (tmp_path / "out/index.html").read_text() == "user page"
