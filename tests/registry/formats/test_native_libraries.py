"""The libraries of `export --to native`, built once, and run in ONNX Runtime and OpenVINO."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from onnx import helper, numpy_helper

from opsheet.cli import main

pytestmark = pytest.mark.host
HERE = Path(__file__).parent / "native"
X = np.arange(2 * 3 * 4 * 6).reshape(2, 3, 4, 6)
SIGNS = np.array([3, -1, 0, 7, -2], np.float32)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    pytest.importorskip("openvino")
    folder = tmp_path_factory.mktemp("native") / "a project"
    assert main(["export", str(HERE / "ops.yaml"), "--to", "native", "-o", str(folder)]) == 0
    shutil.copy(HERE / "kernels.hpp", folder)
    environment = {**os.environ, "CXXFLAGS": "-Wall -Wextra -Werror", "VIRTUAL_ENV": sys.prefix}
    for command in (["cmake", "-S", ".", "-B", "build"], ["cmake", "--build", "build", "-j2"]):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr[:6000]
    return folder / "build"


def model_of(op, arrays, outputs=("y",), shapes=None, domain="acme", **attributes):
    """One node. An array of None is an input that is left out. The outputs have no types."""
    names = ["" if array is None else f"x{index}" for index, array in enumerate(arrays)]
    inputs = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(array.dtype), (shapes or {}).get(name, array.shape)
        )
        for name, array in zip(names, arrays)
        if name
    ]
    node = helper.make_node(op, names, outputs, domain=domain, **attributes)
    graph = helper.make_graph(
        [node], "g", inputs, [helper.make_empty_tensor_value_info(name) for name in outputs if name]
    )
    return helper.make_model(
        graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(domain, 1)]
    )


def feeds_of(arrays):
    return {f"x{index}": array for index, array in enumerate(arrays) if array is not None}


def session(build, model):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.register_custom_ops_library(str(build / "libopsheet_ops.so"))
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def openvino_core(build):
    import openvino

    core = openvino.Core()
    core.add_extension(str(build / "libopsheet_ops_openvino.so"))
    return core


def in_openvino(core, model, feeds):
    """With two threads, since OpenVINO loses an error with one."""
    compiled = core.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 2})
    request = compiled.create_infer_request()
    request.start_async(feeds)
    request.wait()
    return [np.array(tensor.data) for tensor in request.output_tensors]


@pytest.fixture(params=["onnxruntime", "openvino", "saved IR"])
def run(request, build, tmp_path):
    def run(op, arrays, *more, **keywords):
        model, feeds = model_of(op, arrays, *more, **keywords), feeds_of(arrays)
        if request.param == "onnxruntime":
            return session(build, model).run(None, feeds)
        import openvino

        core = openvino_core(build)
        read = core.read_model(model.SerializeToString())
        if request.param == "saved IR":
            openvino.save_model(read, tmp_path / "model.xml", compress_to_fp16=False)
            read = core.read_model(tmp_path / "model.xml")
        return in_openvino(core, read, feeds)

    return run


def assert_same(found, *expected):
    assert len(found) == len(expected)
    for one, other in zip(found, expected):
        np.testing.assert_array_equal(one, other, strict=True)


def folded(x, factor):
    n, c, h, w = x.shape
    blocks = x.reshape(n, c, h // factor, factor, w // factor, factor).transpose(0, 1, 3, 5, 2, 4)
    return blocks.reshape(n, c * factor * factor, h // factor, w // factor)


@pytest.mark.parametrize("dtype", ["float32", "int32", "int64", "float16"])
def test_a_kernel_runs_for_each_dtype_with_defaults_and_an_optional_input(run, dtype):
    x, bias = X.astype(dtype), np.array([100, 200, 300], dtype)
    assert_same(run("Fold", [x]), folded(x, 2))
    assert_same(run("Fold", [x, None], factor=1), x)
    assert_same(run("Fold", [x, bias], shapes={"x0": ["N", 3, "H", None]}), folded(x + bias[:, None, None], 2))


def test_an_alias_and_an_empty_tensor(run):
    x = X[:0].astype(np.float32)
    assert_same(run("SpaceToDepth2", [x], domain="old.acme", shapes={"x0": ["N", 3, 4, 6]}), folded(x, 2))


@pytest.mark.parametrize("shapes", [None, {"x0": ["N", 3, "H", "W"]}])
def test_a_broken_condition_gives_the_message_of_the_sheet(run, shapes):
    with pytest.raises(Exception, match="acme:Fold: 4 by 6 is no multiple of 4"):
        run("Fold", [X.astype(np.float32)], shapes=shapes, factor=4)


def test_a_list_of_one_item_serves_as_the_scalar(run):
    assert_same(run("Fold", [X.astype(np.float32)], factor=[2]), *run("Fold", [X.astype(np.float32)], factor=2))


def test_an_attribute_of_another_type_is_not_taken_for_an_absent_one(run):
    with pytest.raises(Exception, match=r"attribute `factor` is a float \(1.0\), and must be of type int"):
        run("Fold", [X.astype(np.float32)], factor=1.0)


@pytest.mark.parametrize("x", [SIGNS, SIGNS.astype(np.int32), -abs(SIGNS)])
def test_the_data_decides_a_size(run, x):
    assert_same(run("Positive", [x], ["y", "places"]), x[x > 0], np.flatnonzero(x > 0))
    assert_same(run("Positive", [x]), x[x > 0])


@pytest.mark.parametrize(
    ("misdeed", "message"),
    [
        ("status", "the kernel failed: not today"),
        ("throw", "the kernel failed: out of luck"),
        ("nothing", "did not allocate `y`"),
        ("too many", "with at most 5 on axis 0"),
        ("rank", r"`y` is allocated as \[1, 1\]"),
        ("unequal", "with 1 on axis 0 as allocated before"),
        ("twice", "`y` is allocated twice"),
    ],
)
def test_a_fault_of_the_kernel_is_an_error_of_the_runtime(run, misdeed, message):
    with pytest.raises(Exception, match=f"acme:Positive: .*{message}"):
        run("Positive", [SIGNS], ["y", "places"], misdeed=misdeed)


def test_attributes_arrive_exactly(run):
    tenth, third = np.float32(0.1), np.float32(1 / 3)
    assert_same(run("Echo", [SIGNS], whole=-5), np.array([-5, tenth, 1, *'é"<'.encode(), 3, -4, -1], np.float64))
    given = {"whole": 0, "real": float(third), "flag": 0, "text": " &\n", "wholes": [7], "reals": [float(third), 2.0]}
    assert_same(run("Echo", [SIGNS], **given), np.array([0, third, 0, *b" &\n", 7, third, 2], np.float64))


def test_lists_and_scalars(run):
    xs = [np.arange(3, dtype=np.int32), np.arange(5, dtype=np.int32)]
    assert_same(run("Scale", [np.array(3, np.float32), *xs], ["a", "b"]), 3 * xs[0], 3 * xs[1])


def test_an_updated_output_starts_as_its_input(run):
    cache = SIGNS.copy()
    found = run("Store", [cache, None, np.array(3)], ["updated", "before"])
    assert_same([*found, cache], np.array([3, -1, 0, -1, -2], np.float32), np.array(7, np.float32), SIGNS)
    with pytest.raises(Exception, match="`0 <= slot < slots` does not hold: slot = 5, slots = 5"):
        run("Store", [cache, None, np.array(5)], ["updated", "before"])


def test_a_computed_dtype(run):
    assert_same(run("Widen", [SIGNS.astype(np.int8)], times=1000), 1000 * SIGNS.astype(np.int64))
    assert_same(run("Widen", [SIGNS.astype(np.float16)]), SIGNS)


def test_when_chooses_the_kernel(run):
    assert_same(run("Multi", [SIGNS], mode="twice"), np.tile(SIGNS, 2))
    assert_same(run("Multi", [SIGNS, SIGNS[:2]], mode="count"), np.array([7], np.int32))


def test_shapes_with_names_in_onnxruntime(build):
    fold = model_of("Fold", [X.astype(np.float32)], shapes={"x0": ["N", 2, "H", "W"]}, factor=3)
    assert session(build, fold).get_outputs()[0].shape == ["N", 18, "H//3", "W//3"]
    y, places = session(build, model_of("Positive", [SIGNS], ["y", "places"])).get_outputs()
    assert y.shape == places.shape
    assert y.shape[0].startswith("opsheet_ops_size_")


def test_an_unknown_rank_is_no_scalar_in_onnxruntime(build):
    model = model_of("Widen", [SIGNS.astype(np.int8)], ["wide"], shapes={"x0": None})
    model.graph.node.append(helper.make_node("Shape", ["wide"], ["y"]))
    model.graph.output[0].name = "y"
    assert_same(session(build, model).run(None, {"x0": SIGNS.astype(np.int8)}), np.array([5]))


def test_bounds_in_openvino(build):
    core = openvino_core(build)
    fold = core.read_model(model_of("Fold", [X.astype(np.float32)]).SerializeToString())
    fold.reshape("[?,3,8..64,6]")
    assert str(fold.output(0).partial_shape) == "[?,12,4..32,3]"
    assert str(core.read_model(model_of("Positive", [SIGNS]).SerializeToString()).output(0).partial_shape) == "[..5]"


def test_an_integer_that_openvino_would_cut_is_an_error(build):
    core, x = openvino_core(build), SIGNS.astype(np.int8)
    with pytest.raises(RuntimeError, match="output 0 has a value that does not fit i32"):
        in_openvino(core, core.read_model(model_of("Widen", [x], times=2**40).SerializeToString()), {"x0": x})
    model = model_of("Fold", [X, np.zeros(3, np.int64)])
    model.graph.initializer.append(numpy_helper.from_array(np.array([0, 2**40, 0]), model.graph.input.pop().name))
    with pytest.raises(RuntimeError, match="input 1 has a value that does not fit i32"):
        core.read_model(model.SerializeToString())


DEPLOYED = """
import sys, numpy, onnxruntime, openvino
feeds = dict(numpy.load("feeds.npz"))
options, core = onnxruntime.SessionOptions(), openvino.Core()
options.register_custom_ops_library(sys.argv[1] + "/libopsheet_ops.so")
core.add_extension(sys.argv[1] + "/libopsheet_ops_openvino.so")
numpy.savez("onnxruntime.npz", *onnxruntime.InferenceSession("model.onnx", options).run(None, feeds))
numpy.savez("openvino.npz", *core.compile_model("model.onnx", "CPU")(feeds).to_tuple())
assert "opsheet" not in sys.modules
"""


@pytest.mark.parametrize(
    ("op", "arrays", "expected"),
    [
        ("Fold", [X.astype(np.float32)], {"y": folded(X.astype(np.float32), 2)}),
        ("Fold", [X.astype(np.int32), np.ones(3, np.int32)], {"y": folded(X.astype(np.int32) + 1, 2)}),
        ("Positive", [SIGNS], {"y": np.float32([3, 7]), "places": np.int64([0, 3])}),
    ],
)
def test_a_process_that_never_imports_opsheet(build, tmp_path, op, arrays, expected):
    (tmp_path / "model.onnx").write_bytes(model_of(op, arrays, list(expected)).SerializeToString())
    np.savez(tmp_path / "feeds.npz", **feeds_of(arrays))
    done = subprocess.run([sys.executable, "-c", DEPLOYED, build], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for runtime in ("onnxruntime", "openvino"):
        with np.load(tmp_path / f"{runtime}.npz") as found:
            assert_same(list(found.values()), *expected.values())
