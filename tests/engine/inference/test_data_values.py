"""Integers that data decides, fills and ranges of symbolic length, and the turns of `while` loops."""

import itertools

import numpy as np
import onnx
import pytest
from support import model, run, session, shape, texts, value_of

import opsheet

CONSTANTS = """<int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64 three = {3}, int64 last = {-1},
    int64[1] first = {0}, int64[1] second = {1}, int64[1] nine = {9}, int64[1] back = {-1}, int64[1] end = {99999}>"""


def graph(inputs, lines):
    return model(f"({inputs}) => (float[] y) {CONSTANTS} {{ {lines} }}")


def real_shape(proto, **arrays):
    return list(session(proto).run(["y"], arrays)[0].shape)


def test_one_value_gives_one_size():
    result = opsheet.infer(
        graph(
            "int64 count, float[9] window",
            """steps = Range(zero, count, one)  size = Unsqueeze(count, first)  zeros = ConstantOfShape(size)
            joined = Concat<axis = 0>(zeros, window)  stop = Add(size, nine)  y = Slice(joined, size, stop)""",
        )
    )
    found = [shape(result, name) for name in ("steps", "zeros", "joined", "y")]
    assert found == [["size_0"], ["size_0"], ["size_0 + 9"], [9]]
    assert (result.constraints, result.assumptions, result["size"].value) == ([], [], None)


def test_a_value_cancels_whatever_its_sign():
    proto = graph(
        "float[N] x, int64[1] before",
        """n = Shape(x)  room = Sub(nine, before)  after = Sub(room, n)
        pads = Concat<axis = 0>(before, after)  y = Pad(x, pads)""",
    )
    assert shape(opsheet.infer(proto), "y") == [9]
    for before in (-1, 0, 2):
        assert real_shape(proto, x=np.ones(4, "f"), before=np.array([before])) == [9]


def test_a_value_that_may_be_negative_is_not_taken_for_a_size():
    lines = "a = Slice(x, first, k)  b = Slice(z, first, k)  c = Slice(x, k, end)  y = Reshape(x, k)"
    result = opsheet.infer(graph("float[N] x, float[N] z, int64[1] k", lines))
    assert [shape(result, name) for name in "abcy"] == [["size_0"], ["size_0"], ["size_1"], ["N"]]
    assert result.assumptions == []


def test_what_a_value_must_be_below_bounds_its_size(capsys, tmp_path):
    onnx.save(graph("float[N] x, int64[1] k", "y, i = TopK(x, k)  z = ConstantOfShape(k)"), path := tmp_path / "m.onnx")
    assert shape(opsheet.infer(path), "z") == ["size_0"]
    assert "size_0 is a size that data decides, at most N" in run(capsys, "infer", path, "--why", "size_0")[1]


def test_sizes_that_one_condition_picks_share_a_name():
    def pick(output):
        return f"""{output} = If(c) <then_branch = p () => (float[] {output}1) {{
            {output}1 = Concat<axis = 0>(past, x) }},
            else_branch = q () => (float[] {output}0) {{ {output}0 = Relu(x) }}>"""

    other = pick("other").replace("If(c)", "If(d)")
    result = opsheet.infer(graph("float[S] x, float[P] past, bool c, bool d", pick("k") + pick("y") + other))
    assert [shape(result, name) for name in ("k", "y", "other")] == [["size_0"], ["size_0"], ["size_1"]]


ONES = "s = Shape(x)  n = Gather(s, zero)  ones = ConstantOfShape<value = int64[1] {1}>(s)  r = Range(two, n, three)"


@pytest.mark.parametrize(
    "lines",
    [
        "t = NonZero(ones)  v = Size(t)",
        "z = Sub(ones, one)  t = NonZero(z)  v = Size(t)",
        "t = NonZero(r)  v = Size(t)",
        "z = Sub(r, two)  t = NonZero(z)  v = Size(t)",
        "v = ReduceSum<keepdims = 0>(ones)",
        "v = ReduceSum<keepdims = 0>(r)",
        "v = ReduceMax<keepdims = 0>(r)",
        "m = Sub(n, r)  v = ReduceMin<keepdims = 0>(m)",
        "v = Gather(r, last)",
        "m = Mul(r, two)  u = Unsqueeze(m, first)  t = Transpose(u)  f = Reshape(t, back)  v = Gather(f, one)",
        "t = Slice(r, back, first, first, back)  v = Gather(t, zero)",
        "t = Slice(r, second, end)  v = ReduceSum<keepdims = 0>(t)",
        "c = CumSum(ones, zero)  v = Gather(c, last)",
        "c = CumSum<exclusive = 1>(ones, zero)  v = ReduceSum<keepdims = 0>(c)",
        "t = NonZero(ones)  q = Squeeze(t, first)  c = Cast<to = 6>(q)  w = Gather(c, last)  v = Cast<to = 7>(w)",
        "e = Expand(three, s)  t = Tile(e, nine)  v = ReduceSum<keepdims = 0>(t)",
    ],
)
def test_elements_of_fills_and_ranges_have_formulas(lines):
    proto = graph("float[N] x", f"{ONES}  {lines}  size = Unsqueeze(v, first)  y = ConstantOfShape(size)")
    result = opsheet.infer(proto)
    (size,), compared = shape(result, "y"), 0
    for n in range(14):
        if all(value_of(text, {"N": n}) for text in texts([*result.assumptions, *result.constraints])):
            try:
                real = real_shape(proto, x=np.ones(n, "f"))
            except Exception as error:
                assert "out of data bounds" in str(error)
                continue
            assert [value_of(str(size), {"N": n})] == real, (size, n)
            compared += 1
    assert compared >= 8


def test_a_range_that_is_repeated_is_no_ramp():
    lines = "t = Tile(r, nine)  v = ReduceSum(t)  y = ConstantOfShape(v)"
    assert shape(opsheet.infer(graph("float[N] x", f"{ONES}  {lines}")), "y") == ["size_0"]


def while_loop(start, step, test, limit):
    return graph(
        "float[N] x, float[M] z",
        f"""n = Size(x)  m = Size(z)  go = {test.format(start)}
        final, rows = Loop({limit}, go, {start})
            <body = b (int64 i, bool c, int64 t) => (bool again, int64 u, float[] row) {{
            u = {step}  again = {test.format("u")}  row = Relu(z) }}>
        size = Unsqueeze(final, first)  plus = Add(size, nine)  y = ConstantOfShape(plus)""",
    )


@pytest.mark.parametrize("limit", ['""', "m"])
@pytest.mark.parametrize(
    ("start", "step", "test"),
    [
        ("zero", "Add(t, one)", "Less({}, n)"),
        ("two", "Add(t, three)", "LessOrEqual({}, n)"),
        ("n", "Sub(t, two)", "Greater({}, zero)"),
        ("m", "Add(t, one)", "Less({}, n)"),
    ],
)
def test_a_while_loop_over_a_counter_has_a_number_of_turns(start, step, test, limit):
    proto = while_loop(start, step, test, limit)
    result, runner, compared = opsheet.infer(proto), session(proto), 0
    for n, m in itertools.product(range(9), range(6)):
        if all(value_of(text, {"N": n, "M": m}) for text in texts(result.assumptions)):
            (real,) = runner.run(["y"], {"x": np.ones(n, "f"), "z": np.ones(m, "f")})
            assert value_of(shape(result, "y")[0], {"N": n, "M": m}) == len(real)
            compared += 1
    assert compared > 20


def test_a_counter_that_does_not_move_by_a_fixed_step_has_no_formula():
    result = opsheet.infer(while_loop("one", "Mul(t, two)", "Less({}, n)", '""'))
    assert shape(result, "rows")[0].startswith("size_") and shape(result, "y")[0].startswith("size_")


def test_loops_inside_each_other_are_not_inferred_twice_for_each_level(monkeypatch):
    monkeypatch.setattr("opsheet.engine.inference.walker.MAX_FRAMES", 100)
    text = "y10 = Identity(s10)"
    for i in reversed(range(10)):
        text = f"""y{i} = Loop(two, "", s{i})
            <body = b (int64 i{i}, bool c{i}, float[] s{i + 1}) => (bool d{i}, float[] o{i}) {{
            {text}  o{i} = Concat<axis = 0>(y{i + 1}, s0)  d{i} = Identity(c{i}) }}>"""
    assert shape(opsheet.infer(graph("float[a] s0", f"{text}  y = Relu(y0)")), "y") == ["2047*a"]


@pytest.mark.parametrize(
    ("lines", "assumption"),
    [
        ("f = Cast<to = 1>(s)  k = Constant<value_float = 7.0>()  q = Div(k, f)  v = Cast<to = 7>(q)", "a >= 1"),
        (
            """i = Cast<to = 6>(s)  k = Constant<value = int32 {65536}>()  m = Mul(i, k)  d = Div(m, k)
            v = Cast<to = 7>(d)""",
            "a <= 32767",
        ),
        ("i = Cast<to = 6>(s)  m = Mul(i, i)  v = Cast<to = 7>(m)", "a <= 46340"),
        ("k = Constant<value_int = 1099511627776>()  m = Mul(s, k)  v = Div(m, k)", "a <= 8388607"),
    ],
)
def test_arithmetic_that_may_leave_the_integers_is_an_assumption(lines, assumption):
    result = opsheet.infer(graph("float[a] x", f"s = Shape(x)  {lines}  y = ConstantOfShape(v)"))
    assert texts(result.assumptions) == [assumption]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("y = NonZero(x)", "that data decides"),
        (
            "s = Shape(x)  f = Cast<to = 1>(s)  g = Sin(f)  v = Cast<to = 7>(g)  y = ConstantOfShape(v)",
            "that has no formula",
        ),
        ("n = Size(x)  r = Range(zero, n, one)  m = Mod(r, three)  y = NonZero(m)", "that has no formula"),
    ],
)
def test_the_summary_says_that_data_decides_only_where_it_does(capsys, tmp_path, lines, said):
    onnx.save(graph("float[N] x", lines), tmp_path / "m.onnx")
    assert run(capsys, "infer", tmp_path / "m.onnx")[1].splitlines()[0].endswith(f"with a size {said}")
