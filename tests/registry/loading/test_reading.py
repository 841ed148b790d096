"""Sheets as people write, save and mistype them."""

import json
import os
import random
import re
from pathlib import Path

import pytest
import yaml
from support import model, shape, write

import opsheet
from opsheet.registry.loading.catalog import Catalog, read_into
from opsheet.registry.lookup.registry import Registry
from opsheet.registry.tools.lint import lint
from opsheet.registry.tools.run_examples import check_examples

SHEET = """\
op: Pool
domain: acme
doc: Ein Übersetzer, 池化.
types:
  T: [float32, int8]
inputs:
  x: T[N, size]
attributes:
  strides: {type: int, default: 2}
let:
  out: size // strides
require:
  - check: size >= strides
    message: "{size} is below {strides}"
outputs:
  y: T[N, out]
examples:
  - inputs: {x: "float32[N, 8]"}
    outputs: {y: "float32[N, 4]"}
"""
MODEL = model("(float[N, L] x) => (float[] y) { y = acme.Pool(x) }", imports="acme")


def faults(text):
    read_into(catalog := Catalog(), text, "ops/pool.yaml")
    return catalog.diagnostics


@pytest.mark.parametrize(
    ("old", "new", "code", "line", "column", "words"),
    [
        ("outputs:\n  y", "ouputs:\n  y", "unknown-key", 15, 1, "Did you mean `outputs`?"),
        ("default: 2", "defualt: 2", "unknown-key", 9, 24, "Did you mean `default`?"),
        ("type: int,", "type: itn,", "bad-value", 9, 19, "Did you mean `int`?"),
        ("[float32, int8]", "[flaot32, int8]", "unknown-dtype", 5, 7, "Did you mean `float32`?"),
        ("y: T[N, out]", "y: flaot32[N, out]", "unknown-dtype", 16, 6, "Did you mean `float32`?"),
        ("size // strides", "size // stride", "unknown-name", 11, 16, "Did you mean `strides`?"),
        ("size // strides", ">-\n    size //\n    stride", "unknown-name", 13, 5, "Did you mean `strides`?"),
        ("size // strides", "cieil(size / strides)", "unknown-name", 11, 8, "Did you mean `ceil`?"),
        ("size // strides", "x.shpe[0]", "unknown-name", 11, 8, "Did you mean `shape`?"),
        ("{size} is", "{sise} is", "unknown-name", 14, 16, "Did you mean `size`?"),
        ("size // strides", "size / strides", "fractional-dim", 16, 11, "floor"),
        ("size // strides", "size * 0.5", "fractional-dim", 16, 11, "floor"),
        ("size // strides", "x.shape", "wrong-kind", 16, 11, "is a list, where one dim belongs"),
        ("y: T[N, out]", "y: T[*N, out]", "wrong-kind", 16, 9, "is an integer, where a list belongs"),
        ("size // strides", "size //", "syntax", 11, 14, "can't be read"),
        ("size // strides", "out + 1", "circular", 11, 8, "out → out"),
        ("size // strides", "min()", "bad-call", 11, 8, "takes 1 or more arguments"),
        ("size // strides", "__import__('os')", "unknown-name", 11, 8, "no function"),
        ("size // strides", "x.__class__", "unknown-name", 11, 8, "has no `.__class__`"),
        ("size // strides", "'(lambda: 1)()'", "syntax", 11, 9, "not part of the formula language"),
        ("default: 2", "default: two", "bad-value", 9, 33, "must be of type int"),
        ("domain: acme", "domain:", "bad-value", 2, 8, 'written ""'),
        ("domain: acme\n", "", "missing-key", 1, 1, "needs `domain`"),
        ("domain: acme", "domain: acme\nformat: 2", "newer-format", 3, 9, "format 2"),
        ("domain: acme", "domain: acme\ndomain: b", "repeated-key", 3, 1, "first on line 2"),
        ("  out: size // strides", "  out: size\n  x: 1", "duplicate", 12, 3, "also a name under `inputs`"),
        (
            "let:\n  out: size // strides",
            "let: {out: min(size, 4)}",
            "needs-quotes",
            10,
            12,
            'let: {out: "min(size, 4)"}',
        ),
        ("size // strides", "[max(size, 1), 2]", "needs-quotes", 11, 9, 'out: "[max(size, 1), 2]"'),
        ("size // strides", "[*x.shape, 1]", "needs-quotes", 11, None, 'out: "[*x.shape, 1]"'),
        ("size // strides", "[size, 1]", "bad-value", 11, 8, 'out: "[size, 1]"'),
        ("size // strides", "'a' if N else 'b'", "needs-quotes", 11, None, "out: \"'a' if N else 'b'\""),
        ("inputs:\n  x: T[N, size]", "inputs: {x: T[N, size]}", "needs-quotes", 6, None, 'inputs: {x: "T[N, size]"}'),
        (
            "  - check: size",
            "  - x.shape[1: 2] == [4]\n  - check: size",
            "needs-quotes",
            13,
            5,
            '- "x.shape[1: 2] == [4]"',
        ),
        ('"{size} is below {strides}"', "{size}", "needs-quotes", 14, None, 'message: "{size}"'),
        ("  out: size", "\tout: size", "yaml", 11, 1, "tab"),
        ("op: Pool", "op: \u201cPool\u201d", "look-alike", 1, 5, "curly quote"),
        ("  out: size", "  out:\u00a0size", "look-alike", 11, 7, "no-break space"),
        ("op: Pool", "op: !!python/object/apply:os.system [x]", "yaml", 1, 5, "no YAML tags"),
        ("size // strides", "size ^ strides", "syntax", 11, 8, "A power is written `**`"),
        ("size // strides", "x.size(1)", "syntax", 11, 8, "`x.shape[1]`"),
        ("size // strides", '"?"', "syntax", 11, 9, "write `fresh()`"),
        ("size >= strides", "size = strides", "syntax", 13, None, "is written `==`"),
        ("size >= strides", "N > 0 && N < 9", "syntax", 13, None, "Write `and`"),
        ("x: T[N, size]", "x: T[..., N, size]", "syntax", 7, 8, "a starred name"),
        ("x: T[N, size]", "x: [N, size]", "bad-value", 7, 6, "Write the dtype, then the dims"),
        ("  x: T[N, size]", "  - T[N, size]", "bad-value", 7, 5, "a line such as `x: T[N, C]`"),
        ("{type: int, default: 2}", "int = 2", "bad-value", 9, 12, "{type: int, default: 2}"),
        ('    message: "{size} is below {strides}"', "      message: a {size}", "yaml", 14, None, "indentation"),
        ("examples:", "body:\n  y: relu(x)\nexamples:", "unknown-name", 18, 6, "Did you mean `Relu`?"),
        ("examples:", "body:\n  y: Rleu(x)\nexamples:", "unknown-name", 18, 6, "Did you mean `Relu`?"),
        ("examples:", "cores:\n  dsp: {U: int8}\nexamples:", "unknown-name", 18, 9, "no tensor or type variable"),
    ],
)
def test_a_fault_gets_its_place_and_the_way_out(old, new, code, line, column, words):
    assert old in SHEET
    (found,) = faults(SHEET.replace(old, new, 1))
    assert (found.code, found.place.file, found.place.line) == (code, "ops/pool.yaml", line)
    assert column in (None, found.place.column)
    assert words in found.message


def test_every_fault_of_every_document_is_reported_in_one_run(tmp_path):
    text = SHEET.replace("default", "defualt").replace("int8", "itn8").replace("// strides", "// stride")
    write(tmp_path / "a.yaml", f"{text}---\n{SHEET.replace('Pool', 'Other').replace('N, out', 'M, out')}")
    write(tmp_path / "b.yaml", "op: [")
    with pytest.raises(opsheet.OpsheetError) as caught:
        opsheet.load(tmp_path)
    assert [(d.place.file[-6:], d.place.line) for d in caught.value.diagnostics] == [
        ("a.yaml", 5), ("a.yaml", 9), ("a.yaml", 11), ("a.yaml", 36), ("b.yaml", 2),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("bom.yaml", SHEET.encode("utf-8-sig")),
        ("wide.yaml", SHEET.encode("utf-16")),
        ("big.yaml", ("\ufeff" + SHEET).encode("utf-16-be")),
        ("crlf.yml", SHEET.replace("\n", "\r\n").encode()),
        ("my ops/a sheet.YAML", SHEET.encode()),
        ("sheet.json", json.dumps(yaml.safe_load(SHEET)).encode()),
        ("tabs.json", json.dumps(yaml.safe_load(SHEET), indent="\t").encode()),
        ("emoji.json", json.dumps(yaml.safe_load(SHEET) | {"doc": "\U0001f600 a/b"}).replace("/b", "\\/b").encode()),
        ("empty.yaml", f"---\n# nothing\n---\n{SHEET}---\n".encode()),
        ("case.yaml", SHEET.replace("float32", "FLOAT32").encode()),
        ("spelt.yaml", SHEET.replace("[float32,", "[tensor(float),").replace('"float32', '"FLOAT_32').encode()),
        ("script.yaml", SHEET.replace("size", "größe").replace("out:", "長さ:").replace("out]", "長さ]").encode()),
        ("words.yaml", SHEET.replace("strides", "on").replace("  out:", "  no:").replace("out]", "no]").encode()),
        ("merge.yaml", SHEET.replace("{type: int,", "{<<: {type: int, default: 3},").encode()),
    ],
)
def test_other_ways_to_save_a_sheet_give_the_same_result(tmp_path, name, data):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(data)
    (tmp_path / "._litter.yaml").write_bytes(b"\0\5\x16")
    result = opsheet.infer(MODEL, opsheet.load(tmp_path))
    assert (shape(result, "y"), result.diagnostics) == (["N", "L//2"], [])


def test_scalars_follow_yaml_1_2(tmp_path):
    text = SHEET.replace(
        "attributes:", "attributes:\n  e: {type: float, default: 1e-5}\n  m: {type: string, default: no}"
    )
    (sheet,) = opsheet.load(write(tmp_path / "a.yaml", text.replace("default: 2", "default: 010"))).user_sheets()
    assert [attribute.default for attribute in sheet.attributes.values()] == [1e-5, "no", 10]


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
        + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(9)),
        "vendor: " + "[" * 500 + "]" * 500,
        "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(100)),
        SHEET.replace("size // strides", "+".join(["size"] * 1500)),
        SHEET.replace("size // strides", "s" * 20_000),
    ],
    ids=["aliases", "nesting", "nested aliases", "deep formula", "long formula"],
)
def test_a_document_past_the_limits_is_refused(text):
    assert [found.code for found in faults(text)] == ["too-large"]


@pytest.mark.parametrize(
    "formula",
    [
        "len(range(10 ** 12))",
        "9 ** 9 ** 9",
        "len([0] * 10 ** 10)",
        "len([0 for a in range(9000) for b in range(9000)])",
        "f30(1)",
        "len(g30('ab'))",
        "len(h30([1]))",
        "1 if i30(1) == i30(2) else 2",
    ],
)
def test_a_formula_past_the_limit_of_work_is_an_error_at_its_node(tmp_path, formula):
    steps = {"f": "f{0}(x) + f{0}(x + 1)", "g": "g{0}(x + x)", "h": "h{0}([*x, *x])", "i": "i{0}([x, x])"}
    functions = {f"{name}0(x)": "x" for name in steps}
    functions |= {f"{name}{i + 1}(x)": step.format(i) for name, step in steps.items() for i in range(30)}
    text = f"{json.dumps({'functions': functions})}\n---\n{SHEET.replace('size // strides', json.dumps(formula))}"
    result = opsheet.infer(MODEL, opsheet.load(write(tmp_path / "a.yaml", text)))
    assert [item.code for item in result.diagnostics] == ["formula-failed"]


PIECES = [*"[](){},:*?@|'\"#&!-+/%<>=_.\n\t ", "None", "if", "else", " for ", " in ", "x", "N", "T", "0", "-1", "1.5"]
PIECES += [
    "size",
    "x.value",
    "x.shape",
    "fresh()",
    "sequence[",
    "**",
    "not ",
    "[]",
    "min",
    "unknown",
    "node",
    "é",
    "true",
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("OPSHEET_TEST_SEEDS", "2"))))
def test_a_mangled_sheet_gives_diagnostics_and_no_other_exception(seed):
    from opsheet.registry.loading import builtin_index

    chance, loaded = random.Random(seed), 0
    files = map(builtin_index._file, sorted({Path(sheet.place.file) for sheet in builtin_index.sheets()}))
    texts = [SHEET, *(each.text for file in files if not file.library.functions for each in file.documents)]
    for _ in range(150):
        text = chance.choice(texts) if chance.random() < 0.7 else SHEET
        for _ in range(chance.randint(1, 2)):
            words = re.split(r"(\w+)", text)
            at = chance.randrange(len(words))
            words[at] = chance.choice([chance.choice(PIECES), chance.choice(words), words[at] + chance.choice(PIECES)])
            text = "".join(words)
        read_into(catalog := Catalog(), text, "a.yaml")
        registry = Registry([catalog])
        found = [*catalog.diagnostics, *lint(catalog, registry)]
        found += [item for sheet in catalog.sheets for item in check_examples(sheet, registry)]
        assert all(item.place for item in found), text
        loaded += len(catalog.sheets)
    assert loaded > 10
