"""What `fold` computes ahead is what ONNX Runtime computes, for each op of `computed_ops.yaml` and at its edges."""

import numpy as np
import onnx
import pytest
import yaml
from onnx import helper, numpy_helper
from support import session

import opsheet
from opsheet.registry.loading.builtin_files import COMPUTED_OPS
from opsheet.registry.onnx_defs import onnx_version

# These have more elements than inference tracks, so the evaluator does the work.
REALS = (np.arange(300, dtype=np.float32).reshape(3, 100) - 150) / 4
WHOLE = np.arange(300).reshape(3, 100) - 150
FLAGS = WHOLE % 3 == 0
PICKS = WHOLE % 3 - 1
LAST, FIRST = 2**63 - 1, -(2**63)
f32 = np.float32


def case(op, *inputs, opsets=(13, 21), outputs=1, **attributes):
    return [pytest.param(op, inputs, attributes, outputs, opset, id=f"{op}-{opset}") for opset in opsets]


UNARY = "Abs Ceil Floor Neg Reciprocal Relu Round Sign Sqrt Cos Exp Log Sigmoid Sin Tanh IsInf IsNaN Identity NonZero"
BINARY = "Add Sub Mul Div Max Min Sum Greater Less"
CASES = [
    *(case(op, REALS, opsets=(11, 21)) for op in UNARY.split()),
    *(case(op, REALS, REALS[1], opsets=(9, 21)) for op in BINARY.split()),
    *(case(op, WHOLE, n) for op in ["Div", "Mod", "Equal", "GreaterOrEqual", "LessOrEqual"] for n in (7, -7)),
    *(case(op, FLAGS, FLAGS[1], opsets=(7,)) for op in ("And", "Or", "Xor")),
    *(case(f"Reduce{op}", REALS, opsets=(11, 13), axes=[-1]) for op in ["L2", "Max", "Mean", "Min"]),
    *(case(f"Reduce{op}", WHOLE, [1], opsets=(18,), keepdims=0) for op in ["L2", "Max", "Mean", "Min", "Sum"]),
    *(case(f"Reduce{op}", REALS, opsets=(18,), noop_with_empty_axes=1) for op in ["L2", "Max", "Mean", "Min", "Sum"]),
    case("ReduceProd", REALS, [0], opsets=(18,)),
    case("Div", WHOLE + 2**60, 3),
    case("Mod", REALS, f32(-3), fmod=1),
    case("Mod", WHOLE, -7, fmod=1),
    case("Pow", WHOLE, 2),
    case("Pow", REALS, f32(0.5)),
    case("Pow", WHOLE + 151, f32(0.5)),
    case("Clip", REALS, f32(3), f32(-3)),
    case("Clip", REALS, opsets=(9,), min=1.0),
    case("Not", FLAGS),
    case("Where", FLAGS, WHOLE, 5),
    case("CumSum", WHOLE, -1, exclusive=1, reverse=1),
    case("Einsum", REALS, REALS, equation="ab,cb->ca"),
    case("MatMul", REALS.T, REALS),
    case("ConstantOfShape", [20, 20], opsets=(9, 21)),
    case("EyeLike", REALS, k=2),
    case("Range", 900, -5, -3),
    case("Range", f32(0), f32(100), f32(0.25)),
    *(case("Cast", REALS, opsets=(9, 21), to=code) for code in (6, 7, 9, 10, 11)),
    case("Cast", WHOLE, to=2),
    case("CastLike", REALS, 1, opsets=(15,)),
    case("Concat", REALS, REALS, axis=-1),
    case("Expand", REALS, [2, 1, 1]),
    case("Flatten", REALS, axis=-2),
    *(case("Pad", REALS, [1, 2, 0, 3], mode=mode) for mode in ("constant", "edge", "reflect")),
    case("Pad", REALS, [0, -2, 1, 3]),
    case("Pad", REALS, opsets=(9,), pads=[0, 1, 2, 0], value=2.0),
    case("Reshape", REALS, [0, -1, 5], opsets=(7, 21)),
    case("Split", REALS, opsets=(18,), outputs=3, axis=1, num_outputs=3),
    case("Split", REALS, opsets=(11,), outputs=2, axis=1, split=[30, 70]),
    case("Squeeze", REALS[None], opsets=(11, 13)),
    case("Tile", REALS, [2, 1]),
    case("Transpose", REALS),
    case("Trilu", REALS, -1, opsets=(14,), upper=0),
    case("Unsqueeze", REALS, [3, 0]),
    case("Unsqueeze", REALS, [-1, -2]),
    case("Unsqueeze", REALS, opsets=(11,), axes=[0, 3]),
    case("Gather", REALS, PICKS, axis=1),
    case("GatherElements", REALS, PICKS),
    case("GatherElements", REALS, PICKS[:2], axis=1),
    case("GatherND", REALS, PICKS.reshape(-1, 2)),
    case("ScatterElements", REALS, PICKS[:1], REALS[:1]),
    case("ScatterElements", REALS, PICKS, REALS, opsets=(18,), reduction="add"),
    case("ScatterND", REALS, [[-1], [0]], REALS[:2]),
    *(case("Slice", REALS, [a], [b], [1], [-1]) for a, b in ((-1, FIRST), (50, -200))),
    case("Slice", REALS, [-200], [LAST], [-1], [3]),
    case("Slice", REALS, opsets=(9,), starts=[1], ends=[-1], axes=[1]),
]
# Here the evaluator of onnx 1.24 fails, or gives another shape than ONNX Runtime.
DISPUTED = [
    case("Unsqueeze", REALS, opsets=(11,), axes=[1, 0]),
    *(case("Slice", REALS, [a], [b], [1], [-1]) for a, b in ((-200, FIRST), (50, LAST))),
]
FIELDS = ("op", "inputs", "attributes", "outputs", "opset")


def one_node(op, inputs, attributes, outputs, opset):
    tensors = [numpy_helper.from_array(np.array(each), f"in{index}") for index, each in enumerate(inputs)]
    node = helper.make_node(op, [each.name for each in tensors], [f"out{n}" for n in range(outputs)], **attributes)
    graph = helper.make_graph([node], "g", [], [onnx.ValueInfoProto(name=name) for name in node.output], tensors)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])


def checked(proto):
    folded = opsheet.fold(proto)
    for expected, actual in zip(session(proto).run(None, {}), session(folded).run(None, {}), strict=True):
        if expected.dtype.kind == "f":
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
            np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)
        else:
            np.testing.assert_array_equal(actual, expected, strict=True)
    return folded


@pytest.mark.parametrize(FIELDS, [each for some in CASES for each in some])
def test_a_computed_op_agrees_with_onnx_runtime(op, inputs, attributes, outputs, opset):
    folded = checked(one_node(op, inputs, attributes, outputs, opset))
    if onnx_version() >= (1, 24):  # An older evaluator fails on some, which then stay.
        assert {node.op_type for node in folded.graph.node} == {"Constant"}


@pytest.mark.parametrize(FIELDS, [each for some in DISPUTED for each in some])
def test_a_fault_of_the_evaluator_does_not_get_into_the_model(op, inputs, attributes, outputs, opset):
    checked(one_node(op, inputs, attributes, outputs, opset))


def test_each_op_that_may_be_computed_has_a_case():
    groups, _ = yaml.safe_load_all(COMPUTED_OPS.read_text(encoding="utf-8"))
    listed = {op for group, ops in groups.items() for op in ops if group != "staying"}
    assert listed == {some[0].values[0] for some in CASES}
