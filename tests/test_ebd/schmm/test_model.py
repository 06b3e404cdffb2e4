"""Training and scoring of the SCHMM, against hmmlearn and SciPy."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hmmlearn.hmm import GMMHMM
from scipy.special import logsumexp
from scipy.stats import norm

from ebd.common import batching
from ebd.common.batching import EnrolmentSpec
from ebd.common.options import Paper
from ebd.schmm.batching import enrol_models, score_trials
from ebd.schmm.model import Schmm, SchmmModels
from ebd.schmm.ubm import UbmBundle
from ebd.schmm.utterances import read_utterances

SPECS = [
    EnrolmentSpec([0]),
    EnrolmentSpec([0, 1], [4]),
    EnrolmentSpec([5]),
    EnrolmentSpec([7, 8], [6]),
    EnrolmentSpec([2, 3, 4]),
]


@pytest.fixture(scope="module")
def schmm():
    return Schmm(UbmBundle.read().mixture, Paper())


def make_all_trials(utterances):
    return torch.cartesian_prod(torch.arange(len(SPECS)), torch.arange(len(utterances)))


def compute_frame_log_likelihoods(features, weights, means, variances):
    log_densities = norm.logpdf(features[:, None], means, np.sqrt(variances)).sum(-1)
    return logsumexp(log_densities + np.log(weights), axis=-1)


def test_scores_equal_those_of_hmmlearn_and_scipy(schmm, utterances):
    models = enrol_models(schmm, utterances, SPECS)
    trials = torch.tensor([[1, 3], [1, 2], [1, 4], [2, 9]])
    gmm_scores, hmm_scores = score_trials(schmm, models, utterances, trials)
    ubm_weights, ubm_means, variances = (field.double().numpy() for field in schmm.get_ubm())
    for trial_index, (model_index, utterance_index) in enumerate(trials.tolist()):
        means, weights, self_loop_probs, _ = (field[model_index].double().numpy() for field in models)
        utterance = utterances[utterance_index]
        features, speech_mask = utterance.features.double().numpy(), utterance.speech_mask.numpy()
        reference = GMMHMM(20, len(ubm_weights), covariance_type="diag")
        reference.startprob_, reference.weights_ = np.eye(20)[0], weights / weights.sum(-1, keepdims=True)
        reference.means_, reference.covars_ = np.stack([means] * 20), np.stack([variances] * 20)
        emissions = reference._compute_log_likelihood(features)
        # hmmlearn lets a path end in any state, and its last state is absorbing.
        constrained = emissions.copy()
        constrained[-1, :-1] = -np.inf
        constrained[1:, -1] += np.log(self_loop_probs[-1])
        constrained[0, -1] = -np.inf
        reference.transmat_ = np.diag([*self_loop_probs[:-1], 1]) + np.diag(1 - self_loop_probs[:-1], 1)
        reference._compute_log_likelihood = lambda _, constrained=constrained: constrained
        path = reference.decode(features)[1]

        ubm_scores = compute_frame_log_likelihoods(features, ubm_weights, ubm_means, variances)
        speaker_scores = compute_frame_log_likelihoods(features, ubm_weights, means, variances)
        path_scores = emissions[np.arange(len(path)), path]
        expected_gmm_score = (speaker_scores - ubm_scores)[speech_mask].mean()
        expected_hmm_score = (path_scores - ubm_scores)[speech_mask].mean()
        assert gmm_scores[trial_index] == pytest.approx(expected_gmm_score, abs=1e-3)
        assert hmm_scores[trial_index] == pytest.approx(expected_hmm_score, abs=1e-3)
    assert torch.allclose(schmm.fuse_scores(gmm_scores, hmm_scores), 0.3 * gmm_scores + 0.7 * hmm_scores)


def test_state_adapts_only_its_32_most_significant_weights(schmm, utterances):
    weights = enrol_models(schmm, utterances, SPECS).state_weights
    assert torch.allclose(weights.sum(-1), torch.ones(()))
    ratios = weights / schmm.weights
    is_tied = torch.isclose(ratios, ratios.median(-1, keepdim=True).values, rtol=1e-5)
    assert (is_tied.sum(-1) >= 128 - 32).all()
    assert ratios.amax(-1).median() > 5


def test_models_and_scores_do_not_depend_on_their_batch(schmm, utterances, monkeypatch):
    models = enrol_models(schmm, utterances, SPECS)
    trials = make_all_trials(utterances)
    scores = torch.stack(score_trials(schmm, models, utterances, trials))
    for index, spec in enumerate(SPECS):
        expected = SchmmModels(*(field[[index]] for field in models))
        torch.testing.assert_close(enrol_models(schmm, utterances, [spec]), expected, atol=1e-4, rtol=0)
    unbatched = [torch.cat(score_trials(schmm, models, utterances, trial[None])) for trial in trials]
    torch.testing.assert_close(torch.stack(unbatched, dim=1), scores, atol=1e-4, rtol=0)
    monkeypatch.setattr(batching, "get_max_batch_elements", lambda device: 40_000)
    small_batch_scores = score_trials(schmm, models, utterances, trials.flip(0))
    torch.testing.assert_close(torch.stack(small_batch_scores).flip(1), scores, atol=1e-4, rtol=0)


def test_sync_points_change_only_the_models_that_have_them(schmm, utterances):
    with_video = [replace(utterances[0], sync_points=torch.tensor([0.2, 0.7])), *utterances[1:]]
    unconstrained, constrained = (
        enrol_models(schmm, utterances, SPECS),
        enrol_models(schmm, with_video, SPECS),
    )
    sync_times = constrained.sync_times
    assert sync_times[0][sync_times[0] >= 0].tolist() == pytest.approx([0.2, 0.7])
    for expected, actual in zip(unconstrained, constrained, strict=True):
        assert torch.equal(actual[2:], expected[2:])

    trial = torch.tensor([[0, 3]])
    shifted = constrained._replace(sync_times=torch.where(sync_times >= 0, sync_times + 0.25, -1.0))
    hmm_score = score_trials(schmm, constrained, utterances, trial)[1]
    assert score_trials(schmm, shifted, utterances, trial)[1] < hmm_score - 0.3


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_scores_equal_cpu_scores(schmm, utterances):
    trials = make_all_trials(utterances)
    expected = score_trials(schmm, enrol_models(schmm, utterances, SPECS), utterances, trials)
    cuda_schmm = Schmm(schmm.get_ubm(), Paper()).cuda()
    utterances = read_utterances([utterance.path for utterance in utterances], torch.device("cuda"))
    actual = score_trials(cuda_schmm, enrol_models(cuda_schmm, utterances, SPECS), utterances, trials)
    torch.testing.assert_close(actual, expected, atol=1e-2, rtol=0)
