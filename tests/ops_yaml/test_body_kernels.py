"""The built-in bodies of ONNX Runtime's ops give the values of its kernels; and `verify` runs a body that has none."""

import json

import numpy as np
import pytest
from bodies import floats, run, same
from onnx import helper

import opsheet
from opsheet.cli import main
from opsheet.engine.lowering.run_body import check_body

REGISTRY = opsheet.load()
X, ROW = (2, 3, 8), (8,)
# The op, the default opset, the shapes of the inputs, the number of outputs, and the attributes.
CASES = [
    ("com.microsoft:Gelu", 13, [X], 1, {}),
    ("com.microsoft:BiasGelu", 17, [X, ROW], 1, {}),
    ("com.microsoft:FastGelu", 11, [X], 1, {}),
    ("com.microsoft:FastGelu", 21, [X, ROW], 1, {}),
    ("com.microsoft:QuickGelu", 18, [X], 1, {}),
    ("com.microsoft:QuickGelu", 18, [X], 1, {"alpha": 0.5}),
    ("com.microsoft:ScaledSiLU", 18, [X], 1, {"alpha": 0.5}),
    ("com.microsoft:ScaledSiLU", 18, [X, ()], 1, {"alpha": 0.5}),
    ("com.microsoft:GatedAdd", 18, [X, X, (2, 3, 1)], 1, {}),
    ("com.microsoft:SkipLayerNormalization", 14, [X, X, ROW, ROW, ROW], 4, {"epsilon": 0.1}),
    ("com.microsoft:SkipLayerNormalization", 21, [X, (3, 8), ROW], 1, {}),
    ("com.microsoft:SkipLayerNormalization", 11, [(3, 8), (3, 8), ROW, None, ROW], 1, {}),
    ("com.microsoft:SkipSimplifiedLayerNormalization", 14, [X, X, ROW, ROW], 4, {"epsilon": 0.1}),
    ("com.microsoft:SkipSimplifiedLayerNormalization", 21, [X, (1, 3, 8), ROW], 1, {}),
    ("com.microsoft:GatedRMSNorm", 18, [X, (4,), X], 1, {}),
    ("com.microsoft:GatedRMSNorm", 13, [X, ROW, X], 1, {"activation": "sigmoid", "epsilon": 0.1}),
    ("com.microsoft:BranchwiseRMSNorm", 18, [X], 1, {}),
    ("com.microsoft:BranchwiseRMSNorm", 18, [X, (24,)], 1, {"epsilon": 0.1}),
    ("com.microsoft:BranchwiseRMSNorm", 13, [X, (4,)], 1, {"num_branches": 2}),
    ("com.microsoft:BranchwiseRMSNorm", 18, [X, (2, 4)], 1, {"num_branches": 2}),
    (":LayerNormalization", 14, [X, ROW, ROW], 3, {"epsilon": 0.1}),
    (":LayerNormalization", 10, [X, (3, 8)], 3, {"axis": 1}),
    (":SimplifiedLayerNormalization", 21, [X, ROW], 2, {"epsilon": 0.1}),
    (":SimplifiedLayerNormalization", 14, [X, (3, 8)], 2, {"axis": -2}),
    (":MeanVarianceNormalization", 8, [(2, 3, 4, 5)], 1, {}),
    (":MeanVarianceNormalization", 8, [(2, 3, 4, 5)], 1, {"across_channels": 1}),
    (":MeanVarianceNormalization", 8, [(2, 3, 4, 5)], 1, {"normalize_variance": 0}),
    (":ThresholdedRelu", 8, [X], 1, {}),
    (":ThresholdedRelu", 9, [X], 1, {"alpha": -0.5}),
    (":Affine", 9, [X], 1, {"alpha": 2.0, "beta": 0.5}),
    (":ParametricSoftplus", 9, [X], 1, {"alpha": 2.0, "beta": 0.5}),
    (":ScaledTanh", 9, [X], 1, {"alpha": 2.0, "beta": 0.5}),
    (":Scale", 9, [X], 1, {"scale": 3.0}),
    (":ImageScaler", 9, [(2, 3, 4, 5)], 1, {"scale": 2.0, "bias": [1.0, 2.0, 3.0]}),
]
# ONNX Runtime has these only for GPUs.
IN_OPENVINO = [
    ("com.microsoft:BiasAdd", 18, [X, ROW, X], 1, {}),
    ("com.microsoft:GroupNorm", 18, [(2, 3, 5, 8), ROW, ROW], 1, {"groups": 2, "activation": 1}),
    ("com.microsoft:GroupNorm", 14, [(2, 8, 3, 5), ROW, ROW], 1, {"groups": 4, "activation": 0, "channels_last": 0}),
]


def compare(case, kernel, dtype=np.float32, fixed=False):
    name, opset, shapes, count, attributes = case
    domain, op = name.split(":")
    feeds = {f"x{i}": floats(*shape, seed=i, dtype=dtype) for i, shape in enumerate(shapes) if shape is not None}
    if dtype == np.float16:  # The squares overflow, and so show a norm that does not widen its input.
        feeds["x0"] *= 300
    code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    inputs = [helper.make_tensor_value_info(k, code, v.shape if fixed else [None] * v.ndim) for k, v in feeds.items()]
    outputs = [helper.make_empty_tensor_value_info(f"y{index}") for index in range(count)]
    names = [f"x{index}" * (shape is not None) for index, shape in enumerate(shapes)]
    node = helper.make_node(op, names, [info.name for info in outputs], domain=domain, **attributes)
    imports = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    proto = helper.make_model(helper.make_graph([node], "g", inputs, outputs), opset_imports=imports, ir_version=8)
    lowered = opsheet.lower(proto, REGISTRY)
    assert op not in [each.op_type for each in lowered.graph.node]
    for found, expected in zip(run(lowered, **feeds), kernel(proto, **feeds), strict=True):
        same(found, expected, 1e-5 if dtype == np.float32 else 1e-2)


@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_a_body_gives_the_values_of_the_kernel(case):
    compare(case, run)
    if "LayerNorm" in case[0] or "RMSNorm" in case[0]:
        compare(case, run, np.float16)


@pytest.mark.host
@pytest.mark.parametrize("case", IN_OPENVINO, ids=[case[0] for case in IN_OPENVINO])
def test_a_body_gives_the_values_of_openvino(case):
    import openvino

    def kernel(proto, **feeds):
        read = (core := openvino.Core()).read_model(proto.SerializeToString())
        return core.compile_model(read, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(feeds).to_tuple()

    compare(case, kernel, fixed=True)


def test_every_such_body_has_a_case_and_every_built_in_body_meets_its_examples():
    sheets = [sheet for sheet in REGISTRY.sheets() if sheet.body]
    assert [str(item) for sheet in sheets for item in check_body(sheet, REGISTRY)] == []
    own = {f"{s.domain}:{op}" for s in sheets for op in s.ops if s.domain in ("ai.onnx", "com.microsoft")}
    assert {name.removeprefix("ai.onnx") for name in own} == {case[0] for case in CASES + IN_OPENVINO}


def test_verify_runs_the_body_of_an_op_that_has_no_kernel(tmp_path, capsys):
    sheet = "op: {}\ndomain: acme\ninputs: {{x: 'float32[n]'}}\nattributes: {{twice: {{type: bool, default: false}}}}\n"
    sheet += "outputs: {{y: 'float32[{}]'}}\nbody:\n  y: {}\n"
    odd = "Slice(x, [0], [n], [0], [2])"
    sheets = [
        ("Right", "(n + 1) // 2", odd),
        ("Wrong", "n // 2", odd),
        ("Broken", "n", "x + [[1], []] if twice else x"),
    ]
    (tmp_path / "ops.yaml").write_text("---\n".join(sheet.format(*each) for each in sheets))
    assert main(["verify", str(tmp_path / "ops.yaml"), "--cases", "12", "--format", "json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert [(op["status"], op["by_body"]) for op in report["ops"]] == [("passed", True), *[("failed", True)] * 2]
    assert [item["code"] for item in report["diagnostics"]] == ["mismatch", "bad-body"]
    assert "float32[1]" in report["ops"][1]["examples"][0]
