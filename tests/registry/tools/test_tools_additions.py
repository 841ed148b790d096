"""`diff`, `show`, `list` and the pages, on sheets with lists, scalars, updates, `when` and libraries."""

import pytest
from support import run, run_json, write

SHEETS = """\
library: mine
dtypes: {small: [int8, int16], spare: [bool]}
functions: {half(n): n // 2, unused(n): n}
---
op: Many
domain: a
use: [mine]
when: mode == 'a'
types: {T: small}
inputs:
  cache: T[n]
  x: {type: "T[m]", variadic: [m], count: groups}
  k: {type: "int64[]", scalar: true}
  bias: int32[_] | None
attributes: {mode: string}
outputs:
  y: T[half(n)]
  new: {updates: cache}
macs: 3 * n
cores:
  npu:
    - {cache: {type: int8, layout: [ND, NZ]}, bias: [null, int32]}
    - {cache: int16, bias: null}
---
op: Many
domain: a
when: mode in ['b', 'c']
inputs: {x: "T[n]", w: "T[n]"}
attributes: {mode: string}
outputs: {y: "T[n]"}
"""
LAST = SHEETS[SHEETS.rindex("---") :]


def changes(capsys, tmp_path, new, old=SHEETS):
    _, report = run_json(capsys, "diff", write(tmp_path / "old.yaml", old), write(tmp_path / "new.yaml", new))
    return [(change["breaks"], change["message"]) for change in report["changes"]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('{x: "T[n]", w: "T[n]"}', '[{x: "T[n]"}, {w: "T[n]"}]'),
        ("groups", "parts"),
        ("['b', 'c']", "['c', 'b']"),
        ("[null, int32]", "int32"),
        ("[ND, NZ]", "[NZ, ND]"),
    ],
)
def test_other_words_are_no_change(capsys, tmp_path, old, new):
    assert changes(capsys, tmp_path, SHEETS.replace(old, new)) == []


def test_the_order_of_sheets_is_no_change(capsys, tmp_path):
    assert changes(capsys, tmp_path, "---\n".join(reversed(SHEETS.split("---\n")))) == []


@pytest.mark.parametrize(
    ("old", "new", "breaks", "words"),
    [
        ("count: groups", "count: 2", True, "the `count` of input `x` is changed"),
        (", scalar: true", "", True, "input `k` is no longer a scalar"),
        ("{updates: cache}", "T[n]", True, "output `new` no longer updates `cache`"),
        ("3 * n", "4 * n", False, "`macs` is changed"),
        ("mode == 'a'", "mode == 'z'", True, "`when` is now `mode == 'z'`"),
        ("mode == 'a'", "mode in ['a', 'z']", False, "`when` is now"),
        ("['b', 'c']", "['b']", True, "`when` is now"),
        ("when: mode == 'a'\n", "", False, "a sheet without `when` now describes"),
        (LAST, "", True, "the sheet is removed"),
        (LAST, LAST + LAST.replace("in ['b', 'c']", "== 'd'"), False, "a sheet for `mode == 'd'` is new"),
        ("[null, int32]", "null", True, "no longer takes cache = int8 in ND with bias = int32"),
        ("bias: null", "bias: int32", False, "now takes cache = int16 with bias = int32"),
        ("[ND, NZ]", "ND", True, "no longer takes cache = int8 in NZ"),
        ("[ND, NZ]", "[ND, NZ, ZN]", False, "now takes cache = int8 in ZN"),
        ("n // 2", "n // 3", True, "the shape of output `y` is changed, by a formula"),
        ("[int8, int16]", "[int8, int16, int32]", False, "input `cache` now takes int32"),
        (", unused(n): n", "", True, "the function `unused` is removed"),
        (", spare: [bool]", "", True, "the set `spare` is removed"),
    ],
)
def test_a_change_is_found(capsys, tmp_path, old, new, breaks, words):
    found = changes(capsys, tmp_path, SHEETS.replace(old, new, 1))
    assert any(words in message for is_break, message in found if is_break == breaks), found
    assert any(is_break for is_break, _ in found) == breaks


def test_a_new_when_is_compared_with_the_sheet_whose_nodes_it_takes(capsys, tmp_path):
    old = LAST.replace("when: mode in ['b', 'c']\n", "")
    found = changes(capsys, tmp_path, old + LAST.replace(', w: "T[n]"', ""), old)
    assert (True, "where `mode in ['b', 'c']`, input `w` is removed") in found


def test_the_additions_are_shown(capsys, tmp_path):
    path = write(tmp_path / "s.yaml", SHEETS)
    run(capsys, "export", path, "--to", "markdown", "-o", tmp_path / "pages")
    whens = ["mode == 'a'", "mode in ['b', 'c']"]
    for text in (run(capsys, "show", "a:Many", "--ops", path)[1], (tmp_path / "pages" / "a.Many.md").read_text()):
        for words in (*whens, "count groups", "scalar", "updates cache", "3 * n", "ND or NZ", "or absent"):
            assert words in text
    assert run_json(capsys, "list", "--ops", path, "--domain", "a")[1]["ops"][0]["when"] == whens
    assert "when mode == 'a'" in run(capsys, "list", "--ops", path, "--domain", "a")[1]
