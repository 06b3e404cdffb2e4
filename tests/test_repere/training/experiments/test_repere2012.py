"""The paper's figures on the paper's own test set."""

import pytest


def test_the_systems_reproduce_their_egers_on_the_papers_test_set(run_in_process, data_root):
    egers = run_in_process("repere2012", f"data_root={data_root}", "folds=2")["headline"]
    assert [egers[system] for system in ("identification alone", "model oracle", "rule")] == pytest.approx(
        [47.5, 33.8, 40.6], abs=0.05
    )
    assert egers["supervised fusion"] <= 27
