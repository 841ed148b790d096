"""A CMake project that turns C++ kernels into libraries for ONNX Runtime, OpenVINO and TensorRT."""
