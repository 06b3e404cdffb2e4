"""The torch device to run on, and the batch size that suits it."""

from typing import TYPE_CHECKING

from avcore.errors import SettingError

if TYPE_CHECKING:
    import torch


def resolve_device(name: str) -> str:
    """Return the torch device for the `device` setting `name`; `auto` is CUDA if it is available."""
    import torch

    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if name != "cpu" and int(name.partition(":")[2] or 0) >= torch.cuda.device_count():
        raise SettingError(f"device={name}: this machine has no such CUDA device")
    return name


def get_max_batch_elements(device: torch.device) -> int:
    """Return the float count of a batch's largest tensor on `device`: a CPU's cache size, or a GPU's load."""
    return 1 << 22 if device.type == "cpu" else 1 << 27
