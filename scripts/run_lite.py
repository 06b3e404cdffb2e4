"""Check .ptl exports in the installed torch's lite interpreter: python scripts/run_lite.py EXPORT..."""

# `make torch21` runs this file on Python 3.11, in an environment that has only torch and numpy.

import math
import sys

import torch
from torch.jit.mobile import _load_for_lite_interpreter


def synthesize_chirp(sample_rate_hz: int) -> torch.Tensor:
    """Return 2 s of an amplitude-modulated chirp at `sample_rate_hz`, which the VAD labels as speech."""
    seconds = torch.arange(2 * sample_rate_hz, dtype=torch.float64) / sample_rate_hz
    return (0.3 * (2 * math.pi * 300 * (seconds + seconds**2)).sin() * (7 * seconds).sin()).float()


def check_export(export_path: str) -> None:
    """Exit unless `export_path` enrols a signal, accepts it and rejects silence at each supported rate."""
    module = _load_for_lite_interpreter(export_path)
    for sample_rate_hz in (16_000, 44_100, 48_000):
        samples = synthesize_chirp(sample_rate_hz)
        enrolment, reason_code = module.run_method("enrol", [samples, samples], sample_rate_hz)
        target_decision = module.run_method("verify", enrolment, samples, sample_rate_hz)
        silence_decision = module.run_method("verify", enrolment, torch.zeros_like(samples), sample_rate_hz)
        print(
            f"torch {torch.__version__}, {export_path}, {sample_rate_hz} Hz: "
            f"enrolled signal {target_decision}, silence {silence_decision}"
        )
        if reason_code or not target_decision[0] or silence_decision[0]:
            sys.exit(f"{export_path}: incorrect decision at {sample_rate_hz} Hz")


if __name__ == "__main__":
    for path in sys.argv[1:]:
        check_export(path)
