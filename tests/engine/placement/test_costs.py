"""Partitions, MACs, hand-overs and live memory."""

import json
import random

import onnx
import pytest
import sympy
from support import model, registry

import opsheet
from opsheet.cli import main

NPU = """
core: npu
complete: true
tensors: {require: [tensor.rank <= 3]}
ops: {"MatMul, Relu, Add, Concat": {T: float32}}
"""
NET = """(float[N, 8] x, float[8, 16] u, float[16, 4] v) => (y) {
    a = MatMul(x, u)
    e = Exp(a)
    r = Relu(a)
    f = Exp(e)
    s = Add(r, f)
    y = MatMul(s, v) }"""


@pytest.fixture
def check(tmp_path):
    cores = registry(tmp_path, NPU)
    return lambda text, **options: opsheet.check(model(text), cores, ["npu", "ort/cpu"], **options)


def test_a_core_runs_on_for_as_long_as_it_can(check):
    report = check(NET, dims={"N": 2})
    assert [(each.core, each.nodes) for each in report.partitions] == [
        ("npu", ("a", "r")),
        ("ort/cpu", ("e", "f")),
        ("npu", ("s", "y")),
    ]
    assert [(each.tensor, each.source, each.target, each.bytes) for each in report.transfers] == [
        ("a", "npu", "ort/cpu", 128),
        ("f", "ort/cpu", "npu", 128),
    ]
    assert report.macs == {"npu": 2 * 8 * 16 + 2 * 16 * 4, "ort/cpu": 0}
    assert (report.peak_bytes, report.peak_node) == (64 + 512 + 256 + 128, "a")


def test_with_symbolic_sizes_the_figures_are_formulas(check):
    written = check(NET).to_json()
    assert written["macs"] == {"npu": "192*N", "ort/cpu": 0}
    assert written["transfers"][0]["bytes"] == "64*N"
    assert written["peak_bytes"] == "max(192*N + 256, 96*(N + 8))"


@pytest.mark.parametrize("seed", range(12))
def test_the_formula_of_the_peak_is_the_peak_at_each_size(check, seed):
    rng, names, lines = random.Random(seed), ["x", "z"], []
    for number in range(12):
        a, b = rng.choices(names, k=2)
        lines.append(f"t{number} = " + rng.choice([f"Relu({a})", f"Exp({a})", f"Concat<axis = 0>({a}, {b})"]))
        names.append(f"t{number}")
    text = f"(float[N] x, float[M] z) => (t11) {{ {' '.join(lines)} }}"
    formula = check(text).to_json()["peak_bytes"]
    for sizes in ({"N": 1, "M": 50}, {"N": 70, "M": 3}, {"N": 5, "M": 5}):
        assert eval(formula, sizes.copy()) == check(text, dims=sizes).peak_bytes


def test_what_is_not_known_is_none():
    report = opsheet.check(model("(float[2] x) => (y) { y = acme.Odd(x) }", imports="acme"), cores=["ort/cpu"])
    assert (report.peak_bytes, report.peak_node, report.timeline.unknown_tensor) == (None, None, "y")


def test_a_loop_multiplies_the_macs_of_its_body(check):
    text = """(float[2, 2] x, int64 n) => (y) <int64 three = {3}> {
        y = Loop(%s, "", x) <body = b (int64 i, bool c, float[2, 2] v) => (bool c, w) { w = MatMul(v, x) }> }"""
    assert check(text % "three").macs["npu"] == 24
    report = check(text % "n")
    assert (report.to_json()["macs"]["npu"], report.runs) == ("8*runs_0", {"runs_0": "`body` of y"})
    assert isinstance(report.macs["npu"], sympy.Expr)


def test_causes_are_grouped_by_rule_and_ranked_by_macs(check):
    report = check("""(float[2] x, float[1, 1, 8, 8] big, float[1, 1, 1, 2, 2] odd) => () {
        a = Exp(x) b = Exp(a) c = Exp(b) d = Exp(c) r = Relu(odd) m = MatMul(big, big) }""")
    assert [(cause.nodes, cause.macs) for cause in report.causes] == [(("r", "m"), 512), (("a", "b", "c", "d"), 0)]


def test_the_command_shows_the_costs(tmp_path, capsys):
    (tmp_path / "npu.yaml").write_text(NPU)
    onnx.save(model(NET), tmp_path / "m.onnx")
    command = ["check", str(tmp_path / "m.onnx"), "--ops", str(tmp_path / "npu.yaml"), "--core", "npu", "ort/cpu"]
    assert main([*command, "--input", "x=2,8"]) == 0
    out = capsys.readouterr().out
    assert "2 partitions  384 MACs  100.0%" in out
    assert "Live activations peak at node a: 960 bytes" in out
    assert "a  npu → ort/cpu  128 bytes" in out
    assert main([*command, "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["partitions"][1] == {"core": "ort/cpu", "nodes": ["e", "f"]}


def rivals(count):
    """Each Concat may have the peak, depending on the sizes."""
    inputs = ", ".join(f"float[n{number}] x{number}" for number in range(count))
    nodes = " ".join(f"t{number} = Concat<axis = 0>({f'x{number}, ' * 9} x{number})" for number in range(count))
    return f"({inputs}) => () {{ {nodes} }}"


def test_a_peak_with_many_rivals_has_its_formula(check):
    formula, rng = check(rivals(40)).to_json()["peak_bytes"], random.Random(0)
    for _ in range(3):
        sizes = {f"n{number}": rng.randint(1, 5) ** 4 for number in range(40)}
        assert eval(formula, sizes.copy()) == check(rivals(40), dims=sizes).peak_bytes


def test_the_sample_sizes_are_legal_together(check):
    report = check("""(float[A] a, float[B] b, float[H] h) => () <int64[2] rows = {-1, 7}> {
        twice = Concat<axis = 0>(a, a) y = MatMul(twice, b) r = Reshape(h, rows) }""")
    sample = report.to_json()["sample"]
    assert sample["sizes"] == {"A": 128, "B": 256, "H": 133}
    assert sample["peak_bytes"] == eval(report.to_json()["peak_bytes"], sample["sizes"].copy())


def test_a_long_formula_is_printed_at_sizes_that_can_be_given_back(tmp_path, capsys):
    onnx.save(model(rivals(30)), path := tmp_path / "m.onnx")
    assert main(command := ["check", str(path), "--core", "ort/cpu"]) == 0
    out = capsys.readouterr().out
    assert f"peak at node t0: {40 * 128 * 4:,}* bytes" in out
    assert main([*command, *out.splitlines()[-1].removesuffix("(give your own)").split()]) == 0
    assert f"peak at node t0: {40 * 128 * 4:,} bytes" in capsys.readouterr().out
