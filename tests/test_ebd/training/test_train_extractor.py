"""WCCN and NAP, trained on synthetic speakers with a planted channel subspace."""

import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch.nn.functional import normalize

from ebd.training.train_extractor import compute_nap_basis, compute_whitening

DIM, CHANNEL_RANK, SESSION_COUNT = 64, 2, 6
CHANNEL_BASIS = torch.linalg.qr(
    torch.randn(DIM, CHANNEL_RANK, generator=torch.Generator().manual_seed(0))
).Q.T


def draw_embeddings(speaker_count, seed):
    """Return embeddings and speaker ids. Sessions differ mostly along CHANNEL_BASIS.

    Speakers differ most along axis 0, which a method that ignored the labels would remove.
    """
    generator = torch.Generator().manual_seed(seed)
    speaker_ids = torch.arange(speaker_count).repeat_interleave(SESSION_COUNT)
    centroids = torch.randn(speaker_count, DIM, generator=generator)
    centroids[:, 0] *= 12
    channels = 8 * torch.randn(len(speaker_ids), CHANNEL_RANK, generator=generator) @ CHANNEL_BASIS
    noise = 0.3 * torch.randn(len(speaker_ids), DIM, generator=generator)
    return centroids[speaker_ids] + channels + noise, speaker_ids


def compute_cosine_auc(embeddings, speaker_ids):
    """Return the area under the ROC curve of cosine scoring over all pairs of `embeddings`."""
    first, second = torch.triu_indices(len(embeddings), len(embeddings), 1)
    similarities = (normalize(embeddings) @ normalize(embeddings).T)[first, second]
    return roc_auc_score(speaker_ids[first] == speaker_ids[second], similarities)


def test_nap_recovers_the_channel_subspace_and_separates_held_out_speakers():
    nap_basis = normalize(compute_nap_basis(*draw_embeddings(40, seed=1), CHANNEL_RANK).float())
    principal_cosines = torch.linalg.svdvals(nap_basis @ CHANNEL_BASIS.T)
    assert principal_cosines.tolist() == pytest.approx([1, 1], abs=0.01)
    embeddings, speaker_ids = draw_embeddings(20, seed=2)
    assert compute_cosine_auc(embeddings, speaker_ids) < 0.9
    assert compute_cosine_auc(embeddings - embeddings @ nap_basis.T @ nap_basis, speaker_ids) > 0.99


def test_whitening_attenuates_the_channel_subspace_by_its_variance():
    whitening = compute_whitening(*draw_embeddings(200, seed=1))
    # Planted within-speaker variances: 64 + 0.09 along the channel axes, and 0.09 along the others.
    mean_variance = 64 * CHANNEL_RANK / DIM + 0.09
    channel_gain, other_gain = ((variance / mean_variance + 3) ** -0.5 for variance in (64.09, 0.09))
    assert (CHANNEL_BASIS @ whitening).norm(dim=1).tolist() == pytest.approx([channel_gain] * 2, rel=0.05)
    other_axes = torch.linalg.svd(CHANNEL_BASIS).Vh[CHANNEL_RANK:]
    assert (other_axes @ whitening).norm(dim=1).tolist() == pytest.approx([other_gain] * 62, rel=0.05)
