"""`draft --torch`, on real ops. The drafts are held to calls that the search has not made."""

import doctest
import re
import runpy
from pathlib import Path

import pytest
import yaml
from onnx import helper
from support import ROOT, run, run_json, write

import opsheet

pytestmark = pytest.mark.host
ZOO = Path(__file__).with_name("torch_zoo.py")


def inferred(folder, op, shapes, outputs=1, **attributes):
    """The outputs' shapes as text, or None if the sheet refuses. An input is float32 unless it comes with a dtype."""
    typed = [each if isinstance(each, tuple) else (1, each) for each in shapes]
    inputs = [helper.make_tensor_value_info(f"x{index}", *each) for index, each in enumerate(typed)]
    names = [f"y{index}" for index in range(outputs)]
    node = helper.make_node(op, [each.name for each in inputs], names, domain="zoo", **attributes)
    model = helper.make_model(helper.make_graph([node], "g", inputs, []), opset_imports=[helper.make_opsetid("zoo", 1)])
    result = opsheet.infer(model, opsheet.load(folder / f"{op}.yaml"))
    if result.diagnostics:
        return None
    found = [result[name].shape for name in names]
    return " ".join("?" if shape is None else f"[{', '.join(map(result.text, shape))}]" for shape in found)


# op, input shapes, attributes, and the outputs or None for a refusal
CASES = [
    ("fold", [["N", 3, "H", 600]], {"factor": 50}, "[N, 7500, H//50, 12]"),
    ("fold", [[1, 3, 50, 60]], {"factor": 50}, None),
    ("linear", [["A", 2, 2, 2, 2, 2, "B", 700], [900, 700], [900]], {}, "[A, 2, 2, 2, 2, 2, B, 900]"),
    ("linear", [["A", 700], [900, 701]], {}, None),
    ("rms_norm", [["B", "S", 768], [768]], {}, "[B, S, 768]"),
    ("attention", [["B", 12, "S", 64], ["B", 12, "P", 64], ["B", 12, "P", 96]], {}, "[B, 12, S, 96] [B, 12, S]"),
    ("positives", [["N", 3, 3]], {}, "[size_0] [size_0, 3]"),
    ("total", [["A", "B", "C"]], {"dim": -2}, "[A, C]"),
    ("total", [["A", "B", "C"]], {"dim": 2, "keep": 1}, "[A, B, 1]"),
    ("total", [["A", "B", "C"]], {"dim": 3}, None),
    ("first_rows", [["N", 2]], {}, "[min(N, 5000), 2]"),
    ("stretch", [["N", 10]], {"scale": 2.0}, "[N, size_0]"),
    ("gemm", [["M", 70], ["N", 70]], {"flip": 1}, "[M, N]"),
    ("gemm", [["M", 70], [70, "N"]], {"flip": 0}, "[M, N]"),
    ("gemm", [["M", 70], [71, 70]], {"flip": 0}, None),
    ("store", [["L", 8, 64], ["S", 8, 64], (7, ["S"])], {}, "[L, 8, 64]"),
    ("blocks", [[10, 100]], {"size": 300, "mode": "both"}, "[8]"),
    ("blocks", [[10, 100]], {"size": 300, "mode": "high"}, None),
    ("pile", [["N", 3]] * 9, {}, "[9, N, 3]"),
    ("halves", [["N", 600]], {}, "[N, 300] [N, 300]"),
    ("plus", [["N", 1], [7]], {}, "[N, 7]"),
    ("no_fake", [["N"]], {}, "?"),
    ("on_gpu", [["N", 6]], {}, "[N, 12]"),
    ("fragile", [["N", 6]], {"step": 2}, "[N, 3]"),
    ("fragile", [["N", 6]], {"step": 0}, None),
]


SAID = {
    "stretch": "TODO: no formula of the fake kernel fits",
    "no_fake": "TODO: the op has no fake kernel",
    "on_gpu": "TODO: the op has no kernel for the CPU",
    "liar": "the kernels differ",
}


def test_the_drafts_of_many_ops(capsys, tmp_path):
    """It is one test, since each worker of xdist would run a fixture again."""
    status, report = run_json(capsys, "draft", "--torch", ZOO, "-o", tmp_path)
    warnings = [(each["code"], each["values"]["qualified_op"]) for each in report["diagnostics"]]
    assert (status, warnings) == (0, [("not-drafted", "zoo:a_number")])
    assert all(name.startswith("zoo:") for name in report["ops"])

    for op, shapes, attributes, expected in CASES:
        found = inferred(tmp_path, op, shapes, max((expected or "").count("["), 1), **attributes)
        assert found == expected, (tmp_path / f"{op}.yaml").read_text()
    for op, said in SAID.items():
        assert said in (tmp_path / f"{op}.yaml").read_text()
    assert yaml.safe_load((tmp_path / "liar.yaml").read_text())["outputs"] == {"y": "_"}

    status, checked = run_json(capsys, "validate", tmp_path)
    assert (status, [each["code"] for each in checked["diagnostics"]]) == (0, ["no-example"])
    runnable = [f"--op={name}" for name in report["ops"] if name not in ("zoo:on_gpu", "zoo:liar")]
    status, out, err = run(capsys, "verify", tmp_path, "--torch", ZOO, "--cases", 40, *runnable)
    assert status == 0, out + err


def test_the_page_works_up_to_an_exported_model(capsys, tmp_path, monkeypatch):
    import torch

    page = (ROOT / "docs" / "torch-drafts.md").read_text(encoding="utf-8")
    code, console = re.findall(r"^```\w+\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "my_ops.py", code)
    (command, printed), (_, shown) = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", console, re.MULTILINE)
    assert run(capsys, *command.split()[1:]) == (0, printed, "")
    sheet = Path("ops/project.yaml").read_text()
    assert doctest.OutputChecker().check_output(shown, sheet, doctest.ELLIPSIS), sheet
    assert run_json(capsys, "draft", "--torch", "my_ops", "--ops", "ops")[1]["ops"] == []

    project = runpy.run_path("my_ops.py")["project"]

    class Net(torch.nn.Module):
        def forward(self, x):
            return project(x, torch.ones(12, 5), 3)

    registry = opsheet.load("ops")
    handle = opsheet.register(registry, "torch")
    program = torch.onnx.export(Net().eval(), (torch.ones(2, 7, 5),), dynamic_shapes=[{1: "S"}], verbose=False)
    handle.undo()
    result = opsheet.infer(program.model, registry, strict=True)
    assert list(map(result.text, result[program.model.graph.outputs[0].name].shape)) == ["2", "S", "3", "4"]


@pytest.mark.parametrize(
    ("code", "more", "said"),
    [
        ("print('hello')", [], "registers no op"),
        ("import torch\n1 / 0", [], "ops.py:2: error[bad-kernel]: importing this raised ZeroDivisionError"),
        ("import torch\ntorch.library.define('a::shift', '(Tensor x) -> Tensor')", ["--op", "shfit"], "`shift`?"),
    ],
)
def test_a_module_that_gives_nothing_says_why(capsys, tmp_path, code, more, said):
    status, out, err = run(capsys, "draft", "--torch", write(tmp_path / "ops.py", code), *more)
    assert (status, out) == (2, "")
    assert said in err
