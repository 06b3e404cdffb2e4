"""experiment=ebd_protocol as a sweep."""

import csv

import pytest
from experiments import read_metrics, run_experiment

from ebd.training.corpus import read_manifest


def test_a_multirun_over_the_state_count_ends_with_one_summary_table(manifest, tmp_path):
    overrides = ["experiment=ebd_protocol", "-m", "system.states=3,5", f"manifest={manifest}"]
    overrides += ["em.components=16", "em.iterations=3"]
    overrides += ["hydra/launcher=submitit_local"]  # The two jobs run concurrently and share one cache.
    stdout = run_experiment("evaluate", tmp_path, *overrides).stdout
    rows = list(csv.DictReader((tmp_path / "summary.csv").read_text().splitlines()))
    assert [row["system.states"] for row in rows] == ["3", "5"]
    assert stdout.count("All runs") == 1
    for row in rows:
        run_directory = tmp_path / row["run"]
        metrics = read_metrics(run_directory)
        assert float(row["WRONG 1-occ"]) == pytest.approx(metrics["headline"]["WRONG 1-occ"], abs=1e-3)
        assert f"states: {row['system.states']}" in (run_directory / "config.yaml").read_text()
        assert (run_directory / "det.png").read_bytes().startswith(b"\x89PNG")
        assert list(run_directory.glob("logs/*/*/metrics.csv"))
        assert list(run_directory.glob("logs/*/*/events.out.*"))
    # The phrases are permutations of the same vowels, so only the HMM can distinguish them.
    wrong_phrase_results = metrics["results"]["1-occ"]["WRONG"]
    assert wrong_phrase_results["EBD"]["eer"] < wrong_phrase_results["GMM"]["eer"] - 5
    assert len(list((tmp_path / "cache").glob("*/*"))) == len(read_manifest(manifest))
