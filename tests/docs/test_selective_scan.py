"""The example in `examples/selective_scan`."""

import runpy

import onnx
import pytest
from support import ROOT, run

FOLDER = ROOT / "examples" / "selective_scan"


def test_the_sheet_validates(capsys):
    assert run(capsys, "validate", FOLDER, "--strict")[0] == 0


@pytest.mark.host
def test_the_model_is_exported_quantised_and_run(tmp_path):
    errors = runpy.run_path(str(FOLDER / "run.py"))["main"](tmp_path)
    for host in ("in_onnxruntime", "in_openvino"):
        assert errors[f"block.onnx {host}"] < 1e-5
        assert 1e-5 < errors[f"block_int8.onnx {host}"] < 0.1
    ops = [node.op_type for node in onnx.load(tmp_path / "block_int8.onnx").graph.node]
    assert ops.count("SelectiveScan") == 1 and "QuantizeLinear" in ops
