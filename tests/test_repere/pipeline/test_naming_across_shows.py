"""Names, voices, faces and spellings that the staged shows of one call share."""

from itertools import permutations

import pytest
from staged_archive import get_names_by_uri
from staging import make_analysis, make_mention, make_solo_analysis, make_voice

import repere
from repere.core.identity import Identity
from repere.gallery.store import Gallery
from repere.pipeline.naming import build_result


def test_shows_of_one_call_share_their_names_in_any_order():
    analyses = [
        make_solo_analysis("1", "a", "Ann Lee"),
        make_solo_analysis("2", "a"),
        make_solo_analysis("3", "b"),
    ]
    for permutation in permutations(analyses):
        assert get_names_by_uri(*permutation) == {"1": ["Ann Lee"], "2": ["Ann Lee"], "3": []}
    statuses = [result.people[0].status for result in repere.name_together(analyses[:2])]
    assert statuses == ["read", "recognised"]


def test_first_name_alone_is_not_shared_between_shows():
    analyses = make_solo_analysis("1", "a", "Ann"), make_solo_analysis("2", "a")
    assert get_names_by_uri(*analyses) == {"1": ["Ann"], "2": []}


def test_face_with_two_equally_supported_names_stays_unnamed():
    analyses = [
        make_solo_analysis("1", "a", "Ann Lee"),
        make_solo_analysis("2", "a", "Eva Day"),
        make_solo_analysis("3", "a"),
    ]
    assert get_names_by_uri(*analyses)["3"] == []


def test_two_asr_spellings_for_one_voice_resolve_to_the_more_plausible():
    voices = [make_voice("a", 0, 9), make_voice("b", 10, 19)]
    analyses = [
        make_analysis(voices, mentions=[make_mention(name, 8, "next")], uri=name)
        for name in ("Patrick Stone", "Tatrick Stone")
    ]
    names_by_uri = get_names_by_uri(*analyses, make_analysis([make_voice("b", 0, 9)]))
    assert list(names_by_uri.values()) == [["Patrick Stone"]] * 3


def test_catalogue_supplies_spellings_and_ids(tmp_path):
    catalogue_path = tmp_path / "catalogue.csv"
    catalogue_path.write_text(
        "id,name,aliases\n7,William Ørsted,Bill Orsted; W. Orsted\n8,Mario Rossi,\n", "utf-8"
    )
    analyses = make_solo_analysis("1", "a", "BILL ORSTED"), make_solo_analysis("2", "b", "Maria Rossi")
    people = [result.people[0] for result in repere.name_together(analyses, names=catalogue_path)]
    assert [(person.name, person.id) for person in people] == [("William Ørsted", "7"), ("Maria Rossi", None)]


def make_introduction(name):
    """Return a show in which voice a announces voice b as `name`."""
    voices = [make_voice("a", 0, 9), make_voice("b", 10, 19)]
    return make_analysis(voices, mentions=[make_mention(name, 8, "next")], uri="heard")


@pytest.mark.parametrize(
    ("spoken_name", "captioned_person", "expected"),
    [("Rand Paul", "c", "Rand Paul"), ("Rand Paul", "b", "Ron Paul"), ("Ronn Pawl", "c", "Ron Paul")],
)
def test_plausible_name_takes_the_spelling_of_another_show_only_for_the_same_voice(
    tmp_path, spoken_name, captioned_person, expected
):
    analyses = make_introduction(spoken_name), make_solo_analysis("read", captioned_person, "Ron Paul")
    for index, permutation in enumerate(permutations(analyses)):
        gallery = Gallery(tmp_path / f"{index}.db", create=True)
        results = {
            result.uri: result for result in repere.name_together(permutation, gallery=gallery, learn=True)
        }
        assert results["heard"].names == results["heard"].analysis.spoken.labels() == [expected]
        assert results["read"].names == ["Ron Paul"]
        assert {member.person.name for member in gallery.members()} == {expected, "Ron Paul"}


def test_catalogue_does_not_respell_a_plausible_name(tmp_path):
    (catalogue_path := tmp_path / "catalogue.csv").write_text("id,name\n7,Ron Paul\n")
    person = repere.name(make_introduction("Rand Paul"), names=catalogue_path).people[0]
    assert (person.name, person.id) == ("Rand Paul", None)


def test_misrecognised_name_of_a_hidden_person_is_removed():
    hidden = Identity(None, is_hidden=True, former_name="Ron Paul")
    assert not build_result(make_introduction("Rand Paul"), [hidden], "").analysis.spoken
