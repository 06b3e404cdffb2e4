"""Tests of the default fusion's invariants and weight files."""

import pytest
from fusion_cases import BARE_TIMELINES
from hypothesis import given

import repere
from avcore.io.serialization import RecordFormat
from avcore.io.tensor_file import TensorFormat
from repere.fusion.log_linear.features.table import FEATURE_GROUPS, STORED_FEATURE_NAMES, Feature
from repere.fusion.log_linear.model import read_weights, write_weights

VERSION_1_FORMAT = RecordFormat(TensorFormat("repere-decision", 1))


@given(BARE_TIMELINES)
def test_every_turn_track_and_name_is_in_the_result_exactly_once(analysis):
    people = repere.name(analysis).people
    turns = [turn for person in people for turn in person.turns]
    appearances = [appearance.span for person in people for appearance in person.appearances]
    assert sorted(turns) == [span for span, _ in analysis.speaker.itertracks()]
    assert sorted(appearances) == [span for span, _ in analysis.head.itertracks()]
    assert sorted(person.name for person in people if person.name) == analysis.written.labels()
    assert len({person.label for person in people}) == len(people)


def test_every_feature_has_one_column_one_stored_name_and_one_group():
    assert list(Feature) == list(range(len(Feature))) == list(STORED_FEATURE_NAMES)
    assert len(set(STORED_FEATURE_NAMES.values())) == len(Feature)
    assert sorted(feature for features in FEATURE_GROUPS.values() for feature in features) == list(Feature)


def test_weights_are_stored_by_name_and_absent_features_are_zero(tmp_path):
    write_weights(path := tmp_path / "decision.safetensors", {Feature.CLAIMED_BY_OTHER_VOICE: -3.0})
    assert VERSION_1_FORMAT.read(path) == {"taken": -3.0}
    expected = [-3.0 if feature is Feature.CLAIMED_BY_OTHER_VOICE else 0.0 for feature in Feature]
    assert read_weights(path).tolist() == expected


def test_a_weight_file_with_an_unknown_feature_is_rejected(tmp_path):
    VERSION_1_FORMAT.write(path := tmp_path / "decision.safetensors", {"unknown": 1.0})
    with pytest.raises(repere.FileError, match="features that this release lacks"):
        read_weights(path)
