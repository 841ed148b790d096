import pytest
from support import ROOT, run, run_json, write

OLD = """\
op: Pool
domain: acme
aliases: [OldPool]
types:
  T: [float32, int8]
inputs:
  x: T[N, size]
  mask: bool[N] | None
attributes:
  stride: {type: int, default: 2, choices: [1, 2]}
let:
  out: size // stride
require:
  - size >= stride
outputs:
  y: T[N, 2 * out]
cores:
  dsp: {T: [float32, int8]}
  cpu: {T: float32}
---
core: acme/npu
ops:
  Relu: {T: [int8, int16]}
"""
REFORMATTED = """\
functions:
  steps(n, k): n//k
---
{core: acme/npu, ops: {Relu: [{T: int16}, {T: INT_8}]}}
---
# The same, in other words.
domain: acme
op: [Pool]
doc: New words.
aliases: ["acme:OldPool"]
types: {V: [int8, float]}
inputs:
  data: {type: "V[batch,  length]", name: x}
  mask: {type: "bool[batch]", optional: true}
attributes:
  stride: {choices: [2, 1], default: 2, type: int}
require:
  - {check: (length >= stride), message: too short}
outputs:
  y: V[batch, steps(length, stride) * 2]
cores:
  cpu: {V: fp32}
  dsp: [{V: int8}, {V: float32}]
"""


def changes(capsys, tmp_path, new):
    status, report = run_json(capsys, "diff", write(tmp_path / "old.yaml", OLD), write(tmp_path / "new.yaml", new))
    assert status == int(any(change["breaks"] for change in report["changes"]))
    return [(change["breaks"], change["message"]) for change in report["changes"]]


def test_a_reformatted_sheet_is_no_change(capsys, tmp_path):
    assert changes(capsys, tmp_path, REFORMATTED) == []
    assert run(capsys, "diff", tmp_path / "old.yaml", tmp_path / "new.yaml")[:2] == (0, "No change\n")


def test_the_built_in_sheets_equal_themselves(capsys):
    assert run(capsys, "diff", ROOT / "ops_yaml", ROOT / "ops_yaml")[:2] == (0, "No change\n")


@pytest.mark.parametrize(
    ("old", "new", "breaks", "words"),
    [
        ("op: Pool", "op: Pool2", True, "the op is removed"),
        ("op: Pool", "op: Pool\nsince: 3", True, "the op now starts at version 3"),
        ("[OldPool]", "[]", True, "the alias is removed"),
        ("[OldPool]", "[OldPool, More]", False, "the alias is new"),
        ("T: [float32, int8]\ni", "T: [float32]\ni", True, "input `x` no longer takes int8"),
        ("T: [float32, int8]\ni", "T: [float32, int8, bool]\ni", False, "input `x` now takes bool"),
        ("  cpu: {T: float32}\n", "", True, "core cpu is removed"),
        ("  cpu: {T: float32}\n", "  cpu: {T: float32}\n  gpu: {}\n", False, "core gpu is new"),
        ("dsp: {T: [float32, int8]}", "dsp: {T: int8}", True, "core dsp no longer takes T = float32"),
        ("cpu: {T: float32}", "cpu: {T: float32, x: {static: true}}", True, "core cpu no longer takes"),
        ("attributes:", "attributes:\n  k: int", True, "required attribute `k` is new"),
        ("attributes:", "attributes:\n  k: {type: int, default: 0}", False, "attribute `k` is new"),
        ("default: 2", "default: 1", True, "the default of attribute `stride` is now 1, and was 2"),
        ("choices: [1, 2]", "choices: [2]", True, "now takes only 2"),
        ("size // stride", "size // stride + 1", True, "the shape of output `y` is changed"),
        ("y: T[N, 2 * out]", "y: int8[N, 2 * out]", True, "the dtype of output `y` is changed"),
        ("bool[N] | None", "bool[N]", True, "input `mask` is now required"),
        ("bool[N] | None", "bool[N] | bool[] | None", False, "input `mask` is now bool[N] | bool[]"),
        ("bool[N] | None", "bool[size] | None", True, "input `mask` is now bool[size]"),
        ("attributes:", "  more: T\nattributes:", True, "required input `more` is new"),
        ("  - size >= stride", "  - size >= stride\n  - N < 9", True, "now requires `N < 9`"),
        ("require:\n  - size >= stride\n", "", False, "no longer requires `size >= stride`"),
        ("[int8, int16]", "int8", True, "ai.onnx:Relu no longer takes T = int16"),
        ("core: acme/npu", "core: acme/npu\ncomplete: true", True, "the table is now complete"),
    ],
)
def test_breaks_are_told_apart_from_additions(capsys, tmp_path, old, new, breaks, words):
    assert old in OLD
    found = changes(capsys, tmp_path, OLD.replace(old, new, 1))
    assert any(words in message for is_break, message in found if is_break == breaks), found
    assert any(is_break for is_break, _ in found) == breaks
