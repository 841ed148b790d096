"""`verify` compares the values of kernels, bodies and examples."""

import json
import sys

import pytest
from support import registry, run, run_json, write

from opsheet import OpsheetError
from opsheet.cli import main
from opsheet.engine.verify import kernel_worker
from opsheet.engine.verify.user_kernels import KernelSource

BIAS_GELU = """
op: BiasGelu
domain: com.microsoft
types: {T: [float32]}
inputs: {x: "T[*s, n]", bias: "T[n]"}
outputs: {y: "T[*s, n]"}
"""
GELU = "(x + bias) * (1 + Erf((x + bias) / 2 ** 0.5)) / 2"


def sheet(inputs, output, body="", dtypes="float32, float16", more=""):
    text = (
        f"op: Op\ndomain: my.ops\ntypes: {{T: [{dtypes}]}}\ninputs: {{{inputs}}}\noutputs: {{y: '{output}'}}\n{more}\n"
    )
    if body:
        text += f"body:\n  y: {body}\n"
    return text


@pytest.fixture
def verify(tmp_path, capsys):
    def call(text, *flags, kernel=None):
        (tmp_path / "ops.yaml").write_text(text)
        if kernel:
            (tmp_path / "k.py").write_text(f"import os\nimport numpy as np\nKERNELS = {{'my.ops:Op': {kernel}}}\n")
            flags += ("--kernels", str(tmp_path / "k.py"))
        status = main(["verify", str(tmp_path / "ops.yaml"), "--cases", "15", "--format", "json", *flags])
        return status, json.loads(capsys.readouterr().out)

    return call


def codes(report):
    return [item["code"] for item in report["diagnostics"]]


@pytest.mark.parametrize("body", ["x * 0", f"Abs({GELU})", f"1.001 * {GELU}"])
def test_a_wrong_body_fails_with_an_example_that_validate_fails_too(verify, tmp_path, body):
    text = f"{BIAS_GELU}body:\n  y: {body}\n"
    status, report = verify(text)
    assert (status, codes(report)) == (1, ["mismatch"])
    assert "`y` at [" in report["diagnostics"][0]["message"]
    for each, expected in ((text, 1), (f"{BIAS_GELU}body:\n  y: {GELU}\n", 0)):
        (tmp_path / "pasted.yaml").write_text(f"{each}examples:\n{report['ops'][0]['examples'][0]}\n")
        assert main(["validate", str(tmp_path / "pasted.yaml")]) == expected


def verify_together(capsys, folder, pairs):
    """One command for several sheets, each with its kernel, since a worker is slow to start. The ops are numbered."""
    sheets = [text.replace("op: Op", f"op: Op{index}") for index, (text, _) in enumerate(pairs)]
    kernels = ", ".join(f"'my.ops:Op{index}': {kernel}" for index, (_, kernel) in enumerate(pairs))
    source = write(folder / "k.py", f"import os\nimport numpy as np\nKERNELS = {{{kernels}}}\n")
    path = write(folder / "ops.yaml", "---\n".join(sheets))
    return run_json(capsys, "verify", path, "--cases", "15", "--kernels", source)


def test_a_right_kernel_raises_no_alarm(capsys, tmp_path):
    pairs = [
        (  # a sum that cancels, rounded at each step by the kernel
            sheet("x: 'T[m, n]'", "T[m, 1]", "ReduceSum(x * x * x, [1])", "float16", "require: [n > 0]"),
            "lambda x: np.cumsum(x * x * x, 1)[:, -1:]",
        ),
        (sheet("x: 'T[n]'", "T[n]", "Log(x)"), "lambda x: np.log(x)"),  # NaNs
        (  # a step, with the product rounded before it by the kernel only
            sheet("x: 'T[m, n]'", "T[m, n]", "Cast(Floor(Cast(x, to=float32) * 37), to=T)", "float16"),
            "lambda x: np.floor(x * np.float16(37))",
        ),
        (  # ties, which rounding may decide either way
            sheet("x: 'T[n]'", "int64[]", "ArgMax(x, keepdims=0, select_last_index=1)", "float16", "require: [n > 0]"),
            "lambda x: np.argmax(x)",
        ),
        (  # ties of integers, which are exact
            sheet("x: 'T[n]'", "int64[]", "ArgMax(x, keepdims=0)", "int32", "require: [n > 0]"),
            "lambda x: np.argmax(x)",
        ),
        (  # indices that were drawn out of range
            sheet("x: 'T[n]', at: 'int64[k]'", "T[k]", "Gather(x, at)", more="require: [n > 0]"),
            "lambda x, at: x[at]",
        ),
    ]
    status, report = verify_together(capsys, tmp_path, pairs)
    assert (status, report["diagnostics"]) == (0, [])
    assert [op["op"] for op in report["ops"] if op["compared"] <= 5] == []
    assert [op["sides"] for op in report["ops"]] == [["the Python kernel", "the body"]] * len(pairs)


def test_a_wrong_kernel_is_found(capsys, tmp_path):
    faults = [
        (sheet("x: 'T[n]'", "T[n]", "Relu(x)"), "lambda x: x", "mismatch"),
        (sheet("x: 'T[n]'", "T[n]", "x / 2", "int32"), "lambda x: x // 2", "mismatch"),
        (sheet("x: 'T[n]'", "T[n]"), "lambda x: x[:4]", "mismatch"),
        (sheet("x: 'T[n]'", "T[n]"), "lambda x: x + x[1]", "kernel-failed"),
        (sheet("x: 'T[n]'", "T[n]"), "lambda x: os._exit(3) if len(x) > 2 else x", "kernel-crashed"),
    ]
    status, report = verify_together(capsys, tmp_path, [(text, kernel) for text, kernel, _ in faults])
    assert (status, codes(report)) == (1, [code for _, _, code in faults])
    assert [op["status"] for op in report["ops"]] == ["failed"] * len(faults)
    for op, found in zip(report["ops"], report["diagnostics"], strict=True):
        assert "inputs: {x:" in json.dumps([op, found])


def test_example_values_are_held_to_a_kernel_and_to_a_body(verify):
    example = (
        "examples:\n- inputs: {x: {type: float32, value: [1, -2]}}\n  outputs: {y: {type: float32, value: [1, 2]}}"
    )
    assert verify(sheet("x: 'T[n]'", "T[n]", more=example), kernel="lambda x: abs(x)")[0] == 0
    for body, kernel in (("", "lambda x: x"), ("x", None)):
        status, report = verify(sheet("x: 'T[n]'", "T[n]", body, more=example), kernel=kernel)
        assert status == 1
        assert "-2.0 at [1], and the example expects 2.0" in report["diagnostics"][0]["message"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (None, "no such Python file"),
        ("x = 1", "no mapping named `KERNELS`"),
        ("\ndef (", "k.py:2"),
        ("KERNELS = {'my.ops:Op': lambda: 0}", "wrong arguments"),
        ("KERNELS = {}", "none of the ops"),
    ],
)
def test_the_worker_explains_a_bad_file_of_kernels(tmp_path, monkeypatch, source, words):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(sys.modules, "k", None)
    if source:
        (tmp_path / "k.py").write_text(source)
    wanted = KernelSource("kernels", str(tmp_path / "k.py"), [], [("my.ops", "Op")])
    with pytest.raises(OpsheetError) as caught:
        kernel_worker._python_kernels(wanted, registry(tmp_path, sheet("x: 'T[n]'", "T[n]")))
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("\n\nimport absent_module", "k.py:3"),
        ("KERNELS = {'my.ops:Opp': abs}", "Did you mean `my.ops:Op`"),
        ("import os; os._exit(3)", "exit status 3"),
    ],
)
def test_the_command_reports_a_bad_file_of_kernels(tmp_path, capsys, source, words):
    (tmp_path / "k.py").write_text(source)
    path = write(tmp_path / "ops.yaml", sheet("x: 'T[n]'", "T[n]"))
    status, _, error = run(capsys, "verify", path, "--kernels", tmp_path / "k.py")
    assert status == 2 and words in error


IN_TORCH = """
import torch

@torch.library.custom_op("my_ops::Op", mutates_args=())
def op(x: torch.Tensor, bias: torch.Tensor | None = None, scale: float = 7.0) -> torch.Tensor:
    return (x if bias is None else x + bias) * scale
"""


@pytest.mark.host
def test_a_torch_op_is_compared_with_the_body(verify, tmp_path, monkeypatch):
    (tmp_path / "my_torch_ops.py").write_text(IN_TORCH)
    monkeypatch.chdir(tmp_path)
    inputs, more = "x: 'T[n]', bias: 'T[n] | None'", "attributes: {scale: {type: float, default: 2.0}}"
    right = sheet(inputs, "T[n]", "(x if bias is None else x + bias) * scale", "float32, bfloat16", more)
    status, report = verify(right, "--torch", "my_torch_ops")
    assert (status, report["ops"][0]["sides"]) == (0, ["the torch op", "the body"])
    status, report = verify(sheet(inputs, "T[n]", "x * scale", more=more), "--torch", "my_torch_ops.py")
    assert (status, codes(report)) == (1, ["mismatch"])
    status, report = verify(right, "--torch", "json")
    assert (status, codes(report)) == (2, ["bad-kernel"])


SECOND_SIDES = """
import os
import torch

@torch.library.custom_op("my_ops::Op", mutates_args=())
def op(x: torch.Tensor) -> torch.Tensor:
    if len(x) > 2:
        {fault}
    return x.clone()
"""


@pytest.mark.host
@pytest.mark.parametrize(
    ("fault", "code"), [("raise ValueError('too long')", "kernel-failed"), ("os._exit(3)", "kernel-crashed")]
)
def test_a_second_kernel_must_run_what_the_first_does(verify, tmp_path, fault, code):
    module = write(tmp_path / "second.py", SECOND_SIDES.format(fault=fault))
    status, report = verify(sheet("x: 'T[n]'", "T[n]"), "--torch", str(module), kernel="lambda x: x")
    assert (status, codes(report)) == (1, [code])
    assert "It is the torch op that fails: the Python kernel runs such a case." in report["diagnostics"][0]["help"]
