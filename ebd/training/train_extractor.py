"""Training the default system's feature extractor and AS-norm cohort on text-independent speech."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot
from torch.nn.utils.rnn import pad_sequence

from avcore.dsp.padding import drop_leading_frames
from avcore.errors import UserError
from avcore.training.ubm import EmOptions, train_mixture
from ebd.common.utterances import MAX_SPEECH_SECONDS, decode_recording
from ebd.training.augmentation import add_random_noise, apply_random_bandpass
from ebd.two_checks.extractor import NAP_RANK, FeatureExtractor, SupervectorExtractor
from ebd.two_checks.scorer import COHORT_SIZE, TwoCheckScorer

_SEGMENT_SAMPLES = 44_000  # 2.75 s, about the duration of a pass-phrase
_MIN_SEGMENT_FRACTION = 0.7  # of _SEGMENT_SAMPLES; the remainder of a file is dropped unless it is longer
_BATCH_SIZE = 32  # segments
_WHITENING_REGULARISATION = 3.0  # added to the mean-normalised eigenvalues; larger values whiten less
_EM_ITERATION_COUNT = 20
_EM_VARIANCE_FLOOR = 0.005


def train_extractor(
    paths_by_speaker: Mapping[str, Sequence[Path]], seed: int, output_directory: Path, device: torch.device
) -> TwoCheckScorer:
    """Return a scorer on `device` whose extractor and cohort are trained on `paths_by_speaker`.

    Every segment is used both clean and augmented. `seed` initialises the UBMs, whose logs and checkpoints go
    to `output_directory`. The LDA projection and the check weights are left to `fit_scorer`.
    """
    clean_segments, speaker_ids = _load_segments(paths_by_speaker)
    augmented_segments = [
        (add_random_noise, apply_random_bandpass)[index % 2](segment)
        for index, segment in enumerate(clean_segments)
    ]
    scorer = TwoCheckScorer().requires_grad_(False)
    extractor = scorer.extractor
    extractor.load_shared_encoder()
    supervector_extractors = {"mel": extractor.mel_supervector, "linear": extractor.linear_supervector}
    for name, supervector_extractor in supervector_extractors.items():
        frames = _extract_speech_frames(extractor, supervector_extractor, clean_segments)
        em_options = EmOptions(
            components=len(supervector_extractor.weights),
            iterations=_EM_ITERATION_COUNT,
            variance_floor=_EM_VARIANCE_FLOOR,
        )
        ubm, _ = train_mixture(
            frames, em_options, seed=seed, output_directory=output_directory, name=name, device=device
        )
        supervector_extractor.load_state_dict(ubm._asdict(), strict=False)

    # Centring, whitening and NAP are still identities here, so these embeddings are uncompensated.
    ge2e_embeddings, *supervectors = _embed_segments(scorer, clean_segments + augmented_segments)
    speaker_ids = speaker_ids.repeat(2)
    extractor.embedding_mean.copy_(ge2e_embeddings.mean(0))
    extractor.whitening.copy_(compute_whitening(ge2e_embeddings, speaker_ids))
    for supervector_extractor, vectors in zip(supervector_extractors.values(), supervectors, strict=True):
        supervector_extractor.supervector_mean.copy_(vectors.mean(0))
        supervector_extractor.nap_basis.copy_(compute_nap_basis(vectors, speaker_ids, NAP_RANK))

    _fit_cohort(scorer, clean_segments, augmented_segments)
    return scorer.eval().to(device)


def compute_whitening(embeddings: Tensor, speaker_ids: Tensor) -> Tensor:
    """Return the (dims, dims) regularised WCCN matrix of (count, dims) `embeddings` with `speaker_ids`."""
    within_covariance = _subtract_speaker_means(embeddings, speaker_ids).T.cov()
    eigenvalues, eigenvectors = torch.linalg.eigh(within_covariance)
    return eigenvectors / (eigenvalues / eigenvalues.mean() + _WHITENING_REGULARISATION).sqrt()


def compute_nap_basis(supervectors: Tensor, speaker_ids: Tensor, rank: int) -> Tensor:
    """Return the `rank` directions of greatest within-speaker variance of (count, dims) `supervectors`.

    The result is (rank, dims) int8, with rows of arbitrary norm.
    """
    residuals = _subtract_speaker_means(supervectors, speaker_ids)
    return _quantise_directions(torch.linalg.svd(residuals, full_matrices=False).Vh[:rank])


def _load_segments(paths_by_speaker: Mapping[str, Sequence[Path]]) -> tuple[list[Tensor], Tensor]:
    """Return the recordings split into segments, and the (segments,) index of each segment's speaker."""
    segments, speaker_ids = [], []
    for speaker_id, paths in enumerate(paths_by_speaker.values()):
        for path in paths:
            for segment in decode_recording(path, MAX_SPEECH_SECONDS).samples.split(_SEGMENT_SAMPLES):
                if len(segment) > _MIN_SEGMENT_FRACTION * _SEGMENT_SAMPLES:
                    segments.append(segment)
                    speaker_ids.append(speaker_id)
    if len(segments) < COHORT_SIZE:
        raise UserError(f"the background has {len(segments)} segments of about 3 s, and needs {COHORT_SIZE}")
    return segments, torch.tensor(speaker_ids)


def _extract_speech_frames(
    extractor: FeatureExtractor, supervector_extractor: SupervectorExtractor, segments: Sequence[Tensor]
) -> Tensor:
    """Return the (frames, dims) input features of `supervector_extractor` for the speech in `segments`."""
    speech_frames = []
    for samples, sample_counts in _iter_padded_batches(segments):
        frames, start_frames, power, energy = extractor.compute_spectra(samples, sample_counts)
        features = supervector_extractor.compute_features(
            drop_leading_frames(power, start_frames), drop_leading_frames(energy, start_frames), frames
        )
        speech_frames.append(features[frames.speech_mask])
    return torch.cat(speech_frames)


def _fit_cohort(
    scorer: TwoCheckScorer, clean_segments: Sequence[Tensor], augmented_segments: Sequence[Tensor]
) -> None:
    """Set `scorer`'s AS-norm cohort from evenly spaced segments, of which every third is augmented."""
    segment_indices = torch.linspace(0, len(clean_segments) - 1, COHORT_SIZE).long().tolist()
    cohort_segments = [
        (augmented_segments if cohort_index % 3 == 1 else clean_segments)[segment_index]
        for cohort_index, segment_index in enumerate(segment_indices)
    ]
    cohort = [_quantise_directions(embeddings) for embeddings in _embed_segments(scorer, cohort_segments)]
    scorer.cohort.copy_(torch.cat(cohort, -1))
    scorer.cohort_norms.copy_(torch.stack([embeddings.float().norm(dim=-1) for embeddings in cohort]))


def _embed_segments(scorer: TwoCheckScorer, segments: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """Return the GE2E embeddings, the mel supervectors and the linear supervectors of `segments`."""
    embeddings = [scorer.extractor(*batch)[0].embedding for batch in _iter_padded_batches(segments)]
    return torch.cat(embeddings).split(scorer.embedding_sizes, -1)


def _iter_padded_batches(segments: Sequence[Tensor]) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield zero-padded (batch, samples) tensors, each with its (batch,) sample counts."""
    for start in range(0, len(segments), _BATCH_SIZE):
        batch = list(segments[start : start + _BATCH_SIZE])
        yield pad_sequence(batch, batch_first=True), torch.tensor(list(map(len, batch)))


def _subtract_speaker_means(vectors: Tensor, speaker_ids: Tensor) -> Tensor:
    averaging_matrix = normalize(one_hot(speaker_ids).T.float(), p=1)  # (speakers, count)
    return vectors - (averaging_matrix @ vectors)[speaker_ids]


def _quantise_directions(directions: Tensor) -> Tensor:
    """Return each row of `directions` scaled to the range of int8, which reduces the size of the export."""
    return (127 * directions / directions.abs().amax(-1, keepdim=True)).round().to(torch.int8)
