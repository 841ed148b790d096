"""Seeing a graph as a runtime does: data, node units and fusions."""

import pytest
from support import model, registry

import opsheet

CORES = """
core: toy
complete: true
ops: {"Add, Relu, Reshape, Softmax": {}}
---
core: quant
complete: true
ops:
  Conv: {X: {type: uint8, quant: per_tensor}, W: {type: int8, quant: per_tensor}}
  Gemm: {A: {type: uint8, quant: per_tensor}}
  Transpose: {T: {type: uint8, quant: per_tensor}}
  Add: {}
  QuantizeLinear, DequantizeLinear: {}
---
core: units
extends: quant
node_units: true
---
core: fusing
complete: true
ops: {"Add, Mul, Div, Relu": {T: float32}}
fusions:
  GELU:
    match: x * (Erf(x / 1.4142) + 1) * 0.5
    rows: [{x: float32}, {x: {type: uint8, quant: per_tensor}, output: {type: uint8, quant: per_tensor}}]
  Centring:
    match: x - ReduceMean(x, axes=axes, keepdims=1)
    rows: {require: ["axes == [-1]"]}
"""


@pytest.fixture
def check(tmp_path):
    cores = registry(tmp_path, CORES)
    return lambda text, *names, **options: opsheet.check(model(text, opset=17), cores, names, **options)


def elsewhere(report):
    return {node for node, core in report.placement.items() if core != report.cores[0]}


FLATTEN = """(float[N, 4, 6] x) => (y) <int64[1] at = {1}, int64[1] rest = {-1}> {
    s = Shape(x)
    n = Gather(s, %s)
    t = Concat<axis = 0>(n, rest)
    y = Reshape(x, t) }"""


def test_what_follows_from_fixed_sizes_is_data(check):
    batch = (FLATTEN % "at").replace("at = {1}", "at = {0}")
    assert elsewhere(check(batch, "toy", "ort/cpu")) == {"s", "n", "t"}
    for options in ({"dims": {"N": 2}}, {"inputs": {"x": [2, 4, 6]}}):
        report = check(batch, "toy", "ort/cpu", **options)
        assert (elsewhere(report), report.handovers, len(report.partitions)) == (set(), 0, 1)


def test_a_shape_of_which_only_fixed_sizes_are_taken_never_runs(check):
    assert elsewhere(check(FLATTEN % "at", "toy", "ort/cpu")) == set()


@pytest.mark.parametrize(
    ("node", "is_data"),
    [("Exp(w)", True), ("RandomUniformLike(w)", False), ("Dropout(w)", True), ('Dropout(w, "", yes)', False)],
)
def test_an_op_on_constants_is_data_unless_it_is_random(check, node, is_data):
    report = check(
        f"(float[2] x) => (y) <float[2] w = {{1, 2}}, bool yes = {{1}}> {{ c = {node} y = Add(x, c) }}", "toy"
    )
    assert (report.placement["c"] == "toy") == is_data


def test_an_if_on_a_constant_gives_way_to_its_branch(check):
    text = """(float[N] x) => (y) <int64[1] two = {2}> {
        s = Shape(x)
        c = Equal(s, two)
        b = If(c) <then_branch = t () => (p) { p = Relu(x) }, else_branch = e () => (q) { q = Exp(x) }>
        y = Relu(b) }"""
    assert elsewhere(check(text, "toy", "ort/cpu")) == {"s", "c", "b", "q"}
    fixed = check(text, "toy", "ort/cpu", dims={"N": 2})
    assert (elsewhere(fixed), "q" in fixed.placement, fixed.peak_bytes) == (set(), False, 16)


def conv(tail, output="uint8"):
    return f"""(uint8[1, 1, 4, 4] x) => ({output}[1, 1, 4, 4] y) <float s = {{0.1}}, uint8 z = {{0}},
        uint8 mid = {{128}}, int8[1, 1, 1, 1] w = {{3}}, float zero = {{0}}, float six = {{6}}, float far = {{25.5}}> {{
        a = DequantizeLinear(x, s, z)
        b = DequantizeLinear(w, s)
        {tail} }}"""


@pytest.mark.parametrize("core", ["quant", "units"])
@pytest.mark.parametrize(
    ("clamp", "zero_point", "is_redundant"),
    [
        ("Relu(c)", "z", True),
        ("Relu(c)", "mid", False),
        ("Clip(c, zero, far)", "z", True),
        ("Clip(c, zero, six)", "z", False),
    ],
)
def test_a_clamp_that_quantising_makes_redundant_joins_the_group(check, core, clamp, zero_point, is_redundant):
    report = check(conv(f"c = Conv(a, b) r = {clamp} y = QuantizeLinear(r, s, {zero_point})"), core, "ort/cpu")
    assert elsewhere(report) & {"c", "r"} == (set() if is_redundant else {"c", "r"})
    if is_redundant:
        assert report.peak_bytes == 32  # No float is ever stored.


@pytest.mark.parametrize("core", ["quant", "units"])
def test_with_no_quantize_after_it_a_conv_runs_in_float(check, core):
    assert check(conv("y = Conv(a, b)", "float"), core).placement["y"] is None


def test_a_gemm_may_end_in_a_float(check):
    text = """(uint8[2, 2] x, uint8[2, 2] w) => (y) <float s = {0.1}> {
        a = DequantizeLinear(x, s) b = DequantizeLinear(w, s) y = Gemm(a, b) }"""
    assert elsewhere(check(text, "units")) == elsewhere(check(text, "quant")) == set()


def test_node_units_need_one_scale_around_an_op_that_only_moves(check):
    text = """(uint8[2, 3] x) => (y) <float s = {0.1}, float other = {0.2}> {
        a = DequantizeLinear(x, s) t = Transpose(a) y = QuantizeLinear(t, %s) }"""
    assert elsewhere(check(text % "s", "units", "ort/cpu")) == set()
    assert elsewhere(check(text % "other", "units", "ort/cpu")) == {"t"}
    assert elsewhere(check(text % "other", "quant", "ort/cpu")) == set()


def test_a_refused_unit_takes_its_converters_along(check):
    text = "(uint8[2] x) => (y) <float s = {0.1}> { a = DequantizeLinear(x, s) e = Exp(a) y = QuantizeLinear(e, s) }"
    report = check(text, "units", "ort/cpu")
    assert (elsewhere(report), [cause.nodes for cause in report.causes]) == ({"a", "e", "y"}, [("e",)])
    assert elsewhere(check(text, "quant", "ort/cpu")) == {"e"}


GELU = """(float[4] x) => (y) <float root = {1.41421356}, float one = {1}, float half = {0.5}> {
    d = Div(x, root)
    e = Erf(d)
    p = Add(one, e)
    m = Mul(x, p)
    y = Mul(m, half) }"""


def test_a_fusion_takes_an_op_that_the_core_lacks(check):
    report = check(GELU, "fusing")
    assert (elsewhere(report), report.peak_bytes) == (set(), 32)
    assert [(each.node, each.folded) for each in report.timeline.moments] == [("y", ("d", "e", "p", "m"))]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1.41421356", "1.5"),
        ("=> (y)", "=> (y, e)"),
        ("Mul(x, p)", "Mul(d, p)"),
        ("y = Mul", "r = Relu(p) y = Mul"),
        ("Div(x, root)", "Div(root, x)"),
    ],
)
def test_a_near_miss_is_no_fusion(check, old, new):
    report = check(GELU.replace(old, new), "fusing")
    assert elsewhere(report) == {"e"}
    assert "it runs this op only as part of GELU" in report.causes[0].diagnostic.message


def test_a_fusion_sees_through_quantisation(check):
    text = """(uint8[4] q) => (y) <float s = {0.01}, uint8 root = {141}, uint8 one = {100}, uint8 half = {50}> {
        x = DequantizeLinear(q, s) x2 = DequantizeLinear(q, s)
        r = DequantizeLinear(root, s) o = DequantizeLinear(one, s) h = DequantizeLinear(half, s)
        d = Div(x, r) dq = QuantizeLinear(d, s) df = DequantizeLinear(dq, s)
        e = Erf(df) eq = QuantizeLinear(e, s) ef = DequantizeLinear(eq, s)
        p = Add(ef, o) m = Mul(x2, p) g = Mul(m, h) y = QuantizeLinear(g, s) }"""
    report = check(text, "fusing")
    assert (elsewhere(report), report.peak_bytes) == (set(), 8)


@pytest.mark.parametrize(
    ("attributes", "fused"), [("axes = [-1]", True), ("axes = [0]", False), ("axes = [-1], keepdims = 0", False)]
)
def test_a_pattern_names_attributes(check, attributes, fused):
    report = check(f"(float[3, 3] x) => (y) {{ m = ReduceMean<{attributes}>(x) y = Sub(x, m) }}", "fusing")
    assert elsewhere(report) == (set() if fused else {"m", "y"})


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        ("Erff(x)", "Did you mean `Erf`?"),
        ("x", "a pattern needs an op"),
        ("Softmax(x, axes=1)", "Did you mean `axis`?"),
    ],
)
def test_a_slip_in_a_pattern_is_named(tmp_path, pattern, said):
    with pytest.raises(opsheet.OpsheetError, match=said.replace("?", "")):
        registry(tmp_path, f"core: c\nfusions: {{F: {{match: '{pattern}'}}}}")
