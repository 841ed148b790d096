"""`kernels=` and `verify --library` with a library that is really built."""

import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from bodies import sheets
from onnx import TensorProto, helper
from runners import RUNNERS, hosted
from support import model, run_json, session, write

import opsheet
from opsheet import cli

pytestmark = pytest.mark.host
SOURCES = Path(__file__).with_name("library")
SHEETS = (SOURCES / "sheets.yaml").read_text(encoding="utf-8")
X = np.float32([1, -2, 3])


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    assert cli.main(["export", str(SOURCES / "sheets.yaml"), "--to", "native", "-o", str(folder)]) == 0
    shutil.copy(SOURCES / "kernels.hpp", folder)
    subprocess.run(["cmake", "-S", folder, "-B", folder / "build", "-DCMAKE_BUILD_TYPE=Debug"], check=True)
    subprocess.run(["cmake", "--build", folder / "build", "--target", "opsheet_ops"], check=True)
    return folder / "build" / "libopsheet_ops.so"


@pytest.fixture(scope="module")
def registry():
    return opsheet.load(SOURCES / "sheets.yaml")


@pytest.fixture(params=hosted(*RUNNERS))
def load(request, registry, library):
    """Gives a model as a function of arrays."""
    host = request.param

    def load(text):
        proto = model(text, imports="acme")
        if host == "openvino":
            import openvino

            core = openvino.Core()
            opsheet.register(registry, host, core=core, kernels=library)
            read = core.read_model(proto.SerializeToString())
            compiled = core.compile_model(read, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
            return lambda *arrays: compiled(list(arrays)).to_tuple()
        stack.enter_context(opsheet.register(registry, host, kernels=library))
        if host == "onnxruntime":
            run = session(proto).run
            return lambda *arrays: run(None, {info.name: each for info, each in zip(proto.graph.input, arrays)})
        return RUNNERS[host](proto, registry)

    with ExitStack() as stack:
        yield load


def only_in(*hosts):
    return pytest.mark.parametrize("load", hosted(*hosts), indirect=True)


READERS = only_in("onnxruntime", "onnx", "openvino", "tvm")


def equal(found, expected):
    for actual, wanted in zip(found, expected, strict=True):
        np.testing.assert_array_equal(actual, wanted, strict=True)


def scaled(y):
    return y.reshape(2 * len(y), -1), y.sum(1).astype(y.dtype)


def test_a_default_an_optional_input_two_dtypes_and_two_outputs(load):
    call = load(
        """(float16[R, N] x, int32[R, N] i, int32[N] b) => (float16[?, ?] y, float16[R] s, int32[?, ?] z, int32[R] t) {
            y, s = acme.Scale(x)
            z, t = acme.Scale<factor = 5>(i, b)
        }"""
    )
    for rows, n in [(2, 4), (3, 6)]:
        i, b = np.arange(rows * n, dtype=np.int32).reshape(rows, n) - 3, np.arange(n, dtype=np.int32)
        x = np.asfortranarray(i / 4, np.float16)
        equal(call(x, i, b), [*scaled(x * 2), *scaled(i * 5 + b)])
    with pytest.raises(Exception, match="`n % 2 == 0` does not hold"):
        call(x[:, :3].copy(), i[:, :3].copy(), b[:3])


@only_in("onnx")
def test_bfloat16(load):
    x = np.array([[1, -2.5]], helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16))
    call = load("(bfloat16[R, N] x) => (bfloat16[?, ?] y, bfloat16[R] s) { y, s = acme.Scale(x) }")
    equal(call(x), scaled(x + x))


def test_a_size_that_data_decides(load):
    call = load("(float[N] x) => (float[?] y, int64[?] at) { t, at = acme.Positive(x)\n y = acme.Negate(t) }")
    for x in X, -abs(X), abs(X):
        equal(call(x), [-x[x > 0], np.flatnonzero(x > 0)])


@only_in("onnxruntime", "onnx")
@pytest.mark.parametrize("outputs", ["y", 'y, ""'])
def test_a_required_output_that_the_node_leaves_out_gets_memory(load, outputs):
    equal(load(f"(float[N] x) => (float[?] y) {{ {outputs} = acme.Positive(x) }}")(X), [X[X > 0]])
    x = np.float32([[1, 2], [3, 4]])
    equal(load(f"(float[R, N] x) => (float[?, ?] y) {{ {outputs} = acme.Scale(x) }}")(x), scaled(2 * x)[:1])


@only_in("onnxruntime", "onnx")
def test_an_optional_output_is_there_only_if_the_node_has_it(load):
    text = "(float[N] x) => (float[N] a, float[N] b, float[N] c) { a = acme.Extra(x)\n b, c = acme.Extra(x) }"
    equal(load(text)(X), [np.full(3, number, np.float32) for number in (0, 1, 7)])


@READERS
def test_lists_and_a_scalar(load):
    text = "(float[N] a, float[N] b) => (float[2, N] p, float[2, N] q) <int32 c = {2}> { p, q = acme.Spread(c, a, b) }"
    equal(load(text)(X, -X), [np.stack([X, X]), np.stack([-X, -X])])


@READERS
def test_an_update_starts_as_a_copy(load):
    x = X.copy()
    equal([*load("(float[N] x) => (float[N] y) { t = acme.Bump(x)\n y = Add(t, x) }")(x), x], [2 * X + 1, X])


def test_torch_lists_scalars_and_updates(registry, library):
    import torch

    with opsheet.register(registry, "torch", kernels=str(library)):
        x = torch.from_numpy(X.copy())
        assert [each.tolist() for each in torch.ops.acme.Spread(2, [x, -x])] == [[list(X)] * 2, [list(-X)] * 2]
        assert torch.ops.acme.Bump(x) is x and x.tolist() == list(X + 1)
        assert torch.ops.acme.Negate(x.bfloat16()).tolist() == list(-X - 1)


def test_the_attributes_choose_the_kernel(load):
    text = "(float[N] x) => (float[N] y, float z) { y = acme.Pick<mode = 0>(x)\n z = acme.Pick<mode = 1>(x) }"
    equal(load(text)(X), [X[::-1], np.array(2, np.float32)])


def test_the_defaults_of_every_type_of_attribute(load):
    call = load("(float[N] x) => (float[8] y) { y = acme.Settings(x) }")
    equal(call(X), [np.float32([-3, 0.5, 1, -1, 1, 0, 3.5, -1])])


@READERS
def test_every_type_of_attribute(load):
    given = 'whole = 4, real = 0.25, flag = 0, text = "abc", kind = 1, wholes = [5, 6], reals = [0.5], maybe = 0'
    call = load(f"(float[N] x) => (float[8] y) {{ y = acme.Settings<{given}>(x) }}")
    equal(call(X), [np.float32([4, 0.25, 0, 3, 0, 11, 0.5, 0])])


def slipping(load, slip):
    return load(f"(float[N] x) => (float[?] y, int64[?] at) {{ y, at = acme.Positive<slip = {slip}>(x) }}")


def test_a_status_and_a_refused_size_are_the_hosts_errors(load):
    with pytest.raises(Exception, match="the kernel of acme:Positive failed: no luck"):
        slipping(load, 1)(X)
    with pytest.raises(Exception, match=r"gives float32\[4\] for `kept`, and the sheet says"):
        slipping(load, 4)(X)


@only_in("onnx")
@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (2, "failed: thrown"),
        (3, "did not allocate `kept`"),
        (5, r"allocates `kept` as \[-1\]"),
        (6, "allocates `kept` twice"),
        (7, "is 1 where it first stands"),
    ],
)
def test_a_kernels_mistakes(load, slip, words):
    with pytest.raises(opsheet.OpsheetError, match=words):
        slipping(load, slip)(X)


INTERRUPTED = """
import signal, sys, numpy, onnx.parser, onnx.reference, opsheet
model = onnx.parser.parse_model('''<ir_version: 10, opset_import: ["acme": 1]>
    g (float[N] x) => (float[?] y, int64[?] at) { y, at = acme.Positive<slip = 8>(x) }''')
signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background starts with it ignored.
opsheet.register(opsheet.load(sys.argv[1]), "onnx", kernels=sys.argv[2])
try:
    onnx.reference.ReferenceEvaluator(model).run(None, {"x": numpy.ones(3, "float32")})
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.above_floors
def test_an_interrupt_before_the_callback_is_not_lost(library):
    """In a process of its own: OpenVINO may leave a freed signal stack behind, and then any signal kills."""
    command = [sys.executable, "-c", INTERRUPTED, SOURCES / "sheets.yaml", library]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "interrupted\n"


@only_in("onnx")
def test_a_dtype_that_cpp_lacks_is_refused(load):
    with pytest.raises(opsheet.OpsheetError, match="no type for the complex64 of `x`"):
        load("(complex64[N] x) => (complex64[N] y) { y = acme.Negate(x) }")(X.astype(np.complex64))


@pytest.mark.above_floors
def test_a_dtype_that_the_sheet_has_gained_is_refused(library, tmp_path):
    wider = sheets(tmp_path, SHEETS.replace("[float32, int32,", "[float64, float32, int32,"))
    proto = model("(double[R, N] x) => (double[?, ?] y, double[R] s) { y, s = acme.Scale(x) }", imports="acme")
    with opsheet.register(wider, "onnx", kernels=library), pytest.raises(Exception, match="not built for the dtypes"):
        RUNNERS["onnx"](proto, wider)(np.ones((1, 2)))


def refusal(registry, path):
    with pytest.raises(opsheet.OpsheetError) as caught:
        opsheet.register(registry, "onnx", kernels=path)
    assert caught.value.diagnostics[0].code == "bad-library"
    return str(caught.value)


def test_a_library_of_other_sheets_is_refused(library, tmp_path):
    text = refusal(sheets(tmp_path, SHEETS.replace("factor: {type: int", "factor: {type: float")), library)
    assert "another sheet of acme:Scale" in text and "std::int64_t factor" in text and "float factor" in text
    assert "none of them has a sheet" in refusal(sheets(tmp_path, SHEETS.replace("acme", "other")), library)


def test_a_file_that_is_no_such_library_is_refused(registry, tmp_path):
    def built(name, code):
        source = write(tmp_path / "a.cpp", code)
        subprocess.run(["g++", "-shared", "-fPIC", source, "-o", tmp_path / name], check=True)
        return tmp_path / name

    assert "no such file" in refusal(registry, tmp_path / "missing.so")
    assert "can't be loaded as a library" in refusal(registry, SOURCES / "sheets.yaml")
    assert "no function `opsheet_kernels`" in refusal(registry, built("other.so", "int other;"))
    assert "has changed since" in refusal(registry, built("other.so", "int another;"))
    newer = 'int library[4] = {2}; extern "C" int* opsheet_kernels() { return library; }'
    assert "has version 2" in refusal(registry, built("newer.so", newer))


def verified(capsys, library, path, *ops):
    flags = [word for op in ops for word in ("--op", op)]
    return run_json(capsys, "verify", path, "--library", library, "--cases", "40", *flags)


def test_verify_runs_the_kernel_directly_and_in_onnx_runtime(capsys, library):
    status, report = verified(capsys, library, SOURCES / "sheets.yaml", "Scale", "Spread", "Bump", "Pick", "Extra")
    assert (status, report["diagnostics"]) == (0, [])
    assert [op["sides"] for op in report["ops"]] == [["the C++ kernel", "ONNX Runtime's kernel"]] * 6


def test_verify_finds_a_wrong_value_and_a_failure(capsys, library, tmp_path):
    text = SHEETS.replace("op: Negate\n", "op: Negate\ntypes: {T: [int16]}\n")
    text = text.replace("slip: {type: int, default: 0}", "slip: {type: int, default: 1, choices: [1]}")
    status, report = verified(capsys, library, write(tmp_path / "a.yaml", text), "Negate", "Positive")
    assert status == 1 and [item["code"] for item in report["diagnostics"]] == ["mismatch", "kernel-failed"]


def test_verify_refuses_a_library_of_other_sheets(capsys, library, tmp_path):
    path = write(tmp_path / "a.yaml", SHEETS.replace("factor: {type: int", "factor: {type: float"))
    status, report = verified(capsys, library, path, "Scale")
    assert status == 2 and [item["code"] for item in report["diagnostics"]] == ["bad-library"]
