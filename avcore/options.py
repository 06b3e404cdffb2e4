"""The decorator and the constrained field types of options classes, and the stream selection."""

from typing import Annotated, Literal, dataclass_transform

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Count = Annotated[int, Field(gt=0)]
AudioTrack = Annotated[int, Field(ge=1)] | str | None  # a 1-based track number or a language code
ProgrammeId = Annotated[int, Field(ge=1)] | str | None  # a programme number or a service name
AudioChannel = Annotated[int, Field(ge=1)] | Literal["mix"] | None  # a 1-based channel number
Device = Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]


@dataclass_transform(frozen_default=True, kw_only_default=True)
def options[T](cls: type[T]) -> type[T]:
    """Make `cls` a frozen, keyword-only dataclass that validates its values and rejects unknown fields."""
    config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)
    return dataclass(cls, frozen=True, kw_only=True, config=config)  # type: ignore[return-value]


@options
class StreamSelection:
    """The part of a recording to decode. A field that is None is selected automatically."""

    programme: ProgrammeId = None
    track: AudioTrack = None
    channel: AudioChannel = None


AUTOMATIC_SELECTION = StreamSelection()
