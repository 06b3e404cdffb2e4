"""The layer that both products share: media decoding, signal processing, models, storage and errors."""

import os

# ONNX Runtime reads this once, when it is first imported, and otherwise uploads usage events.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
