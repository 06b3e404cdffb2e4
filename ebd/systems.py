"""The registry of verification systems, and their construction from `Settings`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch

from avcore.errors import ModelError, SettingError
from ebd.common.calibration import Calibration
from ebd.common.options import Paper, TwoChecks
from ebd.common.system import SpeakerModel, VerificationSystem
from ebd.schmm.model import SchmmModels
from ebd.schmm.system import SchmmSystem
from ebd.schmm.ubm import UbmBundle
from ebd.settings import Settings
from ebd.two_checks.checkpoint import ScorerCheckpoint
from ebd.two_checks.scorer import SpeakerTemplates
from ebd.two_checks.system import TwoCheckSystem


@dataclass(frozen=True)
class SystemEntry:
    """The classes and the builder of one verification system."""

    vector_code: int  # identifies the system in the header of an enrolment vector
    options_class: type
    model_class: type[SpeakerModel]
    build_system: Callable[[Settings, torch.device], VerificationSystem]


def get_system_name(settings: Settings) -> str:
    """Return the key in `SYSTEMS` of the system that `settings` enrols with."""
    return next(name for name, entry in SYSTEMS.items() if isinstance(settings.system, entry.options_class))


# An enrolment is scored by the system that created it, so a builder may receive the other system's options.
# It then uses its own defaults.


def _build_schmm_system(settings: Settings, device: torch.device) -> SchmmSystem:
    if isinstance(settings.system, TwoChecks) and settings.system.video == "require":
        raise SettingError("the paper's system cannot check a video; enrol again without system=paper")
    if settings.far or settings.calibration:
        raise SettingError("the paper's system has no calibration; set threshold=X")
    options = settings.system if isinstance(settings.system, Paper) else Paper()
    ubm = UbmBundle.read(settings.ubm)
    return SchmmSystem(
        options, ubm, device, threshold=settings.threshold, selection=settings.stream_selection
    )


def _build_two_check_system(settings: Settings, device: torch.device) -> TwoCheckSystem:
    if settings.ubm:
        raise SettingError("--ubm applies only to system=paper; the default system uses --weights")
    options = settings.system if isinstance(settings.system, TwoChecks) else TwoChecks()
    checkpoint = ScorerCheckpoint.read(settings.weights)
    if settings.calibration:
        calibration = Calibration.read(settings.calibration)
        if calibration.model_id != checkpoint.calibration.model_id:
            raise ModelError(f"{settings.calibration}: fitted to other weights; run `ebd calibrate` again")
        checkpoint = replace(checkpoint, calibration=calibration)
    return TwoCheckSystem(
        options,
        checkpoint,
        device,
        threshold=settings.threshold,
        far=settings.far,
        selection=settings.stream_selection,
    )


SYSTEMS = {
    SchmmSystem.name: SystemEntry(0, Paper, SchmmModels, _build_schmm_system),
    TwoCheckSystem.name: SystemEntry(1, TwoChecks, SpeakerTemplates, _build_two_check_system),
}
