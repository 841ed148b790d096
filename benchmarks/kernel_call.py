"""Times a call of a numpy kernel through ONNX Runtime, on small tensors, beside the kernel alone."""

from __future__ import annotations

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import opsheet

ROUNDS, CALLS = 15, 1000
SHEET = """
op: Scale
domain: acme
types: {T: [float32, int32]}
inputs: {x: "T[rows, n]", bias: "T[n] | None"}
attributes: {factor: {type: int, default: 2}}
require: [n % 2 == 0]
outputs: {y: "T[rows, n]", total: "T[rows]"}
"""
MODEL = """<ir_version: 10, opset_import: ["": 18, "acme": 1]>
g (float[R, 8] x, float[8] bias) => (float[R, 8] y, float[R] total) { y, total = acme.Scale(x, bias) }"""


def scale(x: np.ndarray, bias: np.ndarray, *, factor: int) -> tuple[np.ndarray, np.ndarray]:
    y = x * factor + bias
    return y, y.sum(1)


def median_microseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(CALLS):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def least_median(call: Callable[[], object]) -> float:
    """Other work on the machine only ever adds time."""
    return min(median_microseconds(call) for _ in range(ROUNDS))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scale.yaml").write_text(SHEET)
        registry = opsheet.load(folder)
    with opsheet.register(registry, "onnxruntime", kernels={"acme:Scale": scale}):
        session = onnxruntime.InferenceSession(onnx.parser.parse_model(MODEL).SerializeToString())
    feeds = {"x": np.ones((4, 8), np.float32), "bias": np.ones(8, np.float32)}
    alone = least_median(lambda: scale(**feeds, factor=2))
    through = least_median(lambda: session.run(None, feeds))
    print(f"kernel alone: {alone:.0f} µs, session.run: {through:.0f} µs, difference: {through - alone:.0f} µs")


if __name__ == "__main__":
    main()
