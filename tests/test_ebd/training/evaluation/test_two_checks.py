"""experiment=ebd_default on synthetic speakers, and experiment=ebd_shipped on real ones."""

from experiments import read_metrics, run_experiment

from avcore.cli.overrides import load_settings


def test_the_checks_are_refitted_for_each_client_group(manifest, tmp_path):
    overrides = ["experiment=ebd_default", f"manifest={manifest}", f"cache={tmp_path}", "channels=[]"]
    result = load_settings("run", overrides).run(tmp_path)
    # Speakers x phrases x enrolments, each against 2 impostors x 3 sessions.
    assert result.details["results"]["2 takes"]["KNOWN"]["impostors"] == 6 * 3 * 3 * 2 * 3
    assert result.headline["WRONG 1-occ"] < 10


def test_the_packaged_threshold_bounds_the_error_rates_on_other_speakers(data_root, tmp_path):
    run_experiment("evaluate", tmp_path, "experiment=ebd_shipped", f"data_root={data_root}")
    error_rates = read_metrics(tmp_path)["decisions"]
    assert error_rates["2 takes"]["rejected"] < 20
    for condition, rates in error_rates.items():
        if condition.startswith("2 takes"):
            max_false_accept_percent = 2 if condition == "2 takes" else 3
            assert max(rates["UNKNOWN"], rates["KNOWN"], rates["WRONG"]) <= max_false_accept_percent
