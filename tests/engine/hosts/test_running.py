"""The same models, from the same sheets, in each host that runs them."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
from bodies import floats, model, same
from runners import RUNNERS, hosted, in_onnxruntime, in_openvino, in_tvm

import opsheet

REGISTRY = opsheet.load(Path(__file__).with_name("ops.yaml"))


READERS = hosted("onnxruntime", "onnx", "openvino", "tvm")  # of ONNX models
pytestmark = pytest.mark.filterwarnings("error:TVM can't convert")


@pytest.fixture(params=hosted(*RUNNERS))
def load(request):
    if request.param in ("onnxruntime", "openvino"):
        yield partial(RUNNERS[request.param], registry=REGISTRY)
    else:
        with opsheet.register(REGISTRY, request.param, domains=["npu"]):
            yield partial(RUNNERS[request.param], registry=REGISTRY)


def custom(text, version=1):
    proto = model(text, domains=["my.domain", "npu"])
    proto.opset_import[1].version = version
    return proto


SQUARE, CUBE = [[0, 1], [2, 3]], [[[0, 1], [2, 3]], [[4, 5], [6, 7]]]
GATHERS = [
    ("float[A, B] x, int64[N, 2] at) => (float[N] y", SQUARE, [[0, 0], [1, 1]], [0, 3]),
    ("float[A, B] x, int32[N, 1] at) => (float[N, B] y", SQUARE, [[1], [0]], [[2, 3], [0, 1]]),
    ("float[A, B, C] x, int64[N, 2] at) => (float[N, C] y", CUBE, [[0, 1], [1, 0]], [[2, 3], [4, 5]]),
    ("float[2, 2, 2] x, int64[2, 1, 2] at) => (float[2, 1, 2] y", CUBE, [[[0, 1]], [[1, 0]]], [[[2, 3]], [[4, 5]]]),
]


def check_gather(call, signature, x, at, expected):
    (found,) = call(np.array(x, np.float32), np.array(at, np.int32 if "int32" in signature else np.int64))
    same(found, np.array(expected, np.float32))


@pytest.mark.parametrize("case", GATHERS, ids=[str(case[2]) for case in GATHERS])
def test_gather_nd(load, case):
    check_gather(load(custom(f"g ({case[0]}) {{ y = npu.GatherNd(x, at) }}")), *case)


FOLDS = custom("""g (float[R, N] x, float[N] b) => (float[?, ?] y, float[R] s, float[?, ?] z, float[R] t) {
    y, s = my.domain.Fold<parts = 2>(x)
    z, t = my.domain.Fold<parts = 3, scale = 0.5, mode = "max", skip = [4, 5]>(x, b)
}""")


def check_folds(call):
    for rows, n in [(2, 6), (5, 12)]:
        x, b = floats(rows, n), floats(n)
        first, second = x * 2 + 1, (x + b) / 2 + 2
        expected = [first.reshape(rows * 2, -1), first.sum(1) / n, second.reshape(rows * 3, -1), second.max(1) / n]
        for found, wanted in zip(call(x, b), expected, strict=True):
            same(found, wanted)


def test_attributes_an_optional_input_two_outputs_and_a_computed_dim(load):
    check_folds(load(FOLDS))


@pytest.mark.host
@pytest.mark.parametrize(
    "stock", [partial(in_openvino, registry=None), partial(in_tvm, registry=None)], ids=["openvino", "tvm"]
)
def test_a_lowered_model_needs_no_registration(stock):
    check_folds(stock(opsheet.lower(FOLDS, REGISTRY)))
    proto = custom(f"g ({GATHERS[1][0]}) {{ y = npu.GatherNd(x, at) }}")
    check_gather(stock(opsheet.lower(proto, REGISTRY)), *GATHERS[1])


def test_arithmetic_on_sizes(load):
    call = load(custom("g (float[N, W] x) => (float[?, W] y, int64[2] size) { y, size = my.domain.Head(x) }"))
    for n, w in [(2, 9), (6, 4)]:
        y, size = call(x := floats(n, w))
        same(y, x[:3] / w**0.5)
        assert size.tolist() == [(n - w) // 2, max(n, w)]


@pytest.mark.parametrize("load", READERS, indirect=True)
def test_a_standard_name_in_another_domain_and_an_empty_list(load):
    proto = custom("""g (float[2, 2] x) => (float[4, 1] y) {
        a = Relu(x)
        b = my.domain.Relu(a)
        y, unused = my.domain.Fold<parts = 2, skip: ints = []>(b)
    }""")
    same(load(proto)(x := floats(2, 2))[0], (x.clip(0).reshape(4, 1) + 1) * 2)


def test_two_names_for_sizes_that_the_sheet_makes_equal(load):
    call = load(custom("g (float[R, N] x, float[M] b) => (float[?, ?] y) { y, s = my.domain.Fold<parts = 1>(x, b) }"))
    same(call(x := floats(2, 3), b := floats(3))[0], (x + b) * 2 + 1)


@pytest.mark.parametrize("load", READERS, indirect=True)
def test_a_shape_as_an_input_and_an_output_left_out(load):
    text = """g (float[N] x) => (float[N] y, float[N] z) { size = Shape(x)\n y, "", z = my.domain.Extras(x, size) }"""
    same(load(custom(text))(x := floats(3)), [x, -x])
    with pytest.raises(Exception, match=r"is absent here|optional output that the body can't compute"):
        load(custom(text.replace('"", z', "z")))(x)


@pytest.mark.parametrize("load", READERS, indirect=True)
def test_variadic_tensors(load):
    proto = custom("""g (float[A] a, float[B] b) => (float[B] p, float[A] q) { p, q = my.domain.Swap(a, b) }""")
    found = load(proto)(a := floats(2), b := floats(3))
    assert [each.tolist() for each in found] == [b.tolist(), a.tolist()]


@pytest.mark.parametrize("load", READERS, indirect=True)
def test_an_op_in_a_branch(load):
    call = load(
        custom("""g (float[2] x, bool c) => (float[2] y) {
            y = If(c) <
                then_branch = yes () => (float[2] a) { a = my.domain.Relu(x) },
                else_branch = no () => (float[2] b) { b = Neg(x) }
            >
        }""")
    )
    same(call(x := floats(2), np.array(True))[0], x + 1)
    same(call(x, np.array(False))[0], -x)


@pytest.mark.parametrize("load", hosted("onnxruntime", "onnx", "tvm"), indirect=True)
@pytest.mark.parametrize("version", [1, 3])
def test_the_models_import_picks_the_sheet(load, version):
    proto = custom("g (float[2] x) => (float[2] y) { y = my.domain.Step(x) }", version)
    same(load(proto)(x := floats(2))[0], x + min(version, 2))


@pytest.mark.parametrize("load", hosted("onnx", "openvino", "tvm", "torch"), indirect=True)
def test_running_an_op_without_a_body_says_what_is_needed(load):
    proto = custom("g (float[B, H] x) => (float[B, ?] y) { y, kept = my.domain.Pool(x) }")
    with pytest.raises(Exception, match=r"my\.domain:Pool has shapes, but a body or a kernel is needed"):
        load(proto)(floats(2, 40))


def test_a_node_that_the_sheet_refuses_gets_its_message(load):
    proto = custom("g (float[2, 5] x) => (float[?, ?] y) { y, s = my.domain.Fold<parts = 2>(x) }")
    with pytest.raises(Exception, match="`n % parts == 0` does not hold: n = 5, parts = 2"):
        load(proto)(floats(2, 5))


@pytest.mark.host
@pytest.mark.parametrize("op", ["SwiGlu", "GeGlu"])
def test_stock_tvm_runs_the_lowered_halves_of_a_symbolic_axis(op):
    proto = custom(f"g (float[B, N] x) => (float[B, ?] y) {{ y = npu.{op}(x) }}")
    call = in_tvm(opsheet.lower(proto, REGISTRY), None)
    for x in floats(2, 6), floats(1, 2):
        same(call(x)[0], in_onnxruntime(proto, REGISTRY)(x)[0])


def test_negative_zero_stays_negative(load):
    proto = custom("""g (float[2] x) => (float[2] y, float[2] z) {
        y = my.domain.Times<by = 0.0>(x)
        z = my.domain.Times<by = -0.0>(x)
    }""")
    y, z = load(proto)(np.float32([1, 2]))
    assert not np.signbit(y).any() and np.signbit(z).all()


def test_a_domain_with_colons(load):
    proto = model("g (float[2] x) => (float[2] y) { y = Negate(x) }", domains=["urn:acme:ops"])
    proto.graph.node[0].domain = "urn:acme:ops"
    same(load(proto)(x := floats(2))[0], -x)
    assert [each.domain for each in opsheet.lower(proto, REGISTRY).opset_import] == [""]


@pytest.mark.parametrize("load", READERS, indirect=True)
def test_a_list_of_one_item_serves_as_the_scalar(load):
    text = "g (float[R, 6] x) => (float[?, ?] y, float[R] s) {{ y, s = my.domain.Fold<{}>(x) }}"
    x = np.arange(12, dtype=np.float32).reshape(2, 6)
    expected = in_onnxruntime(custom(text.format('parts = 3, scale = 0.5, mode = "max"')), REGISTRY)(x)
    found = load(custom(text.format('parts = [3], scale = [0.5], mode = ["max"]')))(x)
    for ours, wanted in zip(found, expected, strict=True):
        same(ours, wanted)
