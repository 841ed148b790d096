"""Proving a sheet against a real kernel in ONNX Runtime."""
