"""One sheet and one numpy function, in all five hosts."""

from contextlib import ExitStack

import numpy as np
import pytest
from bodies import sheets
from runners import RUNNERS, hosted
from support import model, session

import opsheet

SHEETS = """
op: Scale
domain: acme
types: {T: [float32, int32]}
inputs: {x: "T[rows, n]", bias: "T[n] | None"}
attributes: {factor: {type: int, default: 2}}
require: [n % 2 == 0]
outputs: {y: "T[2 * rows, n // 2]", total: "T[rows]"}
---
op: Positive
domain: acme
inputs: {x: "T[n]"}
let: {k: fresh(max=n)}
outputs: {kept: "T[k]", places: "int64[k]"}
---
op: Same
domain: acme
inputs: {x: "T[n]"}
outputs: {y: "T[n]"}
---
op: Negate
domain: acme
inputs: {x: "T[n]"}
outputs: {y: "T[n]"}
body: {y: -x}
---
op: Spread
domain: acme
inputs: {count: {type: int64, scalar: true}, xs: {type: "T[n]", variadic: true}}
outputs: {ys: {type: "T[count, n]", variadic: true, count: len(xs)}}
---
op: Bump
domain: acme
inputs: {cache: "T[n]"}
outputs: {new: {updates: cache}}
---
op: Pick
domain: acme
when: mode == 0
inputs: {x: "T[n]"}
attributes: {mode: int}
outputs: {y: "T[n]"}
---
op: Pick
domain: acme
when: mode == 1
inputs: {x: "T[n]"}
attributes: {mode: int}
outputs: {y: "T[1]"}
---
op: Extra
domain: acme
inputs: {x: "T[n]"}
outputs: {y: "T[n]", more: {type: "T[n]", optional: true}}
"""
X = np.float32([1, -2, 3])
SAME = "(float[N] x) => (float[N] y) { t = acme.Same(x)\n y = acme.Negate(t) }"


def scale(x, bias=None, *, factor):
    assert x.flags.c_contiguous
    y = x * factor if bias is None else x * factor + bias
    return y.reshape(2 * len(x), -1), y.sum(1, dtype=x.dtype)


def positive(x):
    return x[x > 0], np.flatnonzero(x > 0)


def equal(found, expected):
    for actual, wanted in zip(found, expected, strict=True):
        np.testing.assert_array_equal(actual, wanted, strict=True)


@pytest.fixture
def registry(tmp_path):
    return sheets(tmp_path, SHEETS)


def compiled(registry, proto, kernels, **config):
    import openvino

    core = openvino.Core()
    opsheet.register(registry, "openvino", core=core, kernels=kernels)
    read = core.read_model(proto if isinstance(proto, str) else proto.SerializeToString())
    return core.compile_model(read, "CPU", {"INFERENCE_PRECISION_HINT": "f32", **config})


@pytest.fixture(params=hosted(*RUNNERS))
def load(request, registry):
    """Gives a model, with the kernels named by keyword, as a function of arrays."""
    host = request.param

    def load(text, **kernels):
        proto = model(text, imports="acme")
        if host == "openvino":
            run = compiled(registry, proto, kernels)
            return lambda *arrays: run(list(arrays)).to_tuple()
        stack.enter_context(opsheet.register(registry, host, kernels=kernels))
        if host == "onnxruntime":
            run = session(proto).run
            return lambda *arrays: run(None, {info.name: each for info, each in zip(proto.graph.input, arrays)})
        return RUNNERS[host](proto, registry)

    with ExitStack() as stack:
        yield load


READERS = pytest.mark.parametrize("load", hosted("onnxruntime", "onnx", "openvino", "tvm"), indirect=True)


def test_a_default_an_optional_input_two_dtypes_and_two_outputs(load):
    call = load(
        """(float[R, N] x, int32[R, N] i, int32[N] b) => (float[?, ?] y, float[R] s, int32[?, ?] z, int32[R] t) {
            y, s = acme.Scale(x)
            z, t = acme.Scale<factor = 5>(i, b)
        }""",
        Scale=scale,
    )
    for rows, n in [(2, 4), (3, 6), (2, 4)]:
        i, b = np.arange(rows * n, dtype=np.int32).reshape(rows, n) - 3, np.arange(n, dtype=np.int32)
        x = np.asfortranarray(i / np.float32(4), np.float32)
        equal(call(x, i, b), [*scale(x.copy(), factor=2), *scale(i, b, factor=5)])
    with pytest.raises(Exception, match="`n % 2 == 0` does not hold"):
        call(x[:, :3].copy(), i[:, :3].copy(), b[:3])


@pytest.mark.parametrize("size", ["N", "3"])
def test_a_size_that_data_decides(load, size):
    text = f"(float[{size}] x) => (float[?] y, int64[?] at) {{ t, at = acme.Positive(x)\n y = acme.Negate(t) }}"
    call = load(text, Positive=positive)
    for x in X, -abs(X), abs(X), -X:
        equal(call(x), [-x[x > 0], np.flatnonzero(x > 0)])


def test_a_kernel_wins_over_the_body(load):
    equal(load(SAME, Same=lambda x: x, Negate=lambda x: x * 10)(X), [X * 10])


@pytest.mark.parametrize("dtype", ["int64", "float64", "float16", "uint8", "int16", "bool"])
def test_the_kernel_gets_the_models_dtype(load, dtype):
    seen, name = [], {"float64": "double"}.get(dtype, dtype)
    call = load(
        f"({name}[N] x) => ({name}[N] y) {{ y = acme.Same(x) }}", Same=lambda x: seen.append(x.dtype) or x[::-1]
    )
    x = np.array([0, 1, 7], dtype)
    equal(call(x), [x[::-1]])
    assert seen == [x.dtype]


def test_a_kernel_for_a_standard_op_is_refused(load):
    with pytest.raises(opsheet.OpsheetError, match=r"ai\.onnx:Sin, which can't be registered: it is a standard op"):
        load(SAME, Sin=lambda x: x)


def test_a_result_in_the_other_byte_order(load):
    equal(load(SAME, Same=lambda x: x.astype(x.dtype.newbyteorder()))(X), [-X])


@READERS
def test_lists_and_a_scalar(load):
    def spread(count, xs):
        assert type(count) is int
        return [np.tile(x, (count, 1)) for x in xs]

    text = "(float[N] a, float[N] b) => (float[2, N] p, float[2, N] q) <int64 c = {2}> { p, q = acme.Spread(c, a, b) }"
    equal(load(text, Spread=spread)(X, -X), spread(2, [X, -X]))


def bump(cache):
    cache += 1


@READERS
def test_an_update_leaves_the_models_input_alone(load):
    x = X.copy()
    call = load("(float[N] x) => (float[N] y) { t = acme.Bump(x)\n y = Add(t, x) }", Bump=bump)
    equal([*call(x), x], [2 * X + 1, X])


def test_the_attributes_choose_the_sheet(load):
    text = "(float[N] x) => (float[N] y, float[1] z) { y = acme.Pick<mode = 0>(x)\n z = acme.Pick<mode = 1>(x) }"
    equal(load(text, Pick=lambda x, *, mode: x[:1] if mode else x)(X), [X, X[:1]])


def test_an_optional_output_that_the_node_lacks_may_be_left_off(load):
    equal(load("(float[N] x) => (float[N] y) { y = acme.Extra(x) }", Extra=lambda x: -x)(X), [-X])


@READERS
def test_an_optional_output_that_the_model_reads_must_be_given(load):
    call = load("(float[N] x) => (float[N] z) { y, z = acme.Extra(x) }", Extra=lambda x: -x)
    with pytest.raises(Exception, match=r"gives nothing for `more`|reads output 1"):
        call(X)


def picky(x):
    if x[0] < 0:
        raise KeyError("negative")
    return x if x[0] else x[:1]


def test_faults_are_ordinary_errors_and_the_model_goes_on(load):
    call = load(SAME, Same=picky)
    for _ in range(2):
        equal(call(X), [-X])
        with pytest.raises(Exception, match="the kernel of acme:Same raised KeyError: 'negative'"):
            call(-X)
        with pytest.raises(Exception, match=r"acme:Same gives float32\[1\] for `y`, and the sheet says float32\[3\]"):
            call(X * 0)


@pytest.mark.host
class TestOpenVino:
    @pytest.mark.parametrize("size", ["N", "3"])
    def test_one_thread_loses_no_error_and_leaves_no_stale_output(self, registry, caplog, size):
        text = f"(float[{size}] x) => (float[{size}] t, float[{size}] y) {{ t = acme.Same(x)\n y = Neg(t) }}"
        run = compiled(registry, model(text, imports="acme"), {"Same": picky}, INFERENCE_NUM_THREADS=1)
        request = run.create_infer_request()
        for call in run, run.infer_new_request, request.infer:
            equal(call(X).to_tuple(), [X, -X])
            with pytest.raises(RuntimeError, match="acme:Same raised KeyError"):
                call(-X)
        assert all(np.isnan(tensor.data).all() for tensor in request.output_tensors)
        assert caplog.text.count("acme:Same raised KeyError") == 3
        request.start_async(-X)
        with pytest.raises(RuntimeError, match="acme:Same raised KeyError"):
            request.wait()

    def test_the_first_error_is_raised_though_later_layers_get_no_sizes(self, registry):
        text = "(float[N] x) => (float[?] y) { t, at = acme.Positive(x)\n u = acme.Same(t)\n y = Add(u, x) }"
        kernels = {"Positive": lambda x: positive(picky(x)), "Same": lambda x: x + x[0]}
        run = compiled(registry, model(text, imports="acme"), kernels)
        for _ in range(2):
            with pytest.raises(RuntimeError, match="acme:Positive raised KeyError"):
                run(-X)
            equal(run(abs(X)).to_tuple(), [2 * abs(X) + 1])

    @pytest.mark.parametrize(("name", "dtype", "big"), [("int64", np.int64, 2**31), ("double", np.float64, 1e39)])
    def test_a_result_that_narrowing_would_ruin_is_refused(self, registry, name, dtype, big):
        proto = model(f"({name}[N] x) => ({name}[N] y) {{ t = acme.Same(x)\n y = Add(t, x) }}", imports="acme")
        run = compiled(registry, proto, {"Same": lambda x: x * big})
        equal(run(np.zeros(2, dtype)).to_tuple(), [np.zeros(2, dtype)])
        with pytest.raises(RuntimeError, match=f"acme:Same: the kernel gives .* OpenVINO holds {dtype.__name__} as"):
            run(np.ones(2, dtype))

    def test_a_constant_that_narrowing_would_ruin_is_refused(self, registry):
        proto = model("() => (int64[1] y) <int64[1] c = {4294967297}> { y = acme.Same(c) }", imports="acme")
        with pytest.raises(Exception, match="input 0 has the value 4294967297"):
            compiled(registry, proto, {"Same": lambda x: x})

    def test_strings(self, registry):
        proto = model("(string[N] x) => (string[N] y) { y = acme.Same(x) }", imports="acme")
        run = compiled(registry, proto, {"Same": lambda x: x + "é"})
        assert run(np.array(["a", "bc"]))[0].tolist() == ["aé", "bcé"]

    def test_saved_ir_runs_with_the_same_registration(self, registry, tmp_path):
        import openvino

        core, path = openvino.Core(), str(tmp_path / "model.xml")
        opsheet.register(registry, "openvino", core=core, kernels={"Positive": positive})
        proto = model("(int64[N] x) => (int64[?] y, int64[?] at) { y, at = acme.Positive(x) }", imports="acme")
        openvino.save_model(core.read_model(proto.SerializeToString()), path)
        x = np.int64([4, -1, 5])
        equal(compiled(registry, path, {"Positive": positive})(x).to_tuple(), positive(x))
        with pytest.raises(Exception, match="a body or a kernel is needed"):
            compiled(registry, path, {})


@pytest.mark.host
def test_torch_lists_scalars_updates_and_opcheck(registry):
    import torch

    kernels = {"Scale": scale, "Bump": bump, "Spread": lambda count, xs: [np.tile(x, (count, 1)) for x in xs]}
    with opsheet.register(registry, "torch", kernels=kernels | {"Positive": positive}):
        x = torch.from_numpy(X.copy())
        assert [each.tolist() for each in torch.ops.acme.Spread(2, [x, -x])] == [[list(X)] * 2, [list(-X)] * 2]
        assert torch.ops.acme.Bump(x) is x and x.tolist() == list(X + 1)
        checks = ("test_schema", "test_faketensor")
        torch.library.opcheck(torch.ops.acme.Scale_run.default, (torch.rand(4, 2).T,), test_utils=checks)
        torch.library.opcheck(torch.ops.acme.Positive_run.default, (x,), test_utils=checks)
