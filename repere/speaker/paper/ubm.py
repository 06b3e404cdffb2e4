"""The background models of SD, S1 and S2: a UBM, a GMM for each gender, and the SVM's impostors."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from avcore.dsp.mfcc import apply_cmvn, compute_deltas
from avcore.io.tensor_file import TensorFormat
from avcore.models.gmm import Mixture, adapt_means, compute_log_likelihoods, compute_statistics

GENDERS = ("female", "male")
CEPSTRUM_COUNT = 15
LOG_ENERGY_COLUMN = CEPSTRUM_COUNT  # An MFCC vector is c1 to c15, then the log-energy.

_FORMAT = TensorFormat("repere-ubm", 1)
_PACKAGED_PATH = Path(__file__).parents[2] / "weights" / "ubm.safetensors"
_RELEVANCE_FACTOR = 4.0
_MAX_FRAMES = 12_000  # More speech changes a model or a score very little.


def compute_ubm_features(cepstra: Sequence[np.ndarray], use_cmvn: bool = True) -> Tensor:
    """Return one speaker's MFCCs with their deltas (frames, 32), subsampled to at most 12,000 frames.

    `cepstra` has an array (frames, 16) for each turn. Without `use_cmvn`, only the log-energy is centred.
    """
    turns = [torch.from_numpy(turn_cepstra).float()[None] for turn_cepstra in cepstra]
    features = torch.cat(
        [torch.cat([turn, compute_deltas(turn, torch.tensor([turn.shape[1]]))], -1)[0] for turn in turns]
    )
    features = features[:: -(-len(features) // _MAX_FRAMES)]
    if use_cmvn:
        return apply_cmvn(features, torch.ones(len(features)))
    # CMVN would remove much of the gender information, whereas the recording level carries none.
    features[:, LOG_ENERGY_COLUMN] -= features[:, LOG_ENERGY_COLUMN].mean()
    return features


def adapt_speaker_means(ubm: Mixture, features: Tensor) -> Tensor:
    """Return the means (components, dims) of `ubm` after MAP adaptation to `features` (frames, dims)."""
    statistics = compute_statistics(ubm, features, torch.ones_like(features[:, 0]))
    return adapt_means(ubm, statistics, _RELEVANCE_FACTOR).means


def compute_supervector(ubm: Mixture, features: Tensor) -> Tensor:
    """Return the unit GMM supervector of `features`.

    The offsets from the means of `ubm` are scaled so that a dot product bounds the models' KL divergence.
    """
    offsets = adapt_speaker_means(ubm, features) - ubm.means
    scaled_offsets = offsets * (ubm.weights.unsqueeze(-1) / ubm.variances).sqrt()
    return torch.nn.functional.normalize(scaled_offsets.flatten(), dim=0)


@dataclass(frozen=True)
class UbmBundle:
    """The models that `experiment=repere_ubm` trains."""

    ubm: Mixture
    gender_models: Mixture  # with means (2, components, dims), for features without CMVN
    impostor_supervectors: Tensor  # (speakers, components * dims)

    def classify_gender(self, cepstra: Sequence[np.ndarray]) -> str:
        """Return the most likely of `GENDERS` for `cepstra`, which has an array for each turn."""
        features = compute_ubm_features(cepstra, use_cmvn=False)
        return GENDERS[int(compute_log_likelihoods(self.gender_models, features).argmax())]

    @classmethod
    def read(cls, path: Path | None = None) -> Self:
        """Return the bundle stored at `path`, or the packaged bundle if `path` is None."""
        tensors, _ = _FORMAT.read(path or _PACKAGED_PATH)
        return cls(
            Mixture(tensors["ubm.weights"], tensors["ubm.means"], tensors["ubm.variances"]),
            Mixture(tensors["genders.weights"], tensors["genders.means"], tensors["genders.variances"]),
            tensors["impostors"].float(),
        )

    def write(self, path: Path) -> None:
        """Store the bundle at `path`, with the impostor supervectors in half precision."""
        tensors = {
            "ubm.weights": self.ubm.weights,
            "ubm.means": self.ubm.means,
            "ubm.variances": self.ubm.variances,
            "genders.weights": self.gender_models.weights,
            "genders.means": self.gender_models.means,
            "genders.variances": self.gender_models.variances,
            "impostors": self.impostor_supervectors.half(),
        }
        _FORMAT.write(path, tensors)
