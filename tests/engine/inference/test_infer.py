"""The engine's promises about dims, claims and faults."""

import numpy as np
import onnx
import pytest
import sympy
from support import codes, feeds, model, session, shape, texts, value_of

import opsheet
from opsheet.registry import onnx_defs

POSITIONS = """(float[batch, seq, 4] x, float[1, 512, 4] table) => (float[] y)
<int64[1] zero = {0}, int64[1] one = {1}> {
    [length] n = Shape<start = 1, end = 2>(x)
    [cut] positions = Slice(table, zero, n, one)
    [add] y = Add(x, positions)
}"""


def test_values_flow_from_shape_to_reshape_and_the_model_is_left_unchanged():
    proto = model("""(float[batch, seq, 64] x) => (float[] y)
    <int64 zero = {0}, int64[1] axes = {0}, int64[2] rest = {-1, 32}> {
        sizes = Shape(x)
        first = Gather(sizes, zero)
        listed = Unsqueeze(first, axes)
        target = Concat<axis = 0>(listed, rest)
        y = Reshape(x, target)
    }""")
    before = proto.SerializeToString()
    result = opsheet.infer(proto, dims={"batch": 1})
    assert (result["y"].dtype, result["y"].shape) == ("float32", (1, 2 * sympy.Symbol("seq"), 32))
    annotated = result.to_model()
    assert proto.SerializeToString() == before
    onnx.checker.check_model(annotated, full_check=True)
    assert [dim.dim_param or dim.dim_value for dim in annotated.graph.output[0].type.tensor_type.shape.dim] == [
        1,
        "2*seq",
        32,
    ]
    assert [info.name for info in annotated.graph.value_info] == ["sizes", "first", "listed", "target"]
    again = opsheet.infer(annotated)
    assert (again.diagnostics, again.to_model()) == ([], annotated)


def test_a_position_table_gives_one_constraint_with_its_node():
    result = opsheet.infer(model(POSITIONS))
    assert [(str(fact), fact.node) for fact in result.constraints] == [("seq <= 512", "add")]
    assert (shape(result, "y"), result.assumptions) == (["batch", "seq", 4], [])
    assert [(item.severity, item.node) for item in opsheet.infer(model(POSITIONS), dims={"seq": 513}).diagnostics] == [
        ("error", "add")
    ]


def test_two_symbols_broadcast_to_their_maximum_unless_one_is_zero():
    result = opsheet.infer(model("(float[A] a, float[B] b) => (float[] y) { y = Add(a, b) }"))
    assert (shape(result, "y"), texts(result.assumptions)) == (["max(A, B)"], ["A >= 1", "B >= 1"])
    assert texts(result.constraints) == ["A == 1 or A == B or B == 1"]


def test_implied_constraints_are_dropped():
    text = """(float[1, 1, L] x, float[1, 1, 3] w) => (float[] c) {
        a = Conv<strides = [2]>(x, w) b = Conv(a, w) c = Conv(b, w) }"""
    assert [(str(fact), fact.node) for fact in opsheet.infer(model(text)).constraints] == [("L >= 11", "c")]


def test_an_empty_cache_needs_no_assumption():
    result = opsheet.infer(
        model("""(float[b, 2, past, 8] cache, float[b, 2, seq, 8] new) => (float[] scores) {
        keys = Concat<axis = 2>(cache, new)
        turned = Transpose<perm = [0, 1, 3, 2]>(keys)
        scores = MatMul(new, turned)
    }""")
    )
    assert (shape(result, "scores"), result.assumptions, result.constraints) == (["b", 2, "seq", "past + seq"], [], [])


@pytest.mark.above_floors
def test_a_name_is_opaque_and_a_sum_of_the_same_spelling_stays_apart():
    proto = model("""(float[past] a, float["past + 1"] mask, float[1] one) => (float[] twice, float[] longer) {
        twice = Concat<axis = 0>(mask, mask)
        longer = Concat<axis = 0>(a, one)
    }""")
    outputs = opsheet.infer(proto).to_model().graph.output
    assert [info.type.tensor_type.shape.dim[0].dim_param for info in outputs] == ['2*dim("past + 1")', "(past + 1)"]


@pytest.mark.above_floors
def test_each_unnamed_dim_gets_a_name_of_its_own():
    result = opsheet.infer(model('(float[?, -1, "None", "?", x_dim0] x) => (float[] y) { y = Relu(x) }'))
    assert shape(result, "y") == ["x_dim0_", "x_dim1", "x_dim2", "x_dim3", "x_dim0"]
    assert result.to_model().graph.input[0].type.tensor_type.shape.dim[1].dim_param == "x_dim1"


@pytest.mark.above_floors
def test_sizes_and_shapes_can_be_set():
    proto = model('(float[N, total] x, float["a b"] z) => (float[] y) { y = Relu(x) }')
    result = opsheet.infer(proto, dims={"total": "past + 2 * N", "N": "k + 1", "a b": np.int64(3)})
    assert (shape(result, "y"), shape(result, "z")) == (["k + 1", "2*k + past + 2"], [3])
    assert shape(opsheet.infer(proto, inputs={"x": [1, "H", "H // 2"]}), "y") == [1, "H", "H//2"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"dims": {"totl": 1}}, "Did you mean `total`?"),
        ({"dims": {"N": -1}}, "is no size"),
        ({"dims": {"N": 1.5}}, "is no size"),
        ({"dims": {"N": "open('x')"}}, "is no size"),
        ({"dims": {"N": "N + 1"}}, "in terms of itself"),
        ({"inputs": {"z": [1]}}, "no input `z`"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(opsheet.OpsheetError, match=words.replace("?", r"\?")):
        opsheet.infer(model("(float[N, total] x) => (float[] y) { y = Relu(x) }"), **settings)


def test_an_initializer_that_is_an_input_is_taken_at_its_default_with_a_note():
    result = opsheet.infer(
        model("(float[N, 12] x, int64[2] target = {-1, 4}) => (float[] y) { y = Reshape(x, target) }")
    )
    assert (shape(result, "y"), codes(result)) == (["3*N", 4], [("note", "input-default")])


def test_a_stale_claim_loses_and_is_reported():
    result = opsheet.infer(model("(float[N, 4] x) => (float[N, 5] y) <float[1, 4] h> { h = Relu(x) y = Relu(h) }"))
    assert (shape(result, "y"), codes(result)) == (["N", 4], [("warning", "stale-claim")] * 2)


def test_a_claim_fills_a_gap_but_what_rests_on_it_is_no_error_and_no_constraint():
    result = opsheet.infer(
        model(
            """(float[N, 4] x, float[5, 3] w, float[M, 4] z) => (float[] y) <float[N, 4] h> {
        h = acme.Mystery(x)
        r = Relu(h)
        joined = Concat<axis = 1>(r, z)
        y = MatMul(r, w)
    }""",
            imports="acme",
        )
    )
    assert (shape(result, "r"), result.constraints) == (["N", 4], [])
    assert codes(result) == [("warning", "unknown-op"), ("warning", "unmet-condition")]


def test_a_claim_fills_sizes_that_were_lost_but_not_those_that_data_decides():
    result = opsheet.infer(
        model(
            """(float[N, 4] x, float[4, 3] w) => (float[N, 3] y, int64[2, 1] found) {
        h = acme.Mystery(x)
        y = Gemm(h, w)
        found = NonZero(x)
    }""",
            imports="acme",
        )
    )
    assert (shape(result, "y"), shape(result, "found")) == (["N", 3], [2, "size_0"])


def test_all_faults_are_reported_once_and_strict_raises():
    proto = model("""(float[N, 4] a, float[5, 3] b) => (float[] y, float[] z) {
        p = MatMul(a, b)
        y = Relu(p)
        q = Concat<axis = 7>(a, a)
        z = Add(q, y)
    }""")
    assert [(item.severity, item.node) for item in opsheet.infer(proto).diagnostics] == [("error", "p"), ("error", "q")]
    with pytest.raises(ValueError, match=r"MatMul: `a` is float32\[N, 4\], .*: the inner dims") as caught:
        opsheet.infer(proto, strict=True)
    assert len(caught.value.diagnostics) == 2


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ("s = Add(x, y) y = Relu(s)", "cycle", "Add `s` → Relu `y` → Add `s`"),
        ("y = Add(x, bias)", "undefined-tensor", "Add: nothing defines the input `bias`"),
        ("z = Relu(x)", "undefined-tensor", "output `y`"),
        ("y = Relu(x) y = Tanh(x)", "redefined-tensor", "defined twice"),
        ("y = acme.Scale(x)", "missing-import", "does not import the domain `acme`"),
        ("y = Concat<axis = 1.0>(x, x)", "bad-attribute", "`axis` is a float"),
        ("y = Add(x)", "missing-input", "input `y` is required"),
        ("i = Cast<to = 7>(x) y = Add(x, i)", "dtype-mismatch", "it must be float32, as `x` is"),
        ("i = Cast<to = 9>(x) y = Sqrt(i)", "dtype-mismatch", "must be one of float32"),
    ],
)
def test_an_invalid_model_gets_the_op_and_the_cause(body, code, words):
    errors = [
        d
        for d in opsheet.infer(model(f"(float[N] x) => (float[] y) {{ {body} }}")).diagnostics
        if d.severity == "error"
    ]
    assert [error.code for error in errors] == [code]
    assert words in errors[0].message


def test_nodes_out_of_order_are_sorted_with_a_note():
    result = opsheet.infer(
        model("""(float[N] x, bool c) => (float[] y) {
        y = If(c) <then_branch = t () => (float[] p) { p = Relu(b) }, else_branch = e () => (float[] q) { q = Neg(b) }>
        b = Concat<axis = 0>(a, a)
        a = Relu(x)
    }""")
    )
    assert (shape(result, "y"), codes(result)) == (["2*N"], [("note", "unsorted")])
    onnx.checker.check_model(result.to_model())


def test_fields_that_are_not_ours_survive():
    proto = model("(float[N] x) => (float[1] y) <float[N] h> { h = Relu(x) y = Relu(h) }")
    proto.graph.value_info[0].doc_string = "kept"
    proto.graph.output[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    proto.MergeFromString(b"\xf8\x07\x01")  # a field of a later ONNX
    annotated = opsheet.infer(proto).to_model()
    proto.graph.output[0].type.tensor_type.shape.dim[0].dim_param = "N"
    assert annotated.SerializeToString() == proto.SerializeToString()


def test_a_size_that_grows_past_the_cap_gets_a_fresh_name():
    steps = "".join(
        f"p{i} = Pad(x{i}, pads) r{i} = Resize(p{i}, , scales) x{i + 1} = Concat<axis = 0>(r{i}, x{i})\n"
        for i in range(30)
    )
    proto = model(
        f"(float[L] x0) => (float[] x30) <int64[2] pads = {{1, 0}}, float[1] scales = {{0.75}}> {{ {steps} }}"
    )
    result = opsheet.infer(proto)
    assert max(len(shape(result, f"x{i}")[0]) for i in range(31)) <= 600
    assert "size_" in shape(result, "x30")[0]


@pytest.mark.parametrize(
    ("body", "constants", "size"),
    [
        ("d = Sub(n, five) h = Div(d, two) size = Add(h, five)", "int64[1] five = {5}, int64[1] two = {2}", None),
        (
            "f = Cast<to = 1>(n) h = Div(f, two) c = Ceil(h) size = Cast<to = 7>(c)",
            "float[1] two = {2.0}",
            "(L + 1)//2",
        ),
        ("m = Mul(n, neg) e = Equal(m, neg) size = Where(e, n, n)", "int64[1] neg = {-1}", "L"),
        ("r = Mod(n, k) d = Sub(k, r) p = Mod(d, k) size = Add(n, p)", "int64[1] k = {7}", "7*((L + 6)//7)"),
    ],
)
def test_computed_sizes_agree_with_onnx_runtime(body, constants, size):
    proto = model(f"(float[L] x) => (float[] y) <{constants}> {{ n = Shape(x) {body} y = ConstantOfShape(size) }}")
    (found,), runner = shape(opsheet.infer(proto), "y"), session(proto)
    assert size in (None, found)
    for length in range(16):
        assert value_of(found, {"L": length}) == len(runner.run(None, feeds(proto, {"L": length}))[0])


def test_pads_that_pass_through_a_reshuffle():
    result = opsheet.infer(
        model("""(float[1, H, W] x) => (float[] y)
        <int64[2] pairs = {-1, 2}, int64[1] last = {-1}, int64[1] lowest = {-9223372036854775807},
         int64[1] zero = {0}, int64[1] five = {5}> {
        h = Shape<start = 1, end = 2>(x)
        zeros = ConstantOfShape<value = int64[1] {0}>(five)
        joined = Concat<axis = 0>(h, zeros)
        table = Reshape(joined, pairs)
        flipped = Slice(table, last, lowest, zero, last)
        turned = Transpose(flipped)
        pads = Reshape(turned, last)
        y = Pad(x, pads)
    }""")
    )
    assert shape(result, "y") == [1, "H", "H + W"]


@pytest.mark.parametrize(
    ("call", "source"), [("Swish(x)", "its function body"), ("Transpose(x)", "onnx's own inference")]
)
@pytest.mark.above_floors
def test_a_version_newer_than_the_sheets_falls_back_on_onnx(monkeypatch, call, source):
    monkeypatch.setitem(onnx_defs.COVERED_OPSETS, "ai.onnx", 20)
    result = opsheet.infer(model(f"(float[N, N] x) => (float[] y) {{ y = {call} }}", opset=25))
    assert (shape(result, "y"), set(codes(result))) == (["N", "N"], {("note", "no-sheet")})
    assert source in result.diagnostics[0].message


def test_a_dilated_same_average_pool_warns_that_onnx_runtime_differs():
    pool = 'AveragePool<kernel_shape = [3], strides = [2], dilations = [2], auto_pad = "SAME_UPPER">'
    proto = model(f"(float[1, 1, 6] x) => (float[] y) {{ y = {pool}(x) }}", opset=22)
    result = opsheet.infer(proto)
    assert (shape(result, "y"), codes(result)) == ([1, 1, 3], [("warning", "sheet-warning")])
    assert session(proto).run(None, feeds(proto, {}))[0].shape == (1, 1, 2), "ONNX Runtime is mended: drop the warning"


def test_a_node_may_have_thousands_of_inputs_and_outputs():
    parts = ", ".join(f"p{index}" for index in range(2000))
    body = f"{parts} = Split<num_outputs = 2000>(x) y = Concat<axis = 1>({parts})"
    text = f"(float[2000, N] x) => (float[] y) {{ {body} }}"
    result = opsheet.infer(model(text))
    assert (shape(result, "y"), result.diagnostics) == ([1, "2000*N"], [])


def test_of_many_limits_on_one_size_only_the_tightest_is_reported():
    body = " ".join(f"x{i + 1} = Conv(x{i}, w)" for i in range(100))
    result = opsheet.infer(model(f"(float[1, 1, L] x0, float[1, 1, 3] w) => (float[] x100) {{ {body} }}"))
    assert texts(result.constraints) == ["L >= 201"]


def test_nothing_is_assumed_of_a_size_that_was_lost():
    text = "(float[N, 4] x, float[4, 3] w) => (float[] y) { h = acme.Mystery(x) g = Gemm(h, w) y = Squeeze(g) }"
    result = opsheet.infer(model(text, imports="acme"))
    assert (shape(result, "g"), shape(result, "y"), result.assumptions) == (["unknown_0", 3], None, [])


def test_a_long_name_is_annotated():
    name = "h" * 300
    annotated = opsheet.infer(model(f"(float[N] x) => (float[] y) {{ {name} = Relu(x) y = Relu({name}) }}")).to_model()
    assert list(annotated.graph.value_info) == [onnx.helper.make_tensor_value_info(name, 1, ["N"])]
