"""`opsheet probe`, against real providers."""

import json
import sys

import onnx.parser
import onnxruntime
import pytest
import yaml

import opsheet
from opsheet.cli import main
from opsheet.registry import dtypes

CPU = ["--provider", "CPUExecutionProvider"]
DTYPES = [*dtypes.FAMILIES["floating"], *dtypes.FAMILIES["integer"], "bool"]
# With this on its path, a worker breaks down on a model whose first input is float64.
BREAKDOWN = """
import os, sys, time
if any(word.endswith("probing.worker") for word in sys.orig_argv):
    import onnx, onnxruntime
    real = onnxruntime.InferenceSession
    def session(model, *arguments, **options):
        if [each.type.tensor_type.elem_type for each in onnx.load_from_string(model).graph.input][:1] == [11]:
            %s
        return real(model, *arguments, **options)
    onnxruntime.InferenceSession = session
"""


def probe(capsys, path, *arguments, ops=()):
    named = [word for op in ops for word in ("--op", op)]
    status = main(["probe", *arguments, *named, "--core", "mine", "-o", str(path), "--format", "json"])
    return status, json.loads(capsys.readouterr().out)


def model(inputs, nodes, opset=21, constants="", output="y"):
    parsed = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}]> g ({inputs}) => () <{constants}> {{{nodes}}}'
    )
    parsed.graph.output.add(name=output)
    return parsed


def is_placed(parsed, registry, core="mine"):
    return set(opsheet.check(parsed, registry, [core]).placement.values()) == {core}


def test_the_table_of_the_cpu_agrees_with_the_built_in_one(capsys, tmp_path):
    nodes = {
        "Relu": "y = Relu(x)",
        "Erf": "y = Erf(x)",
        "Max": "y = Max(x, x, x)",
        "Gemm": "y = Gemm(x, x)",
        "Where": "y = Where(c, x, x)",
        "EyeLike": "y = EyeLike <dtype = 7> (x)",
    }
    status, report = probe(capsys, tmp_path / "cpu.yaml", *CPU, ops=nodes)
    assert (status, report["taken"]) == (0, list(nodes))
    assert main(["validate", "--strict", str(tmp_path / "cpu.yaml")]) == 0
    table = yaml.safe_load((tmp_path / "cpu.yaml").read_text())
    assert table["source"] == f"CPUExecutionProvider, ONNX Runtime {onnxruntime.__version__}"
    assert "fixed_sizes" not in table and "quant" not in str(table)
    registry, answers = opsheet.load(tmp_path / "cpu.yaml"), set()
    for node in nodes.values():
        for opset in (12, 13, 21):
            for dtype in DTYPES:
                parsed = model(f"{dtypes.onnx_name(dtype)[7:-1]}[3, 3] x, bool[3, 3] c", node, opset)
                answers.add(expected := is_placed(parsed, registry, "ort/cpu"))
                assert is_placed(parsed, registry) == expected, (node, opset, dtype)
    assert answers == {True, False}


def test_an_op_that_cannot_be_asked_about_is_left_out(capsys, tmp_path):
    (tmp_path / "op.yaml").write_text("op: Odd\ndomain: acme\ninputs: {x: 'float32[n]'}\noutputs: {y: 'float32[n]'}\n")
    arguments = [*CPU, "--ops", str(tmp_path / "op.yaml")]
    status, report = probe(capsys, tmp_path / "t.yaml", *arguments, ops=["If", "Odd", "Not", "com.microsoft:QuickGelu"])
    assert (status, report["unknown"]) == (0, ["If", "acme:Odd"])
    assert "not a registered function/op" in report["diagnostics"][1]["message"]
    assert list(yaml.safe_load((tmp_path / "t.yaml").read_text())["ops"]) == ["Not", "com.microsoft:QuickGelu"]
    assert main(["validate", "--strict", str(tmp_path / "t.yaml")]) == 0


@pytest.mark.parametrize(("line", "code"), [("os.abort()", "provider-crashed"), ("time.sleep(600)", "provider-hung")])
def test_a_breakdown_is_survived_and_reported(capsys, tmp_path, monkeypatch, line, code):
    (tmp_path / "sitecustomize.py").write_text(BREAKDOWN % line)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    status, report = probe(capsys, tmp_path / "t.yaml", *CPU, "--opset", "21", "--timeout", "2", ops=["Sqrt", "Not"])
    (warning,) = report["diagnostics"]
    assert (status, warning["code"]) == (1, code) and "as float64" in warning["message"]
    assert yaml.safe_load((tmp_path / "t.yaml").read_text())["ops"] == {
        "Sqrt": {"T": ["float16", "float32"]},
        "Not": {},
    }


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--provider", "Nobody"], "bad-provider", "CPUExecutionProvider"),
        (["--provider", "Nobody", "--provider-library", __file__], "bad-provider", "test_probe.py"),
        (["--provider", "Nobody", "--provider-library", "missing.so"], "bad-library", "no such file"),
        ([*CPU, "--option", "fast"], "bad-argument", "KEY=VALUE"),
        ([*CPU, "--opset", "99"], "bad-argument", "--opset must be from 7"),
        ([*CPU, "--op", "Rellu"], "unknown-op", "Relu"),
    ],
)
def test_a_bad_argument_is_named(capsys, tmp_path, arguments, code, words):
    status, report = probe(capsys, tmp_path / "t.yaml", *arguments)
    (error,) = report["diagnostics"]
    assert (status, error["code"], list(tmp_path.iterdir())) == (2, code, [])
    assert words in f"{error['message']} {error['help']}"


def test_a_table_is_not_written_over(capsys, tmp_path):
    (tmp_path / "t.yaml").write_text("mine")
    status, report = probe(capsys, tmp_path / "t.yaml", *CPU)
    assert (status, report["diagnostics"][0]["code"], (tmp_path / "t.yaml").read_text()) == (2, "file-exists", "mine")


@pytest.mark.host
def test_the_table_of_qualcomms_htp(capsys, tmp_path):
    qnn = pytest.importorskip("onnxruntime_qnn")
    arguments = ["--provider", qnn.get_ep_name(), "--provider-library", qnn.get_library_path(), "--opset", "21"]
    for option in (f"backend_path={qnn.get_qnn_htp_path()}", "htp_arch=75", "soc_model=57"):
        arguments += ["--option", option]
    status, report = probe(capsys, tmp_path / "htp.yaml", *arguments, ops=["Tanh", "Acosh"])
    assert (status, report["taken"], report["refused"]) == (0, ["Tanh"], ["Acosh"])
    assert "soc_model=57" in report["source"]
    assert main(["validate", "--strict", str(tmp_path / "htp.yaml")]) == 0
    assert yaml.safe_load((tmp_path / "htp.yaml").read_text())["fixed_sizes"]
    registry = opsheet.load(tmp_path / "htp.yaml")
    group = "a = DequantizeLinear(x, s, z)\n b = Tanh(a)\n y = QuantizeLinear(b, s, z)"
    assert is_placed(model("uint8[1, 4] x", group, constants="float s = {0.1}, uint8 z = {3}"), registry)
    assert is_placed(model("float[1, 2, 2, 2] x", "y = Tanh(x)"), registry)
    assert not is_placed(model("float[1, 2, 2, 2, 2, 2] x", "y = Tanh(x)"), registry)
    assert not is_placed(model("double[1, 4] x", "y = Tanh(x)"), registry)
