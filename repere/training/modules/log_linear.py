"""Training of the log-linear fusion: a conditional logit over each target's candidate names."""

from collections.abc import Sequence
from pathlib import Path

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from avcore.io.tensor_file import compute_checksum
from avcore.training.trainer import fit_module
from repere.fusion.log_linear.features.table import Feature
from repere.training.data.log_linear_examples import NamingExample

# Few training shows have video and transcripts, so the weights are regularised towards these log-odds.
# The prior of every other feature is zero.
PRIOR_WEIGHTS = {
    Feature.BIAS: -2.5,
    Feature.CLAIMED_BY_OTHER_VOICE: -3.0,
    Feature.CAPTION_ASSIGNED: 2.5,
    Feature.CAPTION_ON_TURN: 1.0,
    Feature.CAPTION_ON_VOICE: 4.5,
    Feature.VOICE_CAPTION_SHARE: 0.7,
    Feature.NAME_CAPTION_SHARE: 0.7,
    Feature.CAPTION_DENSITY: 0.7,
    Feature.ANCHOR_FIRST_CAPTION: 4.0,
    Feature.ANCHOR_LATER_CAPTION: -3.0,
    Feature.ANCHOR_IN_OTHER_SHOWS: 1.0,
    Feature.SELF_INTRODUCTION: 5.0,
    Feature.ANNOUNCED_AS_NEXT: 4.0,
    Feature.THANKED_AS_PREVIOUS: 4.0,
    Feature.MENTIONED_BY_VOICE: -2.0,
    Feature.GALLERY_MATCH: 2.0,
    Feature.GALLERY_LOG_ODDS: 0.7,
    Feature.EXTERNAL_ID: 3.0,
}
_L2_PENALTY = 1.0  # per squared deviation from the prior, in units of the weighted log-likelihood
_PADDING_LOG_ODDS = -1e4


class LogLinearModule(LightningModule):
    """Fits `weights`, one per `Feature`, by full-batch L-BFGS from the prior."""

    def __init__(self) -> None:
        super().__init__()
        self.prior = nn.Buffer(torch.tensor([PRIOR_WEIGHTS.get(feature, 0.0) for feature in Feature]))
        self.weights = nn.Parameter(self.prior.clone())

    def configure_optimizers(self) -> torch.optim.Optimizer:
        """Return L-BFGS with a line search."""
        return torch.optim.LBFGS(self.parameters(), max_iter=40, line_search_fn="strong_wolfe")

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        """Return the regularised negative log-likelihood of `batch` per weighted frame."""
        features, frame_weights = batch  # (examples, candidates, features), (examples, 1 + candidates)
        is_padding = features[..., Feature.BIAS] == 0
        log_odds = (features @ self.weights).masked_fill(is_padding, _PADDING_LOG_ODDS)
        log_probabilities = nn.functional.pad(log_odds, (1, 0)).log_softmax(-1)  # Column 0 is "no name".
        negative_log_likelihood = -(frame_weights * log_probabilities).sum()
        penalty = _L2_PENALTY * (self.weights - self.prior).square().sum()
        loss = (negative_log_likelihood + penalty) / frame_weights.sum()
        self.log("loss", loss)
        return loss


def fit_weights(examples: Sequence[NamingExample], output_directory: Path) -> dict[Feature, float]:
    """Return each feature's weight fitted on `examples`, with logs and checkpoints in `output_directory`."""
    features = pad_sequence(
        [torch.tensor(example.features).float() for example in examples], batch_first=True
    )
    frame_weights = pad_sequence(
        [torch.tensor(example.frame_counts * example.weight).float() for example in examples],
        batch_first=True,
    )
    module = LogLinearModule()
    tensors = {"features": features, "frame_weights": frame_weights, "prior": module.prior}
    fit_module(
        module,
        [(features, frame_weights)],
        output_directory=output_directory,
        name="decision",
        inputs=(compute_checksum(tensors), _L2_PENALTY),
        epoch_count=2,
        device=torch.device("cpu"),
    )
    return dict(zip(Feature, module.weights.tolist(), strict=True))
