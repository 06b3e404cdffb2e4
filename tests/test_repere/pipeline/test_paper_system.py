"""The 2012 system, end to end."""

import shutil

import pytest

import repere


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs the tesseract-ocr package")
def test_paper_system_without_a_gallery_names_by_cooccurrence(demo_clip):
    result = repere.identify(demo_clip, repere.configure("system=paper", "device=cpu"))
    assert {evidence.kind for person in result.people for evidence in person.evidence} == {"cooccurrence"}
    turn_starts = {
        person.label: [round(turn.start) for turn in person.turns] for person in result.people if person.turns
    }
    assert turn_starts.pop("Nora Whitfield") == [2, 22]
    assert sorted(turn_starts.values()) == [[7], [13]]
    assert sorted(result.analysis.genders.values()) == ["female", "female", "male"]
    transcript = " ".join(word.text for word in result.analysis.words)
    assert "news programme" in transcript.replace("program ", "programme ")
