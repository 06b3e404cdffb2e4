"""Tests of the EGER counts."""

import pytest

from repere.core.metrics import EgerScore


@pytest.mark.parametrize(
    ("reference_labels", "hypothesis_labels", "expected_errors", "expected_precision"),
    [
        ({"Helene_LE_GALL"}, {"Hélène Le Gall"}, (0, 0, 0), 100),
        ({"Ann"}, {"speaker#1"}, (0, 1, 0), None),
        ({"Ann"}, {"Bob"}, (1, 0, 0), 0),
        ({"Ann"}, {"Ann", "Bob"}, (0, 0, 1), 50),
        ({"Ann", "Unknown_1"}, {"Ann", "Bob"}, (0, 0, 0), 50),
        ({"Ann", "Cy"}, {"Bob"}, (1, 1, 0), 0),
        (set(), {"Bob"}, (0, 0, 1), 0),
    ],
)
def test_frame_errors_are_counted_as_confusions_misses_and_false_alarms(
    reference_labels, hypothesis_labels, expected_errors, expected_precision
):
    score = EgerScore()
    score.add_frame(reference_labels, hypothesis_labels)
    assert (score.confusion_count, score.miss_count, score.false_alarm_count) == expected_errors
    assert score.precision == expected_precision
