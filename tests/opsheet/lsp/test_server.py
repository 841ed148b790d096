"""`opsheet lsp`, through a real client."""

import subprocess
import sys
from pathlib import Path

import pytest
from editors import Editor, covered, edited
from pygls.uris import to_fs_path
from support import run, run_json, write

LIBRARY = """\
library: llm
use: [windows]
dtypes:
  halves: [float16, bfloat16]
functions:
  # How many blocks hold n items.
  pieces(n, size): (n + size - 1) // size
"""
SHEET = """\
op: BlockMax
domain: acme
doc: The largest of each block. 🧱
use: [llm]
types:
  T: halves
inputs:
  x: T[*rows, n]
  bias: {doc: "🙂 Added first.", type: "T[n]", optional: true}
attributes:
  block: {type: int, default: 32}
  mode: {type: string, default: max, choices: [max, min]}
let:
  count: pieces(n, block)
require:
  - check: n % block == 0  # whole blocks
    message: "{n} is no multiple of {block}"
  - all(size >= 0 for size in rows)
outputs:
  y: T[*rows, count]
cores:
  acme/dsp: {T: [float16]}
body:
  split: Reshape(x, [*rows, count, block])
  y: ReduceMax(split, [-1], keepdims=0)
examples:
  - inputs: {x: "float16[2, 7]"}
    error: no multiple
  - inputs: {x: "float16[B, 64]"}
    attributes: {block: 16}
    outputs: {y: "float16[B, 4]"}
"""


def changed(old, new):
    assert old in SHEET
    return SHEET.replace(old, new, 1)


def marked(place):
    return changed(place.replace("‸", ""), place)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("a project é")
    write(root / "shared" / "llm.yaml", LIBRARY)
    return root


@pytest.fixture(scope="module")
def running(root):
    editor = Editor(root)
    yield editor
    editor.stop()


@pytest.fixture
def editor(running):
    yield running
    for uri in list(running.versions):
        running.close(uri)
        running.diagnostics(uri)


@pytest.fixture
def uri(root):
    return (root / "ops" / "block.yaml").as_uri()


MENDED = [
    ("pieces(n, block)", "pieces(n, blok)", "blok"),
    ("pieces(n, block)", "peices(n, block)", "peices"),
    ("attributes:", "atributes:", "atributes"),
    ('"T[n]", optional', '"T[n]", optinal', "optinal"),
    ("type: int,", "type: itn,", "itn"),
    ("T: halves", "T: halvs", "halvs"),
    ("use: [llm]", "use: [lmm]", "lmm"),
    ("ReduceMax(", "ReduceMx(", "ReduceMx"),
    ("keepdims=0", "keepdim=0", "keepdim=0"),
    ("{T: [float16]}", "{T: [flaot16]}", "flaot16"),
    ('{x: "float16[B, 64]"}', '{xx: "float16[B, 64]"}', "xx"),
    ('{x: "float16[B, 64]"}', "{x: float16[B, 64]}", None),
    ("  y: T[*rows, count]", "\ty: T[*rows, count]", "\t"),
    ("y: T[*rows, count]", "y: T[rows, count]", "rows"),
    ("n % block == 0  #", "n % block = 0  #", "="),
    ("all(size >= 0 for size in rows)", "all(size >= 0 for\u00a0size in rows)", "\u00a0"),
]


@pytest.mark.parametrize(("right", "wrong", "underlined"), MENDED)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_slip_is_shown_at_its_place_and_a_fix_mends_it(editor, uri, right, wrong, underlined, newline):
    text = changed(right, wrong).replace("\n", newline)
    first = editor.check(uri, text, at_least=1)[0]
    assert underlined in (None, covered(text, first.range))
    assert edited(text, editor.fixes(uri, first)[0]) == SHEET.replace("\n", newline)


@pytest.mark.parametrize(
    ("right", "wrong", "mended"),
    [
        ("count]\ncores", "n / block]\ncores", ["floor(n / block)]\ncores", "ceil(n / block)]\ncores"]),
        ("n % block == 0", "n % block == 0 && n > 0", ["n % block == 0 and n > 0"]),
        ("pieces(n, block)", "math.ceil(n / block)", ["ceil(n / block)"]),
        ("pieces(n, block)", "x.shap[-1] // block", ["x.shape[-1] // block"]),
        ("{block: 16}", "{block: 16, mdoe: max}", ["{block: 16, mode: max}"]),
    ],
)
def test_each_fix_gives_a_sheet_that_passes(editor, uri, right, wrong, mended):
    text = changed(right, wrong)
    results = [edited(text, fix) for fix in editor.fixes(uri, editor.check(uri, text)[0])]
    assert results == [changed(right, each) for each in mended]
    assert all(found.severity != 1 for each in results for found in editor.check(uri, each))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("", ""),
        ("float16[B, 4]", "float16[B, 5]"),
        ("keepdims=0", "keepdims=1"),
        ("let:", "let:\n  spare: 1"),
        ("examples:", "---\nop: Other\ndomain: acme\ninputs: {x: T}\noutputs: {y: U8}\nexamples:"),
        ("types:", "types"),
        ("domain: acme\n", ""),
        *[(right, wrong) for right, wrong, _ in MENDED],
    ],
)
def test_the_diagnostics_are_those_of_validate(editor, uri, root, capsys, right, wrong):
    text, path = changed(right, wrong), Path(to_fs_path(uri))
    write(path, text)
    _, report = run_json(capsys, "validate", path, "--ops", root / "shared")
    path.unlink()
    published = editor.check(uri, text, at_least=len(report["diagnostics"]))
    found = [(each.range.start.line + 1, each.code, each.message) for each in published]
    assert sorted(found) == sorted((each["line"], each["code"], each["message"]) for each in report["diagnostics"])
    assert bool(found) == bool(wrong or right)


@pytest.mark.parametrize("head", ["\ufeff", "# a form of break \u2028# that editors don't count\n", "%YAML 1.2\n---\n"])
def test_places_hold_after_odd_beginnings(editor, uri, head):
    text = head + changed('"T[n]"', '"T[n + blok(n)]"')
    assert [covered(text, each.range) for each in editor.check(uri, text)] == ["blok"]
    assert "n = 64" in editor.hover(uri, head + marked('"T[‸n]"'))


def test_columns_are_in_the_units_that_the_client_asks_for(root, uri):
    editor, text = Editor(root, "--stdio", encodings=["utf-8"]), changed("optional", "optinal")
    assert [covered(text, each.range, "utf-8") for each in editor.check(uri, text)] == ["optinal"]
    editor.stop()


@pytest.mark.parametrize(
    ("old", "new", "wanted", "unwanted"),
    [
        ("let:", "ma‸\nlet:", "macs since", "op inputs float32 core"),
        ("  bias:", "  w:\n    ‸\n  bias:", "type variadic static", "rank op"),
        ("optional: true}", "‸", "optional layout", "type doc"),
        ("optional: true}", "optional: ‸", "true false", "n type"),
        ("type: int,", "type: ‸,", "int floats", "float32"),
        ("T: halves", "T: [float32, ‸", "int8 halves floating", "n max"),
        ("use: [llm]", "use: [‸", "llm windows", "n"),
        ("pieces(n, block)", "pieces(n, ‸", "n rows block x T pieces conv_size max node", "Reshape split y size"),
        ("pieces(n, block)", "x.‸", "shape rank", "n opset"),
        ("pieces(n, block)", "node.o‸", "opset", "shape"),
        ("pieces(n, block)", ">-\n    1 +\n    bl‸", "block", "op"),
        ('"T[n]", optional: true}', '"T[‸', "n block", "optional"),
        ("x: T[*rows, n]", "x: flo‸", "float32 T", "flo flox"),
        ("all(size >= 0", "all(si‸ >= 0", "size rows", "check"),
        ("  - all(", "  - ‸\n  - all(", "check n", "op"),
        ("{n} is", "{‸} is", "n count", "check"),
        ("ReduceMax(split, [-1], keepdims=0)", "Re‸", "ReduceMax split count", "Gelu"),
        ("{T: [float16]}", "{‸}", "T x y require", "n"),
        ("{block: 16}", "{block: 16, ‸}", "mode", "block x"),
        ("{block: 16}", "{mode: ‸}", "max min", "block"),
        ('{x: "float16[B, 64]"}', '{x: "‸', "float16", "n"),
        ("    error: no multiple", "    ‸", "outputs error", "inputs"),
        (SHEET, "‸", "op core library", "n"),
        (SHEET, '{"op": "A", "inputs": {"x": "T[n]"}, "outputs": {"y": "T[‸', "n x", "op"),
        (SHEET, "functions:\n  f(a, b): a + ‸", "a b min", "node"),
        (SHEET, "core: a/b\nextends: ort/‸", "ort/cpu", "op"),
        (SHEET, "op: Conv\ndomain: ''\nlet:\n  a: ‸", "strides", "axis"),
    ],
)
def test_completion(editor, uri, old, new, wanted, unwanted):
    labels = editor.complete(uri, changed(old, new)).keys()
    assert set(wanted.split()) - labels == set()
    assert labels & set(unwanted.split()) == set()


@pytest.mark.parametrize("place", ["# whole ‸blocks", "doc: The ‸", "is no ‸multiple", "op: Block‸"])
def test_prose_is_not_completed(editor, uri, place):
    assert editor.complete(uri, marked(place)) == {}


def test_a_completion_replaces_what_is_typed_and_a_key_gets_one_colon(editor, uri):
    for typed in ("opt‸true", "opt‸: true"):
        text = changed("optional: true", typed)
        assert edited(text.replace("‸", ""), editor.complete(uri, text)["optional"].text_edit) == SHEET


@pytest.mark.parametrize(
    ("place", "shown"),
    [
        ("pieces(‸n, block)", "\nn = 64\n"),
        ("pieces(n, blo‸ck)", "\nblock = 16\n"),
        ("T[*rows, count‸]", "\ncount = 4\n"),
        ("  ‸count:", "\ncount = 4\n"),
        ("for size in ‸rows", "\nrows = [B]\n"),
        ("x: ‸T[", "\nT = float16\n"),
        ("Reshape(‸x", "\nx = float16[B, 64]\n"),
        ("‸y: T[", "\ny = float16[B, 4]\n"),
        ("ReduceMax(‸split", "\nsplit = float16[B, 4, 16]\n"),
        ("‸bias:", "\nbias = None\n"),
        ("‸pieces(", "pieces(n, size): (n + size - 1) // size\n```\n\nHow many blocks hold n items."),
        ("‸all(", "all("),
        ("‸ReduceMax(", "ReduceMax(data, axes, keepdims=…"),
        ("T: ‸halves", "[float16, bfloat16]"),
        ("‸let:", "Named formulas"),
    ],
)
def test_hover(editor, uri, place, shown):
    assert shown in editor.hover(uri, marked(place))


def test_a_sheet_with_a_fault_shows_definitions_and_no_old_value(editor, uri):
    assert "count = 4" in editor.hover(uri, marked("rows, ‸count]"))
    assert editor.hover(uri, marked("rows, ‸count]").replace("keepdims=0)", "")) == "```\ncount: pieces(n, block)\n```"


def test_a_doc_stays_text(editor, uri):
    text = marked("‸bias:").replace("Added first.", "![a](b) <img src=c> `n`")
    assert r"!\[a](b) \<img src=c> `n`" in editor.hover(uri, text)


@pytest.mark.parametrize(
    ("place", "file", "line", "word"),
    [
        ("pieces(‸n,", "block.yaml", "  x: T[*rows, n]", "n"),
        ("rows, ‸count]", "block.yaml", "  count: pieces(n, block)", "count"),
        ("{‸block: 16}", "block.yaml", "  block: {", "block"),
        ("ReduceMax(‸split", "block.yaml", "  split:", "split"),
        ("all(‸size", "block.yaml", "  - all(", "size"),
        ("‸pieces(", "llm.yaml", "  pieces(n, size)", "pieces"),
        ("T: ‸halves", "llm.yaml", "  halves:", "halves"),
        ("[‸llm]", "llm.yaml", "library: llm", "llm"),
    ],
)
def test_definition(editor, uri, place, file, line, word):
    found = editor.definition(uri, marked(place) + "  - {half: [typed")
    text = {"block.yaml": SHEET, "llm.yaml": LIBRARY}[file]
    assert found.uri.endswith(file)
    assert text.splitlines()[found.range.start.line].startswith(line)
    assert covered(text, found.range) == word


def test_a_definition_in_a_built_in_set_is_found_through_a_library(editor, uri):
    found = editor.definition(uri, changed("pieces(n, block)", "conv_‸size("))
    assert covered(Path(to_fs_path(found.uri)).read_text(encoding="utf-8"), found.range) == "conv_size"


def test_an_unsaved_library_counts_until_it_is_closed(editor, uri, root):
    library = (root / "shared" / "llm.yaml").as_uri()
    assert editor.check(uri, SHEET) == []
    assert editor.check(library, LIBRARY.replace("pieces", "parts")) == []
    assert [each.code for each in editor.diagnostics(uri)] == ["unknown-name"]
    editor.close(library)
    assert editor.diagnostics(library) == editor.diagnostics(uri) == []


def test_a_body_that_has_passed_is_checked_again_when_a_function_changes(editor, uri):
    text = "functions: {keep(): 0}\n---\n" + changed("keepdims=0", "keepdims=keep()")
    assert editor.check(uri, text) == []
    found = editor.check(uri, text.replace("keep(): 0", "keep(): 1"), at_least=1)
    assert [each.code for each in found] == ["bad-body"]


def test_a_namesake_is_a_duplicate_only_in_the_same_folder(editor, uri, root):
    assert editor.check((root / "old" / "block.yaml").as_uri(), SHEET) == editor.check(uri, SHEET) == []
    assert [each.code for each in editor.check((root / "ops" / "a.yaml").as_uri(), SHEET)] == ["duplicate"]


def test_a_core_table_knows_the_sheets_and_tables_around_it(editor, uri, root):
    editor.check(uri, SHEET)
    editor.check((root / "base.yaml").as_uri(), "core: acme/base\nops: {Relu: {}}")
    table, text = (
        (root / "dsp.yaml").as_uri(),
        "core: acme/big\nextends: acme/base\nops:\n  acme:BlockMax: {bias: null}",
    )
    assert editor.check(table, text) == []
    assert editor.definition(table, text.replace("Block", "‸Block")).uri == uri
    for wrong in (text.replace("bias", "bais"), text.replace("acme/base", "acme/bsae")):
        (found,) = editor.check(table, wrong)
        assert edited(wrong, editor.fixes(table, found)[0]) == text


def test_other_yaml_is_left_alone(editor, root):
    uri, text = (root / "action.yml").as_uri(), "name: a\ndescription: b\ninputs: {c: d}\nruns:\n  ‸"
    assert editor.complete(uri, text) == {}
    assert editor.diagnostics(uri) == []


def test_an_unnamed_file_with_half_an_emoji_is_checked(editor):
    assert [each.code for each in editor.check("untitled:1", changed("🧱", "\ud83e").replace("= 0", "= o", 1))] == [
        "unknown-name"
    ]


def test_the_last_of_many_quick_changes_is_published(editor, uri):
    for end in range(len(SHEET) - 60, len(SHEET) + 1):
        editor.type(uri, SHEET[:end])
    assert editor.diagnostics(uri) == []


def test_without_a_workspace_libraries_come_from_the_folder_and_the_command(root, tmp_path):
    write(tmp_path / "near.yaml", "library: near\nfunctions: {same(n): n}")
    editor = Editor(None, "--ops", root / "shared")
    assert editor.check((tmp_path / "block.yaml").as_uri(), changed("[llm]", "[llm, near]")) == []
    editor.stop()


def test_a_missing_folder_is_named(capsys, tmp_path):
    status, out, err = run(capsys, "lsp", "--ops", tmp_path / "none")
    assert (status, out) == (2, "")
    assert "no such file or folder" in err


def test_without_the_extra_it_says_what_to_install():
    code = "import sys; sys.modules['pygls'] = None; from opsheet.cli import main; sys.exit(main(['lsp']))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "pip install 'opsheet[lsp]'" in done.stderr
