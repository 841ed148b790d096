import onnx
import pytest
from onnx import TensorProto, helper
from support import model, registry

import opsheet
from opsheet import shapes
from opsheet.shapes import OptimTensor, ShapesContext, compute_shape_node

FLOAT = TensorProto.FLOAT


def doubled(ctx, node):
    given = ctx.get(node.input[0])
    ctx.set(node.output[0], OptimTensor(given.dtype, [*given.shape, 2]))


def dims_of(info):
    return [dim.dim_param or dim.dim_value for dim in info.type.tensor_type.shape.dim]


def test_node_by_node_with_values_and_sizes_that_stay_formulas():
    ctx = ShapesContext()
    ctx.set_opset_version("", 18)
    ctx.set("x", OptimTensor(FLOAT, ["N", 6]))
    compute_shape_node(ctx, helper.make_node("Constant", [], ["target"], value_ints=[-1, 3]))
    compute_shape_node(ctx, helper.make_node("Reshape", ["x", "target"], ["y"]))
    assert ctx.get("y") == OptimTensor(FLOAT, ["2*N", 3])
    ctx.set("z", ctx.get("y"))
    compute_shape_node(ctx, helper.make_node("Concat", ["y", "z"], ["w"], axis=0))
    assert ctx.get("w").shape == ["4*N", 3]


def test_callbacks():
    ctx = ShapesContext()
    ctx.set_custom_shape_inference_function("my.domain", "MyOp", doubled)
    ctx.set_custom_shape_inference_function("", "Relu", lambda ctx, node: None)
    assert ctx.custom_shape_inference_keys() == ["my.domain:MyOp", "ai.onnx:Relu"]
    assert ctx.has_custom_shape_inference_function("ai.onnx", "Relu")
    assert not ctx.has_custom_shape_inference_function("", "MyOp")
    ctx.set("x", OptimTensor(FLOAT, ["N"]))
    compute_shape_node(ctx, helper.make_node("MyOp", ["x"], ["y"], domain="my.domain"))
    assert ctx.get("y").shape == ["N", 2]
    with pytest.raises(opsheet.OpsheetError, match="did not set its output `z`"):
        compute_shape_node(ctx, helper.make_node("Relu", ["x"], ["z"]))


@pytest.mark.parametrize(
    ("node", "words"),
    [
        (helper.make_node("MyOp", ["x"], ["y"], domain="my.domain"), "no sheet describes my.domain:MyOp"),
        (helper.make_node("Relu", ["nope"], ["y"]), "no tensor `nope`"),
        (helper.make_node("Concat", ["x"], ["y"], axis=3), "axis 3 is outside rank 1"),
    ],
)
def test_faults_raise(node, words):
    ctx = ShapesContext()
    ctx.set("x", OptimTensor(FLOAT, [2]))
    with pytest.raises(ValueError, match=words):
        compute_shape_node(ctx, node)


def test_a_whole_model_with_a_sheet_and_a_callback(tmp_path):
    proto = model("(float[N, 3] x) => (float[] y) { a = my.Twice(x) b = my.Flat(a) y = Relu(b) }", imports="my")
    with pytest.raises(opsheet.OpsheetError, match="my:Twice"):
        shapes.infer_shapes_model(proto)
    ctx = ShapesContext(registry(tmp_path, 'op: Flat\ndomain: my\ninputs: {x: "T[*s]"}\noutputs: {y: "T[prod(s)]"}'))
    ctx.set_custom_shape_inference_function("my", "Twice", doubled)
    shapes.compute_shape_model(ctx, proto)
    assert (ctx.get("y").shape, list(proto.graph.value_info)) == (["6*N"], [])
    shapes.apply_inferred_shapes_to_model(ctx, proto)
    assert [dims_of(info) for info in (*proto.graph.value_info, *proto.graph.output)] == [["N", 3, 2], ["6*N"], ["6*N"]]


def test_infer_shapes_model_works_in_place():
    proto = model("(float[N, 3] x) => (float[] y) { y = Transpose(x) }")
    shapes.infer_shapes_model(proto)
    assert dims_of(proto.graph.output[0]) == [3, "N"]
    onnx.checker.check_model(proto)
