"""What `validate` makes of examples with `macs`, `when`, counted lists and scalar inputs."""

import pytest
from support import run_json, write

PLAIN = """
op: Dense
domain: acme
inputs: {x: "T[m, k]", w: "T[k, n]"}
outputs: {y: "T[m, n]"}
%s
examples:
  - {inputs: {x: "float32[M, 3]", w: "float32[3, 5]"}, outputs: {y: "float32[M, 5]"}, macs: %s}
"""
MODE = """
op: Pick
domain: acme
%s
inputs: {x: "T[n]"}
attributes: {mode: int}
outputs: {y: "T[n]"}
examples:
  - {inputs: {x: "float32[N]"}, attributes: {mode: %d}, outputs: {y: "float32[N]"}}
"""
LISTS = """
op: Grouped
domain: acme
inputs:
  x: {type: "T[m, k]", variadic: [m, k], count: groups}
  bias: {type: "T[n]", variadic: [n], count: groups, optional: true}
  weight: {type: "T[k, n]", variadic: [k, n], count: groups}
outputs:
  sums: {type: "T[m]", variadic: [m], optional: true}
  y: {type: "T[m, n]", variadic: [m, n]}
examples:
  - inputs: {x: ["float32[A, 2]", "float32[B, 3]"], weight: [%s]}
    outputs: {y: [%s]}
"""
SCALAR = """
op: Fill
domain: acme
inputs:
  n: {type: int32, scalar: true}
  fill: {type: T, scalar: true}
  like: float32[k] | None
outputs: {y: "T[n]"}
examples:
  - inputs: {%s}
    outputs: {y: "float32[%s]"}
"""


@pytest.fixture
def faults(tmp_path, capsys):
    def validate(*sheets):
        _, report = run_json(capsys, "validate", write(tmp_path / "sheet.yaml", "---".join(sheets)))
        return [item for item in report["diagnostics"] if item["severity"] == "error"]

    return validate


@pytest.mark.parametrize(("formula", "expected"), [("m * n * k", "15 * M"), ("n * k", "15"), ("unknown", '"?"')])
def test_the_right_macs_pass(faults, formula, expected):
    assert faults(PLAIN % (f"macs: {formula}", expected)) == []


@pytest.mark.parametrize(
    ("line", "expected", "words"),
    [
        ("macs: n * k", "16", "gives 15 multiply-accumulates, and the example expects 16"),
        ("macs: m * n * k", "15", "multiply-accumulates, and the example expects 15"),
        ("macs: n * k", '"?"', "gives 15 multiply-accumulates, and the example expects ?"),
        ("macs: unknown", "0", "gives an unknown number"),
        ("", "15", "the sheet has none"),
    ],
)
def test_other_macs_fail(faults, line, expected, words):
    (found,) = faults(PLAIN % (line, expected))
    assert found["code"] == "example-failed" and words in found["message"]


def test_each_example_comes_to_its_own_sheet(faults):
    assert faults(MODE % ("when: mode == 1", 1), MODE % ("when: mode == 2", 2), MODE % ("", 3)) == []


@pytest.mark.parametrize(
    ("sheets", "words"),
    [
        ([("when: mode == 1", 2)], "`mode == 1`, does not hold"),
        ([("when: mode >= 1", 2), ("when: mode <= 2", 0)], "two sheets describe this node"),
        ([("", 1), ("when: mode == 1", 1)], "takes this node"),
    ],
)
def test_an_example_that_would_not_come_to_its_sheet_fails(faults, sheets, words):
    (found,) = faults(*(MODE % each for each in sheets))
    assert (found["code"], found["line"]) == ("example-failed", 8)
    assert words in found["message"] and found["help"]


def test_absent_lists_keep_their_places(faults):
    weights = '"float32[2, 4]", "float32[3, 5]"'
    assert faults(LISTS % (weights, '"float32[A, 4]", "float32[B, 5]"')) == []
    (found,) = faults(LISTS % (weights, '"float32[A, 4]", "float32[B, 4]"'))
    assert found["values"] == {"expected": "float32[B, 4]", "actual": "float32[B, 5]"}


def test_lists_that_break_their_count_are_not_read_as_other_lists(faults):
    (found,) = faults(LISTS % ('"float32[2, 4]"', '"float32[A, 4]"'))
    assert found["code"] == "bad-example" and "2 for `x`, 0 for `bias`, 1 for `weight`" in found["message"]


@pytest.mark.parametrize(("given", "size"), [("3", "3"), ("0", "0"), ("N + 1", "N + 1"), ("int32", "?")])
def test_a_scalar_input_may_be_just_its_value(faults, given, size):
    assert faults(SCALAR % (f"n: {given}, fill: float32", size)) == []


@pytest.mark.parametrize(
    ("inputs", "words"), [("n: 3, fill: 0.5", "several dtypes"), ("n: 3, fill: float32, like: 2", "no `scalar` input")]
)
def test_a_bare_value_that_leaves_the_type_open_is_refused(faults, inputs, words):
    (found,) = faults(SCALAR % (inputs, "3"))
    assert words in found["message"] and "value:" in found["help"]
