"""`diff` on conditions: a limit that only widens is no break, and one that narrows always is."""

import itertools
import json
import math
import os
import random

import pytest
from support import run, run_json, write

from opsheet.registry.diagnostics import OpsheetError
from opsheet.registry.language.values import Tensor
from opsheet.registry.loading.catalog import read_texts
from opsheet.registry.lookup.registry import Registry, rule_of
from opsheet.registry.symbolic.facts import Facts
from opsheet.registry.tools.diff import diff

SHEET = """
functions:
  fits(a, most): a <= most
---
op: A
domain: a
inputs: {x: "T[n, m, *rest]", w: "T[j] | None"}
attributes:
  k: int
  opt: {type: int, optional: true}
  few: {type: int, default: 2, choices: [2, 4]}
  alpha: float
  mode: string
  flag: bool
let: {size: n * m}
outputs: {y: "T[n]"}
"""
WIDER, NARROWER, SAME, OTHER = {False}, {True}, set(), {True, False}


def catalog(text):
    (read,) = read_texts([{"ops.yaml": text}])
    assert read.diagnostics == []
    return read


def changes(old, new):
    return diff(catalog(old), catalog(new), Registry())


def verdicts(old, new):
    return {change.breaks for change in changes(old, new)}


def requiring(*conditions):
    return f"{SHEET}require: {json.dumps(conditions)}"


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("n <= 256", "n <= 512"),
        ("2 <= n <= 4", "1 <= n < 9"),
        ("k in [2, 4]", "k in [2, 4, 8]"),
        ("k in [2, 4]", "k % 2 == 0"),
        ("k not in [1, 2]", "k != 2"),
        ("k >= 0", "k >= -1"),
        ("n % 8 == 0", "n % 4 == 0"),
        ("n == m", "n <= m"),
        ("n <= m and m <= 4", "n <= 4"),
        ("n <= 4 and m <= 4", "size <= 16"),
        ("max(n, m) <= 4", "n <= 4"),
        ("fits(n, 4)", "fits(n, 8)"),
        ("n <= 2 ** 32", "n <= 2 ** 33"),
        ("prod(x.shape) <= 2 ** 40", "prod(x.shape) <= 2 ** 41"),
        ("n % k == 0", "n % k == 0 or flag"),
        ("alpha <= 0.5", "alpha < 1"),
        ("alpha > 0", "alpha >= 0"),
        ("alpha <= 1", "not alpha > 1"),  # NaN
        ("mode == 'a'", "mode in ['a', 'b']"),
        ("mode in ['a', 'b']", "mode != 'c'"),
        ("T == float32", "T in floating"),
        ("rest == [1]", "rest in [[1], [2]]"),
        ("opt <= 4", "opt is None or opt <= 4"),
        ("opt < 1 or opt > 1", "opt != 1"),
        ("j >= 0", "j is None or j >= 0"),
        ("n <= (4 if flag else 8) and n <= 8", "n <= 8"),
        ("n <= 4 if flag else n <= 8", "n <= 8"),
        ("x.shape[3] == 1 or n <= 4", "n <= 4 or x.shape[3] == 1"),
        ("all([d <= 4 for d in x.shape])", "all([e <= 8 for e in x.shape])"),
    ],
)
def test_a_limit_widens_one_way_and_narrows_the_other(narrow, wide):
    assert verdicts(requiring(narrow), requiring(wide)) == WIDER
    assert verdicts(requiring(wide), requiring(narrow)) == NARROWER


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (["n < 9"], ["8 >= n"], SAME),
        (["n >= 1 and m >= 1"], ["m > 0", "n"], SAME),
        (["k != 1"], ["k < 1 or k > 1"], SAME),
        ([], ["few <= 4", "n >= 0"], SAME),
        ([], ["k >= 0"], NARROWER),
        ([], ["j >= 0"], NARROWER),
        ([], ["n <= 2 ** 70"], NARROWER),
        (["n <= 256"], ["1 <= n <= 512"], OTHER),
        (["n <= 4"], ["m <= 8"], OTHER),
        (["n <= 4"], ["n // k == 1 or n <= 8"], OTHER),
        (["n <= 4"], ["fits(x.shape[7], 1) or n <= 8"], OTHER),
        (["alpha < 4"], ["alpha <= 3"], NARROWER),
        (["all([d <= 4 for d in rest])"], ["all([d <= 8 for d in x.shape])"], OTHER),
        (["all([d <= 4 for d in rest if d != 9])"], ["all([d <= 8 for d in rest])"], OTHER),
    ],
)
def test_other_changes(old, new, verdict):
    assert verdicts(requiring(*old), requiring(*new)) == verdict


def test_a_let_that_moves_a_limit_is_named():
    old = requiring("size <= 64")
    (change,) = changes(old, old.replace("n * m", "n * m - 1"))
    assert (change.breaks, change.message) == (False, "`size <= 64` is wider, by a formula that it uses")
    assert verdicts(old, old.replace("n * m", "n * m + 1")) == NARROWER


def test_the_words_for_a_sheet_and_a_row(capsys, tmp_path):
    old = write(tmp_path / "old.yaml", requiring("n <= 256") + "\ncores: {npu: {require: ['k in [2, 4]']}}")
    new = write(tmp_path / "new.yaml", requiring("n <= 512") + "\ncores: {npu: {require: ['k in [2, 4, 8]']}}")
    status, report = run_json(capsys, "diff", old, new)
    assert (status, [change["message"] for change in report["changes"]]) == (
        0,
        ["no longer requires `n <= 256`, only `n <= 512`", "core npu now takes a node without `k in [2, 4]`"],
    )
    status, out, _ = run(capsys, "diff", new, old)
    assert (status, out.splitlines()[0]) == (1, "2 breaking changes, 0 additions")
    assert "core npu no longer takes a node unless `k in [2, 4]`" in out


BASE = "core: base\nfixed_sizes: true\nops: {Relu: {T: [int8, int16]}}\nfusions: {F: {match: Relu(x)}}\n---\n"


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("tensors: {require: [tensor.rank <= 4]}", "tensors: {require: [tensor.rank <= 5]}"),
        ("ops: {Conv: {require: [group <= 4]}}", "ops: {Conv: {require: [group <= 8]}}"),
        ("ops: {Add: {require: [T == int8]}}", "ops: {Add: {require: [T in integer]}}"),
        ("ops: {Add: {T: int8, require: [A.rank <= 4]}}", "ops: {Add: {T: [int8, int16], require: [A.rank <= 5]}}"),
        (
            "ops: {Conv: {require: ['group in [1, 2]']}}",
            "ops: {Conv: [{require: [group == 1]}, {require: ['group in [2, 3]']}]}",
        ),
        ("limits: {Conv: {require: ['max(strides) <= 2']}}", "limits: {Conv: {require: ['max(strides) <= 4']}}"),
        (
            "limits: {Add: {require: ['all([t.rank <= 4 for t in ins])']}}",
            "limits: {Add: {require: ['all([t.rank <= 5 for t in ins])']}}",
        ),
        ("limits: {Add: {T: int8}}", ""),
        ("limits: {Add: {T: int8}}", "limits: {Add: {T: int8, opsets: [14]}}"),
        ("limits: {Add: {B: {static: true}}}", "limits: {Add: {}}"),
        ("ops: {Add: {opsets: [14]}}", "ops: {Add: {opsets: [7]}}"),
        ("", "fusions: {G: {match: Erf(x)}}"),
        ("fusions: {G: {match: Erf(x)}}", "fusions: {G: {match: [Erf(x), Erf(Neg(x))]}}"),
        ("fusions: {G: {match: Erf(x), rows: {x: float16}}}", "fusions: {G: {match: Erf(x)}}"),
        ("opsets: {ai.onnx: 20}", "opsets: {ai.onnx: 21}"),
        ("ir_version: 9", "ir_version: 10"),
        ("ir_version: 9", ""),
        ("node_units: true", "node_units: false"),
        ("computes_data: true", ""),
        ("partitioner: onnxruntime-qnn", ""),
        # What is left out is inherited.
        ("", "fixed_sizes: false"),
        ("ops: {Relu: {T: int8}}", ""),
        ("ops: {Relu: []}", ""),
        ("", "ops: {Relu: {}}"),
        ("fusions: {F: {match: Relu(x), rows: {x: int8}}}", ""),
    ],
)
def test_each_key_of_a_table_widens_one_way_and_narrows_the_other(narrow, wide):
    narrow, wide = (f"{BASE}core: npu\nextends: base\n{keys}" for keys in (narrow, wide))
    assert (verdicts(narrow, wide), verdicts(wide, narrow)) == (WIDER, NARROWER)


@pytest.mark.parametrize("base", ["ort/cpu", "elsewhere"])
def test_new_rows_replace_those_of_a_table_that_is_not_compared(base):
    old = f"core: npu\nextends: {base}\n"
    assert True in verdicts(old, old + "ops: {Relu: {T: float32}}")


def with_rows(in_sheet, in_table, base="core: base\n---\n"):
    """Either is the text of a mapping. The core `npu` extends `base`."""
    return f"{SHEET}cores: {{{in_sheet}}}\n---\n{base}core: npu\nextends: base\nops: {{{in_table}}}\n"


@pytest.mark.parametrize("base", ["", "core: base\n---\n", "core: base\nops: {Relu: {}}\n---\n"])
@pytest.mark.parametrize(
    ("row", "there", "back"),
    [
        ("{T: int8, require: [alpha <= 4]}", NARROWER, WIDER),
        ("{T: [int8, int16], require: [alpha <= 3]}", NARROWER, WIDER),
        ("{T: [int16, int8], require: [alpha <= 4]}", SAME, SAME),
        ("{T: integer, require: [alpha <= 5]}", WIDER, NARROWER),
    ],
)
def test_a_tables_rows_are_compared_with_those_it_inherits_from_a_sheet(base, row, there, back):
    inherited = "base: {T: [int8, int16], require: [alpha <= 4]}"
    old, new = with_rows(inherited, "", base), with_rows(inherited, f"'a:A': {row}", base)
    assert (verdicts(old, new), verdicts(new, old)) == (there, back)


def test_inherited_rows_count_in_a_sheet_that_is_not_compared():
    others = Registry([catalog(SHEET + "cores: {base: {T: [int8, int16]}}\n---\ncore: base")])
    old = "core: npu\nextends: base\n"
    (change,) = diff(catalog(old), catalog(old + "ops: {'a:A': {T: int8}}"), others)
    assert (change.breaks, change.subject, change.message) == (True, "npu", "a:A no longer takes T = int16")


@pytest.mark.parametrize(
    ("in_sheet", "base"),
    [("base: {T: [int8, int16]},", ""), ("", "core: base\nops: {'a:A': {T: [int8, int16]}}\n---\n")],
)
def test_a_sheets_new_rows_are_compared_with_those_that_the_core_inherited(in_sheet, base):
    old, narrow, wide = (with_rows(in_sheet + more, "", base) for more in ("", "npu: {T: int8}", "npu: {T: integer}"))
    assert [each.message for each in changes(old, narrow) if each.breaks] == ["core npu no longer takes T = int16"]
    assert verdicts(old, wide) == WIDER


def test_a_first_table_may_narrow_a_core_that_only_sheets_had():
    old = SHEET + "cores: {npu: {T: int8}}\n"
    assert True in verdicts(old, old + "---\ncore: npu\ntensors: {require: [tensor.rank <= 4]}")
    assert verdicts(old, old + "---\ncore: npu\nops: {Relu: {}}") == WIDER


def test_rows_of_a_standard_op_that_cannot_be_compared_are_not_called_safe():
    old = "op: Relu\ndomain: ai.onnx\ninputs: {X: 'T[*s]'}\noutputs: {Y: 'T[*s]'}\ncores: {base: {T: [int8, int16]}}\n"
    old += "---\ncore: base\n---\ncore: npu\nextends: base\n"
    (change,) = changes(old, old + "ops: {Relu: {T: int8}}")
    assert change.breaks and "can't be compared" in change.message


def test_rows_with_very_many_combinations_are_not_called_safe():
    def table(first):
        cells = ", ".join(f"input.{index}: integer" for index in range(1, 6))
        return f"core: npu\nops: {{Sum: {{input.0: {first}, {cells}}}}}"

    assert True in verdicts(table("integer"), table("[int8, int16, int32]"))
    assert True not in verdicts(table("[int8, int16, int32]"), table("integer"))


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (("n, 3", "2 * n"), ("n, 3", "n + n"), SAME),
        (("n, 3", "(n + 1) // 2"), ("n, 3", "(n - 1) // 2 + 1"), SAME),
        (("n, 3", "n // 2 * 2"), ("n, 3", "n"), NARROWER),
        (("n, 3", "n"), ("n, c", "n"), WIDER),
        (("n, 3", "n"), ("n, _", "n"), WIDER),
        (("n, 3", "n"), ("n, n", "n"), NARROWER),
        (("n, 3", "n"), ("n, 2 * c", "n"), NARROWER),
        (("n, 2 * c", "c"), ("n, c", "c"), NARROWER),
    ],
)
def test_dims(old, new, verdict):
    sheet = "op: A\ndomain: a\ninputs:\n  x: T[{}]\noutputs:\n  y: T[{}]\n"
    assert verdicts(sheet.format(*old), sheet.format(*new)) == verdict


@pytest.mark.parametrize(
    ("other", "output", "verdict"),
    [("when: k > 8", "T[n]", WIDER), ("when: k > 6", "T[n]", NARROWER), ("", "T[n]", WIDER), ("", "T[n, 1]", OTHER)],
)
def test_a_wider_when_must_not_harm_the_nodes_of_another_sheet(other, output, verdict):
    sheet = "op: A\ndomain: a\n{}\ninputs:\n  x: T[n]\nattributes:\n  k: int\noutputs:\n  y: {}\n"
    old = sheet.format("when: k <= 4", "T[n]") + "---\n" + sheet.format(other, output)
    assert verdicts(old, old.replace("k <= 4", "k <= 8")) == verdict


def random_condition(rng, depth=2):
    if depth and rng.random() < 0.6:
        form = rng.choice(["({} and {})", "({} or {})", "({} or {})", "(not {})", "({} if {} else {})"])
        return form.format(*(random_condition(rng, depth - 1) for _ in range(3)))
    number = rng.choice(["n", "n", "k", "opt", "n % 2", "k // 2", "n + k", "n // k", "x.shape[2]", "min(n, opt)"])
    sign = rng.choice(["<", "<=", ">", ">=", "==", "!="])
    forms = [f"{number} {sign} @"] * 4 + [f"{number} in [@, @]", f"@ <= {number} <= @", f"{number} {sign} k", number]
    forms += [f"alpha {sign} @", f"alpha {sign} @.5", "opt is None"]
    return rng.choice(forms)


def taken_nodes(text):
    rule, taken = rule_of(catalog(text).sheets[0], "A", 1), set()
    for node in itertools.product([0, 1, 2, 4], [(), (2,)], [-1, 0, 1, 3], [None, 1, 2], [1.0, 1.75, math.nan]):
        n, rest, k, opt, alpha = node
        attributes = {"k": k, "alpha": alpha, "mode": "a", "flag": 1} | ({} if opt is None else {"opt": opt})
        try:
            rule.apply([Tensor("float32", (n, 1, *rest))], attributes, ["y"], Facts())
        except OpsheetError:
            continue
        taken.add(str(node))
    return taken


@pytest.mark.parametrize("seed", range(int(os.environ.get("OPSHEET_TEST_SEEDS", "3"))))
def test_what_is_called_safe_takes_every_node_that_the_old_sheet_took(seed):
    rng, safe = random.Random(seed), 0
    for _ in range(25):
        form, more = random_condition(rng), random_condition(rng, 1)
        forms = [form, rng.choice([form, form, f"{form} or {more}", f"{more} or {form}", more])]
        old, new = (requiring("".join(str(rng.randrange(4)) if c == "@" else c for c in each)) for each in forms)
        if True not in verdicts(old, new):
            safe += 1
            assert taken_nodes(old) <= taken_nodes(new), (old, new)
    assert safe
