"""The tables of `tensorrt`, `coreml` and `nnapi`. None of these runs here, so the answers are those of their source."""

import numpy as np
import onnx
import pytest
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from support import model

import opsheet

NN = "coreml/neuralnetwork"
X = "float[1, 4, 8, 8] x"
CONSTANTS = """<float[4, 4, 1, 1] w = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}, float[2, 2] m = {1, 2, 3, 4},
    float[4] twice = {1, 1, 2, 2}, float[4] odd = {1, 1, 1.5, 1.5}, float[4] deep = {1, 2, 1, 1}, float zero = {0},
    float one = {1}, float six = {6}, float step = {0.00390625}, int64 first = {0}, int64[1] flat = {-1},
    int64[1] many = {4000}, int64[8] rim = {0, 0, 1, 1, 0, 0, 1, 1}, int64[8] wide = {0, 1, 0, 0, 0, 1, 0, 0},
    int8 z0 = {0}, int8 z5 = {5}, uint8 u0 = {0}>"""
FLOOR = 'nearest_mode = "floor", coordinate_transformation_mode = "asymmetric"'
BRANCHES = "then_branch = a () => (p) { p = @ }, else_branch = b () => (q) { q = Relu(x) }"
GROUP = "d = DequantizeLinear(x, one, u0) f = {} y = QuantizeLinear(f, {}, u0)"

# The core, the inputs, the nodes, and a part of the reason against them.
CASES = [
    ("tensorrt", "float[1, 8, 100] x", "y = MaxPool<kernel_shape = [2]>(x)", None),
    ("tensorrt", X, "y = MaxPool<kernel_shape = [2, 2], dilations = [2, 2]>(x)", "does not dilate"),
    ("tensorrt", X, "y, i = MaxPool<kernel_shape = [2, 2]>(x)", "only the first output"),
    ("tensorrt", "bool[N] x", "e = Equal(x, x) y = NonZero(e)", None),
    ("tensorrt", X, 'y = Resize<mode = "cubic">(x, "", twice)', None),
    ("tensorrt", X, 'y = Resize<mode = "cubic">(x, "", deep)', "a cubic one the last 2"),
    ("tensorrt", X, 'y = Resize<mode = "linear">(x, "", deep)', None),
    ("tensorrt", "uint8[4] x", "f = Cast<to = 1>(x) y = Cast<to = 2>(f)", None),
    ("tensorrt", X, "u = Cast<to = 2>(x) y = Cast<to = 1>(u)", "uint8 is only for the inputs and outputs"),
    ("tensorrt", X, "y = QuantizeLinear(x, one, z0)", None),
    ("tensorrt", X, "y = QuantizeLinear(x, one, z5)", "the zero point must be 0"),
    ("tensorrt", X, "y = QuantizeLinear(x, one, u0)", "is uint8"),
    ("tensorrt", X + ", bool c", f"y = If<{BRANCHES.replace('@', 'Neg(x)')}>(c)", None),
    ("tensorrt", X + ", bool c", f"y = If<{BRANCHES.replace('@', 'Flatten(x)')}>(c)", "differ in rank: [2] and [4]"),
    ("tensorrt", "float[1, 1, 1, 1, 1, 1, 1, 1, 2] x", "y = Relu(x)", "at most 8"),
    ("tensorrt", "float[5000] x", "y, i = TopK(x, many)", "K is 4000"),
    ("tensorrt", X, "y = Mod<fmod = 1>(x, x)", None),
    ("tensorrt", "int64[4] x", "y = CumSum(x, first)", None),
    ("tensorrt", X + ", int64[1] a", "y = ReduceSum(x, a)", "must be a constant"),
    ("tensorrt", "int32[4] x", "y = Relu(x)", "is int32"),
    ("tensorrt", "int32[4] x", "y = ReduceL1(x)", None),
    ("tensorrt", "int64[4] x", "y = ReduceL2(x)", "is int64"),
    ("tensorrt", "seq(float[2]) x", "y = Identity(x)", "no sequences"),
    ("coreml", "float16[N, 4] x", "e = Erf(x) y = Softmax(e)", None),
    ("coreml", "float[1, 1, 1, 1, 1, 2] x", "y = Relu(x)", "at most 5"),
    ("coreml", "float[2, 0] x", "y = Relu(x)", "no empty tensor"),
    ("coreml", "float[N, 4, H, 8] x", "y = Conv(x, w)", None),
    ("coreml", "float[1, 4, 1, 20000] x", "y = Conv(x, w)", "over 16384"),
    ("coreml", X, "y = ConvTranspose<pads = [1, 0, 1, 0]>(x, w)", "must all be equal"),
    ("coreml", "float[1, 4, 8] x", "y = MaxPool<kernel_shape = [2]>(x)", "over 2 axes, not 1"),
    ("coreml", X, "y = Reshape(x, flat)", None),
    ("coreml", "float[N, 4] x", "y = Reshape(x, flat)", "must be fixed, and are [N, 4]"),
    ("coreml", X, "y = MatMul(x, x)", None),
    ("coreml", "float[2, 2] x", "y = Gemm(x, m, one)", None),
    ("coreml", "float[2, 2] x", "y = Gemm(x, m, m)", "one row or one number"),
    ("coreml", "float[2, 2] x", "y = Gemm(x, x)", "must be a constant"),
    ("coreml", X, "y = Gather(x, first)", "must not be a scalar"),
    ("coreml", X, "y = PRelu(x, one)", None),
    ("coreml", X, "y = PRelu(x, w)", "the slope must be"),
    ("coreml", X, f'y = Resize<{FLOOR}>(x, "", twice)', None),
    ("coreml", X, 'y = Resize(x, "", twice)', "must be `asymmetric`"),
    ("coreml", X, 'y = Resize<mode = "linear">(x, "", twice)', None),
    ("coreml", X, 'y = Resize<mode = "linear">(x, "", odd)', "whole numbers"),
    ("coreml", X, 'y = Pad<mode = "reflect">(x, rim)', None),
    ("coreml", X, 'y = Pad<mode = "reflect">(x, wide)', "only along the last 2 axes"),
    ("coreml", X, "y = QuantizeLinear(x, one, u0)", "does not run this op"),
    (NN, X, "c = Conv(x, w) l = LRN<size = 3>(c) y = Flatten(l)", None),
    (NN, X, "y = Erf(x)", "does not run this op"),
    (NN, "float16[4] x", "y = Relu(x)", "it takes float32"),
    (NN, "float[1, 1, 1, 1, 1, 2] x", "y = Relu(x)", "at most 5"),
    (NN, X, "y = MatMul(x, x)", "must be a constant"),
    (NN, X, "y = Concat<axis = 2>(x, x)", "only the channels"),
    (NN, X, "a = ArgMax(x) y = Cast<to = 6>(a)", None),
    (NN, X, "y = Cast<to = 6>(x)", "only as part of ArgMax"),
    (NN, X, 'y = Resize<mode = "linear", coordinate_transformation_mode = "asymmetric">(x, "", twice)', None),
    (NN, X, "y = Pad(x, rim, zero)", None),
    ("nnapi", X, "c = Conv(x, w) y = Clip(c, zero, six)", None),
    ("nnapi", X, "y = Clip(x, zero, one)", "clips only to"),
    ("nnapi", X, "y = Clip(x, zero)", "clips only to"),
    ("nnapi", "float[N, 4] x", "y = Relu(x)", "fixed sizes only"),
    ("nnapi", "float16[4] x", "y = Relu(x)", "it takes float32"),
    ("nnapi", "float[1, 1, 1, 1, 2] x", "y = Add(x, x)", "at most 4"),
    ("nnapi", X, "y = Erf(x)", "does not run this op"),
    ("nnapi", X, "y = MatMul(x, x)", None),
    ("nnapi", "float[3, 2, 2] x", "y = MatMul(x, m)", "two equal stacks"),
    ("nnapi", X, "y = AveragePool<kernel_shape = [2, 2], count_include_pad = 1>(x)", "count_include_pad"),
    ("nnapi", X, 'y = DepthToSpace<blocksize = 2, mode = "CRD">(x)', "CRD"),
    ("nnapi", X + ", int64[2] i", "y = Gather(x, i)", "int32 or a constant"),
    ("nnapi", X, "y, z = Split<axis = 1, num_outputs = 2>(x)", None),
    ("nnapi", X, "y, z, v = Split<axis = 2, num_outputs = 3>(x)", "of one size"),
    ("nnapi", X, f'y = Resize<{FLOOR}>(x, "", odd)', None),
    ("nnapi", "uint8[1, 4] x", GROUP.format("Softmax(d)", "step"), None),
    ("nnapi", "uint8[1, 4] x", GROUP.format("Softmax(d)", "one"), "the scale 1/256"),
    ("nnapi", "uint8[1, 4] x", GROUP.format("Add(d, d)", "step"), None),
    ("nnapi", "uint8[1, 4] x", GROUP.format("Sub(d, d)", "step"), "it takes float32"),
    ("nnapi", X, "q = QuantizeLinear(x, one, u0) y = MaxPool<kernel_shape = [2, 2]>(q)", None),
    ("nnapi", "uint8[1, 4, 8, 8] x", "y = MaxPool<kernel_shape = [2, 2]>(x)", "from another of its nodes"),
    ("nnapi", "uint8[4] x", "y = com.microsoft.QLinearAdd(x, one, u0, x, one, u0, one, u0)", None),
]


@pytest.fixture(scope="module")
def registry():
    return opsheet.load()


def objections(report):
    """All that is said, so a condition that stays undecided shows too."""
    return "\n".join(item.message for item in report.diagnostics)


@pytest.mark.parametrize(("core", "inputs", "nodes", "reason"), CASES)
def test_a_node_is_taken_or_refused_for_its_reason(registry, core, inputs, nodes, reason):
    report = opsheet.check(model(f"({inputs}) => (y) {CONSTANTS} {{ {nodes} }}", 18, "com.microsoft"), registry, [core])
    if reason is None:
        assert (set(report.placement.values()), objections(report)) == ({core}, "")
    else:
        assert reason in "\n".join(item.message for item in report.diagnostics if item.code == "refused")


@pytest.mark.parametrize("core", ["tensorrt", "coreml", NN, "nnapi"])
@pytest.mark.above_floors
def test_an_opset_newer_than_the_source_is_undecided(registry, core):
    report = opsheet.check(model("(float[2, 2] x) => (y) { y = Det(x) }", 27), registry, [core])
    assert [item.code for item in report.diagnostics] == ["undecided"]


@pytest.fixture
def quantised(tmp_path):
    class Samples(CalibrationDataReader):
        def __init__(self):
            self.left = [{"x": np.linspace(-1, 3, 32, dtype=np.float32).reshape(1, 2, 4, 4)}]

        def get_next(self):
            return self.left.pop() if self.left else None

    def quantise(**options):
        weights = "<float[2, 2, 1, 1] w = {1, -2, 3, 1}, float[2] b = {0.5, 1}>"
        proto = model(f"(float[1, 2, 4, 4] x) => (float[1, 2, 4, 4] y) {weights} {{ [conv] y = Conv(x, w, b) }}")
        onnx.save(proto, tmp_path / "float.onnx")
        quantize_static(tmp_path / "float.onnx", tmp_path / "quantised.onnx", Samples(), **options)
        return tmp_path / "quantised.onnx"

    return quantise


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("float_bias", [False, True])
def test_tensorrt_needs_two_options_of_quantize_static(registry, quantised, symmetric, float_bias):
    path = quantised(extra_options={"ActivationSymmetric": symmetric, "QuantizeBias": not float_bias})
    report = opsheet.check(path, registry, ["tensorrt"])
    assert ("the zero point must be 0" in objections(report)) == (not symmetric)
    assert ("`x` is int32" in objections(report)) == (not float_bias)
    assert (None not in report.placement.values()) == (symmetric and float_bias)


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(("activations", "core"), [(QuantType.QUInt8, "nnapi"), (QuantType.QInt8, "ort/cpu")])
def test_nnapi_takes_uint8_activations_only(registry, quantised, per_channel, activations, core):
    path = quantised(activation_type=activations, per_channel=per_channel)
    assert set(opsheet.check(path, registry, ["nnapi", "ort/cpu"]).placement.values()) == {core}
