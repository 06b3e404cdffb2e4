"""The SCHMM system's implementation of `VerificationSystem`."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from avcore.options import AUTOMATIC_SELECTION, StreamSelection
from avcore.progress import Progress, ignore_progress
from ebd.common.batching import EnrolmentSpec
from ebd.common.options import Paper
from ebd.common.system import SpeakerModel, UtteranceRole
from ebd.common.utterances import MAX_PHRASE_SECONDS
from ebd.schmm.batching import enrol_models, score_trials
from ebd.schmm.mobile_core import SchmmMobileCore
from ebd.schmm.model import SYSTEM_NAME, Schmm, SchmmModels
from ebd.schmm.ubm import UbmBundle
from ebd.schmm.utterances import SchmmUtterance, read_utterances


class SchmmSystem:
    """The paper's system. It has no calibration, consistency check or liveness check.

    Args:
        options: The HMM's options.
        ubm: The UBM and its thresholds.
        device: The device that computes features and scores.
        threshold: Overrides the thresholds of `ubm`.
        selection: The programme, the audio track and the channel to decode.
    """

    name = SYSTEM_NAME
    other_weights_phrase = "another UBM"
    weights_flag = "--ubm"
    calibration = None

    def __init__(
        self,
        options: Paper,
        ubm: UbmBundle,
        device: torch.device,
        *,
        threshold: float | None = None,
        selection: StreamSelection = AUTOMATIC_SELECTION,
    ) -> None:
        self.identity, self.state_count = ubm.identity, options.states
        self._schmm = Schmm(ubm.mixture, options).to(device)
        self._options, self._ubm, self._device = options, ubm, device
        self._threshold, self._selection = threshold, selection

    def get_threshold(self, state_count: int, utterance_count: int) -> float:
        if self._threshold is not None:
            return self._threshold
        return self._ubm.get_threshold(state_count, utterance_count)

    def read_utterances(
        self,
        paths: Sequence[Path],
        role: UtteranceRole,
        max_duration_seconds: int = MAX_PHRASE_SECONDS,
        progress: Progress = ignore_progress,
    ) -> list[SchmmUtterance]:
        return read_utterances(
            paths,
            self._device,
            use_video=role == "phrase" and self._options.video,
            max_duration_seconds=max_duration_seconds,
            selection=self._selection,
            progress=progress,
        )

    def enrol(
        self, utterances: Sequence[SchmmUtterance], specs: Sequence[EnrolmentSpec]
    ) -> tuple[list[SchmmModels], list[bool]]:
        fields = (field.cpu() for field in enrol_models(self._schmm, utterances, specs))
        return list(map(SchmmModels, *fields, strict=True)), [True] * len(specs)

    def score(
        self,
        model_fields: Sequence[Tensor],
        utterances: Sequence[SchmmUtterance],
        trials: Tensor,
        progress: Progress,
    ) -> tuple[Tensor, Tensor]:
        layer_scores = score_trials(self._schmm, SchmmModels(*model_fields), utterances, trials, progress)
        return self._schmm.fuse_scores(*layer_scores), torch.zeros(len(trials), dtype=torch.long)

    def get_liveness_reason(self, utterance: SchmmUtterance) -> str | None:
        return None

    def describe_model(self, model: SpeakerModel) -> str:
        video_details = f", {count} of them tied to the video" if (count := model.sync_point_count) else ""
        return f"in {model.state_count} states{video_details}"

    def build_mobile_core(self) -> SchmmMobileCore:
        return SchmmMobileCore(self._schmm)
