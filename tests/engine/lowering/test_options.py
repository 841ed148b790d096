"""`only`, `keep` and `opset`."""

import numpy as np
import onnx
import pytest
from bodies import floats, model, run, same, sheets
from onnx import numpy_helper

import opsheet
from opsheet.cli import main

MIXED = model(
    """g (float[2, 4] x, int64[3, 1] rows, float[4] bias) => (float[3, 4] y) {
    h = com.microsoft.BiasGelu(x, bias)
    y = npu.GatherNd(h, rows) }""",
    domains=("npu", "com.microsoft"),
)
TWICE = "op: Twice\ndomain: acme\ninputs: {x: 'T[*s]'}\noutputs: {y: 'T[*s]'}\n"


def custom(proto):
    return [node.op_type for node in proto.graph.node if node.domain]


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ({}, []),
        ({"only": "npu"}, ["BiasGelu"]),
        ({"only": ["BiasGelu"]}, ["GatherNd"]),
        ({"keep": ["npu:GatherNd", "com.microsoft"]}, ["BiasGelu", "GatherNd"]),
        ({"only": ["npu", "com.microsoft"], "keep": "GatherNd"}, ["GatherNd"]),
        ({"keep": "mmcv"}, []),
    ],
)
def test_only_and_keep_choose_the_nodes(options, left):
    assert custom(opsheet.lower(MIXED, **options)) == left


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"keep": "com.microsft"}, "Did you mean `com.microsoft`"),
        ({"only": [3]}, "Give names"),
        ({"opset": 13}, "can only be raised"),
        ({"opset": 999}, "no opset 999"),
    ],
)
def test_a_bad_option_is_refused(options, words):
    with pytest.raises(opsheet.OpsheetError, match=words):
        opsheet.lower(MIXED, **options)


def test_a_node_that_was_asked_to_stay_is_no_finding(tmp_path):
    onnx.save(MIXED, source := tmp_path / "in.onnx")
    assert main(["lower", str(source), "--only", "npu", "--strict", "-o", str(tmp_path / "out.onnx")]) == 0
    assert custom(onnx.load(tmp_path / "out.onnx")) == ["BiasGelu"]


OLD = """g (float[2, 3, 4] x, bool c) => (float[?, ?, ?, ?] y) {
    a = acme.Twice(x)
    b = Softmax<axis = 1>(a)
    d = local.Sum<over = [0]>(b)
    e = local.Sum<over = [2]>(b)
    f = Add(d, e)
    y = If(c) <
        then_branch = t () => (float[?, ?, ?, ?] u) { u = Unsqueeze<axes = [0]>(f) },
        else_branch = o () => (float[?, ?, ?, ?] v) { v = Unsqueeze<axes = [3]>(f) }>
}
<domain: "local", opset_import: ["": 11]>
Sum<over>(p) => (q) { q = ReduceSum<axes: ints = @over>(p) }"""


def test_raising_keeps_custom_nodes_functions_and_values(tmp_path):
    old = model(OLD, 11, ("acme", "local"))
    raised = opsheet.lower(old, sheets(tmp_path, TWICE), opset=19)
    onnx.checker.check_model(raised)
    assert custom(raised) == ["Twice", "Sum", "Sum_2"]
    assert {each.domain: each.version for each in raised.opset_import} == {"": 19, "acme": 1, "local": 1}
    registry = sheets(tmp_path, TWICE + "body: {y: x + x}")
    for flag in (True, False):
        feeds = {"x": floats(2, 3, 4), "c": np.array(flag)}
        same(run(opsheet.lower(raised, registry), **feeds)[0], run(opsheet.lower(old, registry), **feeds)[0])


@pytest.mark.parametrize(
    ("opset", "call"),
    [(9, "Upsample"), (9, 'Upsample<mode = "linear">'), (10, "Resize"), (10, 'Resize<mode = "linear">')],
)
def test_raising_keeps_the_pixels_of_an_old_resize(opset, call):
    text = "g (float[1, 1, 3, 4] x) => (float[?, ?, ?, ?] y) <float[4] s = {1, 1, 1.7, 3}> { y = CALL(x, s) }"
    old, x = model(text.replace("CALL", call), opset, ()), floats(1, 1, 3, 4)
    same(run(opsheet.lower(old, opset=19), x=x)[0], run(old, x=x)[0])


def test_an_attribute_that_becomes_an_input_gets_the_dtype_of_the_data():
    old = model("g (float16[5] x) => (float16[5] y) { y = Clip<min = 0.0>(x) }", 9, ())
    x = floats(5, dtype=np.float16)
    same(run(opsheet.lower(old, opset=19), x=x)[0], np.maximum(x, 0))


def test_a_node_that_the_converter_would_change_is_refused():
    old = model("g (float[2, 3, 4] x) => (float[2, 3, 4] y) { y = Hardmax<axis = 0>(x) }", 11, ())
    with pytest.raises(opsheet.OpsheetError, match="can't be raised from opset 11 to 19"):
        opsheet.lower(old, opset=19)


def test_raising_keeps_weights_that_were_never_loaded(tmp_path):
    old = model("g (float[1, 1100] x) => (float[1, 1100] y) { h = MatMul(x, w) y = Softmax(h) }", 11, ())
    old.graph.initializer.append(numpy_helper.from_array(floats(1100, 1100), "w"))
    onnx.save(old, source := tmp_path / "in.onnx")
    assert main(["lower", str(source), "--opset", "19", "-o", str(tmp_path / "out.onnx")]) == 0
    same(run(tmp_path / "out.onnx", x=floats(1, 1100))[0], run(old, x=floats(1, 1100))[0])
