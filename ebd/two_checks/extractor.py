"""The default system's feature extraction: phrase frames, a speaker embedding and quality measures."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from avcore.dsp.constants import HOP_SAMPLES
from avcore.dsp.mfcc import MfccExtractor, apply_cmvn, compute_deltas
from avcore.dsp.padding import drop_leading_frames, make_length_mask
from avcore.models.gmm import Mixture, adapt_means, compute_statistics
from avcore.models.voice.ge2e import GE2E
from ebd.common.frontend import FrameBatch, MfccFrontend, detect_speech, find_speech_span

NAP_RANK = 30
_GE2E_EMBEDDING_SIZE = 256


class _SupervectorConfig(NamedTuple):
    coefficient_count: int
    band_count: int
    component_count: int
    is_linear: bool  # linearly spaced filters, not mel
    normalize_variance: bool  # CMVN, not mean normalisation alone

    @property
    def feature_dim(self) -> int:
        return 2 * (self.coefficient_count + 1)  # cepstra, log-energy, and their deltas

    @property
    def supervector_size(self) -> int:
        return self.component_count * self.feature_dim


_MEL_CONFIG = _SupervectorConfig(19, 40, 128, is_linear=False, normalize_variance=True)
_LINEAR_CONFIG = _SupervectorConfig(24, 48, 64, is_linear=True, normalize_variance=False)
# The sizes of the three unit vectors that a speaker embedding concatenates.
EMBEDDING_SIZES = [_GE2E_EMBEDDING_SIZE, _MEL_CONFIG.supervector_size, _LINEAR_CONFIG.supervector_size]


class Quality(NamedTuple):
    """The degradations of each utterance, from 0 (absent) to 1 (severe). Each has shape (...,)."""

    noise: Tensor
    narrowband: Tensor
    quietness: Tensor
    clipping: Tensor


class UtteranceFeatures(NamedTuple):
    """The output of `FeatureExtractor` for a batch of utterances."""

    frames: FrameBatch
    embedding: Tensor  # (..., sum(EMBEDDING_SIZES))
    quality: Quality


def flatten_features(features: UtteranceFeatures) -> list[Tensor]:
    """Return the leaf tensors of `features`, so that scripted code can reshape them all in one loop."""
    frame_features, speech_mask, lengths = features.frames
    noise, narrowband, quietness, clipping = features.quality
    return [frame_features, speech_mask, lengths, features.embedding, noise, narrowband, quietness, clipping]


def unflatten_features(leaves: list[Tensor]) -> UtteranceFeatures:
    """Return the features that `flatten_features` converted to `leaves`."""
    frame_features, speech_mask, lengths, embedding, noise, narrowband, quietness, clipping = leaves
    return UtteranceFeatures(
        FrameBatch(frame_features, speech_mask, lengths),
        embedding,
        Quality(noise, narrowband, quietness, clipping),
    )


def is_quiet(quality: Quality) -> Tensor:
    """Return whether the peak level of each utterance is under -50 dBFS."""
    return quality.quietness > 0.5


class SupervectorExtractor(nn.Module):
    """Computes GMM mean supervectors, with nuisance attribute projection (NAP)."""

    relevance: Final[float] = 4.0

    def __init__(self, config: _SupervectorConfig) -> None:
        super().__init__()
        self.mfcc = MfccExtractor(config.coefficient_count, config.band_count, is_linear=config.is_linear)
        self.normalize_variance = config.normalize_variance
        self.weights = nn.Buffer(torch.ones(config.component_count))
        self.means = nn.Buffer(torch.zeros(config.component_count, config.feature_dim))
        self.variances = nn.Buffer(torch.ones(config.component_count, config.feature_dim))
        self.supervector_mean = nn.Buffer(torch.zeros(config.supervector_size))
        # The principal directions of within-speaker variation.
        self.nap_basis = nn.Buffer(torch.zeros(NAP_RANK, config.supervector_size, dtype=torch.int8))

    def compute_features(self, power: Tensor, energy: Tensor, frames: FrameBatch) -> Tensor:
        """Return normalised cepstra and deltas from `power` and `energy`, which are aligned with `frames`."""
        static = self.mfcc.compute_features(power, energy)
        features = torch.cat([static, compute_deltas(static, frames.lengths)], -1)
        return apply_cmvn(features, frames.speech_mask, self.normalize_variance)

    def forward(self, power: Tensor, energy: Tensor, frames: FrameBatch) -> Tensor:
        """Return the unit supervector of each utterance. The arguments are those of `compute_features`."""
        ubm = Mixture(self.weights, self.means, self.variances)
        statistics = compute_statistics(ubm, self.compute_features(power, energy, frames), frames.speech_mask)
        means = adapt_means(ubm, statistics, self.relevance).means
        offsets = (means - self.means) * (self.weights.sqrt().unsqueeze(-1) / self.variances).sqrt()
        supervector = normalize(offsets.flatten(1)) - self.supervector_mean
        nap_basis = normalize(self.nap_basis.float())
        return normalize(supervector - (supervector @ nap_basis.t()) @ nap_basis)


class FeatureExtractor(nn.Module):
    """Converts 16 kHz audio to `UtteranceFeatures`."""

    hop_samples: Final[int] = HOP_SAMPLES
    # How far low-energy speech may extend before and after the span of high-energy speech.
    max_onset_frames: Final[int] = 10
    max_decay_frames: Final[int] = 14

    def __init__(self) -> None:
        super().__init__()
        self.frontend, self.encoder = MfccFrontend(), GE2E()
        self.mel_supervector = SupervectorExtractor(_MEL_CONFIG)
        self.linear_supervector = SupervectorExtractor(_LINEAR_CONFIG)
        self.embedding_mean = nn.Buffer(torch.zeros(_GE2E_EMBEDDING_SIZE))
        self.whitening = nn.Buffer(torch.eye(_GE2E_EMBEDDING_SIZE).half())

    def load_shared_encoder(self) -> None:
        """Load the packaged GE2E weights, rounded through float16 as they are in a mobile build."""
        shared_state = GE2E.load_pretrained().state_dict()
        self.encoder.load_state_dict({key: tensor.half() for key, tensor in shared_state.items()})

    def compute_spectra(self, samples: Tensor, lengths: Tensor) -> tuple[FrameBatch, Tensor, Tensor, Tensor]:
        """Return the front end's frames and first speech frames, and every frame's power spectrum and energy.

        `samples` is (utterances, samples), and `lengths` holds the sample counts.
        """
        power, energy = self.frontend.mfcc.compute_spectra(self._pad_window(samples))
        frames, start_frames = self.frontend.compute_frames(power, energy, lengths)
        return frames, start_frames, power, energy

    def forward(self, samples: Tensor, lengths: Tensor) -> tuple[UtteranceFeatures, Tensor]:
        """Return the features of padded `samples` (utterances, samples), and each one's first speech frame.

        `lengths` is the sample count of each utterance.
        """
        frames, start_frames, power, energy = self.compute_spectra(samples, lengths)
        span_power = drop_leading_frames(power, start_frames)
        span_energy = drop_leading_frames(energy, start_frames)
        embeddings = [
            self._compute_ge2e_embedding(samples, start_frames, frames.lengths),
            self.mel_supervector(span_power, span_energy, frames),
            self.linear_supervector(span_power, span_energy, frames),
        ]
        quality = self._measure_quality(samples, span_power, energy, frames)
        phrase_frames = self._compute_phrase_frames(power, energy, lengths)
        return UtteranceFeatures(phrase_frames, torch.cat(embeddings, -1), quality), start_frames

    def _pad_window(self, samples: Tensor) -> Tensor:
        return nn.functional.pad(samples, [0, self.frontend.mfcc.window_samples])

    def _compute_ge2e_embedding(self, samples: Tensor, start_frames: Tensor, frame_counts: Tensor) -> Tensor:
        mel_power, energy = self.encoder.compute_features(self._pad_window(samples))
        embedding = self.encoder.embed_padded(
            drop_leading_frames(mel_power, start_frames),
            drop_leading_frames(energy.unsqueeze(-1), start_frames)[..., 0],
            make_length_mask(frame_counts, mel_power.shape[1]),
        )
        return normalize((embedding - self.embedding_mean) @ self.whitening.float())

    def _compute_phrase_frames(self, power: Tensor, energy: Tensor, lengths: Tensor) -> FrameBatch:
        """Return the frames for the phrase check, whose VAD also keeps low-energy phones."""
        mfcc = self.frontend.mfcc
        frame_counts = mfcc.count_frames(lengths)
        band_energy = power[..., 8:128].mean(-1, keepdim=True) / 100  # 250 Hz to 4 kHz, which excludes hum
        # A spectral floor 40 dB below the peak gives the pauses of all utterances the same features.
        length_mask = make_length_mask(frame_counts, power.shape[1]).unsqueeze(-1)
        spectral_floor = 0.01 * (band_energy * length_mask).amax(1, keepdim=True)
        cepstra = mfcc.compute_cepstra(power + spectral_floor)
        band_log_energy = mfcc.compute_log_energy(band_energy)
        log_energy = mfcc.compute_log_energy(energy)[..., 0]

        # In noise, only the high-energy frames are detectable.
        high_energy_mask = detect_speech(log_energy, frame_counts, dynamic_range_db=20.0, min_snr_db=4.0)
        low_energy_mask = detect_speech(
            band_log_energy[..., 0], frame_counts, dynamic_range_db=40.0, min_snr_db=10.0
        )
        # A breath before or after the phrase also has low energy, so the span is bounded.
        first_frames, last_frames = find_speech_span(
            detect_speech(log_energy, frame_counts, dynamic_range_db=24.0, min_snr_db=4.0)
        )
        frame_indices = torch.arange(power.shape[1], device=power.device)
        speech_mask = (
            (high_energy_mask | low_energy_mask)
            & (frame_indices >= first_frames[:, None] - self.max_onset_frames)
            & (frame_indices <= last_frames[:, None] + self.max_decay_frames)
        )
        return self.frontend.build_frames(cepstra, band_log_energy, speech_mask, frame_counts)[0]

    def _measure_quality(self, samples: Tensor, power: Tensor, energy: Tensor, frames: FrameBatch) -> Quality:
        span_mask = make_length_mask(frames.lengths.clamp_min(1), power.shape[1]).unsqueeze(-1)
        peak_db = 10 * (energy[..., 0].amax(-1) + 1e-12).log10()
        # Noise reduces the dynamic range of each band: six of 500 Hz, from 250 Hz.
        log_bands = (power[..., 8:104].reshape(power.shape[0], -1, 6, 16).sum(-1) + 1e-10).log10()
        band_maxima = torch.where(span_mask, log_bands, -20.0).amax(1)
        band_minima = torch.where(span_mask, log_bands, 20.0).amin(1)
        dynamic_range_db = 10 * (band_maxima - band_minima).mean(-1)
        # The power from 4.5 to 7 kHz, relative to that from 0.5 to 3.25 kHz.
        spectrum = (power * span_mask).sum(1) + 1e-10
        high_band_db = 10 * (spectrum[:, 144:224].sum(-1) / spectrum[:, 16:104].sum(-1)).log10()
        amplitudes = samples.abs()
        near_peak_counts = (amplitudes > 0.9 * amplitudes.amax(-1, keepdim=True)).sum(-1)
        near_peak_fraction = near_peak_counts / (self.hop_samples * frames.lengths.clamp_min(50))
        return Quality(
            noise=((42 - dynamic_range_db) / 15).clamp(0.0, 1.0),
            narrowband=((-18 - high_band_db) / 12).clamp(0.0, 1.0),
            quietness=((-40 - peak_db) / 20).clamp(0.0, 1.0),
            clipping=(near_peak_fraction / 0.04).clamp(0.0, 1.0),
        )
