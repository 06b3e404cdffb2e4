"""Tests of the supervised fusion on bare timelines."""

import numpy as np
import pytest
from fusion_cases import INTERVIEW, INTERVIEW_IDENTIFICATION

import repere
from repere.fusion.supervised.model import FUSION_MODEL_FORMAT, FusionModel
from repere.training.modules.classifiers import fit_classifier


def test_a_trained_model_names_bare_timelines(tmp_path):
    features = np.random.default_rng(0).integers(2, size=(200, 13)).astype(np.float32)
    is_written_during_turn = features[:, 1] > 0
    classifier = fit_classifier("J48", features, is_written_during_turn, np.ones(200), 0, tmp_path)
    model = FusionModel({"identified": "speaker"}, {"speaker": classifier})
    FUSION_MODEL_FORMAT.write(tmp_path / "model", model)
    settings = repere.configure("fusion=supervised", f"fusion.model={tmp_path}/model")
    result = repere.name(INTERVIEW, settings, INTERVIEW_IDENTIFICATION)
    turns = {person.label: [tuple(turn) for turn in person.turns] for person in result.people}
    assert turns == {"Ann Lee": [(0, 10)], "Bob Ray": [(10, 20)], "speaker#1": [(20, 30)]}


def test_the_bundled_models_reject_a_system_that_they_were_not_trained_for():
    with pytest.raises(repere.ModelError, match="not trained for identified"):
        repere.name(INTERVIEW, repere.configure("fusion=supervised"), INTERVIEW_IDENTIFICATION)
