"""Export of a verification system to a mobile build file."""

import warnings
from pathlib import Path

from avcore.errors import FileError
from avcore.io.atomic import write_files
from ebd.common.system import VerificationSystem
from ebd.enrolment_vector import VectorHeader
from ebd.export.mobile_module import MobileVerifier
from ebd.export.onnx_graph import serialize_onnx
from ebd.export.torchscript import serialize_torchscript
from ebd.systems import SYSTEMS

_SERIALIZERS = {".ptl": serialize_torchscript, ".onnx": serialize_onnx}
_THRESHOLD_TABLE_SIZE = 64  # enrolments of more utterances use the last threshold


def export_system(system: VerificationSystem, path: Path) -> None:
    """Write `system`, which must be on the CPU, to `path`. The suffix is `.ptl` or `.onnx`."""
    if path.suffix not in _SERIALIZERS:
        raise FileError(path, "the name of an export ends in .ptl or .onnx")
    core = system.build_mobile_core()
    header = VectorHeader(SYSTEMS[system.name].vector_code, system.identity, core.dimensions)
    thresholds = [
        system.get_threshold(system.state_count, utterance_count)
        for utterance_count in range(1, _THRESHOLD_TABLE_SIZE + 1)
    ]
    verifier = MobileVerifier(core, header.to_tensor(), thresholds).eval().requires_grad_(False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Both exporters are deprecated; no successor supports this module.
        content = _SERIALIZERS[path.suffix](verifier)
    write_files({path: content})
