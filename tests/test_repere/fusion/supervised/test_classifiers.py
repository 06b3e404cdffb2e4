"""Tests of the array-based classifiers against scikit-learn, and of their serialization."""

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier

from repere.fusion.supervised.model import FUSION_MODEL_FORMAT, FusionModel
from repere.training.modules.classifiers import PUBLISHED_EGERS, fit_classifier, flatten_trees


@pytest.fixture(scope="module")
def separable_dataset():
    features = np.random.default_rng(0).normal(size=(900, 4)).astype(np.float32)
    return features, features[:, 0] + features[:, 1] > 0


@pytest.mark.parametrize("kind", PUBLISHED_EGERS)
def test_each_classifier_generalises_and_survives_a_round_trip(separable_dataset, tmp_path, kind):
    features, labels = separable_dataset
    classifier = fit_classifier(kind, features[:600], labels[:600], np.ones(600), 0, tmp_path)
    assert ((classifier(features[600:]) > 0.5) == labels[600:]).mean() > 0.85
    FUSION_MODEL_FORMAT.write(tmp_path / "model", FusionModel({}, {"speaker": classifier}))
    loaded_classifier = FUSION_MODEL_FORMAT.read(tmp_path / "model").classifiers["speaker"]
    np.testing.assert_array_equal(loaded_classifier(features), classifier(features))


def test_flattened_trees_match_scikit_learn(separable_dataset):
    features, labels = separable_dataset
    forest = RandomForestClassifier(5, max_depth=4, random_state=0).fit(features, labels)
    probabilities = flatten_trees(forest.estimators_, 0.2)(features)
    np.testing.assert_allclose(probabilities, forest.predict_proba(features)[:, 1], atol=1e-6)
    boosted_trees = GradientBoostingClassifier(init="zero", n_estimators=5).fit(features, labels)
    log_odds = flatten_trees(boosted_trees.estimators_[:, 0], 0.1)(features)
    np.testing.assert_allclose(log_odds, boosted_trees.decision_function(features), atol=1e-6)
