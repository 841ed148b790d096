"""The sheets of OpenVINO's and QONNX's ops agree with those tools. scripts/verify_builtin.py tries more cases."""

import importlib
import itertools
import random

import numpy as np
import pytest
from support import ROOT, registry, shape
from vendor_nodes import OPENVINO, QONNX, one_node, through_body

import opsheet
from opsheet.engine.verify.verify import verify
from opsheet.registry.loading import builtin_index
from opsheet.registry.lookup.registry import Registry

pytestmark = pytest.mark.host
LISTED = {name for name, (checker,) in builtin_index.checkers().items() if checker.startswith(("OpenVINO", "qonnx"))}
CHANNELS_LAST = "qonnx.custom_op.channels_last"
SHEETS = [
    sheet
    for sheet in builtin_index.sheets()
    if sheet.domain in (OPENVINO, QONNX, CHANNELS_LAST) and sheet.ops != ("GenericPartition",)  # It runs another file.
]


@pytest.fixture
def runtimes(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    module = importlib.import_module("other_runtimes")
    return {OPENVINO: module.OPENVINO, QONNX: module.QONNX, CHANNELS_LAST: module.QONNX}


def test_just_these_sheets_are_listed_as_checked():
    assert {f"{sheet.domain}:{op}" for sheet in SHEETS for op in sheet.ops} == LISTED, "run scripts/verify_builtin.py"


@pytest.mark.parametrize("sheet", SHEETS, ids=lambda sheet: f"{sheet.ops[0]}-{sheet.since}")
def test_the_sheet_agrees_with_its_tool(sheet, runtimes):
    verdict = verify(sheet, sheet.ops[0], Registry(), runtimes[sheet.domain], cases=25)
    assert (verdict.status, list(map(str, verdict.diagnostics))) == ("passed", [])
    assert verdict.shaped == 25


@pytest.mark.parametrize(
    ("domain", "file", "op", "right", "wrong"),
    [
        (OPENVINO, "detectron", "ExperimentalDetectronTopKROIs", "T[max_rois, 4]", "T[max_rois + 1, 4]"),
        (QONNX, "quantizers", "MultiThreshold", "  y: T[*dims]\nexamples", "  y: T[*dims[1:]]\nexamples"),
    ],
)
def test_a_wrong_formula_is_caught(domain, file, op, right, wrong, runtimes, tmp_path):
    ours = registry(tmp_path, (builtin_index.BUILTIN / domain / f"{file}.yaml").read_text().replace(right, wrong))
    verdict = verify(ours.sheets_named(op)[0], op, ours, runtimes[domain], cases=5)
    assert [item.code for item in verdict.diagnostics] == ["mismatch"]


def assert_read_alike(op, shapes, **attributes):
    import openvino

    model = one_node(f"{OPENVINO}:{op}", [("float32", each) for each in shapes], **attributes)
    read = openvino.Core().read_model(model.SerializeToString())
    assert shape(opsheet.infer(model, opsheet.load()), "y0") == list(read.output().get_shape()), attributes


def test_prior_boxes_are_counted_as_openvino_counts_them():
    chance, ratios = random.Random(0), [1.0, 2.0, 0.5, 3.0, 1 / 3, 0.333333, 0.3333, 2.0000002, 1.5, 0.6666667]
    for _ in range(150):
        lists = {
            "aspect_ratio": chance.choices(ratios, k=chance.randrange(5)),
            "min_size": [30.0] * chance.randint(1, 3),
            "max_size": [60.0] * chance.randrange(3),
            "fixed_size": [32.0] * chance.choice([0, 0, 1, 2]),
            "fixed_ratio": [1.0] * chance.randrange(3),
            "density": chance.choices([1.0, 2.0, 2.7, 4.0], k=chance.randrange(3)),
        }
        flags = {"flip": chance.randrange(2), "scale_all_sizes": chance.randrange(2)}
        assert_read_alike("PriorBox", [[2, 1, 3, 5], [2, 3, 9, 9]], **{k: v for k, v in lists.items() if v}, **flags)


def test_detections_are_counted_as_openvino_counts_them():
    for keep, top, shared, normalized in itertools.product([-2, -1, 0, 7], [-1, 0, 4], [0, 1], [0, 1]):
        shapes = [[2, 40 if shared else 120], [2, 30], [1, 2, 40 if normalized else 50]]
        attributes = {"keep_top_k": keep, "top_k": top, "share_location": shared, "normalized": normalized}
        assert_read_alike("DetectionOutput", shapes, nms_threshold=0.5, **attributes)


@pytest.mark.parametrize("reduction", ["none", "sum", "sub", "prod", "min", "max"])
@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_the_scatters_body_computes_what_openvino_does(reduction, dtype):
    import openvino
    from openvino import opset15

    chance = np.random.default_rng(0)
    data, updates = (chance.integers(-9, 9, size).astype(dtype) for size in ([4, 3], [3, 3]))
    arrays = [data, np.array([[0], [-1], [1 if reduction == "none" else 0]], "int32"), updates]
    inputs = [opset15.parameter(array.shape, array.dtype) for array in arrays]
    model = openvino.Model([opset15.scatter_nd_update(*inputs, reduction)], inputs)
    expected = openvino.Core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(arrays)[0]
    np.testing.assert_array_equal(through_body(f"{OPENVINO}:ScatterNDUpdate", arrays, reduction=reduction)[0], expected)


def assert_computed_alike(op, values, **attributes):
    from qonnx.custom_op.registry import getCustomOp

    arrays = [np.array(each, "float32") for each in values]
    graph = one_node(f"{QONNX}:{op}", arrays, **attributes).graph
    context = {f"x{index}": array for index, array in enumerate(arrays)}
    getCustomOp(graph.node[0]).execute_node(context, graph)
    np.testing.assert_array_equal(through_body(f"{QONNX}:{op}", arrays, **attributes)[0], context["y0"], strict=True)


@pytest.mark.parametrize("mode", ["ROUND", "half_even", "CEIL", "FLOOR", "UP", "DOWN", "HALF_UP", "HALF_DOWN"])
def test_the_quantizers_body_computes_what_qonnx_does(mode):
    x = np.arange(-80, 80).reshape(-1, 2) / 8
    for signed, narrow, bits in itertools.product([0, 1], [0, 1], [1, 2, 4]):
        assert_computed_alike(
            "IntQuant", [x, [0.5, 0.3], [0, 1], bits], signed=signed, narrow=narrow, rounding_mode=mode
        )


def test_the_bipolar_quantizers_body_computes_what_qonnx_does():
    assert_computed_alike("BipolarQuant", [[[-2, -0.0], [0, 3]], [0.5, 2]])
