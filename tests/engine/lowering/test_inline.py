"""`lower --inline-functions`."""

import numpy as np
import onnx
import pytest
from support import ROOT, model, run, session

import opsheet

REGISTRY = opsheet.load(ROOT / "examples" / "ops")
HEAD = '<domain: "local", opset_import: ["" : 18, "local" : 1, "acme" : 1]>'
LEAK = f"{HEAD} Leak <alpha: float = 0.5> (x) => (y) {{ y = LeakyRelu<alpha: float = @alpha>(x) }}"
PLAIN = f"""(float[1, 1, 2, 4] x) => (float[1, 4, 1, 2] y) {{ h = local.Fold(x) y = local.Leak<alpha = 0.25>(h) }}
    {LEAK} {HEAD} Fold (x) => (y) {{ h = local.Leak(x) y = acme.PixelUnshuffle<factor = 2>(h) }}"""
X = np.arange(-4, 4, dtype=np.float32).reshape(1, 1, 2, 4)
Y = np.where(X < 0, X / 8, X).reshape(1, 1, 1, 2, 2, 2).transpose(0, 1, 3, 5, 2, 4).reshape(1, 4, 1, 2)


def flat(text):
    return opsheet.lower(model(text, imports="local acme"), REGISTRY, inline_functions=True)


def test_nested_calls_keep_their_attribute_defaults(capsys, tmp_path):
    onnx.save(model(PLAIN, imports="local acme"), path := tmp_path / "m.onnx")
    assert (
        run(capsys, "lower", path, "--ops", REGISTRY.user_sheets()[0].place.file, "-o", path, "--inline-functions")[0]
        == 0
    )
    lowered = onnx.load(path)
    onnx.checker.check_model(lowered, full_check=True)
    assert (list(lowered.functions), [each.domain for each in lowered.opset_import]) == ([], [""])
    assert np.array_equal(session(lowered).run(None, {"x": X})[0], Y)


def test_subgraphs_and_an_output_that_is_an_input():
    lowered = flat(f"""(float[2] x, bool c) => (float[2] y, float[2] z) {{
        h, z = local.Pick(x, c) y = local.Pick(h, c) }}
        {LEAK} {HEAD} Pick (x, c) => (y, x) {{ y = If(c) <then_branch = t () => (float[2] h) {{ h = local.Leak(x) }},
            else_branch = e () => (float[2] h) {{ h = Neg(x) }}> }}""")
    y, z = session(lowered).run(None, {"x": np.float32([-4, 4]), "c": np.array(True)})
    assert (y.tolist(), z.tolist()) == ([-1, 4], [-4, 4])


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (f"{HEAD} F (x) => (y) {{ y = local.F(x) }}", "calls itself"),
        (
            '<domain: "local", opset_import: ["" : 11]> F (x) => (y) { y = Softmax(x) }',
            "Softmax differs between opset 11",
        ),
    ],
)
def test_what_cannot_be_inlined_is_refused(function, words):
    with pytest.raises(opsheet.OpsheetError, match=words):
        flat(f"(float[2, 2] x) => (float[2, 2] y) {{ y = local.F(x) }} {function}")


@pytest.mark.host
def test_the_result_runs_in_stock_openvino_and_tvm(tmp_path):
    import openvino
    import tvm
    from tvm.relax.frontend.onnx import from_onnx

    onnx.save(lowered := flat(PLAIN), tmp_path / "m.onnx")
    assert np.allclose(openvino.Core().compile_model(tmp_path / "m.onnx", "CPU")(X)[0], Y)
    machine = tvm.relax.VirtualMachine(tvm.compile(from_onnx(lowered), target="llvm"), tvm.cpu())
    assert np.allclose(machine["main"](tvm.runtime.tensor(X)).numpy(), Y)
