"""Serialisation of `MobileVerifier` for PyTorch's lite interpreter."""

from torch.jit._script import script  # PyTorch 2.16 keeps the function, but not as torch.jit.script.

from ebd.export.mobile_module import MobileVerifier


def serialize_torchscript(verifier: MobileVerifier) -> bytes:
    """Return the content of a `.ptl` file with the `enrol` and `verify` methods of `verifier`."""
    return script(verifier)._save_to_buffer_for_lite_interpreter()
