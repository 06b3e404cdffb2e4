"""SD (section 3.1): BIC clustering into pure clusters, then CLR clustering within each gender."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import torch
from pyannote.core import Segment
from torch import Tensor

from avcore.dsp.mfcc import MfccExtractor
from avcore.models.gmm import Mixture, compute_log_likelihoods
from avcore.progress import Progress, ignore_progress
from repere.core.analysis import Sample, SpeakerOutput
from repere.speaker.base import AudioReader
from repere.speaker.frontend import AudioFeatures, AudioFrontend
from repere.speaker.options import PaperVoice, SpeakerOptions
from repere.speaker.paper import bic
from repere.speaker.paper.ubm import (
    CEPSTRUM_COUNT,
    LOG_ENERGY_COLUMN,
    UbmBundle,
    adapt_speaker_means,
    compute_ubm_features,
)
from repere.speaker.resegmentation import (
    build_turns,
    decode_best_path,
    find_steps_after_pause,
    format_speaker_label,
)
from repere.speaker.vad import FrameRange

_STEP_FRAMES = 50
_BIC_COLUMNS = [*range(12), LOG_ENERGY_COLUMN]  # c1 to c12 and the log-energy
_SWITCH_COST_IN_SPEECH_NATS = 150.0
_SWITCH_COST_AT_PAUSE_NATS = 30.0


class CepstralExtractor:
    """Extracts the MFCCs of the frames that VAD accepts at the probability `speech_threshold`."""

    def __init__(self, speech_threshold: float) -> None:
        self._mfcc_extractor = MfccExtractor(CEPSTRUM_COUNT)
        self._frontend = AudioFrontend(self._compute_features, speech_threshold, "cpu")

    def extract_samples(self, read_audio: AudioReader, spans: Sequence[Segment]) -> list[Sample]:
        """Return a sample of float16 MFCCs for each of `spans` that contains speech."""
        audio = self._frontend.extract_features(read_audio())
        return [
            Sample(span, _gather_cepstra(audio, regions))
            for span, regions in zip(spans, audio.find_speech_within(spans), strict=True)
            if regions
        ]

    def _compute_features(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        mfccs = self._mfcc_extractor(samples)
        return mfccs, mfccs[:, LOG_ENERGY_COLUMN].exp()


class BicClrDiarizer(CepstralExtractor):
    """A `Diarizer` that describes each turn by its MFCCs, and each speaker by a gender."""

    def __init__(self, voice_options: PaperVoice, speaker_options: SpeakerOptions) -> None:
        super().__init__(speaker_options.speech_threshold)
        self._options = voice_options
        self._max_pause_seconds = speaker_options.pause
        self._bundle = UbmBundle.read(voice_options.background)

    def diarize(self, read_audio: AudioReader, progress: Progress = ignore_progress) -> SpeakerOutput:
        """Return the speaker turns, with the MFCCs of each turn and each speaker's gender."""
        audio = self._frontend.extract_features(read_audio())
        if not audio.speech_regions:
            return SpeakerOutput(loudness=audio.loudness)
        frame_ranges = _split_into_steps(audio.speech_regions)
        progress("voices", 0, 2)
        bic_labels = self._cluster_by_bic(audio, frame_ranges)
        progress("voices", 1, 2)
        cluster_cepstra = [
            _gather_cepstra(audio, frame_ranges[bic_labels == label]) for label in range(bic_labels.max() + 1)
        ]
        genders = [self._bundle.classify_gender([cepstra]) for cepstra in cluster_cepstra]
        speaker_indices = cluster_by_clr(
            self._bundle.ubm, cluster_cepstra, genders, self._options.clr_threshold
        )
        timeline, first_steps = build_turns(
            frame_ranges, speaker_indices[bic_labels], audio.loudness, self._max_pause_seconds
        )
        turn_ranges = np.split(frame_ranges, first_steps[1:])
        return SpeakerOutput(
            timeline=timeline,
            cepstra={index: _gather_cepstra(audio, ranges) for index, ranges in enumerate(turn_ranges)},
            genders=dict(zip(map(format_speaker_label, speaker_indices), genders, strict=True)),
            loudness=audio.loudness,
        )

    def _cluster_by_bic(self, audio: AudioFeatures, frame_ranges: np.ndarray) -> np.ndarray:
        """Return the first-stage cluster index of each row of `frame_ranges`."""
        features = audio.features[:, _BIC_COLUMNS].double().numpy()
        features /= _gather_cepstra(audio, frame_ranges)[:, _BIC_COLUMNS].std(0, dtype=float) + 1e-6
        is_after_pause = find_steps_after_pause(frame_ranges)
        step_moments = np.stack([bic.compute_moments(features[start:end]) for start, end in frame_ranges])
        segment_moments = np.add.reduceat(step_moments, bic.find_change_points(step_moments, is_after_pause))
        cluster_moments = bic.cluster_segments(segment_moments, self._options.bic_penalty)
        switch_costs = np.where(is_after_pause, _SWITCH_COST_AT_PAUSE_NATS, _SWITCH_COST_IN_SPEECH_NATS)
        labels = decode_best_path(bic.compute_log_likelihoods(step_moments, cluster_moments), switch_costs)
        return np.unique(labels, return_inverse=True)[1]


def cluster_by_clr(
    ubm: Mixture, cluster_cepstra: Sequence[np.ndarray], genders: Sequence[str], threshold: float
) -> np.ndarray:
    """Return the speaker index of each first-stage cluster in `cluster_cepstra`.

    Among clusters with equal `genders`, the pair with the highest cross-likelihood ratio (CLR) against `ubm`
    is merged, while that ratio exceeds `threshold`.
    """
    cluster_features = [compute_ubm_features([cepstra]) for cepstra in cluster_cepstra]
    cluster_count = len(cluster_features)
    labels, frame_counts = np.arange(cluster_count), np.array(list(map(len, cluster_features)))
    means = torch.stack([ubm.means, *(adapt_speaker_means(ubm, features) for features in cluster_features)])
    # Row i is first-stage cluster i. Column 0 is the UBM, and column 1 + j is the model of cluster j.
    log_likelihoods = torch.stack(
        [compute_log_likelihoods(ubm._replace(means=means), features) for features in cluster_features]
    ).numpy()
    is_mergeable = np.equal.outer(genders, genders) & ~np.eye(cluster_count, dtype=bool)
    while is_mergeable.any():
        membership = np.equal.outer(np.arange(cluster_count), labels)
        log_ratios = membership @ (log_likelihoods[:, 1:] - log_likelihoods[:, :1])
        mean_log_ratios = log_ratios / (membership @ frame_counts).clip(1)[:, None]
        clr = np.where(is_mergeable, mean_log_ratios + mean_log_ratios.T, -np.inf)
        if clr.max() <= threshold:
            break
        target, source = np.unravel_index(clr.argmax(), clr.shape)
        labels[labels == source] = target
        is_mergeable[source] = is_mergeable[:, source] = False
        merged_cepstra = [cluster_cepstra[index] for index in np.flatnonzero(labels == target).tolist()]
        merged_means = adapt_speaker_means(ubm, compute_ubm_features(merged_cepstra))
        merged_model = ubm._replace(means=merged_means[None])
        log_likelihoods[:, 1 + target] = [
            float(compute_log_likelihoods(merged_model, features)) for features in cluster_features
        ]
    return np.unique(labels, return_inverse=True)[1]


def _split_into_steps(regions: Iterable[FrameRange]) -> np.ndarray:
    """Return the frame ranges (steps, 2) that divide each of `regions` into steps of about 0.5 s."""
    region_edges = (
        np.linspace(start, end, max(1, round((end - start) / _STEP_FRAMES)) + 1).astype(int)
        for start, end in regions
    )
    return np.array([frame_range for edges in region_edges for frame_range in pairwise(edges)])


def _gather_cepstra(audio: AudioFeatures, frame_ranges: Iterable[FrameRange]) -> np.ndarray:
    return torch.cat([audio.features[start:end] for start, end in frame_ranges]).half().numpy()
