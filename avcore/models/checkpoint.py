"""Weights files: publishers' PyTorch checkpoints, and embedding networks that a user fine-tuned."""

import hashlib
import io
import pickle
from pathlib import Path

import torch
from torch import Tensor, nn

from avcore.errors import FileError, ModelError
from avcore.io.tensor_file import TensorFormat

_FINETUNED_FORMAT = TensorFormat("embedding", 1)


def load_state_dict(path: Path, sha256: str | None = None) -> dict[str, Tensor]:
    """Return the tensors of the PyTorch checkpoint at `path`.

    Checkpoints from before PyTorch 1.6 open only as pickles, which can run code. A file is therefore
    unpickled only if its digest is `sha256`; any other file must hold plain tensors.
    """
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(str(FileError(path, error))) from error
    is_trusted = sha256 is not None and hashlib.sha256(content).hexdigest() == sha256
    try:
        return torch.load(io.BytesIO(content), map_location="cpu", weights_only=not is_trusted)
    except (EOFError, OSError, RuntimeError, ValueError, pickle.UnpicklingError) as error:
        mismatch = f"wrong checksum, expected sha256:{sha256}, and " if sha256 and not is_trusted else ""
        raise ModelError(f"{path}: {mismatch}not a checkpoint of plain tensors") from error


def save_finetuned(path: Path, network: nn.Module, network_name: str, scale: float) -> None:
    """Write `network` to `path`. `scale` maps its distances to those of the pretrained `network_name`."""
    _FINETUNED_FORMAT.write(path, network.state_dict(), network=network_name, scale=scale)


def read_finetuned_header(path: Path) -> tuple[str, float]:
    """Return the `network_name` and `scale` that `save_finetuned` wrote to `path`."""
    _, header = _FINETUNED_FORMAT.read(path)
    return header["network"], header["scale"]


def load_finetuned(path: Path, network: nn.Module, network_name: str) -> float:
    """Load the weights at `path` into `network`, which is a `network_name`, and return their scale."""
    state, header = _FINETUNED_FORMAT.read(path)
    if header["network"] != network_name:
        raise FileError(path, f"holds weights for {header['network']}, not for {network_name}")
    try:
        network.load_state_dict(state)
    except RuntimeError as error:
        raise FileError(path, f"holds a {network_name} of another size") from error
    return header["scale"]
