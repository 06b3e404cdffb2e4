"""One speaker's model of one pass-phrase, and its two file formats: safetensors and a float32 vector."""

import math
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from avcore.errors import FileError, UserError
from avcore.io.atomic import write_files
from avcore.io.tensor_file import TensorFormat
from ebd import enrolment_vector
from ebd.common.system import SpeakerModel
from ebd.enrolment_vector import VectorHeader
from ebd.systems import SYSTEMS

VECTOR_SUFFIX = ".f32"
_VECTOR_DTYPE = np.dtype("<f4")
_FORMAT = TensorFormat("ebd-enrolment", 1, max_size_bytes=16 << 20)


@dataclass(frozen=True, eq=False)
class Enrolment:
    """One speaker's model of one pass-phrase, from `enrol`, `Verifier.enrol` or `load`.

    Args:
        model: The model's parameters.
        ubm: The checksum of the UBM or the weights that the model was enrolled with.
        takes: The number of enrolment utterances of the phrase.
        path: The file that the enrolment was loaded from.
        fault: Why the enrolment is invalid. If it is set, every trial is rejected and `save` raises.
    """

    model: SpeakerModel
    ubm: str
    takes: int
    path: Path | None = None
    fault: str | None = None

    @property
    def system(self) -> str:
        """The name of the system that scores the enrolment: `checks` or `paper`."""
        return self.model.system_name

    @property
    def state_count(self) -> int:
        """The number of states of the phrase model."""
        return self.model.state_count

    @property
    def sync_point_count(self) -> int:
        """The number of state transitions that the enrolment video constrains."""
        return self.model.sync_point_count

    def to_vector(self) -> Tensor:
        """Return the float32 vector that a mobile build verifies against."""
        if self.fault:
            raise UserError(self.fault)
        header = VectorHeader(SYSTEMS[self.system].vector_code, self.ubm, self.model.dimensions)
        tensors = list(self.model.to_tensors().values())
        return enrolment_vector.pack_vector(header.to_tensor(), torch.tensor([float(self.takes)]), tensors)

    def save(self, path: str | PathLike[str], *, replace: bool = False) -> None:
        """Write the enrolment atomically.

        Args:
            path: The output file. The suffix `.f32` selects the vector format of mobile builds.
            replace: Whether to overwrite an existing file. If false, an existing file raises FileError.
        """
        path, vector = Path(path), self.to_vector()
        if not replace:
            check_path_is_new(path)
        if path.suffix == VECTOR_SUFFIX:
            write_files({path: vector.numpy().astype(_VECTOR_DTYPE).tobytes()})
        else:
            _FORMAT.write(path, self.model.to_tensors(), system=self.system, ubm=self.ubm, takes=self.takes)


def check_path_is_new(path: Path) -> None:
    """Raise FileError if `path` exists."""
    if path.exists():
        raise FileError(path, "exists; pass --force, or replace=True, to replace it")


def load(path: str | PathLike[str]) -> Enrolment:
    """Return a stored enrolment.

    Args:
        path: A file from `Enrolment.save` or `ebd enrol`, or a mobile build's vector as little-endian bytes.

    Raises:
        FileError: The file is unreadable or damaged, or needs a newer release.
    """
    path = Path(path)
    try:
        enrolment = _read_vector_file(path) or _read_tensor_file(path)
        tensors = enrolment.model.to_tensors()
        expected_shapes = enrolment.model.get_stored_shapes(enrolment.model.dimensions)
    except (KeyError, IndexError, TypeError, ValueError, RuntimeError) as error:
        raise FileError(path, "damaged: a field of the enrolment is missing") from error
    is_valid = (
        {key: list(tensor.shape) for key, tensor in tensors.items()} == expected_shapes
        and enrolment.state_count > 1
        and enrolment.takes > 0
        and all(tensor.isfinite().all() for tensor in tensors.values())
    )
    if not is_valid:
        raise FileError(path, "damaged: the enrolment has inconsistent shapes or invalid values")
    return enrolment


def _read_tensor_file(path: Path) -> Enrolment:
    tensors, header = _FORMAT.read(path)
    model = SYSTEMS[header["system"]].model_class.from_tensors(tensors)
    return Enrolment(model, header["ubm"], int(header["takes"]), path)


def _read_vector_file(path: Path) -> Enrolment | None:
    """Return None if `path` does not start with the vector format's magic number."""
    try:
        if not path.is_file():
            return None
        if np.fromfile(path, _VECTOR_DTYPE, 1).tolist() != [enrolment_vector.MAGIC_NUMBER]:
            return None
        max_element_count = _FORMAT.max_size_bytes // _VECTOR_DTYPE.itemsize
        vector = torch.from_numpy(np.fromfile(path, _VECTOR_DTYPE, max_element_count))
    except OSError as error:
        raise FileError(path, error) from error
    if len(vector) > 1 and (version := vector[1]) > enrolment_vector.FORMAT_VERSION:
        raise FileError(path, f"version {version:g} needs a newer repere-ebd")
    if len(vector) <= enrolment_vector.OVERHEAD_SIZE or not enrolment_vector.has_valid_checksum(vector):
        raise FileError(path, "damaged: its checksum is wrong")
    header = VectorHeader.from_vector(vector)
    model_class = {entry.vector_code: entry.model_class for entry in SYSTEMS.values()}[header.system_code]
    shapes = model_class.get_stored_shapes(header.dimensions)
    chunks = enrolment_vector.split_model_tensors(vector, [math.prod(shape) for shape in shapes.values()])
    tensors = {key: chunk.reshape(shapes[key]) for key, chunk in zip(shapes, chunks, strict=True)}
    utterance_count = int(enrolment_vector.get_utterance_count(vector))
    return Enrolment(model_class.from_tensors(tensors), header.identity, utterance_count, path)
