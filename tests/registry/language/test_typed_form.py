"""The checked form of a sheet, and what one evaluator makes of formulas that walkers of their own might read apart."""

import numpy as np
import pytest
from bodies import run
from support import codes, model, registry, shape, texts

import opsheet
from opsheet.registry.language import ir, kinds
from opsheet.registry.language.builtins import BUILTINS
from opsheet.registry.language.namespaces import open_formula
from opsheet.registry.language.scope import Scope
from opsheet.registry.symbolic.facts import Facts
from opsheet.registry.symbolic.unknown import UNKNOWN

HEAD = "op: F\ndomain: acme\n"


def infer(folder, sheet, inputs="float[N] x", node="y = acme.F(x)", **options):
    proto = model(f"({inputs}) => (float[] y) {{ {node} }}", imports="acme")
    proto.graph.output[0].ClearField("type")
    return opsheet.infer(proto, registry(folder, HEAD + sheet), **options)


def value(text):
    return open_formula(text)(Scope(Facts()))


def test_names_are_resolved_and_patterns_are_plans(tmp_path):
    text = "inputs: {x: 'T[N, *rest, 2 * k]'}\nlet: {half: N // 2}\noutputs: {y: 'T[max(half, 1), *rest]'}"
    (sheet,) = registry(tmp_path, HEAD + text).user_sheets()
    size, rest = (item.formula.tree for item in sheet.outputs[0].pattern.form.items)
    assert (size.builtin, size.kind, rest.kind) == (BUILTINS["max"], kinds.INT, kinds.INTS)
    assert [type(node) for node in ir.walk(size)] == [ir.BuiltinCall, ir.LetName, ir.Constant]
    assert size.arguments[0].definition is sheet.lets["half"].tree
    plan = sheet.inputs[0].pattern.form.plan
    assert (plan.least_rank, plan.is_rank_fixed, plan.layout.positions) == (2, False, (0, slice(1, -1), -1))
    assert [[step.name for step in steps] for steps in (plan.reads, plan.solutions)] == [["N", "rest"], ["k"]]
    assert [condition.formula.text for condition in plan.conditions] == ["2 * k"]


@pytest.mark.parametrize(
    "written",
    [
        "|\n    2 * n  # both halves\n    + 1",
        ">\n    2 * n  # both halves, é\n    + 1",
        ">-\n    2 * n  # it's # twice\n    + len('#')  # and one",
        '"2 * n  # both halves\n    + 1"',
        "|\r\n    # the size\r\n    2 * n\r\n    + 1\r",
    ],
)
def test_a_comment_ends_with_its_line(tmp_path, written):
    sheet = f"inputs: {{x: 'T[n]'}}\nlet:\n  out: {written}\noutputs: {{y: 'T[out]'}}"
    assert shape(infer(tmp_path, sheet, "float[5] x"), "y") == [11]


@pytest.mark.parametrize(
    ("more", "constraints"),
    [
        ("outputs: {y: 'T[*s]'}", ["N == 1 or N == 4"]),
        ("require: [{check: len(s) <= 4, severity: warning}]\noutputs: {y: 'T[*s]'}", ["N == 1 or N == 4"]),
        ("require: [{check: r <= 4, severity: warning}]\noutputs: {y: 'T[r]'}", ["N == 1 or N == 4"]),
        ("outputs: {y: 'T[r if a[0] > 9 else 1, r]'}", ["N == 1 or N == 4"]),
        ("outputs: {y: 'T[r if a[0] > 9 else 1]'}", []),
    ],
)
def test_a_let_requires_its_conditions_once_it_is_read_without_a_guard(tmp_path, more, constraints):
    sheet = "inputs: {x: 'T[*a]', w: 'T[*b]'}\nlet: {s: 'broadcast(a, b)', r: len(s)}\n" + more
    assert texts(infer(tmp_path, sheet, "float[N] x, float[4] w", "y = acme.F(x, w)").constraints) == constraints


def test_a_fresh_size_is_one_name_in_and_after_a_list_and_keeps_its_bound_past_a_guard(tmp_path):
    sheet = """inputs: {x: 'T[n]'}
let: {k: fresh(max=n)}
require: [{check: k >= 0, severity: warning}]
outputs: {ys: {type: 'T[k]', variadic: true}, z: 'T[min(k, n)]'}"""
    result = infer(tmp_path, sheet, node="p, q, y = acme.F(x)")
    assert [shape(result, name) for name in "pqy"] == [["size_0"]] * 3


def test_a_let_sees_the_whole_list_where_a_tensor_sees_its_item(tmp_path):
    sheet = """inputs: {xs: {type: 'T[n]', variadic: [n]}}
let: {total: sum(n)}
outputs: {ys: {type: 'T[n, total]', variadic: [n]}}"""
    result = infer(tmp_path, sheet, "float[2] x, float[3] w", "p, y = acme.F(x, w)")
    assert (shape(result, "p"), shape(result, "y")) == ([2, 5], [3, 5])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("floor((5 / 2) ** 2)", 6),
        ("ceil((2 / 3) ** -2)", 3),
        ("floor(7 / 2 % 2 * 10)", 15),
        ("[round(x / 2) for x in [-3, -1, 1, 3, 5]] + [round(2.5), round(-0.6)]", [-2, 0, 0, 2, 2, 2, -1]),
        ("[int(-7 / 2), int(2.9), int('12'), int(True)]", [-3, 2, 12, 1]),
        ("[bits(float16), bits(int4), bits(bool), bits(float8e4m3fn), bits(7)]", [16, 4, 8, 8, 64]),
        ("{1: 5, 2: 1 // 0}[1]", 5),
        ("{1: 5, 2: 5}[unknown]", 5),
        ("{1: 5, 2: 6}[unknown]", UNKNOWN),
        ("2 in {1: 5, 2: 6}", True),
        ("0.0 if unknown else -0.0", UNKNOWN),
        ("[0.0, -0.0][unknown]", UNKNOWN),
        ("1 if unknown else 1.0", UNKNOWN),
        ("[1 / abs(0.0) > 0, 1 / abs(-0.0) > 0]", [True, True]),
    ],
)
def test_values(text, expected):
    assert value(text) == expected


@pytest.mark.host
def test_promote_is_torchs_rule():
    import torch

    names = "bool uint8 int8 int16 int32 int64 uint16 uint32 uint64 float16 bfloat16 float32 float64 complex64"
    for a in [*names.split(), "complex128", "float8e5m2"]:
        for b in names.split():
            try:
                pair = (getattr(torch, name.replace("8e", "8_e")) for name in (a, b))
                expected = str(torch.promote_types(*pair)).removeprefix("torch.")
            except RuntimeError:
                with pytest.raises(opsheet.OpsheetError, match="no common dtype"):
                    value(f"promote({a}, {b})")
            else:
                assert value(f"promote({a}, {b})") == expected, (a, b)


def test_a_let_may_be_a_yaml_list_of_numbers_and_a_dtype_has_its_vendors_spelling(tmp_path):
    sheet = "inputs: {x: T}\nlet: {sizes: [2, 3], Y: '{1: FLOAT8_E5M2, 2: fp16}[2]'}\noutputs: {y: 'Y[*sizes]'}"
    result = infer(tmp_path, sheet)
    assert (result["y"].dtype, shape(result, "y")) == ("float16", [2, 3])


def test_the_two_zeros_are_two_constants():
    proto = model("""() => (float[] y) <float[1] p = {0.0}, float[1] n = {-0.0}, float[1] one = {1}> {
        up = Div(one, p)  y = Div(one, n) }""")
    result = opsheet.infer(proto)
    assert (result["up"].value, result["y"].value) == ((np.inf,), (-np.inf,))


@pytest.mark.parametrize("size", ["n or 1", "floor(max(n * 0.5, 1.0))", "n - 1 if n > 2 else 1"])
def test_a_size_lowers_as_it_infers(tmp_path, size):
    loaded = registry(tmp_path, f"{HEAD}inputs: {{x: 'T[n]'}}\noutputs: {{y: T}}\nbody: {{y: 'Expand(1.0, [{size}])'}}")
    lowered = opsheet.lower(model("(float[N] x) => (float[?] y) { y = acme.F(x) }", imports="acme"), loaded)
    for n in (0, 1, 5):
        assert len(run(lowered, x=np.ones(n, np.float32))[0]) == eval(size, {"n": n, "floor": int})


def test_a_float_that_only_the_model_can_compute_decides_no_branch(tmp_path):
    body = "body: {y: 'x if n ** 0.5 == 3 else -x'}"
    loaded = registry(tmp_path, f"{HEAD}inputs: {{x: 'T[n]'}}\noutputs: {{y: 'T[n]'}}\n{body}")
    with pytest.raises(opsheet.OpsheetError, match="not known until the model runs"):
        opsheet.lower(model("(float[N] x) => (float[?] y) { y = acme.F(x) }", imports="acme"), loaded)


def test_a_typed_size_is_a_formula(tmp_path):
    sheet = "inputs: {x: 'T[n]'}\noutputs: {y: 'T[n]'}"
    assert shape(infer(tmp_path, sheet, dims={"N": "32 * ceil(H / 32)"}), "y") == ["32*((H + 31)//32)"]
    for text in ("H / 2", "fresh()", "H > 2", "[H]", "H # 2"):
        with pytest.raises(opsheet.OpsheetError, match="which is no size"):
            infer(tmp_path, sheet, dims={"N": text})


def test_an_error_names_the_models_tensors_first():
    proto = model("""(float16[B, 8] x, float16[B, 8] y) => (float16[?, ?] out) <float eps = {0.001}> {
        spread = Mul(x, y)  out = Add(spread, eps) }""")
    (error,) = opsheet.infer(proto).diagnostics
    assert error.cause.startswith("Add: `eps` is float32[]") and error.cause.endswith("float16, as `spread` is")
    assert error.help == "The sheet has names of its own: `eps` is its `y`, `spread` is its `x`."
    assert error.values == {"tensors": ("eps", "spread"), "types": ("float32[]", "float16[B, 8]")}
    assert error.message == f"{error.cause}\n{error.help}"


def test_a_warning_on_equal_nodes_counts_them(tmp_path):
    sheet = "inputs: {x: 'T[n]'}\nrequire: [{check: n < 4, severity: warning}]\noutputs: {y: 'T[n]'}"
    (warning,) = infer(tmp_path, sheet, "float[5] x", "p = acme.F(x)  q = acme.F(p)  y = acme.F(q)").diagnostics
    assert (warning.cause, warning.values["nodes"]) == ("F: `n < 4` does not hold: n = 5 (3 nodes)", 3)


def test_a_domain_may_hold_a_colon(tmp_path):
    proto = model("(float[N] x) => (float[?] y) { y = F(x) }", imports="urn:acme:ops")
    proto.graph.node[0].domain = "urn:acme:ops"
    sheet = "op: F\ndomain: other\ninputs: {x: 'T[n]'}\noutputs: {y: 'T[n + 1]'}\n"
    result = opsheet.infer(proto, registry(tmp_path, sheet))
    assert (codes(result), result.diagnostics[0].op) == ([("warning", "unknown-op")], "F")
    assert 'aliases: ["urn:acme:ops:F"]' in result.diagnostics[0].help
    assert shape(opsheet.infer(proto, registry(tmp_path, sheet + 'aliases: ["urn:acme:ops:F"]')), "y") == ["N + 1"]
