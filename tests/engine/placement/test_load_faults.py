"""What stops a model from loading. Each case is also given to the real ONNX Runtime."""

import pytest
from support import codes, model, registry, session

import opsheet

X = "(float[2, 3] x) => (y)"
BRANCHES = (
    "(float[2] x, bool b) => (y) {{ y = If<then_branch = a () => {}, else_branch = c () => (u) {{ u = Relu(x) }}>(b) }}"
)
FAULTY = [
    (13, X + "{ y = LeakyRelu<alpha = 1>(x) }", "bad-attribute", "Write 1.0 in place of 1."),
    (18, X + "{ y = ReduceMean<axes = [1]>(x) }", "other-opset", "`axes` is an input from opset 18"),
    (13, X + "{ y = Unsqueeze<axes = [1]>(x) }", "other-opset", "`axes` is an input from opset 13"),
    (13, X + "<int64[1] a = {1}> { y = ReduceMean(x, a) }", "other-opset", "only from opset 18, and here an attribute"),
    (13, X + "{ y = Shape<start = 1>(x) }", "other-opset", "`start` is an attribute only from opset 15"),
    (13, X + "{ y = Add<broadcast = 1>(x, x) }", "other-opset", "`broadcast` is an attribute only up to opset 6"),
    (13, X + "{ y = ReduceMax<keepdim = 0>(x) }", "other-opset", "Did you mean `keepdims`?"),
    (13, X + '{ y = Relu(x, "") }', "other-opset", "the node has 2 inputs, and its opset allows 1"),
    (13, X + "{ y, z = Relu(x) }", "bad-count", "the node has 2 outputs, and its opset allows 1"),
    (13, X + "<int64[1] k = {1}> { y = TopK(x, k) }", "bad-count", "2 required outputs, and the node names 1"),
    (13, X + "<int64 low = {0}> { y = Clip(x, low) }", "dtype-mismatch", "Cast `low` to float32."),
    (
        13,
        X + "<float16[2, 3] t> { t = Relu(x) y = Neg(t) }",
        "stale-claim",
        "declares `t` as float16, and it is float32",
    ),
    (13, "(float[2] x) => (float[2] y) { y = IsNaN(x) }", "stale-claim", "declares `y` as float32, and it is bool"),
    (13, BRANCHES.format("(int32[2] t) { t = Relu(x) }"), "stale-claim", "declares `t` as int32"),
    (13, BRANCHES.format("(t) { t = Elu<alpha = 1>(x) }"), "bad-attribute", "`alpha` is stored with the type int"),
    (13, BRANCHES.format("(float[2] x) { }"), "bad-subgraph", "Pass it through an Identity"),
]
SOUND = [
    X + "{ y = Relu<__note = 1>(x) }",
    X + "<float[3] s = {1, 1, 1}> { y = LayerNormalization<vendor = 1>(x, s) }",
    X + "<float[7] t> { t = Relu(x) y = Neg(t) }",
    X + "<int32[1] c> { c = Constant<value = float[1] {1}>() y = Add(x, c) }",
    X + "<int32[2, 3] x> { y = Relu(x) }",
    X + '{ y = ai.onnx.ml.Normalizer<norm = "L1">(x) }',
]


def checked(proto, cores=("ort/cpu",), sheets=None):
    return opsheet.check(proto, sheets, cores=cores)


def errors(report):
    return [item for item in report.diagnostics if item.severity == "error"]


def assert_does_not_load(proto):
    with pytest.raises(Exception, match="ONNXRuntimeError"):
        session(proto)


@pytest.mark.parametrize(("opset", "text", "code", "words"), FAULTY)
def test_a_fault_that_stops_a_session_is_one_error(opset, text, code, words):
    proto = model(text, opset)
    assert_does_not_load(proto)
    report = checked(proto)
    (found,) = errors(report)
    assert found.code == code and words in found.message and "does not load on ort/cpu" in found.message
    assert ("warning", code) not in codes(report)


@pytest.mark.parametrize("text", SOUND)
def test_what_a_session_puts_up_with_passes(text):
    proto = model(text)
    session(proto)
    report = checked(proto)
    assert not errors(report) and None not in report.placement.values()


@pytest.mark.parametrize(("version", "code"), [(99, "newer-ir"), (None, "no-ir-version")])
def test_the_ir_version(version, code):
    proto = model(X + "{ y = Relu(x) }")
    proto.ClearField("ir_version")
    if version:
        proto.ir_version = version
    assert_does_not_load(proto)
    assert codes(checked(proto)) == [("error", code)]


def test_a_custom_node_needs_its_output():
    proto = model(X + "{ y = Relu(x) z = com.microsoft.Gelu(x) }", imports="com.microsoft")
    del proto.graph.node[1].output[:]
    assert_does_not_load(proto)
    assert [item.code for item in errors(checked(proto))] == ["bad-count"]


def test_nodes_that_repeat_a_fault_are_counted():
    (found,) = errors(checked(model(X + "{ a = Elu<alpha = 1>(x) b = Elu<alpha = 1>(a) y = Elu<alpha = 1>(b) }")))
    assert (found.node, found.values["nodes"]) == ("a", 3)


def test_a_fault_in_a_function_is_found():
    function = '\n<domain: "own", opset_import: ["" : 18]> F<a>(p) => (q) { q = Elu<alpha: int = @a>(p) }'
    proto = model(X + "{ y = own.F<a = 1>(x) }" + function, imports="own")
    assert_does_not_load(proto)
    assert [(item.node, item.code) for item in errors(checked(proto))] == [("y/q", "bad-attribute")]


def test_the_model_that_infer_writes_loads():
    mended = opsheet.infer(model(X + "<float16[2, 3] t> { t = Relu(x) y = Neg(t) }")).to_model()
    session(mended)
    assert codes(checked(mended)) == []


def test_a_core_that_does_not_check_the_file_gets_warnings(tmp_path):
    lenient = registry(tmp_path, "core: npu\nops: {Elu: {}, ReduceMean: {}}")
    report = checked(model(X + "{ t = Elu<alpha = 1>(x) y = ReduceMean<axes = [1]>(t) }"), ["npu"], lenient)
    assert codes(report) == [("warning", "other-opset"), ("warning", "bad-attribute")]
