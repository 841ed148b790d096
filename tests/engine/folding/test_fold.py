"""`fold`, on one small model for each thing that it does or must not do. ONNX Runtime says what is right."""

import numpy as np
import onnx
import pytest
import support
from onnx import helper, numpy_helper
from support import model, run, run_json, session

import opsheet
from opsheet.engine.folding import constants
from opsheet.engine.model import protos

FLATTEN = """(float[batch, 4, 6] x, float[batch, 24] bias) => (float[batch, 24] y)
    <int64[1] zero = {0}, int64[1] rest = {-1}> {
    s = Shape(x)
    b = Gather(s, zero)
    t = Concat<axis = 0>(b, rest)
    r = Reshape(x, t)
    y = Add(r, bias)
}"""


def op_types(owner):
    nodes = owner.graph.node if isinstance(owner, onnx.ModelProto) else owner.node
    return [node.op_type for node in protos.all_nodes(nodes) if node.op_type != "Constant"]


def stored(proto, name):
    return numpy_helper.to_array(next(each for each in proto.graph.initializer if each.name == name)).tolist()


def counting(proto, sizes):
    """Inputs whose elements all differ."""
    return {
        name: np.arange(array.size).reshape(array.shape).astype(array.dtype)
        for name, array in support.feeds(proto, sizes).items()
    }


def checked(proto, *runs, **settings):
    """Folds it, and compares each run: given as sizes, with an array for any input that needs its own."""
    before = proto.SerializeToString()
    folded = opsheet.fold(proto, **settings)
    assert proto.SerializeToString() == before
    assert opsheet.fold(folded) == folded
    assert [info.name for info in folded.graph.output] == [info.name for info in proto.graph.output]
    onnx.checker.check_model(folded)
    for given in runs:
        feeds = counting(proto, given) | {name: each for name, each in given.items() if isinstance(each, np.ndarray)}
        if proto.ir_version < 4:
            feeds = {name: each for name, each in feeds.items() if name not in protos.constant_names(proto.graph)}
        for expected, actual in zip(session(proto).run(None, feeds), session(folded).run(None, feeds), strict=True):
            np.testing.assert_array_equal(actual, expected, strict=True)
    return folded


def test_a_target_becomes_a_constant_and_names_stay():
    folded = checked(model(FLATTEN), {"batch": 1}, {"batch": 3})
    assert [(node.op_type, node.output[0]) for node in folded.graph.node] == [("Reshape", "r"), ("Add", "y")]
    assert stored(folded, folded.graph.node[0].input[1]) == [0, 24]
    assert len(folded.graph.initializer) == 1


def reshape(picks, attributes="", opset=18):
    """`x` in a shape made of its sizes `a`, `b` and `c`, their products `ab` and `bc`, and `two`."""
    return model(
        f"""(float[A, B, 2] x) => (float[{", ".join("?" * len(picks.split(",")))}] y)
        <int64[1] i = {{0}}, int64[1] j = {{1}}, int64[1] two = {{2}}> {{
        s = Shape(x)
        a = Gather(s, i)
        b = Gather(s, j)
        c = Gather(s, two)
        ab = Mul(a, b)
        bc = Mul(b, c)
        t = Concat<axis = 0>({picks})
        y = Reshape{attributes}(x, t)
    }}""",
        opset,
    )


@pytest.mark.parametrize(("picks", "target"), [("a, b, c", [0, 0, 2]), ("ab, c", [-1, 2])])
def test_zero_and_minus_one_hold_for_empty_tensors(picks, target):
    folded = checked(reshape(picks, "<allowzero = 1>"), {"A": 0, "B": 3}, {"A": 3, "B": 0}, {"A": 2, "B": 3})
    assert op_types(folded) == ["Reshape"]
    assert stored(folded, folded.graph.node[0].input[1]) == target


@pytest.mark.parametrize("picks", ["a, bc", "b, a, c", "a, c, b"])
def test_no_minus_one_stands_beside_a_size_that_may_be_zero(picks):
    checked(reshape(picks, "<allowzero = 1>"), {"A": 0, "B": 3}, {"A": 3, "B": 0}, {"A": 0, "B": 0}, {"A": 2, "B": 3})


@pytest.mark.parametrize("opset", [9, 12, 13, 15, 21])
def test_each_size_is_computed_once(opset):
    proto = model(
        """(float[N, M] x) => (float[?, ?] y, float[?, ?] z) <int64[1] i = {0}, int64[1] j = {1}, int64[1] k = {3}> {
        s = Shape(x)
        n = Gather(s, i)
        n3 = Mul(n, k)
        t = Concat<axis = 0>(n3, k)
        y = ConstantOfShape(t)
        other = Relu(x)
        s2 = Shape(other)
        again = Gather(s2, i)
        twice = Add(again, again)
        thrice = Add(twice, again)
        u = Concat<axis = 0>(j, thrice)
        z = ConstantOfShape(u)
    }""",
        opset,
    )
    folded = checked(proto, {"N": 2, "M": 5}, {"N": 0, "M": 1})
    reads = ["Shape"] if opset >= 15 else ["Shape", "Gather"]
    assert op_types(folded) == [*reads, "Mul", "Concat", "ConstantOfShape", "Concat", "ConstantOfShape"]


MASK = """(float[N, N] x) => (float[N, N] y) <int64 zero = {0}, int64 one = {1}, int64[1] last = {1}> {
    s = Shape(x)
    n = Gather(s, zero)
    columns = Range(zero, n, one)
    rows = Unsqueeze(columns, last)
    seen = LessOrEqual(columns, rows)
    mask = Cast<to = 1>(seen)
    y = Mul(x, mask)
}"""


def test_fixed_sizes_give_the_mask_and_are_declared():
    folded = checked(model(MASK), {"N": 40}, dims={"N": 40})
    assert op_types(folded) == ["Mul"]
    assert stored(folded, "mask") == np.tri(40).tolist()
    for info in (*folded.graph.input, *folded.graph.output):
        assert [dim.dim_value for dim in info.type.tensor_type.shape.dim] == [40, 40]


def test_a_tensor_past_the_limit_is_not_computed():
    size = int(constants.MAX_ELEMENTS**0.5) + 1
    assert op_types(opsheet.fold(model(MASK), inputs={"x": [size, size]})) == ["LessOrEqual", "Cast", "Mul"]


def test_a_size_that_no_input_has_alone_is_read_through_its_multiple():
    folded = checked(model(MASK), {"N": 8}, dims={"N": "4*n"})
    assert folded.graph.input[0].type.tensor_type.shape.dim[0].dim_param == "4*n"


def test_random_numbers_are_neither_computed_nor_merged():
    proto = model("""(float[2] x) => (float[2] y) {
        s = Shape(x)
        zeros = ConstantOfShape(s)
        a = RandomNormalLike(zeros)
        b = RandomNormalLike(zeros)
        y = Sub(a, b)
    }""")
    assert op_types(opsheet.fold(proto)) == ["RandomNormalLike", "RandomNormalLike", "Sub"]


def test_quantisation_of_a_small_constant_stays():
    proto = model("""(float[2] x) => (float[2] y) <int8[2] w = {1, 2}, float scale = {0.5}> {
        real = DequantizeLinear(w, scale)
        y = Add(x, real)
    }""")
    assert checked(proto, {}) == proto


def test_an_input_with_an_initializer_can_still_be_replaced():
    proto = model("""(float[6] x, int64[2] t, float[1] unread) => (float[?, ?] y, int64[2] s)
        <int64[2] t = {2, 3}, float[1] unread = {1}> {
        y = Reshape(x, t)
        s = Shape(y)
    }""")
    assert checked(proto, {"t": np.array([3, 2])}) == proto


def test_an_old_model_gets_constant_nodes_and_loses_unread_initializers():
    proto = model(FLATTEN, opset=8)
    proto.ir_version = 3
    proto.graph.input.extend(
        helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in proto.graph.initializer
    )
    folded = checked(proto, {"batch": 2})
    assert [node.op_type for node in folded.graph.node] == ["Constant", "Reshape", "Add"]
    assert [info.name for info in folded.graph.input] == ["x", "bias"]


CUSTOM = """(float[N, 4] x) => (int64[1] y) <float[N, 7] wide, int64[1] one = {1}> {
    wide = acme.Widen(x)
    s = Shape(wide)
    y = Gather(s, one)
}"""


def test_a_claim_is_not_relied_on():
    proto = model(CUSTOM, imports="acme")
    assert opsheet.fold(proto) == proto


def test_it_works_through_a_custom_op(tmp_path):
    sheet = "op: Widen\ndomain: acme\ninputs:\n  x: T[N, C]\noutputs:\n  y: T[N, 2 * C]\n"
    folded = opsheet.fold(model(CUSTOM, imports="acme"), support.registry(tmp_path, sheet))
    assert op_types(folded) == []
    assert session(folded).run(None, {"x": np.ones((3, 4), np.float32)})[0].tolist() == [8]


def test_nothing_is_assumed_of_a_size_that_data_decides():
    proto = model("""(float[4] x) => (int64[?] y) {
        found = NonZero(x)
        squeezed = Squeeze(found)
        y = Shape(squeezed)
    }""")
    checked(proto, *({"x": np.array(x, np.float32)} for x in ([0, 0, 0, 0], [0, 1, 0, 0], [1, 1, 1, 0])))


def test_a_known_if_gives_way_to_its_branch_whose_names_may_be_taken():
    proto = model("""(float[N, 3] x, bool c) => (float[N, 3] y, float[N, 3] z, float[N, 3] w) <int64 three = {3}> {
        s = Shape<start = 1>(x)
        is_three = Equal(s, three)
        y, z = If(is_three) <
            then_branch = yes () => (float[N, 3] out, float[N, 3] out) <float k = {2}> {
                t = Mul(x, k)
                out = If(c) <
                    then_branch = a () => (float[N, 3] y) { y = Neg(t) },
                    else_branch = b () => (float[N, 3] y) { y = Relu(t) }>
            },
            else_branch = no () => (float[N, 3] out, float[N, 3] out) { out = Sin(x) }>
        t = Abs(y)
        w = Add(t, z)
    }""")
    folded = opsheet.fold(proto)
    onnx.checker.check_model(folded)
    assert sorted(op_types(folded)) == ["Abs", "Add", "Identity", "If", "Mul", "Neg", "Relu"]
    x = np.array([[1, -2, 3]], np.float32)
    y, z, w = session(folded).run(None, {"x": x, "c": np.array(True)})
    assert y.tolist() == z.tolist() == (-2 * x).tolist()
    assert w.tolist() == [[0, 8, 0]]


def test_what_a_subgraph_reads_from_outside_stays():
    proto = model("""(float[N, 6] x, bool c) => (float[?, ?, ?] y) <int64[2] tail = {2, 3}, int64[1] i = {0}> {
        s = Shape(x)
        n = Gather(s, i)
        s2 = Shape(x)
        same = Gather(s2, i)
        t = Concat<axis = 0>(n, tail)
        y = If(c) <
            then_branch = a () => (float[?, ?, ?] r) { r = Reshape(x, t) },
            else_branch = b () => (float[?, ?, ?] z) { u = Concat<axis = 0>(same, n, n)  z = ConstantOfShape(u) }>
    }""")
    folded = checked(proto, {"N": 2, "c": np.array(True)}, {"N": 2, "c": np.array(False)})
    assert op_types(folded).count("Shape") == 1
    assert op_types(folded).count("Concat") == 1


def test_a_loop_body_is_folded_for_every_turn():
    proto = model("""(float[1, 4] x, int64 turns) => (float[?, 4] y, int64[?, 2] shapes)
        <bool yes = {1}, int64[2] halves = {2, 2}, int64[1] i = {0}> {
        y, shapes = Loop(turns, yes, x) <body = turn (int64 k, bool go, float[?, 4] state)
            => (bool again, float[?, 4] longer, int64[2] s) {
            again = Identity(go)
            s = Shape(state)
            rows = Gather(s, i)
            t = Concat<axis = 0>(rows, halves)
            split = Reshape(state, t)
            whole = Reshape(split, s)
            longer = Concat<axis = 0>(whole, x)
        }>
    }""")
    folded = checked(proto, {"turns": np.array(1)}, {"turns": np.array(3)})
    assert op_types(folded) == ["Loop", "Reshape", "Reshape", "Concat", "Shape"]


def test_a_function_is_folded_for_each_call():
    proto = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 18, "my" : 1]>
    g (float[N, 4] a, float[M, 4] b, float[N, 6] c) => (float[?, 2, ?] x, float[?, 2, ?] y, float[?, 2, ?] z) {
        x = my.Split2<parts = [2]>(a)
        y = my.Split2<parts = [2]>(b)
        z = my.Split2<parts = [2]>(c)
    }
    <domain: "my", opset_import: ["" : 18]>
    Split2 <parts> (v) => (w) {
        parts = Constant<value_ints: ints = @parts>()
        rows = Shape<end = 1>(v)
        columns = Shape<start = 1>(v)
        each = Div(columns, parts)
        t = Concat<axis = 0>(rows, parts, each)
        w = Reshape(v, t)
    }""")
    folded = checked(proto, {"N": 2, "M": 3})
    assert [node.op_type for node in folded.graph.node] == ["Split2", "Split2", "Split2_3"]
    assert [op_types(function) for function in folded.functions] == [["Reshape"], ["Reshape"]]


def test_one_output_of_a_node_may_be_constant_and_another_not():
    proto = model(
        """(float[N, 3] x) => (int64[1] three, int64[1] n) {
        s = Shape(x)
        n, three = Split<num_outputs = 2>(s)
    }""",
        opset=18,
    )
    assert op_types(checked(proto, {"N": 2})) == ["Shape"]


def test_unsorted_nodes_are_folded():
    proto = model(FLATTEN)
    proto.graph.node.reverse()
    assert op_types(checked(proto, {"batch": 2})) == ["Reshape", "Add"]


def test_a_model_with_a_fault_is_refused(tmp_path, capsys):
    with pytest.raises(opsheet.OpsheetError, match="shape-mismatch"):
        opsheet.fold(model(FLATTEN), inputs={"x": [2, 4, 6], "bias": [3, 24]})
    onnx.save(model(FLATTEN), path := tmp_path / "in.onnx")
    status, _, err = run(capsys, "fold", path, "--input", "x=2,4,7", "-o", tmp_path / "out.onnx")
    assert status == 1 and "shape-mismatch" in err
    assert not (tmp_path / "out.onnx").exists()


def test_a_model_for_training_is_refused():
    proto = model(FLATTEN)
    proto.training_info.add()
    with pytest.raises(opsheet.OpsheetError, match="cannot-fold"):
        opsheet.fold(proto)


def test_the_command_says_what_went_and_what_is_relied_on(tmp_path, capsys):
    onnx.save(reshape("b, a, c"), path := tmp_path / "in.onnx")
    status, out, _ = run(capsys, "fold", path, "-o", tmp_path / "out.onnx")
    assert status == 0
    assert "Removed" in out and "relies on" in out and "B >= 1" in out
    status, report = run_json(capsys, "fold", path, "--dim", "A=2", "--dim", "B=3", "-o", tmp_path / "out.onnx")
    assert report["nodes"] == {"before": 8, "after": 1}
    assert report["removed"] == {"Shape": 1, "Gather": 3, "Mul": 2, "Concat": 1}
    assert report["assumptions"] == []


@pytest.mark.parametrize("is_external", [False, True])
def test_weights_pass_through_unread(tmp_path, capsys, monkeypatch, is_external):
    proto = model(FLATTEN.replace("y = Add(r, bias)", "turned = Transpose(w)\n y = MatMul(r, turned)"))
    proto.graph.output[0].type.tensor_type.shape.dim[1].dim_value = 50_000
    proto.graph.initializer.append(numpy_helper.from_array(np.arange(1.2e6, dtype=np.float32).reshape(-1, 24), "w"))
    feeds = counting(proto, {"batch": 2})
    (expected,) = session(proto).run(None, feeds)
    onnx.save(proto, tmp_path / "in.onnx", save_as_external_data=is_external, location="w.bin", size_threshold=0)
    (tmp_path / "out").mkdir()
    read, to_array = [], numpy_helper.to_array
    monkeypatch.setattr(numpy_helper, "to_array", lambda tensor: read.append(tensor.name) or to_array(tensor))
    assert run(capsys, "fold", tmp_path / "in.onnx", "-o", tmp_path / "out" / "m.onnx")[0] == 0
    assert "zero" in read and "w" not in read
    folded = onnx.load(tmp_path / "out" / "m.onnx")
    assert op_types(folded) == ["Reshape", "Transpose", "MatMul"]
    np.testing.assert_array_equal(session(folded).run(None, feeds)[0], expected)


def test_set_sizes_replace_stale_ones_and_leave_the_name_of_a_count():
    proto = model("(float[2, 3] x) => (int64[2, count] y) <float[2, 3] r> { r = Relu(x)  y = NonZero(r) }")
    folded = opsheet.fold(proto, inputs={"x": [5, 3]})
    assert "float[5,3] r" in onnx.printer.to_text(folded) and "int64[2,count] y" in onnx.printer.to_text(folded)


def test_a_branch_that_cannot_run_at_the_set_sizes_does_not_stop_the_other():
    proto = model("""(float[N] x, bool c) => (float[?, ?] y) <int64[1] rest = {-1}, int64[1] one = {1}> {
        n = Shape(x)
        more = Add(n, one)
        y = If(c) <
            then_branch = a () => (float[?, ?] r) { t = Concat<axis = 0>(n, rest)  r = Reshape(x, t) },
            else_branch = b () => (float[?, ?] z) { u = Concat<axis = 0>(more, rest)  z = Reshape(x, u) }>
    }""")
    checked(proto, {"N": 3, "c": np.array(True)}, dims={"N": 3})


def test_quantisation_goes_where_all_that_reads_it_is_computed():
    proto = model(
        """(float[3] x) => (float[3] y) <float[3] w = {0.25, 0.75, -90}, float scale = {0.5}, int8 zero = {1}> {
        q = QuantizeLinear(w, scale, zero)
        real = DequantizeLinear(q, scale, zero)
        negated = Neg(real)
        y = Add(x, negated)
    }""",
        opset=21,
    )
    assert op_types(checked(proto, {})) == ["Add"]
