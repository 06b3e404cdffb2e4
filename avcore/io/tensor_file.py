"""Tensor files: safetensors, with a JSON header that holds the format name, version and checksum."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from avcore.errors import FileError
from avcore.io.atomic import write_files


@dataclass(frozen=True)
class TensorFormat:
    """A versioned file format for named tensors.

    Attributes:
        name: The format name, stored in each file and checked on reading.
        version: The version that is written, and the newest that is read.
        max_size_bytes: A larger file is rejected without being read.
    """

    name: str
    version: int
    max_size_bytes: int = 1 << 30

    def write(self, path: Path, tensors: Mapping[str, Tensor], **header: Any) -> None:
        """Atomically write `tensors` and the JSON-serializable `header` fields to `path`."""
        write_files({path: self.to_bytes(tensors, **header)})

    def to_bytes(self, tensors: Mapping[str, Tensor], **header: Any) -> bytes:
        """Return the content of a file that holds `tensors` and the JSON-serializable `header` fields."""
        header = {
            "format": self.name,
            "version": self.version,
            "checksum": compute_checksum(tensors),
            **header,
        }
        # safetensors rejects views, which may share memory.
        copies = {key: tensor.detach().cpu().contiguous().clone() for key, tensor in tensors.items()}
        return save(copies, {"header": json.dumps(header)})

    def read(self, path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """Return the tensors and the header of `path`, a file of this version or an earlier version."""
        try:
            if path.stat().st_size > self.max_size_bytes or not path.is_file():
                raise FileError(
                    path, f"not in the {self.name} format, or over {self.max_size_bytes >> 20} MB"
                )
            with safe_open(path, "pt") as file:
                header = json.loads(file.metadata()["header"])
                if header["format"] != self.name:
                    raise FileError(path, f"in the {header['format']} format, not {self.name}")
                if header["version"] > self.version:
                    raise FileError(path, f"version {header['version']} needs a newer repere-ebd")
                tensors = {key: file.get_tensor(key).clone() for key in list(file.keys())}
        except OSError as error:
            raise FileError(path, error) from error
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise FileError(path, f"damaged, or not in the {self.name} format") from error
        if header.get("checksum") != compute_checksum(tensors):
            raise FileError(path, "damaged: its checksum is wrong")
        return tensors, header


def compute_checksum(tensors: Mapping[str, Tensor]) -> str:
    """Return 16 hexadecimal digits that identify the keys, shapes and values of `tensors`."""
    digest = hashlib.sha256()
    for key in sorted(tensors):
        digest.update(f"{key}{tuple(tensors[key].shape)}".encode())
        digest.update(tensors[key].detach().cpu().numpy().tobytes())
    return digest.hexdigest()[:16]
