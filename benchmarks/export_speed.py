"""Size, latency and memory of each mobile export, on one core: python benchmarks/export_speed.py"""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from timing import measure_call_seconds

import avcore  # noqa: F401 (disables onnxruntime's telemetry, so it must be imported first)

UTTERANCE_SECONDS = 3
CALL_COUNT = 41


class LoadedExport(NamedTuple):
    """An export in its runtime."""

    enrol: Callable[[np.ndarray, int], Any]  # from samples and their rate in Hz to an enrolment
    verify: Callable[[Any, np.ndarray, int], object]
    runtime_memory_mb: float  # the resident size with the runtime imported, before the export is loaded


def read_memory_mb(status_field: str) -> float:
    """Return `status_field` of this process's /proc status, such as VmRSS."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return int(next(line for line in lines if line.startswith(status_field)).split()[1]) / 1000


def load_lite_export(export_path: Path) -> LoadedExport:
    """Load the .ptl file `export_path` in PyTorch's lite interpreter."""
    import torch
    from torch.jit.mobile import _load_for_lite_interpreter

    torch.set_num_threads(1)
    runtime_memory_mb = read_memory_mb("VmRSS")
    module = _load_for_lite_interpreter(str(export_path))

    def enrol(samples: np.ndarray, sample_rate_hz: int) -> torch.Tensor:
        return module.run_method("enrol", [torch.from_numpy(samples)], sample_rate_hz)[0]

    def verify(enrolment: torch.Tensor, samples: np.ndarray, sample_rate_hz: int) -> object:
        return module.run_method("verify", enrolment, torch.from_numpy(samples), sample_rate_hz)

    return LoadedExport(enrol, verify, runtime_memory_mb)


def load_onnx_export(export_path: Path) -> LoadedExport:
    """Load the .onnx file `export_path` in onnxruntime."""
    import onnxruntime

    session_options = onnxruntime.SessionOptions()
    session_options.intra_op_num_threads = 1
    runtime_memory_mb = read_memory_mb("VmRSS")
    session = onnxruntime.InferenceSession(export_path, session_options)

    def run_graph(enrolment: np.ndarray, samples: np.ndarray, sample_rate_hz: int) -> list[np.ndarray]:
        inputs = {
            "samples": samples[None],
            "lengths": np.array([len(samples)]),
            "rate": np.array(sample_rate_hz),
            "enrolment": enrolment,
        }
        return session.run(["enrolled", "score", "reason"], inputs)

    def enrol(samples: np.ndarray, sample_rate_hz: int) -> np.ndarray:
        return run_graph(np.zeros(0, np.float32), samples, sample_rate_hz)[0]

    return LoadedExport(enrol, run_graph, runtime_memory_mb)


def report_export(export_path: Path, samples_path: Path) -> None:
    """Print the size, median latency and peak memory of `export_path` on the 16 kHz .npy `samples_path`.

    It must run in a fresh process, so that the peak memory counts only this export and its runtime.
    """
    export = load_lite_export(export_path) if export_path.suffix == ".ptl" else load_onnx_export(export_path)
    print(f"{export_path.name}: {export_path.stat().st_size / 1000:,.0f} KB", end="")
    for sample_rate_hz in (16_000, 48_000):
        samples = np.resize(np.load(samples_path), UTTERANCE_SECONDS * 16_000).repeat(
            sample_rate_hz // 16_000
        )
        enrolment = export.enrol(samples, sample_rate_hz)
        if not enrolment.any():  # A failed enrolment is all zeros.
            raise SystemExit(f"{export_path.name}: enrolment failed at {sample_rate_hz} Hz")
        latency_seconds = statistics.median(
            measure_call_seconds(export.verify, enrolment, samples, sample_rate_hz) for _ in range(CALL_COUNT)
        )
        print(f"; {UTTERANCE_SECONDS} s at {sample_rate_hz} Hz in {1000 * latency_seconds:.1f} ms", end="")
    export_memory_mb = read_memory_mb("VmHWM") - export.runtime_memory_mb
    print(f"; peak memory {export_memory_mb:.0f} MB over the runtime's {export.runtime_memory_mb:.0f}")


def main() -> None:
    """Export both systems in both formats, and measure each export in a child process."""
    # Imported here, so that the child processes load only their own runtime.
    import ebd
    from ebd.common.utterances import MAX_PHRASE_SECONDS, decode_recording
    from ebd.export.writer import export_system

    with tempfile.TemporaryDirectory() as directory:
        samples_path = Path(directory, "samples.npy")
        recording = decode_recording(Path(ebd.__file__).with_name("demo") / "owner.opus", MAX_PHRASE_SECONDS)
        np.save(samples_path, recording.samples.numpy())
        for system_name, system_options in (("default", ebd.TwoChecks()), ("paper", ebd.Paper())):
            for suffix in (".ptl", ".onnx"):
                export_path = Path(directory, system_name + suffix)
                verifier = ebd.Verifier(ebd.Settings(system=system_options, device="cpu"))
                export_system(verifier.get_system(), export_path)
                subprocess.run([sys.executable, __file__, export_path, samples_path], check=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        report_export(*map(Path, sys.argv[1:]))
    else:
        main()
