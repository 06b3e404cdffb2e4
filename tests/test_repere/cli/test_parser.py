"""The start-up of the `repere` command, and the package's lazy public names."""

import subprocess
import sys

import pytest

import repere


@pytest.mark.parametrize("command", ["", "identify", "enrol", "gallery", "name", "score", "demo"])
def test_help_imports_no_heavy_module(command):
    program = (
        "import atexit, sys; from repere.cli.parser import main;"
        "atexit.register(lambda: print({'torch', 'numpy', 'hydra'} & set(sys.modules))); main()"
    )
    process = subprocess.run(
        [sys.executable, "-c", program, *command.split(), "--help"], capture_output=True, text=True
    )
    assert process.stdout.startswith("usage: repere")
    assert process.stdout.endswith("set()\n")


def test_every_public_name_resolves():
    assert [getattr(repere, name).__name__ for name in repere.__all__] == repere.__all__
