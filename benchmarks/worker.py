"""Times one tool on some models in turn, in a process of its own: worker.py TOOL SECONDS PATH… Prints a JSON list."""

from __future__ import annotations

import json
import logging
import math
import re
import signal
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import onnx

Infer = Callable[[onnx.ModelProto], onnx.ModelProto]
Figures = dict[str, float] | None  # None: the tool failed or ran out of time
_LARGEST_CONSTANT = 1024  # elements


def _opsheet() -> Infer:
    from opsheet import infer

    return lambda model: infer(model).to_model()


def _onnx() -> Infer:
    return lambda model: onnx.shape_inference.infer_shapes(model, data_prop=True)


def _onnx_shape_inference() -> Infer:
    import onnx_ir
    from onnx_shape_inference import infer_symbolic_shapes, registry

    registry.collect()  # These are imports.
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
    """Weights become inputs of the same type, so that no tool's time goes into copying them."""
    model = onnx.load(path, load_external_data=False)
    graph = model.graph
    declared = {info.name for info in graph.input}
    for index, tensor in reversed(list(enumerate(graph.initializer))):
        if tensor.data_location == onnx.TensorProto.EXTERNAL or math.prod(tensor.dims) > _LARGEST_CONSTANT:
            if tensor.name not in declared:
                graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
            del graph.initializer[index]
    return onnx.ModelProto.FromString(model.SerializeToString())


def _peak_megabytes() -> float:
    """`getrusage` would count the parent's memory too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def _timed(infer: Infer, path: str, patience: int) -> Figures:
    model = _load(path)
    signal.alarm(patience)
    try:
        start = time.perf_counter()
        annotated = infer(model)
        seconds = time.perf_counter() - start
    except (Exception, KeyboardInterrupt):  # The alarm raises the second.
        return None
    finally:
        signal.alarm(0)
    return {"seconds": seconds, "megabytes": _peak_megabytes(), "resolved": _resolved(model, annotated)}


def _constraints(path: str, traces_memory: bool) -> Figures:
    """Tracing slows a run down, so time and memory each get their own."""
    from opsheet import infer

    model = _load(path)
    if traces_memory:
        tracemalloc.start()
    start = time.perf_counter()
    str(infer(model).constraints)
    return {"seconds": time.perf_counter() - start, "megabytes": tracemalloc.get_traced_memory()[1] / 2**20}


def _sheets(folder: str) -> Figures:
    from opsheet import load

    start = time.perf_counter()
    load(folder)
    return {"seconds": time.perf_counter() - start}


def main(tool: str, patience: str, *paths: str) -> list[Figures]:
    logging.disable()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    onnx.defs.get_schema("Add")  # Like an import, loading onnx's schemas is the same for all.
    if tool == "sheets":
        return list(map(_sheets, paths))
    if tool in ("constraints", "memory"):
        return [_constraints(path, tool == "memory" and path is paths[-1]) for path in paths]
    infer = TOOLS[tool]()
    return [_timed(infer, path, int(patience)) for path in paths]


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
