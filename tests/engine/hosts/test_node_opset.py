"""`node.opset` is the version that the model imports. A host that can't learn it says unknown, or refuses."""

import numpy as np
import onnx
import pytest
from bodies import model, run, sheets
from onnx.reference import ReferenceEvaluator

import opsheet

SHAPES = """
op: Grow
domain: urn:acme:ops
inputs: {x: "T[n]"}
outputs: {y: "T[n if node.opset < 2 else 2 * n]"}
"""
WITH_BODY = SHAPES + 'body: {y: "Neg(x) if node.opset < 2 else Concat(x, x, axis=0)"}'
X = np.arange(5, dtype=np.float32)
host = pytest.mark.host
versions = pytest.mark.parametrize(("version", "size"), [(1, 5), (2, 10), (40, 10)])


def grow(version):
    proto = model("g (float[5] x) => (float[?] y) { y = Grow(x) }", domains=["urn:acme:ops"])
    proto.graph.node[0].domain = "urn:acme:ops"
    proto.opset_import[1].version = version
    return proto


def size_by_onnx(proto):
    (dim,) = onnx.shape_inference.infer_shapes(proto).graph.output[0].type.tensor_type.shape.dim
    return dim.dim_value or None


@versions
@pytest.mark.above_floors
def test_onnx_and_lowering(tmp_path, version, size):
    registry = sheets(tmp_path, WITH_BODY)
    assert run(opsheet.lower(grow(version), registry), x=X)[0].shape == (size,)
    with opsheet.register(registry, "onnx"):
        assert size_by_onnx(grow(version)) == size
        assert ReferenceEvaluator(grow(version)).run(None, {"x": X})[0].shape == (size,)
    assert not onnx.defs.has("Grow", "urn:acme:ops")


@pytest.mark.above_floors
def test_onnx_says_unknown_past_its_last_schema(tmp_path):
    with opsheet.register(sheets(tmp_path, SHAPES.replace("< 2", "< 500")), "onnx"):
        assert [size_by_onnx(grow(version)) for version in (101, 102, 500)] == [5, None, None]


@pytest.mark.above_floors
def test_onnx_keeps_its_newest_opset(tmp_path):
    newest = onnx.defs.onnx_opset_version()
    with opsheet.register(sheets(tmp_path, SHAPES.replace("urn:acme:ops", "ai.onnx")), "onnx"):
        assert size_by_onnx(model("g (float[5] x) => (float[?] y) { y = Grow(x) }")) == 10
        assert onnx.defs.onnx_opset_version() == newest


@pytest.mark.above_floors
def test_onnx_sees_it_in_a_function_of_the_sheet(tmp_path):
    text = SHAPES.replace("n if node.opset < 2 else 2 * n", "grown(n, node)")
    with opsheet.register(sheets(tmp_path, f"functions:\n  grown(n, at): n * at.opset\n---{text}"), "onnx"):
        assert size_by_onnx(grow(3)) == 15


@host
@versions
def test_onnx_shape_inference(tmp_path, version, size):
    import onnx_ir
    from onnx_shape_inference import infer_symbolic_shapes

    with opsheet.register(sheets(tmp_path, SHAPES), "onnx-shape-inference"):
        assert list(infer_symbolic_shapes(onnx_ir.from_proto(grow(version))).graph.outputs[0].shape) == [size]


@host
@versions
@pytest.mark.parametrize("text", [SHAPES, WITH_BODY], ids=["shapes", "body"])
def test_tvm(tmp_path, text, version, size):
    from tvm.relax.frontend.onnx import from_onnx

    with opsheet.register(sheets(tmp_path, text), "tvm"):
        assert [int(each) for each in from_onnx(grow(version))["main"].ret_ty.shape] == [size]


@host
def test_tvm_refuses_a_graph_without_its_model(tmp_path):
    from tvm.relax.frontend.onnx.onnx_frontend import ONNXGraphImporter

    with opsheet.register(sheets(tmp_path, SHAPES), "tvm"), pytest.raises(opsheet.OpsheetError, match="only a graph"):
        ONNXGraphImporter({}, "float32").from_onnx(grow(2).graph, 18)


@host
def test_openvino_says_unknown_or_refuses(tmp_path):
    import openvino

    runtime = openvino.Core()
    with opsheet.register(sheets(tmp_path, SHAPES), "openvino", core=runtime):
        (size,) = runtime.read_model(grow(2).SerializeToString()).output(0).get_partial_shape()
        assert size.is_dynamic and size.compatible(openvino.Dimension(10))
    for text in (WITH_BODY, SHAPES + "body: {y: x * node.opset}", SHAPES + "body: {y: 'Tile(x, [node.opset])'}"):
        opsheet.register(sheets(tmp_path, text), "openvino", core=runtime)
        with pytest.raises(Exception, match=r"reads `node.opset`, and OpenVINO does not say"):
            runtime.read_model(grow(2).SerializeToString())


@host
def test_torch_takes_the_version_from_the_caller(tmp_path):
    import torch

    class Net(torch.nn.Module):
        def forward(self, x):
            return torch.ops.urn_acme_ops.Grow(x, opset_=2)

    x = torch.ones(5)
    with opsheet.register(sheets(tmp_path, WITH_BODY), "torch"):
        assert [len(torch.ops.urn_acme_ops.Grow(x, opset_=version)) for version in (1, 2)] == [5, 10]
        with pytest.raises(opsheet.OpsheetError, match="Pass `opset_=N`"):
            torch.ops.urn_acme_ops.Grow(x)
        with pytest.raises(opsheet.OpsheetError, match="starts at 1"):
            torch.ops.urn_acme_ops.Grow(x, opset_=0)
        proto = torch.onnx.export(Net().eval(), (x,), verbose=False).model_proto
    assert {each.domain: each.version for each in proto.opset_import}["urn:acme:ops"] == 2
    assert [(node.domain, node.attribute[:]) for node in proto.graph.node] == [("urn:acme:ops", [])]
    assert proto.graph.output[0].type.tensor_type.shape.dim[0].dim_value == 10
