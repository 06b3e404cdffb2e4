"""experiment=ebd_table1 and experiment=ebd_table2."""

from itertools import groupby, product

import numpy as np
import pytest
from experiments import read_metrics, run_experiment
from phrases import SAMPLE_RATE_HZ, synthesize_phrase
from recordings import merge_streams, write_audio, write_video

from avcore.cli.overrides import load_settings

FRAME_RATE_HZ = 25
PADDING_SECONDS = 0.2  # the silence that synthesize_phrase adds at each end


def write_phrase_video(path, vowels, seed):
    """Write speaker 0 saying `vowels`, with video whose brightness steps where the vowel changes."""
    samples = synthesize_phrase(vowels, 0, seed)
    duration_seconds = len(samples) / SAMPLE_RATE_HZ
    change_fractions = np.cumsum([len(list(run)) for _, run in groupby(vowels)])[:-1] / len(vowels)
    change_seconds = PADDING_SECONDS + change_fractions * (duration_seconds - 2 * PADDING_SECONDS)
    levels = 40 + 30 * np.searchsorted(change_seconds, np.arange(0, duration_seconds, 1 / FRAME_RATE_HZ))
    frames = [np.full((64, 64, 3), level, np.uint8) for level in levels]
    video_path = write_video(path.with_suffix(".video.mkv"), frames, FRAME_RATE_HZ)
    merge_streams(path, video_path, write_audio(path.with_suffix(".wav"), samples))


def test_video_synchronisation_separates_phrases_that_differ_only_in_timing(tmp_path, capsys):
    rows = ["path,speaker,group,session,phrase,kind"]
    # The same vowel sequence and the same total duration of each vowel, so only timing separates the two.
    for seed, (session, vowels) in enumerate(product(range(6), ["aaaaiiuuaiu", "aiuaaaaiiuu"])):
        write_phrase_video(tmp_path / f"{seed}.mkv", vowels, seed)
        rows.append(f"{seed}.mkv,s0,A,{session},{vowels},short")
    manifest_path = tmp_path / "manifest.csv"
    manifest_path.write_text("\n".join(rows))
    overrides = [f"manifest={manifest_path}", f"cache={tmp_path}", "occurrences=[1]", "system.tolerance=0.05"]
    results = load_settings("run", ["experiment=ebd_table2", *overrides]).run(tmp_path).details["results"]
    eers = {name: summary["eer"] for name, summary in results["1-occ"]["WRONG"].items()}
    assert min(eers["GMM"], eers["20 states"]) > 35  # near chance
    assert eers["20 states, video"] < 10
    assert "video column is not reproduced" in capsys.readouterr().out


def test_a_mistyped_setting_gives_a_one_line_error(tmp_path):
    process = run_experiment("evaluate", tmp_path, "experiment=ebd_table1", "system.stats=5", check=False)
    assert (process.returncode, process.stderr) == (2, "evaluate.py: stats: no such setting\n")


@pytest.mark.slow
def test_table_1_meets_its_eer_bounds_on_real_speech(data_root, tmp_path):
    overrides = f"data_root={data_root}", "states=20", "occurrences=[1]"
    run_experiment("evaluate", tmp_path, "experiment=ebd_table1", *overrides)
    metrics = read_metrics(tmp_path)
    assert metrics["counts"]["1-occ"]["ALL"] == 75_600
    results = metrics["results"]["1-occ"]
    eers = {configuration: systems["20 states"]["eer"] for configuration, systems in results.items()}
    # The mean over four seeds is 0.97. Another seed, or another CPU's rounding, changes it by up to 0.15.
    assert eers["UNKNOWN"] <= min(1.2, results["UNKNOWN"]["GMM"]["eer"] / 2)
    assert eers["KNOWN"] <= 5.5 and eers["ALL"] <= 4.0


@pytest.mark.slow
def test_table_2_on_one_real_speaker_gives_the_documented_wrong_phrase_eers(data_root, tmp_path):
    stdout = run_experiment("evaluate", tmp_path, "experiment=ebd_table2", f"data_root={data_root}").stdout
    assert "video column is not reproduced" in stdout
    results = read_metrics(tmp_path)["results"]["1-occ"]
    assert list(results) == ["WRONG"]
    eers = {name: summary["eer"] for name, summary in results["WRONG"].items()}
    assert eers == pytest.approx({"GMM": 5.28, "20 states": 4.75, "20 states, video": 7.50}, abs=0.5)
