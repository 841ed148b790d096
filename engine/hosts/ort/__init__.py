"""Custom ops for ONNX Runtime, built from Python through its C API. `in_onnxruntime` is the host that uses them."""
