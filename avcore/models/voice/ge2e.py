"""The GE2E speaker encoder (Wan et al., 2018), with Resemblyzer's weights."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torchaudio.functional import melscale_fbanks

from avcore.dsp.constants import HOP_SAMPLES, SAMPLE_RATE_HZ, WINDOW_SAMPLES
from avcore.dsp.spectrum import compute_power_spectrum, split_frames

MEL_BAND_COUNT = 40
_TRAINING_ENERGY = 1e-3  # the mean square of its training audio: -30 dBFS
_WARM_UP_FRAME_COUNT = 30
_WEIGHTS_PATH = Path(__file__).parents[2] / "weights" / "ge2e.safetensors"


class GE2E(nn.Module):
    """A three-layer LSTM from mel powers to 256-dimensional unit embeddings."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(MEL_BAND_COUNT, 256, num_layers=3, batch_first=True)
        self.linear = nn.Linear(256, 256)
        # TorchScript reads attributes, but no module constants.
        self.window_samples, self.hop_samples = WINDOW_SAMPLES, HOP_SAMPLES
        self.target_energy, self.warm_up_frame_count = _TRAINING_ENERGY, _WARM_UP_FRAME_COUNT
        filters = melscale_fbanks(
            WINDOW_SAMPLES // 2 + 1, 0, SAMPLE_RATE_HZ / 2, MEL_BAND_COUNT, SAMPLE_RATE_HZ, "slaney", "slaney"
        )
        self.mel_filters = nn.Buffer(filters, persistent=False)
        self.window = nn.Buffer(torch.hann_window(WINDOW_SAMPLES), persistent=False)

    @classmethod
    def load_pretrained(cls) -> GE2E:
        """Return the encoder with the weights that ship, in evaluation mode."""
        encoder = cls()
        encoder.load_state_dict(load_file(_WEIGHTS_PATH))
        return encoder.eval()

    def compute_features(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mel powers, (..., frames, bands), and mean squares, (..., frames), of `samples`."""
        frames = split_frames(samples, self.window_samples, self.hop_samples)
        mel_powers = compute_power_spectrum(frames * self.window, self.window_samples) @ self.mel_filters
        return mel_powers, frames.square().mean(-1)

    def forward(self, features: Tensor, energy: Tensor) -> Tensor:
        """Return unit embeddings, (utterances, 256), of `features`; `energy` normalizes their level."""
        mean_energy = energy.mean(dim=1)[:, None, None].clamp_min(1e-12)
        _, (hidden, _) = self.lstm(features * (self.target_energy / mean_energy))
        return nn.functional.normalize(self.linear(hidden[-1]).relu(), dim=-1)

    def embed_utterances(self, features: Tensor, energy: Tensor, mask: Tensor) -> Tensor:
        """Return what `forward` gives for each padded utterance alone; `mask` is false on padding."""
        frame_counts = mask.sum(-1, keepdim=True)
        mean_energy = ((energy * mask).sum(-1, keepdim=True) / frame_counts).clamp_min(1e-12)
        outputs = self.lstm(features * (self.target_energy / mean_energy * mask).unsqueeze(-1))[0]
        last_outputs = outputs.gather(1, (frame_counts - 1).unsqueeze(-1).expand(-1, 1, outputs.shape[-1]))
        return nn.functional.normalize(self.linear(last_outputs[:, 0]).relu(), dim=-1)

    def embed_padded(self, features: Tensor, energy: Tensor, mask: Tensor) -> Tensor:
        """Return each padded utterance's mean embedding over the frames in `mask`, after the first 0.3 s."""
        frame_weights = (mask / mask.sum(-1, keepdim=True).clamp_min(1)).unsqueeze(-1)
        mean_energy = (frame_weights * energy.unsqueeze(-1)).sum(1, keepdim=True).clamp_min(1e-12)
        outputs = self.lstm(features * (self.target_energy / mean_energy) * mask.unsqueeze(-1))[0]
        embeddings = nn.functional.normalize(self.linear(outputs).relu(), dim=-1)
        weighted_embeddings = (embeddings * frame_weights)[:, self.warm_up_frame_count :]
        return nn.functional.normalize(weighted_embeddings.sum(1), dim=-1)
