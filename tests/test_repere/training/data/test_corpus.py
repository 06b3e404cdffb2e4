"""Reading, analysing and scoring a video corpus."""

import shutil
from pathlib import Path

import pytest
from pyannote.core import Segment

import repere
from avcore.errors import FileError
from avcore.media.decoder import Media
from repere.core.analysis import Analysis, build_timeline
from repere.formats.json_result import format_json
from repere.pipeline.models import get_model_registry
from repere.training.data.corpus import VideoCorpus
from repere.training.data.ground_truth import GroundTruth

DEMO_REFERENCE_PATH = Path(__file__).parents[3] / "data/synthetic_news.repere"


def test_a_corpus_is_analysed_and_enrolled_and_its_cache_avoids_decoding(
    demo_clip, demo_result, tmp_path, monkeypatch
):
    shutil.copy(demo_clip, tmp_path)
    shutil.copy(DEMO_REFERENCE_PATH, tmp_path)
    (tmp_path / "frames.uem").write_text(
        "".join(f"synthetic_news 1 {time}.5 {time}.54\n" for time in range(26))
    )
    corpus, models = VideoCorpus.read(tmp_path), get_model_registry(repere.Settings(device="cpu"))
    corpus.analyse_videos(models, tmp_path / "cache")
    entries = corpus.extract_entries(models, tmp_path / "cache")["synthetic_news"]
    assert {(entry.modality, entry.name) for entry in entries} == {
        (modality, name) for modality in ("speaker", "head") for name in ("Nora_Whitfield", "Inès_de_Varenne")
    }

    for method_name in ("iter_audio", "iter_frames"):
        monkeypatch.delattr(Media, method_name)
    result = repere.name(corpus.analyse_videos(models, tmp_path / "cache")["synthetic_news"])
    assert [(person.label, person.turns) for person in result.people] == [
        (person.label, person.turns) for person in demo_result.people
    ]
    assert '"kind": "talking"' in format_json(result)
    assert corpus.score_results([result], "speaker").eger < 8


@pytest.mark.parametrize(
    ("file_names", "cause"),
    [
        (["news.mp4", "news.repere"], "and one .uem"),
        (["news.srt", "news.repere", "frames.uem"], "news has no video"),
        (["news.mp4", "debate.repere", "frames.uem"], "news has no reference"),
    ],
)
def test_an_incomplete_corpus_is_an_error(tmp_path, file_names, cause):
    for path in (tmp_path / file_name for file_name in file_names):
        path.write_text("news 1 0 1\n" if path.suffix == ".uem" else f"{path.stem} 0 9 speaker Ann_Lee\n")
    with pytest.raises(FileError, match=cause):
        VideoCorpus.read(tmp_path)


def test_an_oracle_misses_exactly_the_frames_of_the_names_that_it_lacks():
    turns = [(Segment(0, 1), "Ann_LEE"), (Segment(1, 4), "Bob_Ray"), (Segment(4, 9), "Unknown_1")]
    frames = [Segment(second, second + 1) for second in range(9)]
    ground_truth = GroundTruth({"news": Analysis("news", speaker=build_timeline(turns))}, {"news": frames})
    names_by_uri = {"news": ["Ann Lee", "Eva Day"], "debate": ["Bob Ray"]}

    oracle = ground_truth.score_oracle("speaker", names_by_uri)
    assert (oracle.person_count, oracle.covered_person_count, oracle.score.eger) == (2, 1, 75)
    assert ground_truth.score_oracle("speaker", names_by_uri, normalize_name=str).score.eger == 100
