"""The user's settings. `key=value` on the command line sets these fields."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from avcore.options import AudioChannel, AudioTrack, Device, ProgrammeId, StreamSelection, options
from ebd.common.options import Paper, TwoChecks


@options
class Settings:
    """The settings of enrolment and verification.

    Args:
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        track: The audio track, by number or language; by default the file's default track.
        programme: The programme of a transport stream, by number or service name.
        channel: The audio channel, by number, or `mix`; by default those with the programme's speech.
        system: The options of the system that enrols. An enrolment is scored by the system that created it.
        threshold: The score that a test must exceed; by default from the calibration or the UBM.
        far: The false accept rate, as a fraction, that selects the threshold from the calibration.
        calibration: A file from `ebd calibrate`; by default the calibration stored with the weights.
        weights: The default system's weights file; by default the packaged file.
        ubm: The UBM file of the paper's system; by default the packaged file.
    """

    device: Device = "auto"
    track: AudioTrack = None
    programme: ProgrammeId = None
    channel: AudioChannel = None
    system: TwoChecks | Paper = TwoChecks()
    threshold: Annotated[float, Field(allow_inf_nan=False)] | None = None
    far: Annotated[float, Field(gt=0, le=0.5)] | None = None
    calibration: Path | None = None
    weights: Path | None = None
    ubm: Path | None = None

    @property
    def stream_selection(self) -> StreamSelection:
        """The argument of `Media.open`."""
        return StreamSelection(programme=self.programme, track=self.track, channel=self.channel)
