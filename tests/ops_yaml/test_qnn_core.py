"""The core `qnn/htp` against Qualcomm's real provider, which answers on x86-64 with no device."""

import numpy as np
import onnx.parser
import onnxruntime as ort
import pytest

import opsheet

pytestmark = pytest.mark.host

CONSTANTS = {
    "w": np.ones((4, 4, 3, 3), np.float32),
    "m": np.ones((8, 8), np.float32),
    "g": np.ones(8, np.float32),
    "qw": np.ones((8, 8), np.uint8),
    "s": np.float32(0.1),
    "z": np.uint8(3),
    "one": np.float32(1),
    "half": np.float32(0.5),
    "root2": np.float32(2**0.5),
    "last": np.array([-1]),
    "three": np.int64(3),
    "yes": np.True_,
}
IMAGE = "float[1, 4, 8, 8] x"
QUANTISED = """
    in = QuantizeLinear(x, s, z)
    a = DequantizeLinear(in, s, z)
    b = DequantizeLinear(qw, s, z)
    c = MatMul(a, b)
    d = QuantizeLinear(c, s, z)
    y = DequantizeLinear(d, s, z)
"""
LOOP = """
    a = Relu(x)
    b = Tanh(a)
    loop = Loop(three, yes, %s) <body = step (int64 i, bool go, float[1, 4, 8, 8] old)
        => (bool on, float[1, 4, 8, 8] new) {
        on = Identity(go)
        new = Add(old, %s)
    }>
    y = Add(b, loop)
"""
# The inputs, the nodes, and those of them that stay on the CPU. A node is named after its output.
MODELS = {
    "a convolution block": (IMAGE, "a = Conv(x, w) b = Relu(a) y = MaxPool <kernel_shape = [2, 2]> (b)", ""),
    "attention": (
        IMAGE,
        "a = LayerNormalization(x, g) b = MatMul(a, m) c = Transpose <perm = [0, 1, 3, 2]> (b) d = MatMul(a, c) "
        "y = Softmax(d)",
        "",
    ),
    "an op that it lacks": (IMAGE, "a = Relu(x) b = Acosh(a) y = Tanh(b)", "b"),
    "Erf alone": (IMAGE, "a = Relu(x) y = Erf(a)", "y"),
    "Erf in a GELU": (IMAGE, "a = Div(x, root2) b = Erf(a) c = Add(b, one) d = Mul(x, c) y = Mul(d, half)", ""),
    "rank 5": ("float[2, 2, 2, 2, 2] x", "y = Add(x, x)", ""),
    "rank 6": ("float[2, 2, 2, 2, 2, 2] x", "y = Add(x, x)", "y"),
    "a size that is a name": ("float[n, 4] x", "y = Relu(x)", "y"),
    "float64": ("double[2, 4] x", "y = Add(x, x)", "y"),
    "int64": ("int64[2, 4] x", "a = Add(x, x) y = Transpose(a)", ""),
    "int64 from end to end": ("int64[2, 4] x", "y = Transpose(x)", "y"),
    "bools gathered": ("bool[1, 64] x, int32[8] i", "y = Gather <axis = 1> (x, i)", ""),
    "a limit on an attribute": (IMAGE, "a = Relu(x) y = MaxPool <kernel_shape = [2, 2], dilations = [2, 2]> (a)", "y"),
    "constant axes": (IMAGE, "y = ReduceSum(x, last)", ""),
    "a bound that is no constant": (f"{IMAGE}, float low", "a = Relu(x) y = Clip(a, low)", "y"),
    "converters at the model's ends": (IMAGE, QUANTISED, "in y"),
    "a loop": (IMAGE, LOOP % ("b", "old"), "loop"),
    "a loop that reads from outside": (IMAGE, LOOP % ("x", "b"), "a b loop y"),
}


@pytest.fixture(scope="module")
def options():
    qnn = pytest.importorskip("onnxruntime_qnn")
    ort.register_execution_provider_library(qnn.get_ep_name(), qnn.get_library_path())
    devices = [device for device in ort.get_ep_devices() if device.ep_name == qnn.get_ep_name()]
    made = ort.SessionOptions()
    made.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    made.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    chip = {"backend_path": qnn.get_qnn_htp_path(), "htp_arch": "75", "soc_model": "57"}
    made.add_provider_for_devices(devices[:1], chip)
    return made


def build(inputs, nodes):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> g ({inputs}) => () {{{nodes}}}')
    model.graph.output.add(name="y")
    read = {name for node in model.graph.node for name in node.input}
    for name in sorted(read & CONSTANTS.keys()):
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(CONSTANTS[name]), name))
    for node in model.graph.node:
        node.name = node.output[0]
    return opsheet.infer(model).to_model()  # The provider takes no node whose shapes it does not know.


@pytest.mark.parametrize(("inputs", "nodes", "expected"), MODELS.values(), ids=MODELS)
def test_the_same_nodes_fall_back(options, inputs, nodes, expected):
    model = build(inputs, nodes)
    names = {node.name for node in model.graph.node}
    session = ort.InferenceSession(model.SerializeToString(), options, enable_fallback=0)
    on_cpu = [part for part in session.get_provider_graph_assignment_info() if part.ep_name == "CPUExecutionProvider"]
    real = names & {node.name for part in on_cpu for node in part.get_nodes()}
    placement = opsheet.check(model, cores=["qnn/htp", "ort/cpu"]).placement
    assert {name for name in names if placement[name] != "qnn/htp"} == real == set(expected.split())
