"""ONNX Runtime sessions that share the machine with PyTorch."""

from pathlib import Path

import onnxruntime
import torch


def create_session(path: Path, device: str = "cpu") -> onnxruntime.InferenceSession:
    """Return a session for the model at `path`: on `device` if onnxruntime supports it, else on the CPU."""
    onnxruntime.disable_telemetry_events()  # for a program that imported onnxruntime before avcore
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = torch.get_num_threads()
    # Idle threads would otherwise spin, and compete with the decoder and with PyTorch.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers: list[str | tuple[str, dict[str, int]]] = ["CPUExecutionProvider"]
    if device != "cpu" and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        providers.insert(0, ("CUDAExecutionProvider", {"device_id": torch.device(device).index or 0}))
    return onnxruntime.InferenceSession(path, options, providers=providers)
