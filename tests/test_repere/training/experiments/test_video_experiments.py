"""The experiments on video corpora, with synthetic shows whose EGER can be counted by hand."""

from dataclasses import replace

import pytest
from staging import make_analysis, make_caption

from avcore.errors import FileError, SettingError
from repere.fusion.base import Context
from repere.fusion.supervised.model import Supervised
from repere.pipeline.models import build_matchers
from repere.recognition.svm import solve_all_svms
from repere.settings import Settings
from repere.training.data.corpus import build_enrolled_samples
from repere.written.positions import filter_captions_by_position, read_positions

# c, d, g and h appear in one show each, so the classifiers also see people who are not in the gallery.
TRAINING_SHOWS = {"news_1": "AbCg", "news_2": "BDah"}


def test_the_tables_count_the_people_that_each_source_of_names_covers(
    run_in_process, synthetic_videos, tmp_path, capsys
):
    train = synthetic_videos.write_corpus("train", **TRAINING_SHOWS)
    # Of five equal turns, three are of enrolled people and one is of a new person with a caption.
    test = synthetic_videos.write_corpus("test", news_3="cEafb")
    metrics = run_in_process(
        "repere_tables",
        f"train={train}",
        f"test={test}",
        "only=[default,ecapa]",
        f"systems.ecapa.voice.source={tmp_path}",
    )

    table_2 = metrics["table 2"]["default"]
    expected_egers = {
        "monomodal (S1, H1)": 40,
        "supervised fusion (Ss, Hs)": 20,
        "supervised fusion, with its floor": 20,
        "unsupervised (Su, Hu)": 80,
        "default fusion, no gallery": 80,
        "default fusion, gallery": 20,
    }
    for task in ("speaker", "head"):
        assert {row: table_2[row][task]["eger"] for row in expected_egers} == expected_egers
        assert table_2["supervised fusion, with its floor"][task]["precision"] == 100
        assert [oracle[task] for oracle in metrics["oracles"].values()] == [40, 80]
    assert metrics["headline"] == {"default speaker": 20, "default head": 20}
    assert metrics["not measured"] == ["ecapa"]
    stdout = capsys.readouterr().out
    assert all(f"Table {number}" in stdout for number in (1, 2, 3, 4)) and "not measured" in stdout


def test_the_tables_reject_a_training_show_as_a_test_show_and_an_unknown_system(
    run_in_process, synthetic_videos
):
    train = synthetic_videos.write_corpus("train", **TRAINING_SHOWS)
    with pytest.raises(FileError, match="news_1 is a training show too"):
        run_in_process("repere_tables", f"train={train}", f"test={train}")
    test = synthetic_videos.write_corpus("test", news_3="a")
    with pytest.raises(SettingError, match="only=best: choose from"):
        run_in_process("repere_tables", f"train={train}", f"test={test}", "only=[best]")


def test_a_trained_supervised_fusion_names_a_held_out_show(
    run_in_process, synthetic_videos, tmp_path, monkeypatch
):
    get_entries = synthetic_videos.get_entries

    def get_voice_entries(uri):
        return [entry for entry in get_entries(uri) if entry.modality == "speaker"]

    monkeypatch.setattr(synthetic_videos, "get_entries", get_voice_entries)
    train = synthetic_videos.write_corpus("train", **TRAINING_SHOWS)
    egers = run_in_process("repere_fusion", "system=default", f"train={train}")["headline"]
    assert egers == {"speaker": 25}  # Only g and h are neither captioned nor in the other show.

    enrolled = build_enrolled_samples({uri: get_voice_entries(uri) for uri in TRAINING_SHOWS})
    context = Context(build_matchers(enrolled, Settings(), solve_all_svms))
    fusion = Supervised(model=tmp_path / "fusion.safetensors")
    identities = fusion(synthetic_videos.make_show("news_3", "dEf"), context)
    names = {turn.cluster: identity.name for identity in identities for turn in identity.turns}
    assert names == {"d": "Daniel Fuchs", "e": "Elena Marquez", "f": None}


def test_learnt_positions_filter_the_captions_of_a_held_out_show(run_in_process, synthetic_videos, tmp_path):
    train = synthetic_videos.write_corpus("train", news_1="AB")
    analysis, headline = (
        synthetic_videos.analyses["news_1"],
        make_caption("Big Story", 6, 9, left=0.6, top=0.1),
    )
    synthetic_videos.analyses["news_1"] = replace(analysis, captions=[*analysis.captions, headline])
    captions = [make_caption("Elena Marquez", 1, 4), make_caption("Top Story", 6, 9, left=0.6, top=0.1)]
    held_out_show = make_analysis(captions=captions, uri="news_2")

    def get_retained_names():
        positions = read_positions(tmp_path / "positions.safetensors")
        return filter_captions_by_position(held_out_show, positions).written.labels()

    assert run_in_process("repere_positions", f"train={train}")["headline"] == {"news": 2}
    assert get_retained_names() == ["Elena Marquez"]

    names_path = tmp_path / "names.txt"
    names_path.write_text("Big Story\n")
    run_in_process("repere_positions", f"train={train}", f"names={names_path}")
    assert get_retained_names() == ["Top Story"]

    names_path.write_text("Farid Zhou\n")
    with pytest.raises(FileError, match="no caption contains a name"):
        run_in_process("repere_positions", f"train={train}", f"names={names_path}")
