"""Exports a torch model with an op of its own, quantises it, and runs it in ONNX Runtime and OpenVINO.

The sheet beside this file and `selective_scan` are the only code about the op. Run: python run.py OUTPUT_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
import onnxruntime
import openvino
import torch
from onnxruntime.quantization import CalibrationDataReader, quantize_static

import opsheet

CHANNELS, STATES = 16, 4


def selective_scan(
    x: np.ndarray,
    delta: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    c: np.ndarray,
    skip: np.ndarray | None = None,
    *,
    softplus: bool,
) -> tuple[np.ndarray, np.ndarray]:
    if softplus:
        delta = np.logaddexp(delta, 0)
    y = np.empty_like(x)
    state = np.zeros((len(x), *a.shape), x.dtype)
    for t in range(x.shape[1]):
        step = delta[:, t, :, None]
        state = np.exp(step * a) * state + step * x[:, t, :, None] * b[:, t, None, :]
        y[:, t] = (state * c[:, t, None, :]).sum(-1)
    if skip is not None:
        y += x * skip
    return y, state


REGISTRY = opsheet.load(Path(__file__).with_name("selective_scan.yaml"))
KERNELS = {"acme:SelectiveScan": selective_scan}


class Block(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = torch.nn.Linear(CHANNELS, 2 * CHANNELS + 2 * STATES)
        self.a = torch.nn.Parameter(-torch.rand(CHANNELS, STATES) - 0.5)
        self.skip = torch.nn.Parameter(torch.ones(CHANNELS))
        self.out = torch.nn.Linear(CHANNELS, CHANNELS)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x, delta, b, c = self.project(tokens).split([CHANNELS, CHANNELS, STATES, STATES], dim=-1)
        y, _ = torch.ops.acme.SelectiveScan(x, delta, self.a, b, c, self.skip)
        return self.out(y)


class Calibration(CalibrationDataReader):
    def __init__(self) -> None:
        self.feeds = ({"tokens": torch.randn(4, 16, CHANNELS).numpy()} for _ in range(8))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def in_onnxruntime(path: Path, tokens: np.ndarray) -> np.ndarray:
    with opsheet.register(REGISTRY, "onnxruntime", kernels=KERNELS):
        session = onnxruntime.InferenceSession(path)
    return session.run(None, {"tokens": tokens})[0]


def in_openvino(path: Path, tokens: np.ndarray) -> np.ndarray:
    core = openvino.Core()
    opsheet.register(REGISTRY, "openvino", kernels=KERNELS, core=core)
    compiled = core.compile_model(core.read_model(path), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return compiled(tokens)[0]


def main(folder: Path) -> dict[str, float]:
    """Gives the error of each run against torch's, as a share of the largest output."""
    torch.manual_seed(0)
    folder.mkdir(parents=True, exist_ok=True)
    exported, quantised = folder / "block.onnx", folder / "block_int8.onnx"
    block, tokens = Block().eval(), torch.randn(3, 10, CHANNELS)

    with opsheet.register(REGISTRY, "torch", kernels=KERNELS):
        expected = block(tokens).detach().numpy()
        sample, sizes = torch.randn(2, 5, CHANNELS), {0: "batch", 1: "length"}
        torch.onnx.export(block, (sample,), exported, dynamic_shapes=[sizes], external_data=False, verbose=False)

    with opsheet.register(REGISTRY, "onnx"), opsheet.register(REGISTRY, "onnxruntime", kernels=KERNELS):
        # Without `reduce_range`, the sums of int8 products overflow on an x86 processor that lacks VNNI.
        quantize_static(exported, quantised, Calibration(), op_types_to_quantize=["MatMul"], reduce_range=True)

    errors = {}
    for path in (exported, quantised):
        for run in (in_onnxruntime, in_openvino):
            difference = run(path, tokens.numpy()) - expected
            errors[f"{path.name} {run.__name__}"] = float(abs(difference).max() / abs(expected).max())
    return errors


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the two models are written")
    for title, error in main(parser.parse_args().folder).items():
        print(f"{title}: differs from torch by {error:.4%}")
