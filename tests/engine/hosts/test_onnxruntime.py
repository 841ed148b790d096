"""The host `onnxruntime`, with each trap of ONNX Runtime's custom ops."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest
from bodies import blocks, floats, model, same, sheets
from support import write

import opsheet
from opsheet.registry.rules.rule import Rule

SHEETS = """
op: Fold
domain: acme
types: {T: [float32, int32, float16]}
inputs: {x: "T[N, C, H, W]", bias: "T[] | None", scale: "T[] | None"}
attributes: {factor: {type: int, default: 2}}
require: [H % factor == 0]
outputs: {y: "T[N, C * factor, H // factor, W]", total: {type: "float64[]", optional: true}}
---
op: Positive
domain: acme
inputs: {x: "T[n]"}
outputs: {y: "T[fresh(max=n)]"}
---
op: Same
domain: acme
inputs: {x: "T[*s]"}
attributes: {to: {type: dtype, default: float32}}
outputs: {y: "to[*s]"}
---
op: Take
domain: acme
inputs: {x: "T[n]", count: {type: int64, scalar: true}}
outputs: {ys: {type: "T[count]", variadic: true}}
body: {ys: "[x[:count] + i for i in range(node.outputs)]"}
"""


def fold(x, bias=None, scale=None, *, factor):
    n, c, h, w = x.shape
    y = x.reshape(n, c * factor, h // factor, w)
    if bias is not None:
        y = y + bias
    if scale is not None:
        y = y * scale
    return y, np.float64(y.sum())


KERNELS = {"acme:Fold": fold, "acme:Positive": lambda x: x[x > 0], "acme:Same": lambda x, *, to: x.astype(to)}


@pytest.fixture
def registry(tmp_path):
    return sheets(tmp_path, SHEETS)


@pytest.fixture
def load(registry):
    with opsheet.register(registry, "onnxruntime", kernels=KERNELS):
        yield session


def session(text, options=None):
    proto = model(text) if isinstance(text, str) else text
    for output in proto.graph.output:
        output.type.tensor_type.ClearField("shape")
    return onnxruntime.InferenceSession(proto.SerializeToString(), options)


def shapes(loaded):
    return [output.shape for output in loaded.get_outputs()]


FOLD = "g (float[N, 2, H, W] x) => (float[] y) { t = acme.Fold<factor = 3>(x)  y = Relu(t) }"
X = floats(2, 2, 6, 5)


def test_shapes_are_symbolic_and_pass_on(load):
    loaded = load(FOLD)
    assert shapes(loaded) == [["N", 6, "H//3", "W"]]
    same(loaded.run(None, {"x": X})[0], np.maximum(X.reshape(2, 6, 2, 5), 0))


def test_nodes_differ_in_dtypes_attributes_gaps_and_outputs(load):
    loaded = load("""g (float[2, 2, 6, 5] x, float s) => (float[] a, int32[] b, double[] t, float16[] c) {
        a = acme.Fold(x, "", s)
        i = Cast<to = 6>(x)  b, t = acme.Fold<factor = 6>(i)
        h = Cast<to = 10>(x)  c = acme.Fold<factor = 3>(h, "", "") }""")
    assert shapes(loaded) == [[2, 4, 3, 5], [2, 12, 1, 5], [], [2, 6, 2, 5]]
    a, b, t, c = loaded.run(None, {"x": X, "s": np.array(2, np.float32)})
    same(a, X.reshape(2, 4, 3, 5) * 2)
    same(b, X.astype(np.int32).reshape(2, 12, 1, 5))
    same(t, np.float64(b.sum()))
    same(c, X.astype(np.float16).reshape(2, 6, 2, 5))


def test_two_sizes_that_data_decides_share_no_name_and_no_buffer(load):
    loaded = load("""g (float[N] x) => (float[] y) {
        p = acme.Positive(x)  a = Relu(p)  n = Neg(x)  q = acme.Positive(n)  b = Relu(q)
        y = Concat<axis = 0>(a, b) }""")
    for x in ([1, -2, 3], [-1, -2], []):
        (y,) = loaded.run(None, {"x": np.array(x, np.float32)})
        assert sorted(y) == sorted(map(abs, x))


def test_an_unknown_rank_is_not_taken_for_a_scalar(load):
    loaded = load("""g (float[] x, float s) => (int64[] size, int32[] y, int32[] z) {
        y = acme.Same<to = 6>(x)  size = Shape(y)  z = acme.Same<to = 6>(s) }""")
    size, y, z = loaded.run(None, {"x": X, "s": np.array(2.5, np.float32)})
    assert (size.tolist(), y.dtype, z.tolist()) == ([2, 2, 6, 5], np.int32, 2)


def test_a_body_runs_where_there_is_no_kernel_and_constants_give_shapes(load):
    loaded = load("g (float[N] x) => (float[] a, float[] b) <int64 two = {2}> { a, b = acme.Take(x, two) }")
    assert shapes(loaded) == [[2], [2]]
    assert [each.tolist() for each in loaded.run(None, {"x": np.arange(3, dtype=np.float32)})] == [[0, 1], [1, 2]]
    loaded = load("g (float[N] x, int64 n) => (float[] a) <int64 n = {2}> { a = acme.Take(x, n) }")
    for n in (1, 3):
        assert len(loaded.run(None, {"x": np.arange(3, dtype=np.float32), "n": np.array(n)})[0]) == n


def test_subgraphs_and_functions(load):
    loaded = load("""g (float[N] x, bool c) => (float[] y, float[] z) <int32[N] i> {
        y = If(c) <then_branch = t () => (float[] r) { r = acme.Positive(x) },
                   else_branch = e () => (float[] r) { r = acme.Wrap<kind = 1>(x) }>
        i = acme.Wrap<kind = 6>(x)  z = Cast<to = 1>(i) }
        <domain: "acme", opset_import: ["": 18, "acme": 1]>
        Wrap <kind> (a) => (b) { b = acme.Same<to: int = @kind>(a) }""")
    x = np.array([-1.5, 2.5], np.float32)
    for c, y in ((True, [2.5]), (False, [-1.5, 2.5])):
        assert [each.tolist() for each in loaded.run(None, {"x": x, "c": np.array(c)})] == [y, [-1, 2]]


def test_attributes_of_every_type_and_strings(tmp_path):
    text = """
op: Tell
domain: ""
inputs: {x: "string[n]"}
attributes: {i: int, f: float, s: string, ints: ints, floats: floats, words: strings, t: tensor}
outputs: {y: "string[n + i]"}"""

    def tell(x, **attributes):
        return np.array(
            [*x, *[repr({name: np.asarray(each).tolist() for name, each in attributes.items()})] * attributes["i"]]
        )

    base = {"i": 1, "f": 0.0, "s": "é", "ints": [1, 2], "floats": [0.5], "words": ["a", "b"], "t": np.array([1.0])}
    changes = [{}, {"i": 2}, {"f": -0.0}, {"s": ""}, {"ints": [1]}, {"floats": [0.5, 1.0]}, {"words": ["c"]}]
    settings = [base | change for change in (*changes, {"t": np.array([2.0])})]
    proto = model("g (string[2] x) => (string[] y) { y = Identity(x) }")
    for index, each in enumerate(settings):
        tensor = {"t": onnx.numpy_helper.from_array(each["t"])}
        proto.graph.node.append(onnx.helper.make_node("Tell", ["x"], [f"y{index}"], **each | tensor))
        proto.graph.output.add(name=f"y{index}").type.tensor_type.elem_type = onnx.TensorProto.STRING
    with opsheet.register(sheets(tmp_path, text), "onnxruntime", kernels={"Tell": tell}):
        loaded = session(proto)
    x = np.array(["", "né"], object)
    assert shapes(loaded)[1:] == [[2 + each["i"]] for each in settings]
    assert [y.tolist() for y in loaded.run(None, {"x": x})[1:]] == [tell(x, **each).tolist() for each in settings]


def test_the_models_version_chooses_the_sheet(tmp_path):
    text = (
        "op: F\ndomain: acme\nsince: {}\ninputs: {{x: 'T[n]'}}\noutputs: {{y: 'T[{}]'}}\nbody: {{y: 'Tile(x, [{}])'}}\n"
    )
    registry = sheets(tmp_path, text.format(1, "n", 1) + "---\n" + text.format(2, "n * node.opset", "node.opset"))
    with opsheet.register(registry, "onnxruntime"):
        for version in (1, 2, 3):
            proto = model("g (float[5] x) => (float[] y) { y = acme.F(x) }")
            proto.opset_import[1].version = version
            loaded = session(proto)
            assert (shapes(loaded), len(loaded.run(None, {"x": floats(5)})[0])) == ([[5 * version]], 5 * version)


def test_faults_are_ordinary_errors_and_the_session_goes_on(load):
    loaded = load(FOLD)
    with pytest.raises(Exception, match=r"acme:Fold: `H % factor == 0` does not hold: H = 4"):
        loaded.run(None, {"x": floats(2, 2, 4, 5)})
    assert loaded.run(None, {"x": X})[0].shape == (2, 6, 2, 5)
    for node, words in [("Fold<factor = 2.0>(x)", "attribute `factor` is a float"), ("Fold(d)", "T must be one of")]:
        with pytest.raises(Exception, match=words):
            text = f"g (float[2, 2, 6, 5] x) => (float[] y) {{ d = Cast<to = 11>(x)  y = acme.{node} }}"
            load(text).run(None, {"x": X})


def test_four_threads_and_a_parallel_session(load):
    options = onnxruntime.SessionOptions()
    options.execution_mode = onnxruntime.ExecutionMode.ORT_PARALLEL
    text = "g (float[N] x) => (float[] a, float[] b) { a = acme.Positive(x)  n = Neg(x)  b = acme.Positive(n) }"
    loaded = load(text, options)

    def is_right(seed):
        x = floats(seed % 17, seed=seed)
        a, b = (load(text) if seed % 50 == 0 else loaded).run(None, {"x": x})
        return np.array_equal(a, x[x > 0]) and np.array_equal(b, -x[x < 0])

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, range(400)))


def test_the_rule_runs_once_for_each_shape(load, monkeypatch):
    loaded, applied, stock = load("g (float[N] x) => (float[] y) { y = acme.Positive(x) }"), [], Rule.apply
    monkeypatch.setattr(Rule, "apply", lambda *arguments: applied.append(1) or stock(*arguments))
    for seed in range(6):
        loaded.run(None, {"x": floats(2 + seed % 2, seed=seed)})
    assert len(applied) == 2


def test_options_and_undo(registry):
    ours, others = onnxruntime.SessionOptions(), onnxruntime.SessionOptions()
    stock = onnxruntime.InferenceSession._create_inference_session
    with opsheet.register(registry, "onnxruntime", kernels=KERNELS, options=ours):
        first = session(FOLD, ours)
        second = session("g (int32[N] x) => (int32[] y) { y = acme.Positive(x) }", ours)
        for options in (others, None):
            with pytest.raises(Exception, match="not a registered function/op"):
                session(FOLD, options)
        first.set_providers(["CPUExecutionProvider"])
    assert onnxruntime.InferenceSession._create_inference_session is stock
    with pytest.raises(Exception, match="not a registered function/op"):
        session(FOLD, ours)
    del ours
    gc.collect()
    assert first.run(None, {"x": X})[0].shape == (2, 6, 2, 5)
    assert second.run(None, {"x": np.array([0, 4], np.int32)})[0].tolist() == [4]


def test_onnx_runtimes_own_ops_are_skipped():
    with opsheet.register(opsheet.load(), "onnxruntime", domains=["com.microsoft"]) as handle:
        assert "com.microsoft:BiasGelu" in handle.skipped
    with pytest.raises(opsheet.OpsheetError, match="can't be registered: the host has an op"):
        opsheet.register(opsheet.load(), "onnxruntime", kernels={"com.microsoft:BiasGelu": lambda x, bias: x})


def test_static_quantisation_keeps_the_node(load, tmp_path):
    from onnxruntime.quantization import CalibrationDataReader, quantize_static

    class Data(CalibrationDataReader):
        feeds = iter([{"x": X}])

        def get_next(self):
            return next(self.feeds, None)

    proto = model("""g (float[2, 2, 6, 5] x) => (float[2, 4, 3, 1] y) <float[5, 1] w = {1, 2, 3, 4, 5}> {
        t = acme.Fold(x)  y = MatMul(t, w) }""")
    expected = onnxruntime.InferenceSession(proto.SerializeToString()).run(None, {"x": X})[0]
    quantize_static(proto, tmp_path / "q.onnx", Data())
    assert {"Fold", "QuantizeLinear"} <= {node.op_type for node in onnx.load(tmp_path / "q.onnx").graph.node}
    same(onnxruntime.InferenceSession(tmp_path / "q.onnx").run(None, {"x": X})[0], expected, 0.3)


def in_new_process(folder, **variables):
    write(folder / "ops" / "positive.yaml", blocks("kernels.md", "yaml")[0])
    code = blocks("kernels.md", "python")[0] + "print(kept, places)"
    settings = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")} | variables
    return subprocess.run([sys.executable, "-c", code], cwd=folder, env=settings, capture_output=True, text=True)


def test_the_manuals_example_builds_the_shim_once_and_in_private(tmp_path):
    assert "`opsheet lower`" in in_new_process(tmp_path, PATH="", CC="").stderr
    # Python's debug allocator overwrites what it frees, so a session that outlives our ops at exit would crash.
    for variables in ({"PYTHONMALLOC": "debug"}, {"PATH": "", "CC": ""}):
        done = in_new_process(tmp_path, **variables)
        assert (done.returncode, done.stdout, done.stderr) == (0, "[2. 3.] [1 2]\n", "")
    folder = tmp_path / "cache" / "opsheet"
    assert [path.stat().st_mode & 0o77 for path in (folder, *folder.glob("*.so"))] == [0, 0]
    folder.chmod(0o777)
    assert "other users can write" in in_new_process(tmp_path).stderr
