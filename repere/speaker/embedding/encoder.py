"""The embedding of speech segments by the selected voice model, and by the built-in one."""

from collections.abc import Iterable, Sequence
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from avcore.dsp.constants import FRAME_RATE_HZ, HOP_SAMPLES, WINDOW_SAMPLES
from avcore.dsp.padding import iter_batch_indices, make_length_mask
from avcore.dsp.slicing import iter_segment_samples
from avcore.models.checkpoint import load_finetuned
from avcore.models.voice.campplus import CamPlusPlus
from avcore.models.voice.ecapa import Ecapa
from avcore.models.voice.ge2e import GE2E
from avcore.progress import Progress
from repere.core.analysis import VoiceSegments
from repere.core.thresholds import BUILTIN_VOICE_MODEL

type VoiceNetwork = CamPlusPlus | GE2E | Ecapa

_BUFFERED_SEGMENT_COUNT = 128  # that are sorted by length, to minimise padding
_MAX_BATCH_FRAMES = {"cpu": 2400, "cuda": 32_000}


def load_network(network_name: str, source: str) -> VoiceNetwork:
    """Return the pretrained `network_name`. `source` locates ECAPA's weights."""
    if network_name == "ecapa":
        return Ecapa.load_pretrained(source)
    return CamPlusPlus.load_pretrained() if network_name == "campplus" else GE2E.load_pretrained()


class VoiceEncoder:
    """The network `network_name` on `device`, with the fine-tuned `weights` if there are any."""

    def __init__(self, network_name: str, source: str, weights: Path | None, device: str) -> None:
        self._device = torch.device(device)
        self._networks = [load_network(network_name, source)]
        if weights:
            load_finetuned(weights, self._networks[0], network_name)
        if weights or network_name != BUILTIN_VOICE_MODEL:
            self._networks.append(GE2E.load_pretrained())
        nn.ModuleList(self._networks).to(self._device)

    @torch.inference_mode()
    def embed_segments(
        self, chunks: Iterable[np.ndarray], frame_ranges: np.ndarray, progress: Progress
    ) -> VoiceSegments:
        """Return the embeddings of `frame_ranges`, which are not empty and in time order, of `chunks`."""
        times = frame_ranges / FRAME_RATE_HZ
        embeddings: list[list[np.ndarray]] = [[] for _ in self._networks]
        waveforms = iter_segment_samples(chunks, times.tolist())
        for buffered_waveforms in batched(waveforms, _BUFFERED_SEGMENT_COUNT, strict=False):
            for network, network_embeddings in zip(self._networks, embeddings, strict=True):
                network_embeddings += self._embed_waveforms(network, buffered_waveforms)
            progress("voices", len(embeddings[0]), len(times))
        return VoiceSegments(times, np.stack(embeddings[0]), np.stack(embeddings[-1]))

    def _embed_waveforms(self, network: VoiceNetwork, waveforms: Sequence[np.ndarray]) -> list[np.ndarray]:
        frame_counts = [1 + (len(waveform) - WINDOW_SAMPLES) // HOP_SAMPLES for waveform in waveforms]
        embeddings: dict[int, np.ndarray] = {}
        for indices in iter_batch_indices(frame_counts, _MAX_BATCH_FRAMES[self._device.type]):
            samples = pad_sequence(
                [torch.from_numpy(waveforms[index]) for index in indices], batch_first=True
            )
            features, energy = network.compute_features(samples.to(self._device))
            lengths = torch.tensor([frame_counts[index] for index in indices], device=self._device)
            batch = network.embed_utterances(features, energy, make_length_mask(lengths, energy.shape[1]))
            embeddings.update(zip(indices, batch.cpu().numpy(), strict=True))
        return [embeddings[index] for index in range(len(waveforms))]
