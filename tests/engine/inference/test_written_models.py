"""A model that we write loads and runs where the original did, and inferring it again changes nothing."""

import os
import random

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper
from random_graphs import Builder
from support import codes, feeds, model, run

import opsheet

SEEDS = range(int(os.environ.get("OPSHEET_TEST_SEEDS", "4")))


def optimised_run(proto, arrays):
    """The shapes of the outputs, or None if it does not load or run."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    try:
        return [
            array.shape for array in onnxruntime.InferenceSession(proto.SerializeToString(), options).run(None, arrays)
        ]
    except Exception:  # its error classes have no base of their own
        return None


def passes_onnx(proto):
    try:
        onnx.shape_inference.infer_shapes(proto, check_type=True, strict_mode=True)
    except onnx.shape_inference.InferenceError:
        return False
    return True


def written(proto, **settings):
    first = opsheet.infer(proto, **settings).to_model()
    again = opsheet.infer(first)
    assert ("warning", "stale-claim") not in codes(again)
    assert onnx.printer.to_text(again.to_model()) == onnx.printer.to_text(first)
    return first


def either(yes, no):
    return f"If(c) <then_branch = p () => (float[] u) {{ {yes} }}, else_branch = q () => (float[] v) {{ {no} }}>"


def test_branches_of_two_ranks_load_before_opset_11(capsys, tmp_path):
    proto = model(
        f"""(bool c, float[a, b] x) => (float[] y) <int64[1] first = {{0}}, int64[1] rest = {{-1}}> {{
        s = Shape(x)  n = Gather(s, first)  t = Concat<axis = 0>(n, rest)  r = Reshape(x, t)  f = Reshape(x, rest)
        y = {either("u = Identity(r)", "v = Identity(f)")}  other = Relu(x) }}""",
        opset=10,
    )
    output = written(proto)
    assert optimised_run(output, {"c": np.array(True), "x": np.ones((2, 3), "f")}) == [(2, 3)]
    assert [info.name for info in output.graph.value_info if info.type.tensor_type.HasField("shape")] == ["other"]
    onnx.save(proto, tmp_path / "m.onnx")
    assert "shapes-withheld" in run(capsys, "infer", tmp_path / "m.onnx", "-o", tmp_path / "out.onnx")[2]


def test_a_branch_that_given_sizes_rule_out_keeps_no_old_shape():
    proto = model("""(float[1, 3] x) => (float[1, 3] y) <int64[1] one = {1}> { s = Shape<end = 1>(x)  c = Equal(s, one)
        y = If(c) <then_branch = a () => (float[1, 3] u) <float[1, 3] t> { t = Relu(x) u = Neg(t) },
                   else_branch = b () => (float[1, 3] v) { v = Abs(x) }> }""")
    onnx.checker.check_model(written(proto, inputs={"x": [4, 3]}), full_check=True)


def test_an_empty_tensor_that_onnx_gets_wrong_is_written_so_that_it_loads():
    proto = model("""(float[2, a] x) => (float[] y) <int64[1] zero = {0}, int64[1] one = {1}, int64[1] rest = {-1}> {
        s = Shape<start = 1>(x)  none = Sub(s, s)  e = Slice(x, zero, none, one)  t = Shape<start = 1>(e)
        to = Concat<axis = 0>(t, rest)  y = Reshape<allowzero = 1>(e, to) }""")
    arrays = {"x": np.ones((2, 3), "f")}
    assert optimised_run(written(proto), arrays) == optimised_run(proto, arrays) is not None


def test_a_resize_with_empty_scales_keeps_its_numbers():
    proto = model("""(float[n, 3, h] x) => (float[] y) <float[0] none = {}, int64[2] rest = {3, 8}> {
        first = Shape<end = 1>(x)  sizes = Concat<axis = 0>(first, rest)  y = Resize(x, none, none, sizes) }""")
    assert [dim.dim_value for dim in written(proto).graph.output[0].type.tensor_type.shape.dim] == [0, 3, 8]


@pytest.mark.parametrize(
    "lines",
    [
        f"y = {either('t = Slice(x, first, second) u = Neg(x)', 'v = Abs(x)')}  g = Gather(x, zero)",
        f"""t = {either("u = Neg(x)", "v = Unsqueeze(x, first)")}  s = Shape(t)  f = Cast<to = 1>(s)
        i = Cast<to = 7>(f)  n = Squeeze(i, first)  r = Range(zero, n, one)  y = Cast<to = 1>(r)""",
    ],
)
def test_our_own_shapes_are_neither_stale_nor_news(lines):
    constants = "<int64 zero = {0}, int64 one = {1}, int64[1] first = {0}, int64[1] second = {1}>"
    assert written(model(f"(bool c, float[a] x) => (float[] y) {constants} {{ {lines} }}")).graph.value_info


def in_a_branch(builder):
    """Moves the later nodes into an `If` on sizes, whose other branch hands on an input."""
    cut = builder.chance.choice(
        [index for index, node in enumerate(builder.nodes) if node.output[0] in builder.ranks] or [-1]
    )
    inner, last = builder.nodes[cut + 1 :], builder.nodes[-1].output[0]
    if not inner or last not in builder.ranks:
        return
    builder.nodes = builder.nodes[: cut + 1]
    other = [helper.make_node("Identity", ["in1"], ["same"])]
    yes, no = (
        helper.make_graph(nodes, "b", [], [onnx.ValueInfoProto(name=name)])
        for nodes, name in ((inner, last), (other, "same"))
    )
    builder.nodes += [
        helper.make_node("Size", ["in2"], ["count"]),
        helper.make_node("Less", ["count", builder.constant(builder.chance.choice([0, 4, 2**62]))], ["few"]),
        helper.make_node("If", ["few"], ["picked"], then_branch=yes, else_branch=no),
    ]
    builder.ranks = {
        name: rank for name, rank in builder.ranks.items() if all(name not in node.output for node in inner)
    }
    builder.nodes += [
        helper.make_node("Shape", ["picked"], ["sizes"]),
        helper.make_node("ConstantOfShape", ["sizes"], ["like"]),
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_models_run_as_before(seed):
    chance, ran = random.Random(seed), 0
    for _ in range(12):
        builder = Builder(chance)
        for _ in range(chance.randint(2, 5)):
            builder.grow()
        if builder.nodes and chance.random() < 0.5:
            in_a_branch(builder)
        proto = builder.model()
        del proto.graph.output[:-1]
        sizes = {name: chance.choice([1, 2, 3, 4, 6]) for name in "NHW"}
        arrays = feeds(proto, sizes)
        for fixed in ({}, {"H": sizes["H"]}, sizes) if builder.nodes else ():
            for dim in (dim for info in proto.graph.input for dim in info.type.tensor_type.shape.dim):
                if dim.dim_param in fixed:
                    dim.dim_value = fixed[dim.dim_param]
            free = {dim.dim_param for info in proto.graph.input for dim in info.type.tensor_type.shape.dim} - {""}
            before = optimised_run(proto, arrays)
            if before is not None and opsheet.infer(proto).allows({name: sizes[name] for name in free}):
                output = written(proto)
                assert optimised_run(output, arrays) == before, onnx.printer.to_text(output)
                assert passes_onnx(output) or not passes_onnx(proto), onnx.printer.to_text(output)
                ran += 1
    assert ran > 2
