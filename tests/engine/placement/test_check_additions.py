"""Placing nodes with absent tensors, counted lists, scalars and `when` sheets."""

import pytest
from support import model, registry

import opsheet
from opsheet.registry.cores.lint_rows import lint_rows

SHEETS = """
op: Bias
domain: acme
inputs: {x: "T[n]", bias: "B[n] | None"}
outputs: {y: "T[n]"}
cores:
  npu:
    - {x: {type: float16, layout: [ND, NZ]}, bias: [null, int32]}
    - {x: float32, bias: null}
---
op: Lists
domain: acme
inputs:
  x: {type: "T[n]", variadic: [n], count: groups}
  w: {type: "W[m]", variadic: [m], count: groups}
  k: {type: int64, scalar: true}
outputs:
  y: {type: "T[n]", variadic: [n]}
  z: {type: "W[m]", variadic: [m]}
cores:
  npu: {x: float16, w: [int32, float32], y: float16, z: int32, require: [k <= 4]}
---
op: Pick
domain: acme
when: mode == 'half'
inputs: {x: "T[n]"}
attributes: {mode: string}
outputs: {y: "T[n]"}
cores: {npu: {T: float16}}
---
op: Pick
domain: acme
inputs: {x: "T[n]"}
attributes: {mode: string}
outputs: {y: "T[n]"}
cores: {npu: {T: float32}}
"""


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        ("y = acme.Bias(h)", None),
        ("y = acme.Bias(h, i)", None),
        ("y = acme.Bias(h, h)", "input `bias` is float16, and it takes int32, no tensor"),
        ("y = acme.Bias(f)", None),
        ('y = acme.Bias(f, "")', None),
        ("y = acme.Bias(f, f)", "input `bias` must be absent"),
        ("a, b, c, d = acme.Lists(h, h, i, i, three)", None),
        ("a, b, c, d = acme.Lists(f, f, i, i, three)", "input `x` is float32"),
        ("a, b, c, d = acme.Lists(h, h, f, f, three)", "output `z` is float32"),
        ("a, b = acme.Lists(h, i, five)", "`k <= 4` does not hold"),
        ('y = acme.Pick<mode = "half">(h)', None),
        ('y = acme.Pick<mode = "half">(f)', "it takes float16"),
        ('y = acme.Pick<mode = "other">(f)', None),
    ],
)
def test_a_node_is_placed_or_refused(tmp_path, node, reason):
    graph = f"(float16[2] h, float[2] f, int32[2] i) => () <int64 three = {{3}}, int64 five = {{5}}> {{ {node} }}"
    report = opsheet.check(model(graph, imports="acme"), registry(tmp_path, SHEETS), cores=["npu"])
    if reason is None:
        assert (list(report.placement.values()), report.diagnostics) == (["npu"], [])
    else:
        (refusal,) = report.diagnostics
        assert (refusal.code, reason in refusal.message) == ("refused", True), refusal


def test_a_required_input_is_never_absent(tmp_path):
    sheet = registry(tmp_path, SHEETS.replace("x: float32, bias: null", "x: null")).user_sheets()[0]
    assert [(item.code, item.values["name"]) for item in lint_rows(sheet)] == [("dead-row", "x")]
