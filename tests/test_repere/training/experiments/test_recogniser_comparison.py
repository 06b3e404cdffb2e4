"""The identification trials of experiment=faces and experiment=voices."""

import numpy as np
import pytest

from avcore.errors import FileError
from repere.training.experiments.evaluate.recognisers import FaceComparison, compute_identification_metrics


def make_face_comparison(directory, person_count, **fields):
    for index in range(person_count):
        (directory / f"person{index}").mkdir()
        (directory / f"person{index}/photograph.jpg").touch()
    return FaceComparison(data_root=directory, manifest=directory, systems={}, **fields)


def test_identification_metrics_match_a_hand_count():
    log_odds_and_labels = [
        ([3, -1], 0),
        ([-2, 2], 1),
        ([-0.5, -3], 0),  # correct, but below the threshold
        ([9, 1], 1),  # misidentified: a miss even though its score is the highest
        ([1, -4], 2),  # an impostor who is named
        ([-1, -2], 2),
        ([-5, -3], 3),
        ([-np.inf, -np.inf], 3),
    ]
    log_odds, labels = map(np.array, zip(*log_odds_and_labels, strict=True))
    expected = {"accuracy": 75, "chance": 50, "eer": 25, "named": 50, "strangers": 25}
    assert compute_identification_metrics(log_odds, labels) == pytest.approx(expected)


def test_background_and_evaluation_people_are_disjoint(tmp_path):
    background, evaluation = make_face_comparison(tmp_path, 10, outsiders=0.3).split_people()
    assert (len(background), len(evaluation)) == (3, 7)
    assert sorted([*background, *evaluation]) == [f"person{index}" for index in range(10)]


def test_too_few_people_are_an_error(tmp_path):
    with pytest.raises(FileError, match="too few people"):
        make_face_comparison(tmp_path, 5).split_people()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "excluded_system"), [("faces", "facenet"), ("voices", "ecapa")])
def test_every_recogniser_is_far_above_chance(run_in_process, data_root, name, excluded_system):
    results = run_in_process(name, f"data_root={data_root}", f"~systems.{excluded_system}")["results"]
    assert len(results) == 3
    assert all(metrics["accuracy"] > 10 * metrics["chance"] for metrics in results.values())
