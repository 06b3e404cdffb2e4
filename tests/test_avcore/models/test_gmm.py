import numpy as np
import pytest
import torch
from sklearn.mixture import GaussianMixture

from avcore.models.gmm import (
    Mixture,
    adapt_means,
    compute_moments,
    compute_posteriors,
    compute_statistics,
    estimate_mixture,
)
from avcore.training.ubm import EmModule, EmOptions, train_mixture


@pytest.fixture(scope="module")
def frames():
    rng = np.random.default_rng(0)
    centres = 2 * rng.normal(size=(4, 6))
    return torch.tensor(centres[rng.integers(4, size=3000)] + rng.normal(size=(3000, 6))).float()


def train_ubm(frames, output_directory, seed=0):
    em = EmOptions(components=4, iterations=6)
    return train_mixture(
        frames, em, seed=seed, output_directory=output_directory, name="ubm", device=torch.device("cpu")
    )[0]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_em_and_likelihoods_equal_scikit_learn(frames):
    mixture = Mixture(torch.full((4,), 0.25), frames[:4], torch.ones(4, 6))
    initial_parameters = {
        "weights_init": [0.25] * 4,
        "means_init": frames[:4],
        "precisions_init": np.ones((4, 6)),
    }
    reference = GaussianMixture(
        4, covariance_type="diag", max_iter=8, tol=0, reg_covar=0, **initial_parameters
    )
    reference.fit(frames.double())
    for _ in range(8):
        mixture = estimate_mixture(
            sum(compute_moments(mixture, chunk)[0] for chunk in frames.split(700)), 1e-6
        )
    for actual, expected in zip(
        mixture, (reference.weights_, reference.means_, reference.covariances_), strict=True
    ):
        np.testing.assert_allclose(actual, expected, atol=1e-3)
    posteriors, log_likelihoods = compute_posteriors(mixture, frames)
    np.testing.assert_allclose(log_likelihoods, reference.score_samples(frames.double()), atol=1e-3)
    np.testing.assert_allclose(posteriors, reference.predict_proba(frames.double()), atol=1e-3)


def test_map_moves_a_mean_by_its_share_of_the_evidence():
    ubm = Mixture(torch.tensor([0.5, 0.5]), torch.tensor([[0.0], [100.0]]), torch.ones(2, 1))
    frames = torch.tensor([[2.0]] * 12 + [[99.0]])
    statistics = compute_statistics(ubm, frames, mask=torch.arange(13) < 12)
    assert adapt_means(ubm, statistics, relevance=4).means.flatten().tolist() == pytest.approx([1.5, 100])


def test_an_interrupted_training_resumes_to_the_same_model(frames, tmp_path, monkeypatch):
    expected = train_ubm(frames, tmp_path / "uninterrupted")
    step, epochs = EmModule.training_step, []

    def fail_at_fourth_step(module, batch):
        epochs.append(module.current_epoch)
        if len(epochs) == 4:
            raise OSError("pre-empted")
        step(module, batch)

    monkeypatch.setattr(EmModule, "training_step", fail_at_fourth_step)
    with pytest.raises(OSError, match="pre-empted"):
        train_ubm(frames, tmp_path / "interrupted")
    torch.testing.assert_close(train_ubm(frames, tmp_path / "interrupted"), expected)
    assert epochs == [0, 1, 2, 3, 3, 4, 5]


def test_another_seed_or_other_data_does_not_resume(frames, tmp_path):
    first = train_ubm(frames, tmp_path)
    assert not torch.equal(train_ubm(frames, tmp_path, seed=1).means, first.means)
    torch.testing.assert_close(train_ubm(frames + 1, tmp_path).means, first.means + 1, atol=1e-2, rtol=0)
