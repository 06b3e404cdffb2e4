"""The AAM-softmax loss against its formula."""

import numpy as np
import pytest
import torch

from avcore.training.aam_softmax import compute_aam_softmax_loss


def test_margin_is_added_only_to_the_target_angle():
    embeddings, class_centres = torch.tensor([[np.cos(0.5), np.sin(0.5)]]), torch.eye(2).double()
    logits = 30 * np.array([np.cos(0.5 + 0.2), np.sin(0.5)])
    loss = compute_aam_softmax_loss(embeddings, class_centres, torch.tensor([0]), 0.2, 30)
    assert loss == pytest.approx(np.logaddexp(*logits) - logits[0])
