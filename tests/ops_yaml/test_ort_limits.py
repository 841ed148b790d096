"""The `limits` of `ort/cpu`, against what the real ONNX Runtime loads."""

import pytest
import yaml
from support import ROOT, model, session

import opsheet

X = "float[1, 4, 4, 4] x"
WINDOWS = ['auto_pad = "SAME"', 'auto_pad = "SAME_UPPER"', "strides = [1]", "strides = [2, 1]", "pads = [-1, 0, 0, 0]"]
WINDOWS += ['auto_pad = "VALID", pads = [0, 0, 0, 0]', "pads = [2, 0, 0, 0]", "pads = [1, 1, 1, 1]"]
TURNS = ["hidden_size = 1", "layout = 0"]
TURNS += [f"hidden_size = 1, {more}" for more in ("layout = 1", "clip = 0.0", "clip = 2.0", 'direction = "back"')]
SCAN = """s, y = Scan<num_scan_inputs = 1, @, body = b (float[2] p, float[2] q) => (float[2] r, float[2] t) {
    r = Add(p, q) t = Identity(r) }>(start, x)"""
LOSS = "float[2, 3] x, int64[2] good, int64[3] long, int64[2, 1] deep"


def modes(*names, attribute="mode"):
    return [f'{attribute} = "{name}"' for name in names]


def recurrent(gates):
    return f"float[2, 2, 2] x, float[1, {gates}, 2] w, float[1, {gates}, 1] r"


# The opsets, the inputs, a node, and what takes the place of its `@` in turn.
CASES = [
    *[((13,), X + ", float[4, 4, 1, 1] w", f"y = {op}<@>(x, w)", WINDOWS) for op in ("Conv", "ConvTranspose")],
    ((13,), X + ", float[4, 4, 1, 1] w", "y = Conv<dilations = @>(x, w)", ["[1]", "[2, 2]"]),
    *[((18,), X, f"y = {op}<kernel_shape = [2, 2], @>(x)", WINDOWS) for op in ("MaxPool", "AveragePool", "LpPool")],
    ((15,), X + ", float[4] s", "y, m, v = BatchNormalization<training_mode = @>(x, s, s, s, s)", ["0", "1"]),
    ((13,), X, "y = DepthToSpace<blocksize = 2, @>(x)", modes("CRD", "crd")),
    ((13,), X + ", float[2, 2] m", "y = EyeLike(@)", ["x", "m"]),
    (
        (16, 19, 20, 22),
        X + ", float[1, 2, 2, 2] g",
        "y = GridSample<@>(x, g)",
        modes("linear", "bilinear", "cubic", "bicubic", "nearest") + modes("border", "edge", attribute="padding_mode"),
    ),
    ((13,), LOSS, "y = NegativeLogLikelihoodLoss(x, @)", ["good", "long", "deep"]),
    ((13,), LOSS, "y = SoftmaxCrossEntropyLoss(x, @)", ["good", "long", "deep"]),
    ((13, 19), X + ", int64[8] p", "y = Pad<@>(x, p)", modes("wrap", "edge", "replicate")),
    ((9,), X + ", float[4] s", "y = Upsample<@>(x, s)", modes("linear", "bilinear")),
    (
        (13, 19),
        X + ", float[4] s",
        'y = Resize<@>(x, "", s)',
        [
            *modes("cubic", "bilinear"),
            *modes("ceil", "round", attribute="nearest_mode"),
            *modes("half_pixel_symmetric", "corners", attribute="coordinate_transformation_mode"),
            *(f"exclude_outside = 1, {mode}" for mode in modes("linear", "cubic")),
        ],
    ),
    ((14,), recurrent(1), "y = RNN<@>(x, w, r)", TURNS),
    ((14,), recurrent(1), 'y = RNN<hidden_size = 1, activations = ["@"]>(x, w, r)', ["Relu", "relu"]),
    ((14,), recurrent(3), "y = GRU<@>(x, w, r)", TURNS),
    ((14,), recurrent(4), "y = LSTM<@>(x, w, r)", TURNS),
    (
        (16,),
        "float[2] start, float[2, 2] x",
        SCAN,
        [
            f"scan_{side}_{name} = {items}"
            for side in ("input", "output")
            for name, items in [("axes", [1]), ("axes", [0, 0]), ("directions", [1, 1]), ("directions", [2])]
        ],
    ),
    (
        (13, 18),
        "float[4] x, float[N] n, int64[2] s",
        "y, z = Split@",
        ["(x)", "(n)", "(x, s)", "<num_outputs = 2>(x)", "<num_outputs = 2>(x, s)"],
    ),
    ((13,), X, "y = LpNormalization<p = @>(x)", ["1", "3"]),
    ((13,), X, "y = LRN<size = @>(x)", ["3", "4"]),
    (
        (13,),
        "float[1, 32] x, uint8[1, 1, 16] w, float[1] s",
        "y = com.microsoft.MatMulNBits<K = 32, N = 1, @>(x, w, s)",
        ["bits = 4, block_size = 32", "bits = 3, block_size = 32", "bits = 4, block_size = 48"],
    ),
]


def loads(proto):
    try:
        session(proto)
    except Exception:  # its error classes have no base of their own
        return False
    return True


def passes(proto, registry):
    report = opsheet.check(proto, registry, cores=["ort/cpu"])
    return None not in report.placement.values() and all(item.severity != "error" for item in report.diagnostics)


@pytest.mark.parametrize(("opsets", "inputs", "node", "choices"), CASES)
def test_check_agrees_with_a_session(opsets, inputs, node, choices):
    registry = opsheet.load()
    models = {
        (opset, choice): model(f"({inputs}) => (y) {{ {node.replace('@', choice)} }}", opset, "com.microsoft")
        for opset in opsets
        for choice in choices
    }
    loaded = {key: loads(proto) for key, proto in models.items()}
    assert {key: passes(proto, registry) for key, proto in models.items()} == loaded
    assert set(loaded.values()) == {True, False}


def test_the_tables_have_the_limits_of_their_script():
    def read(path):
        return yaml.safe_load((ROOT / path).read_text(encoding="utf-8"))

    sections = read("scripts/ort_limits.yaml")
    assert read("ops_yaml/cores/ort-cpu.yaml")["limits"] == sections["shared"] | sections["cpu"]
    assert read("ops_yaml/cores/ort-cuda.yaml")["limits"] == sections["shared"]
