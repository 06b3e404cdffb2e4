"""An enrolment as one float32 vector, which any mobile language can store.

The vector is a header, the utterance count, the model's flattened tensors, and a checksum of the last two.
Scripted functions receive `HEADER_SIZE` as a default argument, because TorchScript cannot read a global.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor

MAGIC_NUMBER = 0xEBD
FORMAT_VERSION = 1
HEADER_SIZE = 9
OVERHEAD_SIZE = HEADER_SIZE + 2  # with the utterance count and the checksum


class VectorHeader(NamedTuple):
    """The fields that follow the magic number and the format version."""

    system_code: int
    identity: str  # 16 hexadecimal digits
    dimensions: tuple[int, int]  # as `SpeakerModel.dimensions`

    def to_tensor(self) -> Tensor:
        """Return the first `HEADER_SIZE` elements of a vector."""
        # A float32 represents a 16-bit word exactly.
        words = [int(self.identity[start : start + 4], 16) for start in range(0, 16, 4)]
        values = [MAGIC_NUMBER, FORMAT_VERSION, self.system_code, *words, *self.dimensions]
        return torch.tensor(values, dtype=torch.float32)

    @classmethod
    def from_vector(cls, vector: Tensor) -> Self:
        """Return the header of `vector`."""
        _, _, system_code, *words, state_count, component_count = vector[:HEADER_SIZE].int().tolist()
        return cls(system_code, "".join(f"{word:04x}" for word in words), (state_count, component_count))


def pack_vector(header: Tensor, utterance_count: Tensor, tensors: list[Tensor]) -> Tensor:
    """Return the vector of `header`, `utterance_count` (1,) and a model's stored `tensors`."""
    body = torch.cat([utterance_count, torch.cat([tensor.flatten() for tensor in tensors])])
    return torch.cat([header, body, _compute_checksum(body)])


def get_utterance_count(vector: Tensor, header_size: int = HEADER_SIZE) -> Tensor:
    """Return the number of enrolment utterances of `vector`, with shape (1,)."""
    return vector[header_size : header_size + 1]


def split_model_tensors(vector: Tensor, sizes: list[int], header_size: int = HEADER_SIZE) -> list[Tensor]:
    """Return the flattened model tensors of `vector`, whose element counts are `sizes`."""
    return list(vector[header_size + 1 : -1].split(sizes))


def has_valid_checksum(vector: Tensor, header_size: int = HEADER_SIZE) -> Tensor:
    """Return whether the checksum of `vector` matches. It does not if the body has a NaN or an infinity."""
    return ((_compute_checksum(vector[header_size:-1]) - vector[-1]).abs() < 0.01)[0]


def _compute_checksum(body: Tensor) -> Tensor:
    """Sum in double precision, so that all runtimes give the same value."""
    return body.double().sum(0, keepdim=True).float()
