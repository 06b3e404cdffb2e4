"""Enrolment and verification from raw samples, as one module that can be scripted and traced."""

import math
from typing import Final

import torch
from torch import Tensor, nn

from avcore.dsp.constants import FRAME_RATE_HZ, SAMPLE_RATE_HZ
from avcore.dsp.padding import make_length_mask
from avcore.dsp.spectrum import resample_audio
from ebd import enrolment_vector
from ebd.common import reasons
from ebd.common.system import MobileCore
from ebd.common.utterances import MAX_PHRASE_SECONDS, MOBILE_SAMPLE_RATES_HZ


class MobileVerifier(nn.Module):
    """The module of a mobile build. ONNX cannot raise an exception, so invalid input gives a reason code.

    Args:
        core: The system's enrolment and scoring.
        header: The header of the enrolment vectors that the build creates and accepts.
        thresholds: The threshold for one enrolment utterance, for two, and so on. The last applies to more.
    """

    model_rate_hz: Final[int] = SAMPLE_RATE_HZ
    frame_rate_hz: Final[int] = FRAME_RATE_HZ
    max_duration_seconds: Final[int] = MAX_PHRASE_SECONDS
    max_amplitude: Final[float] = 1e6  # samples beyond it, and NaNs, are replaced with zeros

    def __init__(self, core: MobileCore, header: Tensor, thresholds: list[float]) -> None:
        super().__init__()
        self.core, self.header = core, nn.Buffer(header)
        self.thresholds = nn.Buffer(torch.tensor(thresholds))
        self.supported_rates_hz = nn.Buffer(torch.tensor(MOBILE_SAMPLE_RATES_HZ))
        self.tensor_sizes = [math.prod(shape) for shape in core.stored_shapes]
        self.tensor_shapes = [[1, 1, *shape] for shape in core.stored_shapes]  # one utterance, one model
        self.vector_size = enrolment_vector.OVERHEAD_SIZE + sum(self.tensor_sizes)
        # Viterbi decoding needs a frame for each state, so shorter input is padded.
        self.min_frame_count = core.state_count + 1
        self.padding_samples = 1 + self.min_frame_count * max(MOBILE_SAMPLE_RATES_HZ) // FRAME_RATE_HZ

    @torch.jit.export
    def enrol(self, takes: list[Tensor], rate: int) -> tuple[Tensor, int]:
        """Return the enrolment vector of the utterances `takes`, sampled at `rate` Hz, and a reason code.

        The code is 0 on success. Otherwise the vector is all zeros, and `verify` rejects it.
        """
        lengths = torch.tensor([utterance.numel() for utterance in takes])
        samples = nn.utils.rnn.pad_sequence([utterance.flatten() for utterance in takes], batch_first=True)
        enrolment, reason = self.enrol_padded(samples, lengths, torch.tensor(rate))
        return enrolment, int(reason)

    @torch.jit.export
    def verify(self, enrolment: Tensor, samples: Tensor, rate: int) -> tuple[bool, float, int]:
        """Return whether `enrolment` accepts `samples` at `rate` Hz, the score, and the reason code."""
        lengths = torch.tensor([samples.numel()])
        score, reason = self.verify_padded(
            enrolment.flatten(), samples.flatten()[None], lengths, torch.tensor(rate)
        )
        return int(reason) == reasons.ACCEPTED, float(score), int(reason)

    def enrol_padded(self, samples: Tensor, lengths: Tensor, rate_hz: Tensor) -> tuple[Tensor, Tensor]:
        """Return what `enrol` does, for padded `samples` (utterances, samples) with the given `lengths`."""
        samples, lengths, input_reason = self._prepare_audio(samples, lengths, rate_hz)
        tensors, core_reason = self.core.enrol(samples, lengths)
        reason = torch.where(input_reason != reasons.ACCEPTED, input_reason, core_reason)
        utterance_count = torch.ones_like(lengths).sum(0, keepdim=True).float()
        enrolment = enrolment_vector.pack_vector(self.header, utterance_count, tensors)
        return torch.where(reason == reasons.ACCEPTED, enrolment, 0.0), reason

    def verify_padded(
        self, enrolment: Tensor, samples: Tensor, lengths: Tensor, rate_hz: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the score and the reason code of `samples` (1, samples) against the vector `enrolment`."""
        samples, lengths, input_reason = self._prepare_audio(samples, lengths, rate_hz)
        enrolment, is_usable = self._prepare_enrolment(enrolment)
        chunks = enrolment_vector.split_model_tensors(enrolment, self.tensor_sizes)
        tensors = [chunk.reshape(self.tensor_shapes[index]) for index, chunk in enumerate(chunks)]
        score, vad_reason, low_score_reason = self.core.score(tensors, samples, lengths)

        # Each line overrides the ones above it.
        error_reason = torch.where(score.isfinite(), reasons.ACCEPTED, reasons.UNUSABLE_INPUT)
        error_reason = torch.where(vad_reason != reasons.ACCEPTED, vad_reason, error_reason)
        error_reason = torch.where(input_reason != reasons.ACCEPTED, input_reason, error_reason)
        error_reason = torch.where(is_usable, error_reason, reasons.UNUSABLE_INPUT)
        has_error = error_reason != reasons.ACCEPTED

        utterance_count = enrolment_vector.get_utterance_count(enrolment).long()
        threshold = self.thresholds[(utterance_count - 1).clamp(0, self.thresholds.shape[0] - 1)][0]
        score_reason = torch.where(score > threshold, reasons.ACCEPTED, low_score_reason)
        return (
            torch.where(has_error, reasons.REJECTION_SCORE, score),
            torch.where(has_error, error_reason, score_reason),
        )

    def _prepare_enrolment(self, enrolment: Tensor) -> tuple[Tensor, Tensor]:
        """Return a vector that can be scored without a runtime error, and whether `enrolment` is valid."""
        has_expected_size = torch.ones_like(enrolment, dtype=torch.long).sum() == self.vector_size
        enrolment = nn.functional.pad(enrolment, [0, self.vector_size])[: self.vector_size]
        is_valid = (
            has_expected_size
            & (enrolment[: enrolment_vector.HEADER_SIZE] == self.header).all()
            & enrolment_vector.has_valid_checksum(enrolment)
            & (enrolment_vector.get_utterance_count(enrolment)[0] >= 1)
        )
        return torch.where(is_valid, enrolment, 0.5), is_valid

    def _prepare_audio(
        self, samples: Tensor, lengths: Tensor, rate_hz: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return finite 16 kHz samples that can be decoded, their lengths, and a reason code or 0."""
        is_supported_rate = (self.supported_rates_hz == rate_hz).any()
        is_too_long = lengths.max() > self.max_duration_seconds * rate_hz
        reason = torch.where(is_too_long, reasons.TOO_LONG, reasons.ACCEPTED)
        reason = torch.where(is_supported_rate, reason, reasons.UNUSABLE_INPUT)
        rate_hz = torch.where(is_supported_rate, rate_hz, self.model_rate_hz)
        lengths = lengths * (reason == reasons.ACCEPTED).long()

        min_length = torch.div(rate_hz * self.min_frame_count, self.frame_rate_hz, rounding_mode="floor")
        indices = torch.arange(torch.maximum(lengths.max(), min_length))  # type: ignore[call-overload]
        samples = nn.functional.pad(samples.float(), [0, self.padding_samples]).index_select(1, indices)
        samples = torch.where(
            (indices < lengths[:, None]) & (samples.abs() < self.max_amplitude), samples, 0.0
        )
        if torch.jit.is_tracing() or bool(rate_hz != self.model_rate_hz):
            samples = resample_audio(samples, rate_hz)
            lengths = torch.div(lengths * self.model_rate_hz, rate_hz, rounding_mode="floor")
        return samples * make_length_mask(lengths, samples.shape[1]), lengths, reason
