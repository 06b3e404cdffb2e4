"""Mobile builds: TorchScript for the lite interpreter, and ONNX."""
