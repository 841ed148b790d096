"""What the library takes and gives, beyond shapes."""

import copy
import os
import pickle
import shutil
import subprocess
import sys
from types import MappingProxyType

import numpy as np
import onnx
import onnx_ir
import pytest
import sympy
from support import ROOT, run_json, write

import opsheet

EXAMPLE, OPS = ROOT / "examples" / "model.onnxtxt", ROOT / "examples" / "ops"
TOTAL = {"op": "Total", "domain": "acme", "inputs": {"x": "T[*s, n]"}, "outputs": {"y": "T[*s]"}}
N, M = sympy.symbols("n m")


def model(inputs, nodes):
    return onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["": 18, "acme": 1]> g ({inputs}) => () {{ {nodes} }}'
    )


@pytest.fixture(scope="module")
def result():
    nodes = """
        s = Shape(x)  found = NonZero(x)  count = Shape<start=1>(found)
        zero = Constant<value_ints=[0]>()  nine = Constant<value_ints=[9]>()  two = Constant<value_ints=[2]>()
        half = Constant<value_floats=[0.5]>()  is_zero = Equal(zero, zero)  is_nine = Equal(s, nine)
        word = Constant<value_string="a">()  mixed = Concat<axis=0>(nine, data)
        head = Slice(x, zero, nine, zero, two)  sum = Add(head, few)  pieces = SplitToSequence(x)
        table = Constant<value=float[4] {1, 2, 3, 4}>()  length = Shape(short)  rows = Slice(table, zero, length)
        same = Concat<axis=0>(rows, short)  lost = acme.Nothing(x)
    """
    return opsheet.infer(model("float[n, m] x, int64[1] data, float[1, m] few, float[k] short", nodes))


def test_values_are_plain(result):
    values = {name: result[name].value for name in ("s", "half", "is_zero", "word", "mixed", "is_nine", "x", "pieces")}
    assert values == {
        **{"s": (N, M), "half": (0.5,), "is_zero": (True,), "word": ("a",), "mixed": (9, None)},
        **{"is_nine": None, "x": None, "pieces": None},
    }
    assert [type(values[name][0]) for name in ("half", "is_zero")] == [float, bool]
    assert result["count"].value == result["found"].shape[1:]


def test_bounds(result):
    found = result["found"].shape[1]
    assert result.bounds(found) == result.bounds(found.name) == (0, N * M)
    assert result.bounds("n") == (0, None)
    assert result.bounds(result["rows"].shape[0]).high == 4
    assert result.bounds(7) == (7, 7)
    assert opsheet.infer(EXAMPLE, opsheet.load(OPS), dims={"batch": 3}).bounds("batch") == (3, 3)


@pytest.mark.parametrize(
    ("size", "said"), [("mm", "Did you mean `m`|no size `mm`"), (N / 2, "is no dim"), (None, "no dim")]
)
def test_what_is_no_size_is_refused(result, size, said):
    with pytest.raises(opsheet.OpsheetError, match=said):
        result.bounds(size)


def test_why_and_text_are_the_commands(capsys):
    result = opsheet.infer(EXAMPLE, opsheet.load(OPS))
    _, report = run_json(capsys, "infer", EXAMPLE, "--ops", OPS, "--why", "tokens")
    assert [{key: getattr(step, key) for key in report["why"][0]} for step in result.why("tokens")] == report["why"]
    for name, described in report["tensors"].items():
        assert list(map(result.text, result[name].shape)) == list(map(str, described["shape"]))


FORMULAS = [
    "(n + 1) // 2",
    "n % m",
    "7 - n % m",
    "n * (n % m) ** 2",
    "min(n, m, 5)",
    "max(n // m, 2) ** 2",
    "-(n // m) + n",
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_dim_computes_as_its_text_does(formula):
    result = opsheet.infer(model("float[n, m, k] x", "y = Relu(x)"), dims={"k": formula})
    dim, points = result["y"].shape[2], [(n, m) for n in range(1, 9) for m in range(1, 7)]
    expected = [eval(formula, {"n": n, "m": m}) for n, m in points]
    assert [dim.subs({N: n, M: m}) for n, m in points] == expected
    for modules in ("math", "numpy", None):
        assert [sympy.lambdify([N, M], dim, modules)(n, m) for n, m in points] == expected
    assert sympy.lambdify([N, M], dim)(*np.array(points).T).tolist() == expected

    nested = dim.subs(N, (N + 1) * (M + 2))
    expected = [eval(formula, {"n": (n + 1) * (m + 2), "m": m}) for n, m in points]
    for text in (result.text(nested), str(nested)):
        assert [eval(text, {"n": n, "m": m}) for n, m in points] == expected
    assert "n/3" in str(dim.subs(N, N / 3))


def test_latex():
    result = opsheet.infer(model("float[n, m, a, b] x", ""), dims={"a": "(n // 2) ** 2", "b": "min(n, (n + 1) % m)"})
    square, least = map(sympy.latex, result["x"].shape[2:])
    assert square == r"\left\lfloor\frac{n}{2}\right\rfloor^{2}"
    assert least == r"\min\left(\left(\left(n + 1\right) \bmod m\right), n\right)"


@pytest.mark.parametrize(
    "sheets",
    [
        [TOTAL],
        [MappingProxyType({**TOTAL, "doc": "é 🙂\n: #", "since": np.int64(1)})],
        [str(TOTAL)],
        ["\n  op: Total\n  domain: acme\n  inputs:\n    x: T[*s, n]\n  outputs:\n    y: T[*s]\n  "],
        [[{**TOTAL, "use": ["mine"], "outputs": {"y": "T[*same(s)]"}}, "library: mine\nfunctions: {same(s): s}"], OPS],
    ],
)
def test_sheets_need_no_file(sheets):
    assert opsheet.infer(model("float[n, 3] x", "y = acme.Total(x)"), opsheet.load(*sheets))["y"].shape == (N,)


@pytest.mark.parametrize(
    ("sheet", "code", "place"),
    [
        ("op: A\ndomain: a\ninputs: {x: T}\noutputs: {y: 'T[k]'}", "unknown-name", "<text 2>:4:17"),
        ({**TOTAL, "op": "B", "atributes": {}}, "unknown-key", "<mapping 2>:10:3"),
        (TOTAL, "duplicate", "<mapping 2>:2:3"),
        ({**TOTAL, "doc": object()}, "bad-argument", "<mapping 2>"),
        (3, "bad-argument", "None"),
    ],
)
def test_a_fault_names_its_argument(sheet, code, place):
    with pytest.raises(opsheet.OpsheetError) as raised:
        opsheet.load(TOTAL, sheet)
    (found,) = pickle.loads(pickle.dumps(raised.value)).diagnostics
    assert (found.code, str(found.place), found.message) == (code, place, raised.value.diagnostics[0].message)


def test_an_ir_model_is_as_its_proto():
    proto, registry = onnx.parser.parse_model(EXAMPLE.read_text()), opsheet.load(OPS)
    given = onnx_ir.from_proto(proto)
    before, again = str(given), onnx_ir.to_proto(given)
    assert opsheet.infer(given, registry) == opsheet.infer(proto, registry)
    assert (
        opsheet.check(given, registry, ["ort/cpu"]).placement == opsheet.check(proto, registry, ["ort/cpu"]).placement
    )
    for rewrite in (opsheet.fold, opsheet.lower):
        assert onnx.printer.to_text(rewrite(given, registry)) == onnx.printer.to_text(rewrite(again, registry))
    assert str(given) == before


def test_an_ir_models_small_external_constants_are_read(tmp_path):
    proto = model("float[n, 6] x", "y = Reshape(x, to)")
    proto.graph.initializer.append(onnx.numpy_helper.from_array(np.array([-1, 3]), "to"))
    onnx.save(proto, tmp_path / "m.onnx", save_as_external_data=True, location="data", size_threshold=0)
    assert opsheet.infer(onnx_ir.load(tmp_path / "m.onnx"))["y"].shape == (2 * N, 3)
    (tmp_path / "data").unlink()
    assert opsheet.infer(onnx_ir.load(tmp_path / "m.onnx"))["y"].shape != (2 * N, 3)


def summary(result):
    steps = [result.why(name) for name in result]
    bounds = [result.bounds(size) for value in result.values() for size in value.shape or ()]
    return dict(result), result.constraints, result.assumptions, result.diagnostics, steps, bounds, result.to_model()


@pytest.mark.parametrize("again", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_copies_say_the_same(result, again):
    assert summary(again(again(result))) == summary(result)
    with pytest.raises(KeyError):
        again(result)["nothing"]
    registry = opsheet.load(OPS)
    assert summary(opsheet.infer(EXAMPLE, again(again(registry)))) == summary(opsheet.infer(EXAMPLE, registry))


def test_another_process_needs_no_files(result, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "gone")
    write(tmp_path / "gone" / "more" / "a.yaml", str(TOTAL))
    write(tmp_path / "gone" / "more" / "broken.yaml", "op: [")
    monkeypatch.setenv("OPSHEET_PATH", str(tmp_path / "gone" / "more"))
    registry = opsheet.load(tmp_path / "gone" / "ops")
    example = opsheet.infer(tmp_path / "gone" / "model.onnxtxt", registry, dims={"batch": "2*b"})
    monkeypatch.delenv("OPSHEET_PATH")
    shutil.rmtree(tmp_path / "gone")
    total = model("float[n, 3] x", "y = acme.Total(x)")
    code = """
import pickle, sys, opsheet
registry, model, *results = pickle.load(sys.stdin.buffer)
results.append(opsheet.infer(model, registry))
pickle.dump([(each, each.to_model()) for each in results], sys.stdout.buffer)
"""
    sent, environment = pickle.dumps((registry, total, example, result)), {**os.environ, "PYTHONHASHSEED": "7"}
    done = subprocess.run([sys.executable, "-c", code], input=sent, stdout=subprocess.PIPE, env=environment, check=True)
    for (back, written), ours in zip(
        pickle.loads(done.stdout), [example, result, opsheet.infer(total, registry)], strict=True
    ):
        assert summary(back) == summary(ours)
        assert written == ours.to_model()
