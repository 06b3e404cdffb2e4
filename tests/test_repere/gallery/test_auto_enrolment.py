"""Galleries that learn from staged shows."""

import pytest
from staged_archive import get_member_names, get_names_by_uri
from staging import make_solo_analysis

import repere


def test_learning_is_idempotent_and_serves_later_calls(tmp_path):
    gallery_path, analysis = tmp_path / "people.db", make_solo_analysis("1", "a", "Ann Lee")
    first_result = repere.name(analysis, gallery=gallery_path, learn=True)
    first_members = repere.Gallery(gallery_path).members()
    second_result = repere.name(analysis, gallery=gallery_path, learn=True)
    assert repere.Gallery(gallery_path).members() == first_members
    assert second_result.people == first_result.people
    assert first_members[0].files == ("1.mp4",)

    original_content = gallery_path.read_bytes()
    later_analyses = make_solo_analysis("2", "a"), make_solo_analysis("3", "b", "Bob Ray")
    assert get_names_by_uri(*later_analyses, gallery=gallery_path)["2"] == ["Ann Lee"]
    assert gallery_path.read_bytes() == original_content


@pytest.mark.parametrize("correctly_captioned_uris", [["1", "2"], ["1"]])
def test_one_wrong_caption_causes_no_misidentification_in_any_order(tmp_path, correctly_captioned_uris):
    analyses = [
        *(make_solo_analysis(uri, "a", "Ann Lee") for uri in correctly_captioned_uris),
        make_solo_analysis("3", "b", "Bob Ray"),
        make_solo_analysis("4", "a", "Bob Ray"),
    ]
    for index, ordered_analyses in enumerate([analyses, analyses[::-1]]):
        gallery_path = tmp_path / f"{index}.db"
        for analysis in ordered_analyses:
            repere.name(analysis, gallery=gallery_path, learn=True)
        probes = make_solo_analysis("8", "a"), make_solo_analysis("9", "b")
        assert get_names_by_uri(*probes, gallery=gallery_path) == {"8": ["Ann Lee"], "9": ["Bob Ray"]}


def test_homonyms_are_separate_members(run_cli, tmp_path):
    gallery_path = tmp_path / "people.db"
    analyses = [make_solo_analysis(uri, person, "Ann Lee") for uri, person in zip("123", "aba", strict=True)]
    repere.name_together(analyses, gallery=gallery_path, learn=True)
    files_by_member = [member.files for member in repere.Gallery(gallery_path).members()]
    assert files_by_member == [("1.mp4", "3.mp4"), ("2.mp4",)]
    _, _, stderr = run_cli("gallery", "forget", gallery_path, "Ann Lee")
    assert "homonyms; for Ann Lee, specify one of #1, #2" in stderr
    assert run_cli("gallery", "rename", gallery_path, "#2", "Ann B. Lee")[0] == 0
    assert get_member_names(gallery_path) == ["Ann B. Lee", "Ann Lee"]
