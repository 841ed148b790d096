"""The keys of a core table beside `ops`: what they do in `check`, how they are inherited, and their slips."""

import pytest
from support import model, registry, run_json, write

import opsheet

BASE = "core: base\ncomplete: true\nops: {Relu: {require: [X.rank <= 4]}, Add: {}}\n"
AHEAD = "(float[2] x) => (y) <float[2] w = {1, 2}> { e = Erf(w) y = Add(x, e) }"


@pytest.mark.parametrize(
    ("own", "inherited", "core"),
    [("", "", "npu"), ("true", "", None), ("", "true", None), ("false", "true", "npu")],
)
def test_a_core_that_computes_data_needs_a_row_for_it(tmp_path, own, inherited, core):
    def key(value):
        return value and f"computes_data: {value}\n"

    tables = f"{BASE}{key(inherited)}---\ncore: npu\nextends: base\n{key(own)}"
    assert opsheet.check(model(AHEAD), registry(tmp_path, tables), "npu").placement == {"e": core, "y": "npu"}


def test_data_is_computed_by_any_core_that_takes_it(tmp_path):
    report = opsheet.check(model(AHEAD), registry(tmp_path, BASE + "computes_data: true"), ["base", "ort/cpu"])
    assert (report.placement, report.handovers) == ({"e": "base", "y": "base"}, 0)


def test_a_refusal_gives_the_values_of_names_but_not_of_dtypes(tmp_path):
    table = "core: npu\nops: {Relu: {require: ['T == int8 or X.dtype in integer']}}"
    (refusal,) = opsheet.check(model("(float[2] x) => (y) { y = Relu(x) }"), registry(tmp_path, table), "npu").causes
    assert refusal.diagnostic.cause.endswith("does not hold: T = float32, X = float32[2]")


@pytest.mark.parametrize(
    ("keys", "code", "words"),
    [
        ("limits: {Rellu: {T: int8}}", "unknown-op", "Relu"),
        ("limits: {Relu: {Z: int8}}", "unknown-name", "`Z` is no tensor or type variable"),
        ("limits: {Conv: {require: [gruop == 1]}}", "unknown-name", "`group`"),
        ("limits: {Erf: {T: string}}", "dead-row", "can never match"),
        ("ops: {'Relu, Erf': {X: float32}}", "unknown-name", "of Erf"),
        ("ops: {Relu: {opsets: [14, 6]}}", "dead-row", "from 14 down to 6"),
        ("fusions: {F: {match: Relu(x), rows: {z: int8}}}", "unknown-name", "of the fusion F"),
        ("fusions: {F: {match: Relu(x), rows: {require: [k > 1]}}}", "unknown-name", "`k`"),
        ("fusions: {F: {match: Rellu(x)}}", "unknown-op", "Rellu"),
        ("computes_data: 2", "bad-value", "computes_data"),
        ("fixed_size: true", "unknown-key", "fixed_sizes"),
        ("partitioner: acme", "bad-value", "onnxruntime-qnn"),
        ("opsets: {ai.onnx: new}", "bad-value", "a whole number"),
        ("ir_version: 0", "bad-value", "ir_version"),
    ],
)
def test_a_slip_in_a_table_is_named(capsys, tmp_path, keys, code, words):
    status, report = run_json(capsys, "validate", "--strict", write(tmp_path / "t.yaml", f"core: npu\n{keys}\n"))
    (found,) = report["diagnostics"]
    assert (status, found["code"], found["line"]) == (1, code, 2)
    assert words in f"{found['message']} {found['help']}"
