"""`infer`, `validate`, `list`, `show` and `schema`, as a user runs them."""

import io
import json
import os
import pty
import subprocess
import sys

import numpy as np
import onnx
import pytest
from support import ROOT, model, run, run_json, write

import opsheet
from opsheet import render

EXAMPLES = ROOT / "examples"
MODEL, OPS = EXAMPLES / "model.onnxtxt", EXAMPLES / "ops"
SHEET = (OPS / "pixel_unshuffle.yaml").read_text()


def test_infer_prints_json(capsys):
    status, report = run_json(capsys, "infer", MODEL, "--ops", OPS, "--dim", "width=2*w", "--dim", "batch=1")
    assert (status, report["diagnostics"], report["assumptions"]) == (0, [], [])
    assert report["tensors"]["folded"] == {"dtype": "float32", "shape": [1, 12, "height//2", "w"]}
    assert report["constraints"] == ["height % 2 == 0", "height >= 2", "w >= 1"]
    assert report["origins"]["w >= 1"] == {"node": "conv", "op": "Conv"}


def test_a_size_that_breaks_a_constraint_names_the_node_and_nothing_is_written(capsys, tmp_path):
    out = tmp_path / "out.onnx"
    status, _, err = run(capsys, "infer", MODEL, "--ops", OPS, "--input", "image=1,3,7,max(W, 2)", "-o", out)
    assert (status, out.exists()) == (1, False)
    assert "node fold: error[unmet-condition]" in err
    assert "H = 7" in err


def test_an_unknown_op_is_a_warning_and_with_strict_a_finding(capsys):
    status, report = run_json(capsys, "infer", MODEL)
    assert (status, report["tensors"]["folded"]) == (0, {"dtype": None, "shape": None})
    assert [item["code"] for item in report["diagnostics"]] == ["unknown-op"]
    assert run(capsys, "infer", MODEL, "--strict")[0] == 1


@pytest.mark.parametrize("name", ["out.onnx", pytest.param("out.onnxtxt", marks=pytest.mark.above_floors)])
def test_the_output_passes_the_checker_and_keeps_the_weights(capsys, tmp_path, name):
    proto = onnx.parser.parse_model(MODEL.read_text())
    del proto.graph.input[1]
    weight = np.arange(16 * 12 * 9, dtype=np.float32).reshape(16, 12, 3, 3)
    proto.graph.initializer.append(onnx.numpy_helper.from_array(weight, "weight"))
    onnx.save(proto, tmp_path / "in.onnx")
    assert run(capsys, "infer", tmp_path / "in.onnx", "--ops", OPS, "-o", tmp_path / name)[0] == 0
    written = (
        onnx.load(tmp_path / name) if name == "out.onnx" else onnx.parser.parse_model((tmp_path / name).read_text())
    )
    onnx.checker.check_model(written)
    assert np.array_equal(onnx.numpy_helper.to_array(written.graph.initializer[-1]), weight)
    assert [info.name for info in written.graph.value_info] == ["folded", "features", "rows"]


def test_why_gives_the_chain_or_the_node_where_the_shape_was_lost(capsys):
    _, report = run_json(capsys, "infer", MODEL, "--ops", OPS, "--why", "features")
    assert [step["tensor"] for step in report["why"]] == ["features", "folded", "image"]
    assert "y: T[N, C * factor ** 2, H // factor, W // factor]" in report["why"][1]["formulas"]
    _, out, _ = run(capsys, "infer", MODEL, "--why", "tokens")
    assert out.endswith("PixelUnshuffle fold\n    lost here: no sheet describes acme:PixelUnshuffle\n")
    status, _, err = run(capsys, "infer", MODEL, "--why", "token")
    assert (status, "Did you mean `tokens`?" in err) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["infer", "missing.onnx"],
        ["infer", MODEL, "--ops", "missing"],
        ["infer", MODEL, "--dim", "batch"],
        ["validate", "missing"],
        ["show", "Rleu"],
        ["list", "--domain", "npuu"],
        ["diff", OPS, "missing"],
    ],
)
def test_what_cannot_run_exits_with_2_in_both_formats(capsys, arguments):
    status, out, err = run(capsys, *arguments)
    assert (status, out, "error[" in err) == (2, "", True)
    status, report = run_json(capsys, *arguments)
    assert (status, report["diagnostics"][0]["severity"]) == (2, "error")


def test_names_from_a_file_cannot_steer_the_terminal(capsys, tmp_path):
    proto = model("(float[N] x) => (float[] y) { y = acme.Op(x) }", imports="acme")
    proto.graph.node[0].name = "\x1b[2J\n::error::x"
    onnx.save(proto, tmp_path / "m.onnx")
    _, out, err = run(capsys, "infer", tmp_path / "m.onnx")
    assert "\x1b" not in out + err
    assert not any(line.lstrip().startswith("::") for line in (out + err).splitlines())


def test_colour_is_for_terminals_only():
    command = [sys.executable, "-m", "opsheet", "show", "Relu"]
    leader, follower = pty.openpty()
    environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | {"TERM": "xterm"}
    subprocess.run(command, stdout=follower, env=environment, check=True)
    assert b"\x1b[1mai.onnx:Relu" in os.read(leader, 4096)


def test_help_imports_neither_onnx_nor_sympy_even_beside_an_engine_py(tmp_path):
    write(tmp_path / "engine.py", "raise SystemExit('not ours')")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "opsheet", "--help"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "opsheet.cli" in imported
    assert not imported & {"onnx", "sympy", "numpy", "yaml"}


def test_the_public_names():
    from opsheet import shapes

    assert dir(opsheet) == [
        "Diagnostic",
        "OpsheetError",
        "Registry",
        "Result",
        "check",
        "fold",
        "infer",
        "load",
        "lower",
        "register",
        "shapes",
    ]
    assert all(callable(getattr(module, name)) for module in (opsheet, shapes) for name in module.__all__)
    assert issubclass(opsheet.OpsheetError, ValueError)


def test_validate_shows_the_source_line(capsys, tmp_path):
    path = write(tmp_path / "a.yaml", SHEET.replace("H // factor", "H // factr", 1))
    status, out, err = run(capsys, "validate", tmp_path)
    assert (status, out) == (1, "1 file, 0 sheets, 0 examples: 1 error\n")
    assert err.splitlines() == [
        f"{path}:10:33: error[unknown-name]: `factr` is not defined",
        "   10 |   y: T[N, C * factor ** 2, H // factr, W // factor]",
        "      |                                 ^^^^^",
        "  Did you mean `factor`?",
    ]


@pytest.mark.parametrize(
    ("old", "new", "severity", "code", "words"),
    [
        (
            "[N, 12, 4, 3]",
            "[N, 12, 4, 4]",
            "error",
            "example-failed",
            "gives float32[N, 12, 4, 3], and the example expects",
        ),
        ("[N, 12, 4, 3]", "[M, 12, 4, 3]", "error", "example-failed", "the example expects float32[M"),
        ("[N, 3, 8, 6]", "[N, 3, 7, 6]", "error", "example-failed", "the sheet refuses it"),
        ('outputs: {y: "float32[N, 12, 4, 3]"}', "error: odd", "error", "example-failed", "should be refused"),
        ("{factor: 2}", "{factor: 2, facter: 1}", "error", "example-failed", "`facter` is not declared"),
        ("inputs: {x:", "inputs: {z:", "error", "bad-example", "no tensor `z`"),
        ("require:", "let: {spare: 1}\nrequire:", "warning", "unused-name", "`spare` is never used"),
        ("inputs:\n", 'aliases: ["*:Relu"]\ninputs:\n', "warning", "shadowing-alias", "also names ai.onnx:Relu"),
        ("inputs:\n", "types: {T: [float32]}\ncores: {dsp: {T: int8}}\ninputs:\n", "warning", "dead-row", "int8"),
        (SHEET[SHEET.index("examples:") :], "", "warning", "no-example", "has no example"),
    ],
)
def test_validate_finds(capsys, tmp_path, old, new, severity, code, words):
    path = write(tmp_path / "a.yaml", SHEET.replace(old, new, 1))
    status, report = run_json(capsys, "validate", path)
    (found,) = report["diagnostics"]
    assert (status, found["severity"], found["code"]) == (int(severity == "error"), severity, code)
    assert words in found["message"]
    assert run(capsys, "validate", path, "--strict")[0] == 1


def test_validate_for_ci(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(capsys, "validate", ".")[0] == 2
    write(tmp_path / "my ops" / "a,b.yaml", SHEET.replace("domain:", '"do%\\n::x": 1\ndomain:'))
    status, out, _ = run(capsys, "validate", tmp_path, "--format", "github")
    assert (status, len(out.splitlines())) == (1, 2)
    assert out.startswith("::error file=my ops/a%2Cb.yaml,line=2,col=1,title=unknown-key::`do%25%0A::x` is not a key")
    (result,) = json.loads(run(capsys, "validate", ".", "--format", "sarif")[1])["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (result["ruleId"], place["artifactLocation"]["uri"], place["region"]["startLine"]) == (
        "unknown-key",
        "my%20ops/a%2Cb.yaml",
        2,
    )


def test_list_show_and_schema(capsys):
    _, listed = run_json(capsys, "list", "--ops", OPS)
    assert (listed["ops"][-1]["op"], "ort/cpu" in listed["cores"]) == ("PixelUnshuffle", True)
    assert "acme (1 op, yours)\n  PixelUnshuffle" in run(capsys, "list", "--ops", OPS)[1]
    assert "checked against ONNX Runtime" in run(capsys, "show", "ai.onnx:Conv")[1]
    assert "not checked by a kernel" in run(capsys, "show", "com.microsoft:Snpe")[1]
    assert run_json(capsys, "show", "GatherNd")[1]["sheets"][0]["outputs"][0]["type"] == "T[*batch, *dims[c:]]"
    assert "sheet" in json.loads(run(capsys, "schema")[1])["$defs"]


@pytest.mark.parametrize(
    ("second", "example", "passes"),
    [("k", "[n], [n]", True), ("?", "[n], [n]", False), ("?", "[n], [m]", True), ("k", "[n], [m]", False)],
)
def test_an_example_can_name_a_fresh_size(capsys, tmp_path, second, example, passes):
    first_size, second_size = example.split(", ")
    sheet = {"op": "A", "domain": "b", "let": {"k": "fresh()"}, "outputs": {"y": "int64[k]", "z": f"int64[{second}]"}}
    sheet["examples"] = [{"outputs": {"y": f"int64{first_size}", "z": f"int64{second_size}"}}]
    assert run(capsys, "validate", write(tmp_path / "a.json", json.dumps(sheet)))[0] == int(not passes)


@pytest.mark.parametrize(("value", "status"), [("[3]", 0), ("[4]", 1), ("[unknown]", 1)])
def test_an_example_checks_the_elements_that_a_sheet_gives(capsys, tmp_path, value, status):
    sheet = {"op": "A", "domain": "b", "outputs": {"y": {"type": "int64[1]", "value": value}}}
    sheet["examples"] = [{"outputs": {"y": {"type": "int64", "value": [3]}}}]
    assert run(capsys, "validate", write(tmp_path / "a.json", json.dumps(sheet)))[0] == status


def test_why_uses_the_fresh_names_of_the_result(capsys, tmp_path):
    text = "(float[N] x) => (float[] y) { first = NonZero(x) y = Unique(x) }"
    onnx.save(model(text), tmp_path / "m.onnx")
    out = run(capsys, "infer", tmp_path / "m.onnx", "--why", "y")[1]
    assert out.startswith("y  float32[size_1]") and "count = size_1" in out


def test_a_model_never_replaces_a_sheet_and_the_two_are_told_apart(capsys, tmp_path):
    sheet = write(tmp_path / "a.yaml", SHEET)
    assert run(capsys, "infer", MODEL, "--ops", OPS, "--dim", "batch=1,height=8", "-o", sheet)[0] == 2
    assert sheet.read_text() == SHEET
    assert "a model is wanted here" in run(capsys, "infer", sheet)[2]
    assert "this is a model, and sheets are wanted" in run(capsys, "validate", MODEL)[2]


def test_a_misspelt_flag_gets_the_nearest(capsys):
    with pytest.raises(SystemExit, match="2"):
        run(capsys, "infer", MODEL, "--opps", OPS)
    assert "Did you mean `--ops`?" in capsys.readouterr().err


def test_check_shows_a_misspelt_op_in_the_users_table(capsys, tmp_path):
    table = write(tmp_path / "core.yaml", "core: my/x\ncomplete: true\nops:\n  Reshpe: {T: float32}\n")
    status, _, err = run(capsys, "check", MODEL, "--ops", OPS, "--ops", table, "--core", "my/x")
    assert (status, "Reshpe" in err, "Did you mean `Reshape`?" in err) == (1, True, True)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_progress_shows_on_a_terminal_and_only_for_a_large_file(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    with render.writing("small.onnx") as small, render.writing("large.onnx") as large:
        small(1, 100)
        large(10**8, 10**9)
    with render.counting("acme:Op", "cases") as counted:
        counted(3)
    shown = sys.stderr.getvalue()
    assert "writing large.onnx" in shown and "acme:Op: 0 cases" in shown and "small" not in shown


def test_a_table_is_aligned_by_the_columns_of_a_terminal(capsys):
    render.table([["池化", "a"], ["e\u0301", "b"]])
    assert capsys.readouterr().out == "  池化  a\n  e\u0301     b\n"
