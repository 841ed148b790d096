"""Times the build of the native library of `examples/ops`, and a call of its op beside ONNX Runtime's own Relu."""

from __future__ import annotations

import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

EXAMPLES = Path(__file__).parent.parent / "examples"
BUILDS, ROUNDS, CALLS, CHAIN = 3, 30, 300, 101


def cpu_seconds(*command: str | Path) -> float:
    """Of the command, and of all processes that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def build_library(folder: Path) -> Path:
    cpu_seconds(sys.executable, "-m", "opsheet", "export", EXAMPLES / "ops", "--to", "native", "-o", folder)
    shutil.copy(EXAMPLES / "native" / "pixel_unshuffle.hpp", folder / "kernels.hpp")
    configure, build = [], []
    for number in range(BUILDS):
        target = folder / f"build{number}"
        configure.append(cpu_seconds("cmake", "-S", folder, "-B", target))
        build.append(cpu_seconds("cmake", "--build", target, "--target", "opsheet_ops"))
    print(f"CPU time: {min(configure):.2f} s to configure, {min(build):.2f} s to build")
    return target / "libopsheet_ops.so"


def chain_of(op: str, length: int, library: Path) -> Callable[[], object]:
    """One run of a model in which each node takes the output of the one before."""
    nodes = "\n".join(f"t{number + 1} = {op}(t{number})" for number in range(length))
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 18, "acme": 1]>
        g (float[N, C, H, W] t0) => (float[?, ?, ?, ?] t{length}) {{ {nodes} }}""")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.register_custom_ops_library(str(library))
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feeds = {"t0": np.ones((1, 2, 4, 4), np.float32)}
    return lambda: session.run(None, feeds)


def median_microseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(CALLS):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def least_medians(*calls: Callable[[], object]) -> list[float]:
    """The calls take turns, so that a busy spell hits all alike. Other work on the machine only ever adds time."""
    rounds = [[median_microseconds(call) for call in calls] for _ in range(ROUNDS)]
    return [min(medians) for medians in zip(*rounds)]


def report(what: str, ours: float, relu: float) -> None:
    print(f"{what}: PixelUnshuffle {ours:.2f} µs, Relu {relu:.2f} µs, ratio {ours / relu:.2f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        library = build_library(Path(folder))
        # Only a factor of 1 keeps the shape, so that the nodes can form a chain.
        ops = ("acme.PixelUnshuffle<factor = 1>", "Relu")
        calls = [chain_of(op, length, library) for length in (1, CHAIN) for op in ops]
        ours, relu, our_chain, relu_chain = least_medians(*calls)
    report("session.run of one node", ours, relu)
    report("each further node", (our_chain - ours) / (CHAIN - 1), (relu_chain - relu) / (CHAIN - 1))


if __name__ == "__main__":
    main()
