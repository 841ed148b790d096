"""What patterns and formulas mean, through small sheets."""

import json

import pytest
from support import codes, model, registry, shape, texts

import opsheet


@pytest.fixture
def infer(tmp_path):
    def run(sheet, inputs, call="acme.Op(x)", outputs="y", constants=""):
        loaded = registry(tmp_path, json.dumps({"op": "Op", "domain": "acme", **sheet}))
        text = f"({inputs}) => (float[] {outputs.split(',')[-1]}) {constants} {{ {outputs} = {call} }}"
        proto = model(text, imports="acme")
        proto.graph.output[0].ClearField("type")
        return opsheet.infer(proto, loaded)

    return run


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("T[]", []),
        ("T", None),
        ("T[*reversed(dims)]", ["W", 3, "N"]),
        ("T[*dims[1:], len(dims), x.rank]", [3, "W", 3, 3]),
        ("T[prod(dims), sum(dims), max(dims)]", ["3*N*W", "N + W + 3", "max(N, W, 3)"]),
        ("T[*[n + i for i, n in enumerate(dims) if i != 1]]", ["N", "W + 2"]),
        ("T[ceil(dims[0] / 2), floor(dims[2] / 2), dims[0] ** 2]", ["(N + 1)//2", "W//2", "N**2"]),
        ("T[*put(dims, [-1, 0], [5, 6])]", [6, 3, 5]),
        ("T[*broadcast(dims, [2, 1, 1, 1])]", [2, "N", 3, "W"]),
        ("T[slice_len(dims[0], 0, 512, 1), slice_len(dims[2], 1, 2147483647, 1)]", ["min(N, 512)", "max(W - 1, 0)"]),
        ("T[*einsum('abc->ca', [dims])]", ["W", "N"]),
        ("T[len(distinct([1.0, 2.0, 1 / 0.5])), *sorted([3, 1])]", [2, 1, 3]),
        ("T[?, _, fresh(max=4)]", ["size_1", "size_2", "size_0"]),
        ("T[? if dims[1] == 3 else 1, 2]", ["size_0", 2]),
        ("T[[unknown, 3][1], len([unknown, unknown])]", [3, 2]),
        ("T[4 if dims[0] > 9 else 4, 4 if dims[0] > 9 else 5]", [4, "size_0"]),
        ("T[2, dims[0]] if dims[0] > 9 else T[2, 7]", [2, "size_0"]),
        ("T[2] if dims[0] > 9 else T[2, 7]", None),
        ("T[*[n for n in dims if n > 9]]", None),
        ("T[node.outputs, node.opset, len(node.op)]", [1, 1, 2]),
    ],
)
def test_output_patterns(infer, pattern, expected):
    result = infer({"inputs": {"x": "T[*dims]"}, "outputs": {"y": pattern}}, "float[N, 3, W] x")
    assert (result["y"].dtype, shape(result, "y"), result.diagnostics) == ("float32", expected, [])


def test_an_unknown_rank_loses_only_what_depends_on_it(infer):
    outputs = {"y": "T[N, 4]", "z": {"type": "int64[7, *rest]", "rank": 3}, "w": "T[*rest]"}
    result = infer({"inputs": {"x": "T[N, *rest]"}, "outputs": outputs}, "float[] x", outputs="y, z, w")
    assert [shape(result, name) for name in "yzw"] == [["unknown_0", 4], [7, "unknown_1", "unknown_2"], None]


def test_a_name_used_twice_is_one_size(infer):
    sheet = {"inputs": {"x": "T[n, k]", "w": "T[k, 2 * n]"}, "outputs": {"y": "T[n, k]"}}
    result = infer(sheet, "float[A, B] x, float[5, C] w", "acme.Op(x, w)")
    assert (shape(result, "y"), texts(result.constraints)) == (["A", 5], ["2*A == C", "B == 5"])
    (error,) = infer(sheet, "float[A, 4] x, float[5, C] w", "acme.Op(x, w)").diagnostics
    assert "`w` is float32[5, C]" in error.message
    assert "it has 5 in place of `k`, which is 4 in `x`" in error.message


def test_alternatives_constrain_only_what_all_of_them_need(infer):
    sheet = {
        "inputs": {"x": "T[b, n]", "w": "T[1, n] | T[b, n] | None"},
        "outputs": {"y": "T[b, 1 if w is None else 2]"},
    }
    assert texts(infer(sheet, "float[A, 4] x, float[B, 4] w", "acme.Op(x, w)").constraints) == ["A == B or B == 1"]
    assert texts(infer(sheet, "float[A, 4] x, float[A, 4] w", "acme.Op(x, w)").constraints) == []
    assert shape(infer(sheet, "float[A, 4] x"), "y") == ["A", 1]


def test_two_starred_names_wait_for_the_input_that_binds_one(infer):
    sheet = {"inputs": {"x": "T[*batch, *row]", "w": "T[*row]"}, "outputs": {"y": "T[*batch, len(row)]"}}
    assert shape(infer(sheet, "float[A, B, 3, 4] x, float[3, 4] w", "acme.Op(x, w)"), "y") == ["A", "B", 2]


def test_a_fresh_size_in_let_is_shared_and_keeps_its_bound(infer):
    sheet = {
        "inputs": {"x": "T[n]"},
        "let": {"k": "fresh(max=n)"},
        "outputs": {"y": "T[k]", "z": "int64[k, min(k, n)]"},
    }
    result = infer(sheet, "float[N] x", outputs="y, z")
    assert (shape(result, "y"), shape(result, "z"), result.constraints) == (["size_0"], ["size_0", "size_0"], [])


def test_a_condition_guards_a_let_and_an_assumption_is_reported(infer):
    sheet = {"inputs": {"x": "T[*dims]"}, "let": {"last": "dims[5]"}}
    result = infer(
        sheet | {"outputs": {"y": "T[last if x.rank > 5 else 1, 2 if assume(dims[0] != 0) else 3]"}}, "float[N] x"
    )
    assert (shape(result, "y"), texts(result.assumptions), result.constraints) == ([1, 2], ["N >= 1"], [])


def test_attributes(infer):
    attributes = {"to": "dtype", "lam": {"type": "int", "name": "lambda", "default": 3, "choices": [3, 4]}}
    sheet = {"inputs": {"x": "T"}, "attributes": attributes, "outputs": {"y": "to[lam]"}}
    result = infer(sheet, "float[N] x", "acme.Op<to = 7, lambda = 4, more = 1>(x, x)")
    assert (result["y"].dtype, shape(result, "y")) == ("int64", [4])
    assert codes(result) == [("warning", "undeclared-attribute"), ("warning", "extra-input")]
    messages = [item.message for item in infer(sheet, "float[N] x", "acme.Op<lambda = 5>(x)").diagnostics]
    assert messages == [
        "Op: attribute `to` is required, and the node lacks it",
        "Op: attribute `lambda` is 5, and must be one of 3, 4",
    ]


def test_a_default_message_names_the_values(infer):
    sheet = {"inputs": {"x": "T[*dims]"}, "let": {"r": "len(dims)"}, "require": ["r <= 1"], "outputs": {"y": "T[]"}}
    (error,) = infer(sheet, "float[2, 3] x").diagnostics
    assert error.message == "Op: `r <= 1` does not hold: r = 2"


@pytest.mark.parametrize(
    ("output", "code"),
    [
        ("T[dims[4]]", "formula-failed"),
        ("T[dims[0] - 5]", "bad-dim"),
        ("T[dims[0] // 0]", "formula-failed"),
        ({"type": "T[1]", "rank": 2}, "rank-mismatch"),
    ],
)
def test_a_formula_that_fails_is_an_error_at_the_node(infer, output, code):
    result = infer({"inputs": {"x": "T[*dims]"}, "outputs": {"y": output}}, "float[2] x")
    assert (codes(result), result["y"].shape) == ([("error", code)], None)


def test_names_that_sympy_knows_are_plain_sizes(infer):
    result = infer({"inputs": {"x": "T[N, S, E, I1]"}, "outputs": {"y": "T[N + S + E + I1]"}}, "float[I, E, pi, S] x")
    assert shape(result, "y") == ["E + I + S + pi"]
