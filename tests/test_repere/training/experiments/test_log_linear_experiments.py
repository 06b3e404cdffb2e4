"""The default fusion's training and ablation, on timelines with a planted cue."""

import pytest

import repere
from repere.formats.timelines import read_timelines
from repere.fusion.log_linear.model import LogLinearFusion

GUEST_NAMES = ["Anna_Lambert", "Boris_Quinn", "Clara_Osei", "Daniel_Fuchs"]
CAPTIONED_NAME = "Elena_Marquez"
DISTRACTOR_NAMES = ["Greta_Novak", "Hugo_Silva", "Yusuf_Tanaka"]


def write_corpus(directory, cues_by_uri):
    """Write shows whose host says names before and after each guest's turn, and return the overrides.

    A show's cue, "before" or "after", is the position of the correct name. The other position has three
    distractors, so that no name passes the floor by chance. Neither position has a prior weight. One more
    guest in each show has a caption instead.
    """
    directory.mkdir()
    input_lines, reference_lines, uem_lines = [], [], []
    for uri, cue in cues_by_uri.items():
        for guest_index, name in enumerate([*GUEST_NAMES, CAPTIONED_NAME]):
            start = 60 * guest_index
            input_lines += [
                f"{uri} {start} {start + 20} speaker host",
                f"{uri} {start + 20} {start + 40} speaker guest{guest_index}",
                f"{uri} {start + 40} {start + 60} speaker host",
            ]
            if name == CAPTIONED_NAME:
                input_lines.append(f"{uri} {start + 25} {start + 30} written {name}")
            else:
                name_start, distractor_start = (start + 18, start + 41)[:: 1 if cue == "before" else -1]
                input_lines.append(f"{uri} {name_start} {name_start + 1} spoken {name}")
                input_lines += [
                    f"{uri} {distractor_start} {distractor_start + 1} spoken {distractor}"
                    for distractor in DISTRACTOR_NAMES
                ]
            reference_lines.append(f"{uri} {start + 20} {start + 40} speaker {name}")
            uem_lines += [f"{uri} 1 {second} {second + 0.04}" for second in range(start + 21, start + 39)]
    files = {"input.repere": input_lines, "reference.repere": reference_lines, "frames.uem": uem_lines}
    for file_name, lines in files.items():
        (directory / file_name).write_text("\n".join(lines) + "\n")
    return [
        "~corpora.repere2012",
        "~corpora.repere2014",
        f"corpora.planted.timelines=[{directory / 'input.repere'}]",
        f"corpora.planted.reference={directory / 'reference.repere'}",
        f"corpora.planted.frames={directory / 'frames.uem'}",
    ]


@pytest.mark.parametrize(("cue", "other_cue"), [("before", "after"), ("after", "before")])
def test_training_learns_the_planted_cue_and_applies_it_to_a_new_show(
    run_in_process, tmp_path, cue, other_cue
):
    overrides = write_corpus(tmp_path / "train", {"news_1": cue, "news_2": cue})
    weights = run_in_process("repere_decision", *overrides, "train=null")["weights"]
    assert weights[f"said_{cue}"] > 1 > 0 > weights[f"said_{other_cue}"]
    assert weights["identified"] == 3  # No example has this feature, so it keeps its prior.

    write_corpus(tmp_path / "test", {"debate_1": cue})
    analysis = read_timelines([tmp_path / "test/input.repere"])["debate_1"]
    result = repere.name(
        analysis, repere.Settings(fusion=LogLinearFusion(model=tmp_path / "decision.safetensors"))
    )
    names_by_start = {turn.start: person.name for person in result.people for turn in person.turns}
    assert [names_by_start[60 * index + 20] for index in range(len(GUEST_NAMES))] == GUEST_NAMES


def test_the_ablation_credits_the_step_that_adds_the_planted_cue(run_in_process, synthetic_videos, tmp_path):
    overrides = write_corpus(
        tmp_path / "timelines", dict.fromkeys(["news_1", "news_2", "debate_1", "debate_2"], "before")
    )
    train = synthetic_videos.write_corpus("train", studio_1="AB", studio_2="Ba")
    test = synthetic_videos.write_corpus("test", studio_3="EaFb", studio_4="Ce")
    metrics = run_in_process("repere_evidence", *overrides, f"train={train}", f"test={test}")

    egers = {step: scores["planted"]["eger"] for step, scores in metrics["timelines"].items()}
    assert egers == {
        "the paper's rule": 80,
        "captions": 80,
        "+ roles": 80,
        "+ spoken names": 0,
        "+ other shows": 0,
    }
    # Of six turns, three have a caption, one is captioned in the other show, and two are in the gallery.
    video_egers = {condition: scores["speaker"]["eger"] for condition, scores in metrics["videos"].items()}
    assert video_egers["captions, one video at a time"] == pytest.approx(100 * 3 / 6)
    assert video_egers["all in one call"] == pytest.approx(100 * 2 / 6)
    assert video_egers["one at a time, with the gallery"] == pytest.approx(100 * 1 / 6)


def test_the_ablation_never_trains_on_the_programme_that_it_scores(run_in_process, tmp_path):
    # Each programme's cue is wrong for the other. Training on both would learn the cue of "news".
    cues_by_uri = {f"news_{index}": "before" for index in range(4)} | {"quiz_1": "after"}
    metrics = run_in_process(
        "repere_evidence", *write_corpus(tmp_path / "timelines", cues_by_uri), "train=null"
    )
    assert metrics["headline"] == {"planted": 80}


@pytest.mark.slow
def test_the_default_fusion_generalises_to_held_out_programmes(run_in_process, data_root):
    scores = run_in_process("repere_evidence", f"data_root={data_root}", "train=null")["timelines"][
        "+ other shows"
    ]
    assert scores["repere2012"]["eger"] <= 34 and scores["repere2012"]["precision"] >= 83
    assert scores["repere2012, identified"]["eger"] <= 23
    assert scores["repere2014"]["eger"] <= 22 and scores["repere2014"]["precision"] >= 85
