"""The default system's implementation of `VerificationSystem`."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from avcore.options import AUTOMATIC_SELECTION, StreamSelection
from avcore.progress import Progress, ignore_progress
from ebd.common.batching import EnrolmentSpec
from ebd.common.options import TwoChecks
from ebd.common.system import SpeakerModel, UtteranceRole
from ebd.common.utterances import MAX_PHRASE_SECONDS
from ebd.two_checks.batching import enrol_templates, measure_trials
from ebd.two_checks.checkpoint import ScorerCheckpoint
from ebd.two_checks.extractor import Quality
from ebd.two_checks.mobile_core import TwoCheckMobileCore
from ebd.two_checks.scorer import STATE_COUNT, SYSTEM_NAME, SpeakerTemplates, get_low_score_reason_codes
from ebd.two_checks.utterances import TwoCheckUtterance, get_liveness_reason, read_utterances, stack_quality


class TwoCheckSystem:
    """The default system.

    Args:
        options: The liveness policy.
        checkpoint: The scorer and the calibration to apply to its scores.
        device: The device that computes features and scores.
        threshold: Overrides the calibration's thresholds.
        far: The false accept rate that selects the calibration's threshold.
        selection: The programme, the audio track and the channel to decode.
    """

    name = SYSTEM_NAME
    state_count = STATE_COUNT
    other_weights_phrase = "other weights"
    weights_flag = "--weights"

    def __init__(
        self,
        options: TwoChecks,
        checkpoint: ScorerCheckpoint,
        device: torch.device,
        *,
        threshold: float | None = None,
        far: float | None = None,
        selection: StreamSelection = AUTOMATIC_SELECTION,
    ) -> None:
        self.identity, self.calibration = checkpoint.identity, checkpoint.calibration
        self._scorer, self._options, self._device = checkpoint.scorer.to(device), options, device
        self._threshold, self._far, self._selection = threshold, far, selection

    def get_threshold(self, state_count: int, utterance_count: int) -> float:
        if self._threshold is not None:
            return self._threshold
        return self.calibration.get_threshold(self._far)

    def read_utterances(
        self,
        paths: Sequence[Path],
        role: UtteranceRole,
        max_duration_seconds: int = MAX_PHRASE_SECONDS,
        progress: Progress = ignore_progress,
    ) -> list[TwoCheckUtterance]:
        return read_utterances(
            paths,
            self._scorer.extractor,
            self._device,
            use_video=role == "test" and self._options.video != "ignore",
            max_duration_seconds=max_duration_seconds,
            selection=self._selection,
            progress=progress,
        )

    def enrol(
        self, utterances: Sequence[TwoCheckUtterance], specs: Sequence[EnrolmentSpec]
    ) -> tuple[list[SpeakerTemplates], list[bool]]:
        templates, is_consistent = enrol_templates(self._scorer, utterances, specs)
        fields = (field.cpu() for field in templates)
        return list(map(SpeakerTemplates, *fields, strict=True)), is_consistent.tolist()

    def score(
        self,
        model_fields: Sequence[Tensor],
        utterances: Sequence[TwoCheckUtterance],
        trials: Tensor,
        progress: Progress,
    ) -> tuple[Tensor, Tensor]:
        measures = measure_trials(self._scorer, SpeakerTemplates(*model_fields), utterances, trials, progress)
        scores, check_reason_codes = self._scorer.score_measures(measures.to(self._device))
        quality = Quality(*(field[trials[:, 1]] for field in stack_quality(utterances)))
        return (
            self.calibration.slope * scores.cpu() + self.calibration.offset,
            get_low_score_reason_codes(check_reason_codes.cpu(), quality),
        )

    def get_liveness_reason(self, utterance: TwoCheckUtterance) -> str | None:
        return get_liveness_reason(utterance.motion_score, is_video_required=self._options.video == "require")

    def describe_model(self, model: SpeakerModel) -> str:
        return ""

    def build_mobile_core(self) -> TwoCheckMobileCore:
        return TwoCheckMobileCore(self._scorer, self.calibration)
