"""The protocols that a verification system, its speaker models and its mobile core implement."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, Protocol, Self

from torch import Tensor

from avcore.progress import Progress, ignore_progress
from ebd.common.batching import EnrolmentSpec
from ebd.common.calibration import Calibration
from ebd.common.utterances import MAX_PHRASE_SECONDS, Utterance

# An utterance's use: the pass-phrase at enrolment, other speech at enrolment, or a verification attempt.
type UtteranceRole = Literal["phrase", "extra", "test"]


class SpeakerModel(Protocol):
    """The parameters of one enrolment: a named tuple of tensors that can be stacked along a new axis."""

    def __iter__(self) -> Iterator[Tensor]: ...

    @property
    def system_name(self) -> str:
        """The name of the system that scores the model, as stored in enrolment files."""

    @property
    def state_count(self) -> int:
        """The number of states of the phrase model."""

    @property
    def sync_point_count(self) -> int:
        """The number of state transitions that video constrains."""

    @property
    def dimensions(self) -> tuple[int, int]:
        """The state and component counts that the stored shapes depend on; zeros if the shapes are fixed."""

    @staticmethod
    def get_stored_shapes(dimensions: tuple[int, int]) -> dict[str, list[int]]:
        """Return the shape of each stored tensor for `dimensions`, in the order of an enrolment vector."""

    def to_tensors(self) -> dict[str, Tensor]:
        """Return the tensors to store, with the keys and the order of `get_stored_shapes`."""

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> Self:
        """Return the model that the stored `tensors` describe."""


class MobileCore(Protocol):
    """A system's enrolment and scoring as a module that can be scripted and traced.

    `samples` is padded 16 kHz audio (utterances, samples), and `lengths` holds the sample counts.
    """

    state_count: int
    dimensions: tuple[int, int]  # as `SpeakerModel.dimensions`
    stored_shapes: list[list[int]]

    def enrol(self, samples: Tensor, lengths: Tensor) -> tuple[list[Tensor], Tensor]:
        """Return the stored tensors of a model, and the reason code that rejects the utterances, or 0."""

    def score(self, stored: list[Tensor], samples: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Score one utterance against the model's `stored` tensors, each of shape (1, 1, ...).

        Returns the score, the reason code if the utterance cannot be scored or else 0, and the non-zero
        reason code that applies if the score is below the threshold.
        """


class VerificationSystem[U: Utterance](Protocol):
    """Extracts features, enrols, scores, and provides thresholds. `U` is the system's utterance type."""

    name: str  # as stored in enrolment files
    identity: str  # the checksum of the weights that enrolments depend on
    state_count: int  # of a new enrolment
    other_weights_phrase: str  # how an error message refers to weights other than the loaded ones
    weights_flag: str  # the command-line flag that selects the weights

    @property
    def calibration(self) -> Calibration | None:
        """The calibration in use, or None if the system's scores cannot be calibrated."""

    def get_threshold(self, state_count: int, utterance_count: int) -> float:
        """Return the threshold for a model of `state_count` states enrolled from `utterance_count`."""

    def read_utterances(
        self,
        paths: Sequence[Path],
        role: UtteranceRole,
        max_duration_seconds: int = MAX_PHRASE_SECONDS,
        progress: Progress = ignore_progress,
    ) -> list[U]:
        """Return an utterance for each of `paths`. `role` determines whether video is decoded."""

    def enrol(
        self, utterances: Sequence[U], specs: Sequence[EnrolmentSpec]
    ) -> tuple[Sequence[SpeakerModel], list[bool]]:
        """Return a model for each of `specs`, and whether its `utterances` are consistent with each other."""

    def score(
        self, model_fields: Sequence[Tensor], utterances: Sequence[U], trials: Tensor, progress: Progress
    ) -> tuple[Tensor, Tensor]:
        """Score (model, utterance) index `trials` against the stacked `model_fields`.

        Returns each trial's score, and the reason code that applies if it is too low, or 0 if none is known.
        """

    def get_liveness_reason(self, utterance: U) -> str | None:
        """Return why the test `utterance` fails the liveness check, or None if it passes."""

    def describe_model(self, model: SpeakerModel) -> str:
        """Return the details of `model` that `ebd enrol` prints, or an empty string."""

    def build_mobile_core(self) -> MobileCore:
        """Return the module that a mobile build wraps."""
