"""The SCHMM system as a module for mobile builds."""

import torch
from torch import Tensor, nn

from avcore.models.gmm import Statistics
from ebd.common import reasons
from ebd.common.frontend import FrameBatch, MfccFrontend, get_vad_reason_codes
from ebd.schmm.model import Schmm, SchmmModels, pack_models, unpack_models


class SchmmMobileCore(nn.Module):
    """The `MobileCore` of `schmm`."""

    def __init__(self, schmm: Schmm) -> None:
        super().__init__()
        self.frontend, self.schmm, self.state_count = MfccFrontend(), schmm, schmm.state_count
        self.dimensions = (schmm.state_count, len(schmm.weights))
        self.stored_shapes = list(SchmmModels.get_stored_shapes(self.dimensions).values())

    def enrol(self, samples: Tensor, lengths: Tensor) -> tuple[list[Tensor], Tensor]:
        frames = self.frontend(samples, lengths)[0]
        statistics = self.schmm.compute_statistics(frames)
        models = self.schmm.enrol(
            FrameBatch(frames.features[None], frames.speech_mask[None], frames.lengths[None]),
            Statistics(statistics.counts.sum(0, keepdim=True), statistics.sums.sum(0, keepdim=True)),
        )
        return pack_models(models), self._get_vad_reason_codes(frames).max()

    def score(self, stored: list[Tensor], samples: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        frames = self.frontend(samples, lengths)[0]
        gmm_scores, hmm_scores = self.schmm.score_layers(unpack_models(stored), frames, self.state_count)
        vad_reason = self._get_vad_reason_codes(frames)[0]
        # The single score does not distinguish a wrong speaker from a wrong phrase.
        low_score_reason = torch.full_like(vad_reason, reasons.WRONG_SPEAKER)
        return self.schmm.fuse_scores(gmm_scores, hmm_scores)[0, 0], vad_reason, low_score_reason

    def _get_vad_reason_codes(self, frames: FrameBatch) -> Tensor:
        is_quiet = torch.zeros_like(frames.lengths, dtype=torch.bool)  # this system does not measure level
        return get_vad_reason_codes(frames.speech_mask, is_quiet, self.state_count)
