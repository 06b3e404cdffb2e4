"""The default system as a module for mobile builds."""

import copy

import torch
from torch import Tensor, nn

from ebd.common import reasons
from ebd.common.calibration import Calibration
from ebd.common.frontend import get_vad_reason_codes
from ebd.two_checks.extractor import UtteranceFeatures, flatten_features, is_quiet, unflatten_features
from ebd.two_checks.scorer import (
    SpeakerTemplates,
    TwoCheckScorer,
    get_low_score_reason_codes,
    pack_templates,
    unpack_templates,
)


class Float16Lstm(nn.Module):
    """A copy of `lstm` that stores its weights in float16 and computes in float32.

    The encoder's weights are already rounded to float16, so this halves their size without changing a score.
    """

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        weights = [parameter.detach().half() for parameter in lstm.parameters()]
        self.flat_weights = nn.Buffer(torch.cat([weight.flatten() for weight in weights]))
        self.weight_sizes = [weight.numel() for weight in weights]
        self.weight_shapes = [list(weight.shape) for weight in weights]
        self.layer_count, self.hidden_size = lstm.num_layers, lstm.hidden_size

    def forward(self, inputs: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Return what `nn.LSTM` does for batch-first `inputs` and a zero initial state."""
        chunks = self.flat_weights.float().split(self.weight_sizes)
        weights = [chunk.reshape(self.weight_shapes[index]) for index, chunk in enumerate(chunks)]
        initial_state = torch.zeros(self.layer_count, inputs.shape[0], self.hidden_size)
        outputs, hidden_state, cell_state = torch.lstm(
            inputs, [initial_state, initial_state], weights, True, self.layer_count, 0.0, False, False, True
        )
        return outputs, (hidden_state, cell_state)


class TwoCheckMobileCore(nn.Module):
    """The `MobileCore` of `scorer`, whose scores are mapped by `calibration`."""

    def __init__(self, scorer: TwoCheckScorer, calibration: Calibration) -> None:
        super().__init__()
        self.scorer, self.state_count = copy.deepcopy(scorer), scorer.state_count
        self.scorer.extractor.encoder.add_module("lstm", Float16Lstm(scorer.extractor.encoder.lstm))
        self.dimensions = (0, 0)
        self.stored_shapes = list(SpeakerTemplates.get_stored_shapes(self.dimensions).values())
        self.slope, self.offset = float(calibration.slope), float(calibration.offset)

    def enrol(self, samples: Tensor, lengths: Tensor) -> tuple[list[Tensor], Tensor]:
        features = self.scorer.extractor(samples, lengths)[0]
        model_features = unflatten_features([leaf[None] for leaf in flatten_features(features)])
        templates = self.scorer.enrol(model_features, torch.zeros_like(features.embedding[:1]))
        vad_reason = self._get_vad_reason_codes(features).max()
        is_inconsistent = ~self.scorer.is_consistent(model_features)[0] & (templates.utterance_count[0] > 1)
        is_inconsistent = is_inconsistent & (vad_reason == reasons.ACCEPTED)
        reason = torch.where(is_inconsistent, reasons.INCONSISTENT_UTTERANCES, vad_reason)
        return pack_templates(templates), reason

    def score(self, stored: list[Tensor], samples: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.scorer.extractor(samples, lengths)[0]
        measures = self.scorer.compute_measures(unpack_templates(stored), features)
        scores, check_reason_codes = self.scorer.score_measures(measures[:, 0])
        return (
            self.slope * scores[0] + self.offset,
            self._get_vad_reason_codes(features)[0],
            get_low_score_reason_codes(check_reason_codes, features.quality)[0],
        )

    def _get_vad_reason_codes(self, features: UtteranceFeatures) -> Tensor:
        return get_vad_reason_codes(features.frames.speech_mask, is_quiet(features.quality), self.state_count)
