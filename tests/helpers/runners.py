"""For each host, makes a model a function of arrays. The caller registers the ops, but for OpenVINO."""

import pytest
from bodies import run

import opsheet


def in_onnxruntime(proto, registry):
    lowered = opsheet.lower(proto, registry)
    return lambda *arrays: run(lowered, **dict(zip((info.name for info in proto.graph.input), arrays)))


def in_evaluator(proto, registry):
    from onnx.reference import ReferenceEvaluator

    evaluator = ReferenceEvaluator(proto)
    return lambda *arrays: evaluator.run(None, dict(zip(evaluator.input_names, arrays)))


def in_openvino(proto, registry):
    import openvino

    core = openvino.Core()
    if registry:
        opsheet.register(registry, "openvino", core=core, domains=["npu"])
    read = core.read_model(proto.SerializeToString())
    compiled = core.compile_model(read, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return lambda *arrays: list(compiled(list(arrays)).to_tuple())


def in_tvm(proto, registry):
    import tvm
    from tvm.relax.frontend.onnx import from_onnx

    main = tvm.relax.VirtualMachine(tvm.compile(from_onnx(proto), target="llvm"), tvm.cpu())["main"]

    def call(*arrays):
        results = main(*map(tvm.runtime.tensor, arrays))
        return [each.numpy() for each in (results if len(proto.graph.output) > 1 else [results])]

    return call


def in_torch(proto, registry):
    """Calls `torch.ops` for each node."""
    import onnx
    import torch

    def call(*arrays):
        values = {info.name: torch.from_numpy(array) for info, array in zip(proto.graph.input, arrays)}
        for node in proto.graph.node:
            op = getattr(getattr(torch.ops, node.domain.replace(".", "_").replace(":", "_")), node.op_type)
            keywords = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
            results = op(*map(values.get, node.input), **keywords)
            values.update(zip(node.output, results if isinstance(results, tuple) else [results]))
        return [values[info.name].numpy() for info in proto.graph.output]

    return call


def hosted(*names):
    marks = {"onnxruntime": (), "onnx": pytest.mark.above_floors}
    return [pytest.param(name, marks=marks.get(name, pytest.mark.host)) for name in names]


RUNNERS = {
    "onnxruntime": in_onnxruntime,
    "onnx": in_evaluator,
    "openvino": in_openvino,
    "tvm": in_tvm,
    "torch": in_torch,
}
