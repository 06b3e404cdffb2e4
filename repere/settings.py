"""The settings. `key=value` on the command line names these fields."""

from typing import Literal

from avcore.options import (
    AudioChannel,
    AudioTrack,
    Count,
    Device,
    Positive,
    ProgrammeId,
    StreamSelection,
    options,
)
from repere.fusion.base import Fusion, get_fusion_name
from repere.fusion.log_linear.model import LogLinearFusion
from repere.head.options import FaceEmbedding, FaceOptions, HeadOptions
from repere.speaker.options import SpeakerOptions, VoiceEmbedding, VoiceOptions
from repere.spoken.options import SpokenOptions
from repere.written.options import OcrOptions, WrittenOptions


@options
class SlurmOptions:
    """The resources of each task of `identify --slurm`."""

    partition: str | None = None
    """The Slurm partition; by default, the cluster's."""
    account: str | None = None
    """The Slurm account; by default, the user's."""
    tasks: Count = 100
    """The maximum number of tasks, among which the videos are divided."""
    minutes: Count = 240
    """The time limit of a task."""
    cpus: Count = 2
    """The CPUs of a task."""
    gpus: Count | None = None
    """The GPUs of a task."""
    gigabytes: Positive = 4
    """The memory of a task."""
    retries: int = 10
    """How many times a task is requeued after a timeout."""
    cluster: Literal["slurm", "local"] = "slurm"
    """`local` runs the tasks on this machine."""


@options
class Settings:
    """The models and options of every stage."""

    device: Device = "auto"
    """`cpu`, `cuda` or `cuda:N`; `auto` is CUDA if it is available."""
    programme: ProgrammeId = None
    """The programme of a transport stream: its number or service name; by default, the largest picture."""
    track: AudioTrack = None
    """The audio track: its number from 1, or its language; by default, the one that a player selects."""
    channel: AudioChannel = None
    """The audio channel: its number from 1, or `mix`; by default, those with the programme's speech."""
    voice: VoiceOptions = VoiceEmbedding()
    """The model for diarization and speaker recognition."""
    face: FaceOptions = FaceEmbedding()
    """The model for face tracking, clustering and recognition."""
    ocr: OcrOptions = OcrOptions()
    """The text recognition engine."""
    speaker: SpeakerOptions = SpeakerOptions()
    head: HeadOptions = HeadOptions()
    written: WrittenOptions = WrittenOptions()
    spoken: SpokenOptions = SpokenOptions()
    fusion: Fusion = LogLinearFusion()
    """Any callable from an `Analysis` and a `Context` to a list of `Identity`."""
    slurm: SlurmOptions = SlurmOptions()

    @property
    def stream_selection(self) -> StreamSelection:
        """The argument of `Media.open`."""
        return StreamSelection(programme=self.programme, track=self.track, channel=self.channel)

    @property
    def fusion_name(self) -> str:
        """The name of `fusion` in results."""
        return get_fusion_name(self.fusion)


def configure(*overrides: str) -> Settings:
    """Return the default settings with `overrides` applied, as on the command line.

    Args:
        overrides: `key=value` strings, such as `"system=paper"` or `"device=cpu"`.

    Raises:
        SettingError: A key is unknown, or its value is invalid.
    """
    from avcore.cli.overrides import load_settings  # Only this function needs Hydra.

    return load_settings("repere", overrides)
