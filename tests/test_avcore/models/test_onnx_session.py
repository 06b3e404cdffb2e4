import os
import subprocess
import sys

import pytest

# Exits at the import, so that a failure of this test uploads nothing either.
PRINT_VARIABLE_AT_IMPORT = """
import os, sys
def on_event(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(on_event)
"""


@pytest.mark.parametrize("package", ["repere", "ebd"])
def test_telemetry_is_disabled_before_onnxruntime_is_imported(package):
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    code = f"{PRINT_VARIABLE_AT_IMPORT}\nimport {package}\nimport onnxruntime"
    process = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert process.stdout == "1\n", process.stderr
