"""The embedding recognisers against direct computations of their scores."""

import numpy as np
import pytest
from pyannote.core import Segment

from repere.core.analysis import Sample
from repere.core.identity import GalleryPerson
from repere.core.thresholds import FaceThresholds, VoiceThresholds
from repere.recognition.embedding import FaceEmbeddingRecogniser, VoiceEmbeddingRecogniser

ANN, BOB = GalleryPerson("Ann Lee"), GalleryPerson("Bob Ray")


@pytest.fixture
def make_samples():
    rng = np.random.default_rng(0)

    def make_random_samples(*source_digests):
        return [
            Sample(Segment(0, 1 + 5 * rng.random()), rng.normal(size=(1, 6)), digest, rng.random())
            for digest in source_digests
        ]

    return make_random_samples


def test_a_face_score_is_the_expected_distance_to_the_nearest_track(make_samples):
    enrolled, probe = {ANN: make_samples("", "", ""), BOB: make_samples("", "")}, make_samples("", "", "")

    def compute_distance(first, second):
        return np.sqrt(np.square(first.values - second.values).sum() + first.variance + second.variance)

    expected = [
        -np.average(
            [min(compute_distance(probe_sample, sample) for sample in samples) for probe_sample in probe],
            weights=[probe_sample.span.duration for probe_sample in probe],
        )
        for samples in enrolled.values()
    ]
    scores = FaceEmbeddingRecogniser(enrolled, FaceThresholds()).compute_scores([probe, []])
    np.testing.assert_allclose(scores, [expected, [-np.inf, -np.inf]], rtol=1e-5)


@pytest.mark.parametrize(
    ("recogniser_class", "thresholds"),
    [(VoiceEmbeddingRecogniser, VoiceThresholds()), (FaceEmbeddingRecogniser, FaceThresholds())],
)
def test_excluding_a_source_equals_never_enrolling_it(make_samples, recogniser_class, thresholds):
    other_samples, probes = make_samples("", "debate"), [make_samples("") for _ in range(9)]
    enrolled = {ANN: other_samples + make_samples("news"), BOB: make_samples("news")}
    recogniser = recogniser_class(enrolled, thresholds)
    scores = recogniser.exclude_source("news").compute_scores(probes)
    expected = recogniser_class({ANN: other_samples}, thresholds).compute_scores(probes)
    np.testing.assert_allclose(scores[:, :1], expected, rtol=1e-5)
    assert np.isneginf(scores[:, 1]).all()
    assert np.isfinite(recogniser.compute_scores(probes)).all()


def test_the_thresholds_set_the_zero_and_the_slope_of_the_log_odds(make_samples):
    enrolled = {ANN: make_samples("")}
    voice = VoiceEmbeddingRecogniser(enrolled, VoiceThresholds(match_similarity=0.4, match_slope=10))
    face = FaceEmbeddingRecogniser(enrolled, FaceThresholds(match_distance=1.1, match_slope=20))
    assert voice.to_log_odds(np.array([0.4, 0.5])) == pytest.approx([0, 1])
    assert face.to_log_odds(np.array([-1.1, -1.2])) == pytest.approx([0, -2])


@pytest.mark.parametrize(
    ("distance", "runner_up_distance", "is_match"), [(0.48, 0.8, True), (0.48, 0.52, False), (0.4, 0.4, True)]
)
def test_a_marginal_face_match_is_rejected_if_the_runner_up_is_near(distance, runner_up_distance, is_match):
    def make_sample(*values):
        return Sample(Segment(0, 1), np.array([values]))

    enrolled = {ANN: [make_sample(distance, 0.0)], BOB: [make_sample(0.0, runner_up_distance)]}
    recogniser = FaceEmbeddingRecogniser(enrolled, FaceThresholds())
    log_odds = recogniser.to_log_odds(recogniser.compute_scores([[make_sample(0.0, 0.0)]]))
    assert (log_odds[0, 0] > 0) == is_match
