"""Models of one node, for the tests of vendors' sheets."""

import numpy as np
from onnx import helper
from support import session

import opsheet
from opsheet.engine.model.arrays import dtype_of
from opsheet.registry import dtypes

OPENVINO, QONNX = "org.openvinotoolkit", "qonnx.custom_op.general"


def one_node(name, inputs, outputs=1, version=1, **attributes):
    """An input is an array, or a dtype and a shape. The outputs are y0, y1 and so on."""
    domain, op = name.split(":")
    kinds = [(each.dtype, each.shape) if isinstance(each, np.ndarray) else each for each in inputs]
    infos = [
        helper.make_tensor_value_info(f"x{index}", dtypes.CODES[dtype_of(np.empty(0, dtype))], shape)
        for index, (dtype, shape) in enumerate(kinds)
    ]
    names = [f"y{index}" for index in range(outputs)]
    node = helper.make_node(op, [info.name for info in infos], names, "node", domain=domain, **attributes)
    graph = helper.make_graph([node], "g", infos, list(map(helper.make_empty_tensor_value_info, names)))
    opsets = [helper.make_opsetid(*pair) for pair in {domain: version, "": 18}.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def through_body(name, arrays, outputs=1, **attributes):
    """What ONNX Runtime computes from the sheet's body."""
    lowered = opsheet.lower(one_node(name, arrays, outputs, **attributes), opsheet.load())
    return session(lowered).run(None, {f"x{index}": array for index, array in enumerate(arrays)})
