"""Ways in which exporters compute a size. Each must give a formula, and the formula must be what ONNX Runtime gives."""

import pytest
from support import feeds, model, session, shape, texts, value_of

import opsheet

CONSTANTS = """
    int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64 four = {4}, int64 five = {5},
    int64[1] flat = {-1}, int64[1] first = {0}, int64[1] second = {1}, int64[1] end = {9223372036854775807},
    int64[1] centre = {100}, float f0 = {0}, float f1 = {1}, float f4 = {4}
"""
FLOOR_DIVIDE = """
    q = Div(a, four)  negative = Less(a, zero)  r = Mod(a, four)  exact = Equal(r, zero)  inexact = Not(exact)
    fix = And(negative, inexact)  lower = Sub(q, one)  floored = Where(fix, lower, q)
"""

# Each computes the scalar `size` from `n`, the length of `x`, and `s`, its shape.
SIZES = {
    "floor division": (f"a = Sub(n, five) {FLOOR_DIVIDE} size = Add(floored, two)", "(n + 3)//4"),
    "ceiling by two negations": (f"a = Neg(n) {FLOOR_DIVIDE} size = Neg(floored)", "(n + 3)//4"),
    "ceiling by a flag": (
        "q = Div(n, four) r = Mod(n, four) more = Greater(r, zero) flag = Cast<to=7>(more) size = Add(q, flag)",
        "(n + 3)//4",
    ),
    "padding where it is needed": (
        "r = Mod(n, four) fits = Equal(r, zero) gap = Sub(four, r) m = Add(n, gap) size = Where(fits, n, m)",
        "4*((n + 3)//4)",
    ),
    "a flag": ("long = Greater(n, five) size = Cast<to=7>(long)", "min(max(n - 5, 0), 1)"),
    "a flag for all but one size": ("is = Equal(n, two) other = Not(is) size = Cast<to=7>(other)", None),
    "rounding to even": ("f = Cast<to=1>(n) q = Div(f, f4) r = Round(q) size = Cast<to=7>(r)", None),
    "the side of a square": ("area = Mul(n, n) f = Cast<to=1>(area) r = Sqrt(f) size = Cast<to=7>(r)", "n"),
    "a clamped quotient": (
        "f = Cast<to=1>(n) q = Div(f, f4) c = Clip(q, f1, f4) size = Cast<to=7>(c)",
        "min(max(n//4, 1), 4)",
    ),
    "a maximum in floats": ("f = Cast<to=1>(s) m = ReduceMax<keepdims=0>(f) size = Cast<to=7>(m)", "n"),
    "a range in float16": (
        "h = Cast<to=10>(n) f = Cast<to=1>(h) r = Range(f0, f, f1) size = Size(r)",
        "n",
    ),
    "repeats from OneHot": (
        "v = Concat<axis=0>(second, s) hot = OneHot(second, two, v) size = ReduceProd<keepdims=0>(hot)",
        "n",
    ),
    "a scattered shape": (
        "v = Concat<axis=0>(s, s) w = ScatterElements(v, second, centre) size = ReduceSum<keepdims=0>(w)",
        "n + 100",
    ),
    "the centre of a table": (
        "rows = Add(centre, centre) table = ConstantOfShape(rows) lo = Sub(centre, s) hi = Add(centre, s)"
        " cut = Slice(table, lo, hi) size = Size(cut)",
        None,
    ),
    "the last element, squeezed": ("last = Slice(x, flat, end) it = Squeeze(last) size = Size(it)", "1"),
}


def sized(nodes):
    return model(f"""(float[n] x) => (float[?] y) <{CONSTANTS}> {{
        s = Shape(x)  n = Gather(s, zero)  {nodes}  wanted = Reshape(size, flat)  y = ConstantOfShape(wanted) }}""")


@pytest.mark.parametrize(("nodes", "expected"), SIZES.values(), ids=SIZES)
def test_a_size_has_the_formula_that_runs_give(nodes, expected):
    proto = sized(nodes)
    result, runner = opsheet.infer(proto), session(proto)
    (formula,) = map(str, shape(result, "y"))
    assert expected in (None, formula)
    for n in range(1, 20):
        assert all(value_of(fact, {"n": n}) for fact in texts([*result.assumptions, *result.constraints]))
        assert value_of(formula, {"n": n}) == len(runner.run(None, feeds(proto, {"n": n}))[0])


@pytest.mark.parametrize(("idiom", "limits"), [("a range in float16", ["n <= 2048"]), ("the centre of a table", [])])
def test_a_formula_says_how_far_it_holds(idiom, limits):
    assert texts(opsheet.infer(sized(SIZES[idiom][0])).assumptions) == limits


def test_arithmetic_in_float16_gives_no_formula():
    nodes = "h = Cast<to=10>(n) k = Cast<to=10>(f4) q = Div(h, k) size = Cast<to=7>(q)"
    assert shape(opsheet.infer(sized(nodes)), "y") == ["size_0"]


def test_one_size_of_a_tensor_of_unknown_rank_squeezes_to_an_unknown_rank():
    proto = model("""(float[n] x, int64[k] axes) => (int64[] size) {
        any = Reshape(x, axes)  s = Shape<start=0, end=1>(any)  size = Squeeze(s) }""")
    assert shape(opsheet.infer(proto), "size") is None


def test_a_mask_that_must_fit_the_scores_gives_one_constraint_on_its_length():
    proto = model("""(float[n] scores, float[m] mask) => (float[?] y) {
        masked = Add(scores, mask)  y = MatMul(masked, scores) }""")
    assert [text for text in texts(opsheet.infer(proto).constraints) if "m" in text] == ["m == 1 or m == n"]
