"""The ECAPA-TDNN speaker encoder (Desplanques et al., 2020), in SpeechBrain's implementation."""

import sys
from pathlib import Path
from types import ModuleType

import torch
from torch import Tensor, nn

from avcore.dsp.constants import HOP_SAMPLES, WINDOW_SAMPLES
from avcore.errors import ModelError
from avcore.models.checkpoint import load_state_dict
from avcore.models.hub import fetch_hub_model, import_optional

_WEIGHTS_FILE_NAME = "embedding_model.ckpt"


def import_speechbrain(module: str) -> ModuleType:
    """Import `speechbrain.MODULE`, and remove its deprecation redirects, which break scans of sys.modules."""
    imported = import_optional(f"speechbrain.{module}")
    redirect_class = sys.modules["speechbrain.utils.importutils"].DeprecatedModuleRedirect
    for name in [name for name, entry in sys.modules.items() if type(entry) is redirect_class]:
        del sys.modules[name]
    return imported


def fetch_ecapa_weights(source: str) -> Path:
    """Return the path of the checkpoint of `source`, a Hugging Face name or a directory."""
    return fetch_hub_model(source, [_WEIGHTS_FILE_NAME]) / _WEIGHTS_FILE_NAME


class Ecapa(nn.Module):
    """SpeechBrain's filter bank and network, from framed samples to unit embeddings."""

    def __init__(
        self, band_count: int, channel_count: int, attention_channel_count: int, embedding_size: int
    ) -> None:
        super().__init__()
        # `filters` and `network` are key prefixes in the files of fine-tuned weights.
        self.filters = import_speechbrain("lobes.features").Fbank(n_mels=band_count)
        self.network = import_speechbrain("lobes.models.ECAPA_TDNN").ECAPA_TDNN(
            band_count,
            channels=[channel_count] * 4 + [3 * channel_count],
            attention_channels=attention_channel_count,
            lin_neurons=embedding_size,
        )

    @classmethod
    def load_pretrained(cls, source: str) -> Ecapa:
        """Return the encoder of `source`. Its sizes come from the weights: hyperparams.yaml can run code."""
        path = fetch_ecapa_weights(source)
        try:
            state = load_state_dict(path)
            channel_count, band_count, _ = state["blocks.0.conv.conv.weight"].shape
            encoder = cls(
                band_count, channel_count, len(state["asp.tdnn.conv.conv.bias"]), len(state["fc.conv.bias"])
            )
            encoder.network.load_state_dict(state)
        except (KeyError, RuntimeError, TypeError) as error:
            raise ModelError(f"{path}: not the weights of a SpeechBrain ECAPA-TDNN") from error
        return encoder.eval()

    def compute_features(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        """Return each frame's last hop of `samples`, (..., frames, hop), and mean square, (..., frames)."""
        frames = samples.unfold(-1, WINDOW_SAMPLES, HOP_SAMPLES)
        return frames[..., -HOP_SAMPLES:], frames.square().mean(-1)

    def forward(self, features: Tensor, energy: Tensor) -> Tensor:
        """Return unit embeddings of `features`. `energy` is unused: mean normalization removes the level."""
        fbank = self.filters(features.flatten(-2))
        embeddings = self.network(fbank - fbank.mean(1, keepdim=True))[:, 0]
        return nn.functional.normalize(embeddings, dim=-1)

    def embed_utterances(self, features: Tensor, energy: Tensor, mask: Tensor) -> Tensor:
        """Return the embedding of each padded utterance, one at a time: SpeechBrain's padding is inexact."""
        return torch.cat(
            [
                self(features[row, None, :frame_count], energy[row, None, :frame_count])
                for row, frame_count in enumerate(mask.sum(-1).tolist())
            ]
        )
