"""Solved dims, counted lists, scalar inputs, in-place outputs and `when`, at a node."""

import numpy as np
import pytest
from bodies import run
from support import codes, model, registry, shape, texts, write
from support import run as command

import opsheet

HEAD = "op: F\ndomain: acme\n"


def graph(inputs, node, constants=""):
    proto = model(f"({inputs}) => (float[] y) {constants} {{ {node} }}", imports="acme")
    proto.graph.output[0].ClearField("type")
    return proto


@pytest.fixture
def infer(tmp_path):
    def call(sheet, inputs, node=None, constants=""):
        names = ", ".join(part.split(",")[0].strip() for part in inputs.split("]")[1:])
        return opsheet.infer(graph(inputs, node or f"y = acme.F({names})", constants), registry(tmp_path, HEAD + sheet))

    return call


@pytest.fixture
def refusal(tmp_path):
    def call(sheet):
        with pytest.raises(opsheet.OpsheetError) as caught:
            registry(tmp_path, HEAD + sheet)
        return caught.value.diagnostics[0]

    return call


@pytest.mark.parametrize(
    ("pattern", "given", "size", "constraints"),
    [
        ("T[n + 1]", "5", 4, []),
        ("T[n + 1]", "S", "S - 1", ["S >= 1"]),
        ("T[7 * n]", "42", 6, []),
        ("T[7 * n]", "S", "S//7", ["S % 7 == 0"]),
        ("T[10 - 2 * (n - 1)]", "4", 4, []),
        ("T[m * n, 3 * m]", "24, 12", 6, []),
        ("T[m, n * m + m]", "4, 12", 2, []),
        ("T[n + 1, n + 2]", "S, 9", "S - 1", ["S == 8"]),
    ],
)
def test_a_linear_size_binds_its_name(infer, pattern, given, size, constraints):
    result = infer(f"inputs: {{x: '{pattern}'}}\noutputs: {{y: 'T[n]'}}", f"float[{given}] x")
    assert (shape(result, "y"), texts(result.constraints), result.diagnostics) == ([size], constraints, [])


@pytest.mark.parametrize(("pattern", "given"), [("T[7 * n]", "43"), ("T[n + 3]", "2"), ("T[n + 1, n + 1]", "3, 4")])
def test_a_size_with_no_solution_is_refused(infer, pattern, given):
    result = infer(f"inputs: {{x: '{pattern}'}}\noutputs: {{y: 'T[n]'}}", f"float[{given}] x")
    assert codes(result) == [("error", "shape-mismatch")]


def test_a_factor_that_may_be_zero_solves_nothing_in_silence(infer):
    sheet = "inputs: {x: 'T[m, m * n]'}\noutputs: {y: 'T[n]'}"
    assert shape(infer(sheet, "float[0, 0] x"), "y") == ["size_0"]
    assert texts(infer(sheet, "float[M, S] x").assumptions) == ["M >= 1"]


def test_a_name_is_solved_where_the_input_that_has_it_bare_is_absent(infer):
    sheet = "inputs: {x: 'T[2 * n]', bias: 'T[n] | None'}\noutputs: {y: 'T[n]'}"
    assert shape(infer(sheet, "float[8] x"), "y") == [4]
    assert texts(infer(sheet, "float[S] x, float[B] b").constraints) == ["2*B == S"]


def test_a_solved_name_serves_the_pattern_of_an_earlier_input(infer):
    sheet = "inputs: {x: 'T[k] if n == 1 else T[_, k]', at: 'int32[n + 1]'}\noutputs: {y: 'T[k]'}"
    assert shape(infer(sheet, "float[3, 5] x, int32[4] at"), "y") == [5]


@pytest.mark.parametrize("pattern", ["T[n // 2]", "T[n * n]", "T[n + m]", "T[max(n, 1)]"])
def test_a_size_that_cannot_be_solved_is_reported_with_the_form_that_can(refusal, pattern):
    found = refusal(f"inputs: {{x: '{pattern}'}}\noutputs: {{y: T}}")
    assert found.code == "unknown-name" and "as `2 * n + 1` does" in found.help


def test_a_misspelt_attribute_is_not_solved_for_in_silence(tmp_path, capsys):
    sheet = "inputs: {x: 'T[2 * strid]'}\nattributes: {stride: int}\noutputs: {y: T}"
    assert "Did you mean `stride`?" in "".join(
        command(capsys, "validate", write(tmp_path / "a.yaml", HEAD + sheet))[1:]
    )


LISTS = """inputs:
  x: {type: 'T[m, k]', variadic: [m, k], count: groups}
  w: {type: 'T[k, n]', variadic: [k, n], count: groups}
  bias: {type: 'T[n]', variadic: [n], count: groups, optional: true}
outputs:
  ys: {type: 'T[m, n]', variadic: [m, n]}
  sums: {type: 'T[groups]', variadic: true, count: 2 * groups}
"""
TWO_GROUPS = "float[A, 4] a, float[B, 6] b, float[4, 8] u, float[6, 9] v"


@pytest.mark.parametrize("inputs", ["a, b, u, v", 'a, b, u, v, "", ""'])
def test_the_number_of_inputs_decides_a_count(infer, inputs):
    result = infer(LISTS, TWO_GROUPS, f"p, q, r, s, t, y = acme.F({inputs})")
    assert ([shape(result, name) for name in "pqry"], result.diagnostics) == ([["A", 8], ["B", 9], [2], [2]], [])


@pytest.mark.parametrize(
    ("node", "code", "words"),
    [
        ("p, q, r, s, t, y = acme.F(a, b, v, u)", "shape-mismatch", "it has 6 in place of `k`, which is 4 in `a`"),
        ("p, y = acme.F(a, b, u, v, v)", "bad-count", "5 inputs, and no whole `groups`"),
        ("p, q, y = acme.F(a, b, u, v)", "bad-count", "1 tensors for `sums`, and its count, `2 * groups`, is 4"),
    ],
)
def test_a_node_that_does_not_fit_its_counts(infer, node, code, words):
    (error,) = infer(LISTS, TWO_GROUPS, node).diagnostics
    assert error.code == code and words in error.message


def test_an_attribute_counts_one_list_and_the_other_takes_the_rest(infer):
    sheet = """inputs:
  xs: {type: 'T[n + 1]', variadic: [n], count: len(sizes)}
  rest: {type: T, variadic: true}
attributes: {sizes: ints}
outputs: {y: 'T[sum(n), len(rest)]'}"""
    result = infer(sheet, "float[3] a, float[B] b", "y = acme.F<sizes = [1, 1]>(a, b, a, a, a)")
    assert shape(result, "y") == ["B + 1", 3]


def test_a_count_from_a_dim_is_a_condition(infer):
    sheet = "inputs: {x: 'T[n]', parts: {type: T, variadic: true, count: n}}\noutputs: {y: 'T[n]'}"
    assert texts(infer(sheet, "float[N] x, float[1] a, float[1] b").constraints) == ["N == 2"]


@pytest.mark.parametrize("second", ["count: h", "", "count: len(a)"])
def test_counts_that_no_node_can_tell_are_refused(refusal, second):
    inputs = f"inputs: {{a: {{type: T, variadic: true, count: g}}, b: {{type: T, variadic: true, {second}}}}}"
    found = refusal(inputs + "\noutputs: {y: T}")
    assert found.code == "bad-count" and "count: 2 * groups" in found.help


def test_two_lists_with_no_count_still_load_with_a_warning(tmp_path, capsys):
    sheet = "inputs: {a: {type: T, variadic: true}, b: {type: T, variadic: true}}\noutputs: {y: T}"
    status, *printed = command(capsys, "validate", write(tmp_path / "a.yaml", HEAD + sheet))
    assert status == 0 and "`count: groups`" in "".join(printed)


SCALARS = """inputs:
  x: T[n]
  times: {type: int64, scalar: true}
  scale: {type: 'float32[]', scalar: true}
outputs: {y: 'T[n * (times + 1)]'}
body: {y: 'Tile(x, [times + 1]) * (scale / 2)'}
"""


def test_a_scalar_input_is_its_number(infer):
    node = "s = Shape(x)  t = Squeeze(s)  y = acme.F(x, t, f)"
    assert shape(infer(SCALARS, "float[N] x, float f", node), "y") == ["N**2 + N"]
    assert shape(infer(SCALARS, "float[N] x, int64 t, float f", "y = acme.F(x, t, f)"), "y") == ["size_0"]
    result = infer(SCALARS, "float[N] x, int64[1] t, float f", "y = acme.F(x, t, f)")
    assert codes(result) == [("error", "rank-mismatch")]


def test_a_scalar_known_only_at_run_time_takes_the_dtype_beside_it(tmp_path):
    proto = graph("double[N] x, int64 t, float f", "y = acme.F(x, t, f)")
    lowered = opsheet.lower(proto, registry(tmp_path, HEAD + SCALARS))
    (y,) = run(lowered, x=np.array([1.0, 2.0]), t=np.array(1), f=np.array(3, np.float32))
    assert (y.dtype, y.tolist()) == (np.float64, [1.5, 3, 1.5, 3])


def test_an_updated_input_keeps_its_type_and_loses_its_elements(infer):
    sheet = "inputs: {cache: 'T[_, n]', row: 'T[n]'}\noutputs: {new: {updates: cache}}"
    result = infer(sheet, "int64[2] r", "y = acme.F(c, r)", "<int64[1, 2] c = {3, 4}>")
    assert (result["y"].dtype, shape(result, "y"), result["y"].value) == ("int64", [1, 2], None)


def test_a_list_can_be_updated(infer):
    sheet = "inputs: {xs: {type: 'T[n]', variadic: [n]}}\noutputs: {ys: {updates: xs}}"
    result = infer(sheet, "float[A] a, float[3] b", "p, y = acme.F(a, b)")
    assert (shape(result, "p"), shape(result, "y")) == (["A"], [3])


@pytest.mark.parametrize(
    ("sheet", "code"),
    [
        ("inputs: {x: {type: 'T[n]', scalar: true}}\noutputs: {y: T}", "bad-value"),
        ("inputs: {x: {type: T, count: 2}}\noutputs: {y: T}", "bad-value"),
        ("inputs: {x: T}\noutputs: {y: {updates: z}}", "unknown-name"),
        ("inputs: {x: T}\noutputs: {y: {updates: x, type: T}}", "bad-value"),
        ("inputs: {x: T}\noutputs: {y: {updates: x}, z: {updates: x}}", "duplicate"),
        ("inputs: {x: T}\noutputs: {y: {optional: true}}", "missing-key"),
        ("inputs: [{x: T}, {x: T}]\noutputs: {y: T}", "duplicate"),
        ("inputs: [{x: T, w: T}]\noutputs: {y: T}", "bad-value"),
        ("when: r > 1\ninputs: {x: T}\nlet: {r: x.rank}\noutputs: {y: T}", "bad-value"),
        ("inputs: {x: 'T[n]'}\noutputs: {y: T}\nmacs: n / 2", "fractional-dim"),
        ("inputs: {x: 'T[n]'}\nlet: {t: '{1: 2}'}\noutputs: {y: 'T[len(t)]'}", "wrong-kind"),
        ("inputs: {x: 'T[n]'}\noutputs: {y: 'T[{1: 2, 1: 3}[n]]'}", "duplicate"),
        ("inputs: {x: 'T[n]'}\noutputs: {y: T}\nbody: {y: a, a: b, b: -a}", "circular"),
    ],
)
def test_a_use_that_cannot_work_is_refused(refusal, sheet, code):
    assert refusal(sheet).code == code


def variant(when, size, more=""):
    condition = f"when: {when}\n" if when else ""
    return f"{HEAD}{condition}{more}inputs: {{x: T}}\nattributes: {{mode: int}}\noutputs: {{y: 'T[{size}]'}}\n"


def test_attributes_choose_among_sheets(tmp_path):
    needs_more = variant("mode == 1", 10).replace("mode: int", "mode: int, other: int")
    loaded = registry(tmp_path, "---\n".join([needs_more, variant("mode in [2, 3]", 20), variant("mode > 2", 30)]))

    def result(attributes, sheets=loaded):
        return opsheet.infer(graph("float[1] x", f"y = acme.F<{attributes}>(x)"), sheets)

    assert [shape(result(each), "y") for each in ("mode = 1, other = 0", "mode = 2", "mode = 4")] == [[10], [20], [30]]
    assert codes(result("mode = 1")) == [("error", "bad-attribute")]
    assert codes(result("mode = 3")) == [("error", "ambiguous-sheet")]
    assert "is only for nodes where" in result("mode = 0").diagnostics[0].help
    with_rest = registry(tmp_path, "---\n".join([variant("mode == 1", 10), variant(None, 5)]))
    assert [shape(result(f"mode = {mode}", with_rest), "y") for mode in (0, 1)] == [[5], [10]]
