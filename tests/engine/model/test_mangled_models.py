"""A damaged graph gives diagnostics or an OpsheetError, and no other exception."""

import os
import random

import onnx
import pytest
from onnx import helper
from support import model

import opsheet

MODELS = [
    """(float[N, 6] x, int64 n) => (float[] y, float[] rows) <int64[2] to = {-1, 3}, bool go = {1}> {
        r = Reshape(x, to)
        y, rows = Loop(n, go, r) <body = b (int64 i, bool more, float[] s) => (bool again, float[] t, float[] row) {
            again = Identity(more) t = Concat<axis = 0>(s, r) row = Gather(s, i) }> }""",
    """(float[N, T, 4] x, float[N, 4] start, bool c) => (float[] y) {
        sum, all = Scan(start, x) <num_scan_inputs = 1, scan_input_axes = [1],
            body = b (float[] s, float[] item) => (float[] t, float[] seen) { t = Add(s, item) seen = Relu(t) }>
        y = If(c) <then_branch = t () => (float[] p) { p = local.Turn(all) },
                   else_branch = e () => (float[] q) { parts = SplitToSequence(sum) q = SequenceAt(parts, c) }> }
    <domain: "local", opset_import: ["" : 18]> Turn (a) => (b) { b = Transpose(a) }""",
    """(float[1, 2, H, W] x, float[3, 2, 3, 3] w) => (float[] y) <float[4] by = {1, 1, 0.5, 2}, int64[1] one = {1}> {
        c = Conv<strides = [2, 2]>(x, w) r = Resize(c, "", by) s = Shape(r) y = Slice(r, one, s, one) }""",
]
OPS = [schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain] + ["If", "Loop", "Scan"] * 9
VALUES = [0, -1, 5, 2**62, [0], [1, 2, 3], [-1, 0], 1.5, float("nan"), "x", ["a"]]


def mangle(proto, chance):
    graphs = [proto.graph, *(a.g for node in proto.graph.node for a in node.attribute if a.HasField("g"))]
    graph = chance.choice(graphs)
    node, name = chance.choice(graph.node), chance.choice(["", "x", *(n for each in graph.node for n in each.output)])
    tensor = helper.make_tensor_type_proto(chance.choice([0, 1, 7, 99]), chance.choice([None, [], [0], ["a", None]]))
    types = [tensor, helper.make_sequence_type_proto(tensor), helper.make_map_type_proto(0, tensor)]
    items = [chance.choice([0, -1, 3, 2**63 - 1, -(2**63)]) for _ in range(chance.randrange(4))]
    changes = [
        lambda: setattr(node, "op_type", chance.choice(OPS)),
        lambda: node.input.insert(chance.randint(0, len(node.input)), name),
        lambda: node.input and node.input.pop(),
        lambda: node.output.append(chance.choice(["", "more"])),
        lambda: node.attribute and node.attribute.pop(),
        lambda: [a.CopyFrom(helper.make_attribute(a.name, chance.choice(VALUES))) for a in node.attribute[:1]],
        lambda: [info.type.CopyFrom(chance.choice(types)) for info in graph.input[:1]],
        lambda: [t.CopyFrom(helper.make_tensor(t.name, 7, [len(items)], items)) for t in graph.initializer[:1]],
        lambda: setattr(proto.opset_import[0], "version", chance.choice([-1, 1, 6, 8, 11, 29, 2**40])),
        lambda: graph.output and graph.output.pop(),
        lambda: graph.value_info.append(helper.make_value_info(name, chance.choice(types))),
    ]
    chance.choice(changes)()


@pytest.mark.parametrize("seed", range(int(os.environ.get("OPSHEET_TEST_SEEDS", "2"))))
def test_no_other_exception_escapes(seed):
    chance, verdicts = random.Random(seed), set()
    for _ in range(300):
        proto = model(chance.choice(MODELS), imports="local")
        for _ in range(chance.randint(1, 3)):
            mangle(proto, chance)
        try:
            result = opsheet.infer(proto)
            verdicts.add(any(item.severity == "error" for item in result.diagnostics))
            assert len(result.to_model().graph.node) == len(proto.graph.node)
        except opsheet.OpsheetError as error:
            assert error.diagnostics
    assert verdicts == {True, False}
