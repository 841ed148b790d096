"""Writing a core table by asking a provider of ONNX Runtime which nodes it takes."""
