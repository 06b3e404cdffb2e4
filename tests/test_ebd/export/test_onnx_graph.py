"""The ONNX graph returns reason 0 only for an accepted verification."""

from typing import NamedTuple

import numpy as np
import onnx
import pytest

from avcore.models.onnx_session import create_session

ACCEPTED, TOO_QUIET, NO_SPEECH, UNUSABLE, ENROLLED = 0, 4, 6, 8, 10  # as in docs/phones.md
EMPTY_VECTOR = np.zeros(0, np.float32)


class Outputs(NamedTuple):
    enrolled: np.ndarray
    score: np.ndarray
    reason: np.ndarray


@pytest.fixture(scope="module", params=["default", "paper"])
def build_path(request, export_build):
    return export_build(request.param, ".onnx")


@pytest.fixture(scope="module")
def run_graph(build_path):
    session = create_session(build_path)

    def run(samples, lengths, vector):
        inputs = {"samples": samples, "lengths": np.array(lengths, np.int64), "enrolment": vector}
        return Outputs(*session.run(Outputs._fields, inputs | {"rate": np.array(16_000)}))

    return run


@pytest.fixture(scope="module")
def vector(run_graph, demo_audio):
    return run_graph(*pad_utterances(demo_audio["enrol_1"], demo_audio["enrol_2"]), EMPTY_VECTOR).enrolled


def pad_utterances(*utterances):
    lengths = [len(samples) for samples in utterances]
    return np.stack([np.pad(samples, (0, max(lengths) - len(samples))) for samples in utterances]), lengths


def test_graph_has_the_documented_tensors(build_path):
    graph = onnx.load(build_path).graph
    assert [tensor.name for tensor in graph.input] == ["samples", "lengths", "rate", "enrolment"]
    assert [tensor.name for tensor in graph.output] == ["enrolled", "score", "reason"]


@pytest.mark.parametrize("name", ["owner", "impostor", "wrong_phrase"])
def test_empty_enrolment_never_looks_like_an_acceptance(run_graph, demo_audio, name):
    outputs = run_graph(*pad_utterances(demo_audio[name]), EMPTY_VECTOR)
    assert (outputs.reason, outputs.score) == (ENROLLED, -100)


def test_failed_enrolment_has_the_rejection_score(run_graph, demo_audio):
    for utterances in ([0 * demo_audio["owner"]], [demo_audio["owner"], EMPTY_VECTOR]):
        outputs = run_graph(*pad_utterances(*utterances), EMPTY_VECTOR)
        assert outputs.reason in (TOO_QUIET, NO_SPEECH)
        assert outputs.score == -100 and not outputs.enrolled.any()


def test_verification_returns_no_enrolment(run_graph, vector, demo_audio):
    for name, stored_vector in [("owner", vector), ("impostor", vector), ("owner", 0 * vector)]:
        outputs = run_graph(*pad_utterances(demo_audio[name]), stored_vector)
        assert outputs.enrolled.size == 0 and outputs.reason != ENROLLED


@pytest.mark.parametrize("names", [("owner", "impostor"), ("impostor", "owner", "owner")])
def test_verification_scores_only_the_first_row(run_graph, vector, demo_audio, names):
    outputs = run_graph(*pad_utterances(*(demo_audio[name] for name in names)), vector)
    expected = run_graph(*pad_utterances(demo_audio[names[0]]), vector)
    assert (outputs.reason == ACCEPTED) == (names[0] == "owner")
    assert outputs.score == pytest.approx(expected.score, abs=1e-4)


def test_zero_length_hides_the_samples_of_its_row(run_graph, vector, demo_audio):
    samples, lengths = pad_utterances(demo_audio["owner"], demo_audio["owner"])
    outputs = run_graph(samples, [0, lengths[1]], vector)
    assert outputs.reason in (TOO_QUIET, NO_SPEECH) and outputs.score == -100


@pytest.mark.parametrize("is_enrolling", [True, False], ids=["enrol", "verify"])
def test_lengths_that_do_not_describe_the_samples_are_unusable(run_graph, vector, demo_audio, is_enrolling):
    row, length = demo_audio["owner"][None], len(demo_audio["owner"])
    invalid_inputs = {
        "no utterance": (row[:0], []),
        "no utterance and no sample": (row[:0, :0], []),
        "length without a row": (row[:0], [length]),
        "row without a length": (row, []),
        "more rows than lengths": (row.repeat(2, 0), [length]),
        "more lengths than rows": (row, [length, length]),
        "negative length": (row, [-1]),
        "negative second length": (row.repeat(2, 0), [length, -length]),
        "smallest length": (row, [-(2**63)]),
        "length beyond the row": (row, [length + 1]),
        "largest length": (row, [2**63 - 1]),
    }
    results = {}
    for name, (samples, lengths) in invalid_inputs.items():
        outputs = run_graph(samples, lengths, EMPTY_VECTOR if is_enrolling else vector)
        results[name] = (outputs.enrolled.size, float(outputs.score), int(outputs.reason))
    assert results == dict.fromkeys(invalid_inputs, (0, -100, UNUSABLE))
