"""Timeline files are parsed in their common variants, and invalid lines are reported."""

import pytest
from pyannote.core import Segment

import repere
from repere.core.analysis import iter_labels
from repere.formats.timelines import read_uem


@pytest.mark.parametrize(
    ("file_name", "text"),
    [
        ("a.repere", "\ufeff# a comment\r\n\r\nshow\t1.5  4 speaker Zoë\r\nshow 1.5 4 speaker Zoë"),
        (
            "a.RTTM",
            ";; x\nSPKR-INFO show 1 <NA> <NA> <NA> unknown Zoë <NA>\nSPEAKER show 1 1.5 2.5 - - Zoë -\n",
        ),
        ("a.rttm", "SPEAKER show 1 1.5 2.5 <NA> <NA> Zoe\u0308 0.9 <NA>\n"),
        ("a.mdtm", "show 1 1.5 2.5 speaker na adult_female Zoë \n"),
    ],
)
def test_comments_duplicates_and_encoding_variants_are_accepted(tmp_path, file_name, text):
    (tmp_path / file_name).write_text(text, encoding="utf-8", newline="")
    timeline = repere.read_timelines([tmp_path / file_name])["show"].speaker
    assert list(iter_labels(timeline)) == [(Segment(1.5, 4), "Zoë")]


@pytest.mark.parametrize(
    ("file_name", "content", "expected_message"),
    [
        ("a.repere", b"s 0 1 speaker A\ns 4 2 speaker A", "line 2: times must be"),
        ("a.repere", b"s nan 1 speaker A", "line 1: times must be"),
        ("a.repere", b"s 0,5 1 speaker A", "line 1: expected `uri start end modality label`"),
        ("a.repere", b"s 0 1 voice A", "line 1: the modality must be"),
        ("a.repere", "s 0 1 speaker Zoë".encode("latin-1"), "not UTF-8"),
        ("a.rttm", b"s 0 1 speaker A", "line 1: expected `SPEAKER"),
        ("a.rttm", b"SPEAKER news 2 1 0.5 4 <NA> <NA> A <NA>", "line 1: the uri contains a space"),
        ("a.txt", b"", "must end in .repere, .rttm, .mdtm"),
    ],
)
def test_an_invalid_file_is_reported_with_its_line_and_cause(tmp_path, file_name, content, expected_message):
    (tmp_path / file_name).write_bytes(content)
    with pytest.raises(repere.FileError, match=expected_message):
        repere.read_timelines([tmp_path / file_name])


@pytest.mark.parametrize("trailing_fields", ["", " <NA>", " <NA> <NA>"])
def test_an_rttm_label_may_contain_spaces(tmp_path, trailing_fields):
    (tmp_path / "a.rttm").write_text(f"SPEAKER show 1 0 2 <NA> <NA> Ann de Lee{trailing_fields}\n")
    assert repere.read_timelines([tmp_path / "a.rttm"])["show"].speaker.labels() == ["Ann de Lee"]


def test_uem_regions_are_grouped_by_uri(tmp_path):
    (tmp_path / "a.uem").write_text("a 1 0 1 \nb 1 2 3\na 1 4 5\n")
    assert read_uem(tmp_path / "a.uem") == {"a": [Segment(0, 1), Segment(4, 5)], "b": [Segment(2, 3)]}
