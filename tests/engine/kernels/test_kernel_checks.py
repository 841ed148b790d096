"""What `kernels=` refuses and what a kernel can rely on, as a user of onnx's evaluator meets it."""

import numpy as np
import pytest
from bodies import sheets
from onnx import defs
from onnx.reference import ReferenceEvaluator
from support import model

import opsheet

SHEETS = """
op: Keep
domain: acme
inputs: {x: "T[n]", bias: "T[n] | None"}
attributes: {floor: {type: int, default: 0}}
require: [n > 1]
let: {k: fresh(max=n)}
outputs: {kept: "T[k]", places: "int64[k]", pairs: "T[2 * k]"}
---
op: Same
domain: acme
inputs: {x: "T[*s]"}
outputs: {y: "T[*s]"}
---
op: Same
domain: other
inputs: {x: "T[*s]"}
outputs: {y: "T[*s]"}
---
op: Copies
domain: acme
inputs: {x: "T[n]"}
outputs: {ys: {type: "T[n]", variadic: true}}
"""
X, AT = np.float32([1, 2, 3]), np.int64([0, 1, 2])
PAIRS = np.repeat(X, 2)
KEEP = "(float[N] x) => (float[?] a, int64[?] b, float[?] c) { a, b, c = acme.Keep(x) }"
SAME = "(float[?, ?] x) => (float[?, ?] y) { y = acme.Same(x) }"


@pytest.fixture
def registry(tmp_path):
    return sheets(tmp_path, SHEETS)


def load(registry, text, kernels):
    with opsheet.register(registry, "onnx", kernels=kernels):
        evaluator = ReferenceEvaluator(model(text, imports="acme"))
    return lambda x: evaluator.run(None, {"x": x})


def refusal(call, *arguments, **keywords):
    with pytest.raises(opsheet.OpsheetError) as caught:
        call(*arguments, **keywords)
    (item,) = caught.value.diagnostics
    return item


@pytest.mark.parametrize(
    ("kernels", "code", "words"),
    [
        ({"acme:Kep": np.copy}, "bad-kernel", "acme:Keep"),
        ({"nobody:Keep": np.copy}, "bad-kernel", "there is a kernel for nobody:Keep, and no sheet"),
        ({"acme:Keep": lambda x, *, floor: x}, "bad-kernel", "def kernel(x, bias=None, *, floor)"),
        ({"acme:Keep": lambda x, bias: x}, "bad-kernel", "wrong arguments"),
        ({"acme:Keep": lambda x, bias, *, floor, more: x}, "bad-kernel", "'more'"),
        ({"acme:Keep": 3}, "bad-kernel", "can't be called"),
        ({"Same": lambda x: x}, "bad-kernel", "acme and other each have an op `Same`"),
        ({"Sin": lambda x: x}, "bad-kernel", "it is a standard op"),
        ([np.copy], "bad-argument", "`kernels` is a list"),
    ],
)
@pytest.mark.above_floors
def test_refusals_on_registering(registry, kernels, code, words):
    item = refusal(opsheet.register, registry, "onnx", kernels=kernels)
    assert item.code == code and words in item.message
    assert not defs.has("Keep", "acme")


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ((X.astype(np.float64), AT, PAIRS), "gives float64[3] for `kept`, and the sheet says float32["),
        ((X[None], AT, PAIRS), "gives float32[1, 3] for `kept`"),
        ((X, AT, PAIRS, X), "gives 4 results, and the sheet has 3 outputs"),
        ((X, AT), "gives nothing for `pairs`"),
        ((PAIRS, np.arange(6), np.repeat(X, 4)), "is at most 3"),
        ((X, AT[:2], PAIRS), "is 3 where it first stands"),
        ((X, AT, PAIRS[:4]), "gives float32[4] for `pairs`"),
        (None, "gives nothing for `kept`"),
        ((X.tolist(), AT, PAIRS), "gives a list for `kept`"),
        ((1.0, AT, PAIRS), "gives float32[] for `kept`"),
    ],
)
@pytest.mark.above_floors
def test_bad_results(registry, result, words):
    item = refusal(load(registry, KEEP, {"Keep": lambda x, bias, *, floor: result}), X)
    assert (item.code, item.values["qualified_op"]) == ("bad-result", "acme:Keep")
    assert words in item.message


@pytest.mark.parametrize(("result", "words"), [([X], "a list of 1"), (X, "no list")])
@pytest.mark.above_floors
def test_a_variadic_output_needs_a_list_of_its_length(registry, result, words):
    text = "(float[N] x) => (float[N] a, float[N] b) { a, b = acme.Copies(x) }"
    assert f"gives {words} for `ys`" in refusal(load(registry, text, {"Copies": lambda x: result}), X).message


@pytest.mark.above_floors
def test_require_comes_before_the_kernel_and_an_exception_has_its_line(registry):
    call = load(registry, KEEP, {"Keep": lambda x, bias, *, floor: 1 // floor})
    assert "`n > 1` does not hold" in refusal(call, X[:1]).message
    item = refusal(call, X)
    assert (item.code, item.values["exception"], str(item.place.file)) == (
        "kernel-failed",
        "ZeroDivisionError",
        __file__,
    )


@pytest.mark.above_floors
def test_a_kernel_gets_a_contiguous_copy_that_it_may_change_and_keep(registry):
    kept = []

    def kernel(x):
        assert x.flags.c_contiguous
        kept.append(x)
        x += 1
        return x.copy()

    call, base = load(registry, SAME, {"acme:Same": kernel}), np.arange(12, dtype=np.float32).reshape(3, 4)
    for x in base, base.T, base[::-1, ::2], np.broadcast_to(base[0], (2, 4)):
        before = x.copy()
        np.testing.assert_array_equal(call(x)[0], before + 1)
        np.testing.assert_array_equal(x, before)
    base[...] = 0
    assert kept[0].sum() == 78


@pytest.mark.above_floors
def test_a_kernel_may_return_a_buffer_that_it_uses_again(registry):
    buffer = np.zeros((1, 3), np.float32)
    text = "(float[1, 3] x) => (float[1, 3] y, float[1, 3] z) { y = acme.Same(x)\n z = acme.Same(y) }"
    y, z = load(registry, text, {"acme:Same": lambda x: np.add(x, 1, out=buffer)})(X[None])
    assert (y.tolist(), z.tolist()) == ([[2, 3, 4]], [[3, 4, 5]])
