"""What a table can ask of a node, and the advice that follows."""

import numpy as np
import onnx
import pytest
from support import model, registry

import opsheet


def check(tmp_path, table, graph, **options):
    proto = model(graph, opset=18) if isinstance(graph, str) else graph
    return opsheet.check(proto, registry(tmp_path, f"core: npu\n{table}"), ["npu"], **options)


def fits(report):
    return set(report.placement.values()) == {"npu"}


MATMUL = """(int8[4, 8] a, int8[8, 8] b) => (y) <float s = {0.1}, int8 z = {3}, %s out = {0}> {
    fa = DequantizeLinear(a, s, z) fb = DequantizeLinear(b, s) m = MatMul(fa, fb) y = QuantizeLinear(m, s, out) }"""


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("A.dtype == int8 and Y.dtype == uint8", True),
        ("A.dtype == float32", False),
        ("T == int8", True),
        ("zero_points(A) == [3] and zero_points(B) == [0]", True),
        ("scales(A) == scales(Y) and quant_axis(A) is None", True),
        ("all([is_quantised(t) for t in ins + outs])", True),
        ("is_graph_input(A) and is_graph_output(Y)", True),
        ("is_constant(B)", False),
    ],
)
def test_a_condition_sees_the_quantised_tensors(tmp_path, condition, holds):
    table = f"ops: {{MatMul: {{T: {{quant: per_tensor}}, require: ['{condition}']}}}}"
    report = check(tmp_path, table, MATMUL % "uint8")
    assert (fits(report), [item.code for item in report.diagnostics if item.code != "refused"]) == (holds, [])


def test_a_condition_in_a_sheet_sees_them_too(tmp_path):
    sheet = """op: Twice\ndomain: acme\ninputs: {x: "T[n]"}\noutputs: {y: "T[n]"}
cores: {npu: {T: {quant: per_tensor}, require: ["T == uint8 and x.dtype == uint8 and zero_points(x) == [0]"]}}"""
    text = (
        "(%s[2] q) => (y) <float s = {0.1}> { x = DequantizeLinear(q, s) t = acme.Twice(x) y = QuantizeLinear(t, s) }"
    )
    for dtype, core in (("uint8", "npu"), ("int8", None)):
        report = opsheet.check(model(text % dtype, imports="acme"), registry(tmp_path, sheet), ["npu"])
        assert report.placement["t"] == core


@pytest.mark.parametrize("last", [0, 1])
def test_the_zero_points_of_many_channels_are_read(tmp_path, last):
    proto = model("(int8[2, 600] x) => (y) { y = DequantizeLinear<axis = -1>(x, s, z) }")
    arrays = {"s": np.ones(600, np.float32), "z": np.array([0] * 599 + [last], np.int8)}
    proto.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in arrays.items())
    table = "ops: {DequantizeLinear: {require: ['max(zero_points(x)) == 0', 'quant_axis(x) == 1']}}"
    report = check(tmp_path, table, proto)
    assert (fits(report), len(report.diagnostics)) == (not last, last)


@pytest.mark.parametrize(
    ("shape", "constraints"), [("N, 2, 3, 4, 5, 6", None), ("N, 2, 3, 4, 5", ["N == 1"]), ("N, M, 1, 2, 3", [])]
)
def test_a_filter_on_symbolic_sizes_is_decided_by_cases(tmp_path, shape, constraints):
    table = "ops: {Relu: {require: ['len([d for d in X.shape if d != 1]) <= 4']}}"
    report = check(tmp_path, table, f"(float[{shape}] x) => (y) {{ y = Relu(x) }}")
    assert fits(report) == (constraints is not None)
    assert list(map(str, report.constraints)) == (constraints or [])
    assert "undecided-condition" not in [item.code for item in report.diagnostics]


def test_a_condition_that_stays_undecided_is_reported_once(tmp_path):
    text = "(float[2] x, float low) => (y) { a = Clip(x, low) y = Clip(a, low) }"
    report = check(tmp_path, "ops: {Clip: {require: ['min.value[0] == 0']}}", text)
    (warning,) = report.diagnostics
    assert fits(report)
    assert (warning.code, warning.node, warning.values["nodes"]) == ("undecided-condition", "a", 2)


@pytest.mark.parametrize(("shape", "holds"), [("2, 2", True), ("1, 1, 1, 1, 2", False), ("2, 65", False)])
def test_a_limit_adds_to_inherited_rows(tmp_path, shape, holds):
    table = "extends: base\nlimits: {'Relu, Abs': {require: ['ins[0].shape[-1] <= 64']}}\n---\n"
    table += "core: base\nops: {'Relu, Abs': {require: [X.rank <= 4]}}"
    assert fits(check(tmp_path, table, f"(float[{shape}] x) => (y) {{ y = Relu(x) }}")) == holds


@pytest.mark.parametrize(("other", "holds"), [("Abs(x)", True), ("Flatten(x)", False)])
def test_a_branch_stands_for_its_outputs(tmp_path, other, holds):
    same_ranks = "all([a.rank == b.rank for a, b in zip(then_branch, else_branch)])"
    table = f"ops: {{'Abs, Flatten': {{}}, If: {{require: ['{same_ranks}']}}}}"
    text = f"""(bool c, float[2, 2, 2] x) => (y) {{
        y = If(c) <then_branch = t () => (p) {{ p = Abs(x) }}, else_branch = e () => (q) {{ q = {other} }}> }}"""
    assert fits(check(tmp_path, table, text)) == holds


def test_fixed_sizes_are_one_cause(tmp_path):
    table, text = "fixed_sizes: true\nops: {'Relu, Abs': {}}", "(float[N, 3] x) => (y) { r = Relu(x) y = Abs(r) }"
    (cause,) = check(tmp_path, table, text).causes
    assert (cause.nodes, "--dim N=" in cause.diagnostic.help) == (("r", "y"), True)
    assert fits(check(tmp_path, table, text, dims={"N": 2}))


def test_an_opset_past_the_source_is_undecided(tmp_path):
    report = check(tmp_path, "complete: true\nopsets: {ai.onnx: 17}\nops: {}", "(float[2] x) => (y) { y = Relu(x) }")
    assert [item.code for item in report.diagnostics] == ["undecided"]


@pytest.mark.parametrize(
    ("ops", "graph", "advice"),
    [
        ("DequantizeLinear: {x: int8}", "(int32[2] x, float s) => (y) { y = DequantizeLinear(x, s) }", None),
        ("Div: {T: float64}", "(int32[2] x) => (y) { y = Div(x, x) }", None),
        ("Abs: {T: int32}", "(float[2] x) => (y) { y = Abs(x) }", None),
        ("Abs: {T: int8}", "(int32[2] x) => (y) { y = Abs(x) }", None),
        ("Abs: {T: int32}", "(int64[2] x) => (y) { y = Abs(x) }", "to int32 to reach npu, if all values fit it."),
        ("Abs: {T: int32, require: ['X.dtype != int32']}", "(int8[2] x) => (y) { y = Abs(x) }", None),
        ("Clip: {min: null}", "(float[2] x, float low) => (y) { y = Clip(x, low) }", None),
        ("Abs: {}, Add: {B: {static: true}}", "(float[2] x) => (y) { a = Abs(x) y = Add(x, a) }", None),
        ("Add: {B: {static: true}}", "(float[2] x, float[2] w) => (y) { y = Add(x, w) }", "store it as an initializer"),
    ],
)
def test_advice_keeps_the_model_right(tmp_path, ops, graph, advice):
    (refusal,) = check(tmp_path, f"ops: {{{ops}}}", graph).diagnostics
    assert refusal.code == "refused"
    assert advice in refusal.help if advice else not refusal.help
