"""Times one tool on one model, in a process of its own: worker.py TOOL PATH. Prints a JSON object."""

from __future__ import annotations

import json
import logging
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import onnx

Infer = Callable[[onnx.ModelProto], onnx.ModelProto]


def _opsheet() -> Infer:
    from opsheet import infer

    return lambda model: infer(model).to_model()


def _onnx() -> Infer:
    return lambda model: onnx.shape_inference.infer_shapes(model, data_prop=True)


def _onnx_shape_inference() -> Infer:
    import onnx_ir
    from onnx_shape_inference import infer_symbolic_shapes

    return lambda model: onnx_ir.to_proto(infer_symbolic_shapes(onnx_ir.from_proto(model)))


def _onnxruntime() -> Infer:
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    def infer(model: onnx.ModelProto) -> onnx.ModelProto:
        """As its `infer_shapes`, which throws away a partial result and leaves a file behind."""
        tool = SymbolicShapeInference(2**31 - 1, auto_merge=True, guess_output_rank=False, verbose=0)
        tool._preprocess(model)
        while tool.run_:
            tool._infer_impl()
        tool._update_output_from_vi()
        return tool.out_mp_

    return infer


# Each imports its tool, which is not timed, and gives the call from a ModelProto to an annotated one.
TOOLS = {"opsheet": _opsheet, "onnx": _onnx, "onnx-shape-inference": _onnx_shape_inference, "onnxruntime": _onnxruntime}


def _resolved(model: onnx.ModelProto, annotated: onnx.ModelProto) -> int:
    """The tensors whose every dim is a number or an expression over the names of the inputs' dims."""
    names = {dim.dim_param for info in annotated.graph.input for dim in info.type.tensor_type.shape.dim} - {""}
    words = {word for name in names for word in re.findall(r"[A-Za-z_]\w*", name)}
    words |= {"min", "max", "dim", "Min", "Max", "floor", "ceiling", "Mod", "Abs", "sign"}
    made = {name for node in model.graph.node for name in node.output}
    return len({
        info.name
        for info in (*annotated.graph.value_info, *annotated.graph.output)
        if info.name in made
        and info.type.tensor_type.HasField("shape")
        and all(
            dim.HasField("dim_value")
            or (dim.dim_param and words.issuperset(re.findall(r"[A-Za-z_]\w*", dim.dim_param)))
            for dim in info.type.tensor_type.shape.dim
        )
    })  # fmt: skip


def _load(path: str) -> onnx.ModelProto:
    """Weights in external data become inputs of the same type, so that no tool needs their file."""
    model = onnx.load(path, load_external_data=False)
    graph = model.graph
    for index, tensor in reversed(list(enumerate(graph.initializer))):
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            if all(info.name != tensor.name for info in graph.input):
                graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
            del graph.initializer[index]
    return model


def _peak_megabytes() -> float:
    """`getrusage` would count the parent's memory too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def main(tool: str, path: str) -> dict[str, float]:
    logging.disable()
    if tool == "sheets":
        from opsheet import load

        start = time.perf_counter()
        load(path)
        return {"seconds": time.perf_counter() - start}
    infer = TOOLS[tool]()
    model = _load(path)
    start = time.perf_counter()
    annotated = infer(model)
    seconds, peak = time.perf_counter() - start, _peak_megabytes()
    return {"seconds": seconds, "megabytes": peak, "resolved": _resolved(model, annotated)}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
