"""The body language. Each body is lowered, checked by onnx, run in ONNX Runtime and compared with numpy."""

import json

import numpy as np
import onnx
import pytest
from bodies import blocks, floats, model, run, same, sheets

import opsheet
from opsheet.cli import main

X = floats(3, 4)
SHEET = """
op: Op
domain: acme
inputs: {{x: "T[m, n]", bias: "T[n] | None"}}
attributes:
  alpha: {{type: float, default: 0.5}}
  flip: {{type: bool, default: false}}
  table: {{type: tensor, optional: true}}
let:
  half: n // 2
  scale: 1 / n ** 0.5
outputs: {{y: _}}
opset: {opset}
body: {body}
"""


def lowered(folder, body, opset=18, written=18, dtype="float", attributes="", shape="M, N"):
    lines = body if isinstance(body, dict) else {"y": body}
    registry = sheets(folder, SHEET.format(body=json.dumps(lines), opset=written))
    proto = model(f"g ({dtype}[{shape}] x) => (y) {{ y = acme.Op {attributes} (x) }}", opset)
    result = opsheet.lower(proto, registry)
    onnx.shape_inference.infer_shapes(result, check_type=True, strict_mode=True)
    context = onnx.checker.C.CheckerContext()
    context.ir_version, context.opset_imports = 10, {"": opset}
    for node in result.graph.node:
        onnx.checker.check_node(node, context)
    assert [(each.domain, each.version) for each in result.opset_import] == [("", opset)]
    return result


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


FORMS = [
    ("x", lambda x: x),
    ("1 - x * alpha / 4 + -x", lambda x: 1 - x / 8 - x),
    ("x ** 2 + 2 ** x", lambda x: x**2 + 2**x),
    ("x // 0.25 + x % 0.25", lambda x: x // 0.25 + x % 0.25),
    ("TopK(x, [1]) + (n if n > 5 else 5)", lambda x: x.max(-1, keepdims=True) + max(x.shape[1], 5)),
    ("x > 0", lambda x: x > 0),
    ("-0.5 <= x <= 0.5", lambda x: abs(x) <= 0.5),
    ("Where(Floor(x) != 0, x, 7)", lambda x: np.where(np.floor(x) != 0, x, 7)),
    ("Where(x == x, 1, 0)", lambda x: np.ones(x.shape, np.int64)),
    ("Clip(x, None, 0.25)", lambda x: np.minimum(x, 0.25)),
    ("x if bias is None else x + bias", lambda x: x),
    ("-x if flip or not alpha > 0 else x * 2", lambda x: x * 2),
    ("Reshape(x, [m, 2, half])", lambda x: x.reshape(len(x), 2, -1)),
    ("x * scale + m / n", lambda x: x / x.shape[1] ** 0.5 + x.shape[0] / x.shape[1]),
    ("x * (0.3 * n + 1)", lambda x: x * (0.3 * x.shape[1] + 1)),
    ("Where(n > 4 and m != 3, x, -x)", lambda x: x if x.shape[1] > 4 and len(x) != 3 else -x),
    (
        "[(m - n) // 3, (m - 2 * n) % m, min(m, n), max(m, 4), m * n]",
        lambda x: np.array([((m := len(x)) - (n := x.shape[1])) // 3, (m - 2 * n) % m, min(m, n), max(m, 4), m * n]),
    ),
    ("[[m, 1], [2, n]]", lambda x: np.array([[len(x), 1], [2, x.shape[1]]])),
    ("[ReduceMax(x, keepdims=0), 2]", lambda x: np.array([x.max(), 2], np.float32)),
    ("Sum(*[x * k for k in range(4) if k != 2])", lambda x: x * 4),
    ("Transpose(x, perm=reversed(range(x.rank)))", lambda x: x.T),
    ("ConstantOfShape([n], value=Cast([3], to=T))", lambda x: np.full(x.shape[1], 3, np.float32)),
    ("Cast(x * 9, to=int32) // -2", lambda x: (x * 9).astype(np.int32) // -2),
    ({"found": "NonZero(x > 0)", "y": "found.shape[1] + 1"}, lambda x: np.array((x > 0).sum() + 1)),
    ({"unused": "x + bias", "y": "x"}, lambda x: x),
    ({"a, b": "[x, x * 3]", "y": "b - a"}, lambda x: x * 2),
]


@pytest.mark.parametrize(("body", "expected"), FORMS, ids=[str(body) for body, _ in FORMS])
def test_forms_hold_for_every_size(tmp_path, body, expected):
    result = lowered(tmp_path, body)
    for x in (X, floats(2, 10)):
        same(run(result, x=x)[0], expected(x))


OPSETS = [
    (18, "ReduceMean(x, [-1], keepdims=0)", lambda x: x.mean(-1), [9, 11, 13, 17, 21]),
    (11, "ReduceSum(x, axes=[0])", lambda x: x.sum(0, keepdims=True), [9, 13, 23]),
    (18, "Unsqueeze(x, [-1, 0])", lambda x: x[None, ..., None], [9, 12]),
    (18, "Reshape(x, [n, m])", lambda x: x.reshape(4, 3), [9, 12, 25]),
    (18, "Clip(x, 0, 1)", lambda x: x.clip(0, 1), [9, 11]),
    (9, "Clip(x, min=0.0)", lambda x: x.clip(0), [18]),
    (18, "Slice(x, [1], [3], [1])", lambda x: x[:, 1:3], [9, 10]),
    (18, "Pad(x, [0, 1, 0, 0], 5)", lambda x: np.pad(x, [(0, 0), (1, 0)], constant_values=5), [9, 11]),
    (9, "Pad(x, pads=[0, 1, 0, 0], value=5)", lambda x: np.pad(x, [(0, 0), (1, 0)], constant_values=5), [18]),
    (18, "Softmax(x)", softmax, [9, 12]),
    (11, "Softmax(x)", softmax, [18]),
    (18, {"a, b": "Split(x, axis=1, num_outputs=2)", "y": "b"}, lambda x: x[:, 2:], [11, 13]),
    (11, {"a, b": "Split(x, axis=1)", "y": "b"}, lambda x: x[:, 2:], [13, 18]),
    (18, {"top, at": "TopK(x, [1])", "y": "top"}, lambda x: x.max(-1, keepdims=True), [9]),
    (9, {"top, at": "TopK(x, k=1)", "y": "top"}, lambda x: x.max(-1, keepdims=True), [18]),
    (18, "x >= 0", lambda x: x >= 0, [11]),
    (18, "CastLike(x > 0, x)", lambda x: (x > 0).astype(np.float32), [13]),
    (18, "Mish(x)", lambda x: x * np.tanh(np.log1p(np.exp(x))), [11, 17]),
    (20, "Gelu(x, approximate='tanh')", lambda x: x / 2 * (1 + np.tanh(0.79788456 * (x + 0.044715 * x**3))), [13, 18]),
    (
        18,
        "LayerNormalization(x, [2] * 4)",
        lambda x: 2 * (x - x.mean(1)[:, None]) / (x.var(1)[:, None] + 1e-5) ** 0.5,
        [13],
    ),
]


@pytest.mark.parametrize(("written", "body", "expected", "opsets"), OPSETS, ids=[f"{c[1]}@{c[0]}" for c in OPSETS])
def test_calls_are_rewritten_for_the_models_opset(tmp_path, written, body, expected, opsets):
    for opset in opsets:
        same(run(lowered(tmp_path, body, opset, written), x=X)[0], expected(X), 1e-4)


def test_ops_whose_modes_were_renamed(tmp_path):
    image = "Reshape(x, [1, 1, m, n])"
    for body, written, opset in [
        (f"GridSample({image}, [[[[0.1, 0.3]]]], mode='bicubic')", 18, 20),
        (f"GridSample({image}, [[[[0.1, 0.3]]]])", 20, 16),
        (f"RoiAlign({image}, [[0, 0, 2, 2]], [0])", 13, 16),
    ]:
        same(
            run(lowered(tmp_path, body, opset, written), x=X)[0], run(lowered(tmp_path, body, written, written), x=X)[0]
        )


@pytest.mark.parametrize(
    ("body", "opset", "code", "words"),
    [
        ("GatherND(x, [[0]])", 10, "cannot-lower", "GatherND of opset 18, and the model has opset 10, which does not"),
        ("Softmax(x, axis=0)", 12, "cannot-lower", "computes something else"),
        ("Reshape(x, [m, n], allowzero=1)", 13, "cannot-lower", "in which it has no `allowzero`"),
        ("Pad(x, [0, n, 0, 0])", 10, "cannot-lower", "`pads` is an attribute; here it is no constant"),
        ("Relu(Cast(x, to=int32))", 13, "cannot-lower", "its dtype must be one of"),
        ("x if n > 4 else -x", 18, "cannot-lower", "`n > 4` chooses what is built"),
        ("LeakyRelu(x, alpha=1 / n)", 18, "cannot-lower", "`alpha` of LeakyRelu must be a constant"),
        ("Sum(*[x for k in range(n)])", 18, "cannot-lower", "`range(n)` is not known"),
        ("[x, -x][n % 2]", 18, "cannot-lower", "needs a constant"),
        ("x * fresh()", 18, "cannot-lower", "a size that none of its tensors has"),
        ("Relu(x)", 6, "cannot-lower", "tensors don't broadcast"),
        ("x + node", 18, "formula-failed", "`node` is no tensor"),
        ("-[1]", 18, "formula-failed", "-[1] has no meaning"),
        ("x + bias", 18, "bad-body", "one side of `+` is absent"),
        ("Add(x, bias)", 18, "missing-input", "Add in the body"),
        ("x if x > 0 else -x", 18, "bad-body", "is a tensor, where a condition belongs"),
        ("Cast(x, to=int32) * 0.5", 18, "bad-body", "0.5 stands where a tensor of int32 belongs"),
        ("Cast(x, to=uint8) + 256", 18, "bad-body", "256 stands where a tensor of uint8 belongs"),
        ("x + Cast(x, to=int32)", 18, "dtype-mismatch", "Add in the body"),
        ("Relu(x, 1)", 18, "bad-body", "at most 1 inputs"),
        ("x + [[1], [2, 3]]", 18, "formula-failed", "rows differ in length"),
        ({"a, b": "[x]", "y": "a"}, 18, "formula-failed", "a list of 2"),
    ],
)
def test_refusals_give_the_cause_and_the_line(tmp_path, body, opset, code, words):
    with pytest.raises(opsheet.OpsheetError) as raised:
        lowered(tmp_path, body, opset)
    (found,) = raised.value.diagnostics
    assert (found.code, found.node, found.place.line) == (code, "y", 14)
    assert words in found.message


def test_fixed_sizes_choose_what_is_built(tmp_path):
    result = lowered(tmp_path, "Relu(x) if n > 4 else Reshape(x, [n, m])", shape="3, 4")
    assert [node.op_type for node in result.graph.node] == ["Constant", "Reshape"]


def test_numbers_take_the_dtype_beside_them(tmp_path):
    x = floats(3, 4, dtype=np.float64)
    same(run(lowered(tmp_path, "x * 0.1 + n / 3", dtype="double"), x=x)[0], x * 0.1 + 4 / 3, 1e-14)
    x = x.astype(np.float16)
    same(run(lowered(tmp_path, "x * scale + alpha", dtype="float16"), x=x)[0], x / 2 + 0.5, 1e-3)


def test_a_tensor_attribute_keeps_all_its_elements(tmp_path):
    table = f"<table = float[40] {{{', '.join(map(str, range(40)))}}}>"
    result = lowered(tmp_path, "Gather(table, [39]) * x", attributes=table)
    same(run(result, x=X)[0], X * 39)


def test_variadic_tensors_and_an_output_named_like_an_input(tmp_path):
    registry = sheets(
        tmp_path,
        """
        op: Deal
        domain: acme
        inputs: {total: "T[]", xs: {type: "T[n]", variadic: [n]}}
        outputs: {total: "T[]", ys: {type: T, variadic: []}}
        body:
          joined: Concat(*[x * total for x in reversed(xs)], axis=0)
          total: total + sum(n)
          ys: Split(joined, n)
        """,
    )
    proto = model("g (float t, float[A] a, float[B] b) => (s, p, q) { s, p, q = acme.Deal(t, a, b) }")
    assert [str(opsheet.infer(proto, registry)[name].shape) for name in "pq"] == ["(A,)", "(B,)"]
    found = run(opsheet.lower(proto, registry), t=np.array(2, "f"), a=np.array([1], "f"), b=np.array([2, 3], "f"))
    assert [each.tolist() for each in found] == [5, [4], [6, 2]]


def test_a_bare_output_has_the_shape_of_the_body(tmp_path):
    registry = sheets(tmp_path, "op: Mix\ndomain: acme\ninputs: {a: T, b: T}\noutputs: {y: T}\nbody: {y: Erf(a) + b}")

    def infer(inputs):
        return opsheet.infer(model(f"g ({inputs}) => (y) {{ y = acme.Mix(a, b) }}"), registry)

    assert str(infer("float[N, 1] a, float[5] b")["y"].shape) == "(N, 5)"
    assert [item.code for item in infer("float[4] a, float[5] b").diagnostics] == ["shape-mismatch"]
    strings = infer("string[4] a, string[4] b")  # a kernel may take what the body can't
    assert (strings["y"].shape, strings.diagnostics) == (None, [])


def validate(folder, text, capsys):
    (folder / "sheet.yaml").write_text(text)
    status = main(["validate", str(folder / "sheet.yaml"), "--format", "json"])
    found = [item for item in json.loads(capsys.readouterr().out)["diagnostics"] if item["severity"] == "error"]
    assert status == bool(found)
    return [f"{item['code']}: {item['message']}" for item in found]


def test_validate_runs_the_body(tmp_path, capsys):
    gated, outer = blocks("bodies.md", "yaml")
    assert validate(tmp_path, gated, capsys) == validate(tmp_path, outer, capsys) == []
    assert validate(tmp_path, gated.replace("[[0.5]]", "[[0.501]]"), capsys) == [
        "example-failed: this example fails: the body gives 0.5 at [0, 0], and the example expects 0.501"
    ]
    (wrong,) = validate(tmp_path, gated.replace("y: a *", "y: Transpose(x) *"), capsys)
    assert wrong.startswith("bad-body: the body gives float32[2, 1] for `y`, and `outputs` says float32[1, 1]")
    (wrong,) = validate(tmp_path, outer.replace("{y: T}", '{y: "T[m, n]"}').replace("* b", "> b"), capsys)
    assert wrong.startswith("bad-body: the body gives bool[M, 4]")
