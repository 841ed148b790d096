"""Synthetic models of any size."""

from __future__ import annotations

import numpy as np
import onnx
from onnx import helper, numpy_helper

WIDTH = 32
_BLOCK = """<ir_version: 10, opset_import: ["" : 18]> block (float[batch, seq, 32] x) => (float[batch, seq, 32] y) {
    shape = Shape(x)
    b = Gather(shape, zero)
    s = Gather(shape, one)
    bs = Unsqueeze(b, front)
    ss = Unsqueeze(s, front)
    split = Concat<axis = 0>(bs, ss, heads)
    whole = Concat<axis = 0>(bs, ss, rest)
    projected = MatMul(x, weight)
    parts = Reshape(projected, split)
    q = Transpose<perm = [0, 2, 1, 3]>(parts)
    k = Transpose<perm = [0, 2, 3, 1]>(parts)
    scores = MatMul(q, k)
    odds = Softmax(scores)
    mixed = MatMul(odds, q)
    turned = Transpose<perm = [0, 2, 1, 3]>(mixed)
    joined = Reshape(turned, whole)
    up = MatMul(joined, weight)
    active = Relu(up)
    down = MatMul(active, weight)
    y = Add(x, down)
}"""
_HALVINGS = """<ir_version: 10, opset_import: ["" : 18]> halve (float[batch, 1, H] x) => (float[batch, 1, ?] y) {
    half = Conv<kernel_shape = [3], strides = [2], pads = [1, 1]>(x, weight)
    y = Slice(half, front, end, two, two)
}"""


def _repeated(text: str, nodes: int, constants: dict[str, np.ndarray]) -> onnx.ModelProto:
    """The graph's nodes again and again, each round reading the `y` of the one before as its `x`."""
    model = onnx.parser.parse_model(text)
    block = [onnx.NodeProto.FromString(node.SerializeToString()) for node in model.graph.node]
    del model.graph.node[:]
    last = "x"
    for turn in range(-(-nodes // len(block))):
        names = {"x": last} | {name: f"{name}_{turn}" for node in block for name in node.output}
        for node in block:
            inputs, output = [names.get(name, name) for name in node.input], names[node.output[0]]
            model.graph.node.add(
                op_type=node.op_type, name=output, input=inputs, output=[output], attribute=node.attribute
            )
        last = names["y"]
    model.graph.output[0].name = last
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in constants.items())
    return model


def chain(nodes: int) -> onnx.ModelProto:
    """Attention blocks in which every Reshape's target is computed from Shape."""
    sizes = {"zero": 0, "one": 1, "front": [0], "heads": [4, WIDTH // 4], "rest": [-1]}
    constants = {name: np.array(value, np.int64) for name, value in sizes.items()}
    return _repeated(_BLOCK, nodes, constants | {"weight": np.zeros((WIDTH, WIDTH), np.float32)})


def strides(nodes: int) -> onnx.ModelProto:
    """A Conv and a Slice in turn, each of which halves a symbolic height."""
    constants = {name: np.array([value], np.int64) for name, value in {"front": 0, "end": 2**63 - 1, "two": 2}.items()}
    return _repeated(_HALVINGS, nodes, constants | {"weight": np.zeros((1, 1, 3), np.float32)})


def heavy(layers: int, width: int, with_weights: bool) -> onnx.ModelProto:
    """A stack of MatMuls, whose weights are initializers or else inputs."""
    nodes = [helper.make_node("MatMul", [f"x{i}", f"w{i}"], [f"x{i + 1}"]) for i in range(layers)]
    ends = [helper.make_tensor_value_info(f"x{i}", onnx.TensorProto.FLOAT, ["batch", width]) for i in (0, layers)]
    model = helper.make_model(helper.make_graph(nodes, "heavy", ends[:1], ends[1:]), ir_version=10)
    for index in range(layers):
        if with_weights:
            data = bytes(4 * width * width)
            model.graph.initializer.add(
                name=f"w{index}", dims=[width, width], data_type=onnx.TensorProto.FLOAT, raw_data=data
            )
        else:
            model.graph.input.append(helper.make_tensor_value_info(f"w{index}", onnx.TensorProto.FLOAT, [width, width]))
    return model
