"""Stand-ins for `Runtime` that put verify's cases to OpenVINO and to qonnx, in this process."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, ClassVar

import numpy as np
import onnx
from onnx import helper, numpy_helper

from opsheet.engine.verify.runtime import Run
from opsheet.registry import dtypes
from opsheet.registry.language.values import Tensor


@dataclass(frozen=True)
class OtherRuntime:
    title: str
    package: str
    domain: str
    outputs: Callable[[onnx.ModelProto], Run]
    libraries: ClassVar[list[str]] = []

    @property
    def name(self) -> str:
        return f"{self.title} {'.'.join(version(self.package).split('.')[:2])}"

    def restart(self) -> None:
        """There is no worker to replace."""

    def run(self, model: bytes, feeds: dict[str, Any]) -> Run:
        try:
            return self.outputs(onnx.load_from_string(model))
        except ImportError:
            raise
        except Exception as error:  # Their refusals share no base class.
            return Run("refused", reason=" ".join(str(error).split())[-300:])


def _openvino(model: onnx.ModelProto) -> Run:
    """The shapes are those of OpenVINO's own inference, to which its kernels write. An op with a body also runs."""
    import openvino
    from openvino import opset15

    graph, node = model.graph, model.graph.node[0]
    arrays: tuple[np.ndarray, ...] = ()
    if node.op_type == "ScatterNDUpdate":  # The ONNX reader lacks this op of the IR.
        inputs = [opset15.constant(numpy_helper.to_array(tensor)) for tensor in graph.initializer]
        reduction = next((attribute.s.decode() for attribute in node.attribute), None)
        outputs = opset15.scatter_nd_update(*inputs, reduction).outputs()
        computed = openvino.compile_model(openvino.Model(outputs, []), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})({})
        if _dtype(outputs[0].get_element_type()) == "float32":  # The CPU plugin narrows some other dtypes.
            arrays = tuple(computed.values())
    else:
        graph.ClearField("input")
        graph.input.extend(helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in graph.initializer)
        graph.ClearField("initializer")
        outputs = openvino.Core().read_model(model.SerializeToString()).outputs
    return Run(
        "ran",
        tuple(Tensor(_dtype(output.get_element_type()), tuple(output.get_shape())) for output in outputs),
        arrays=arrays,
    )


def _dtype(element: Any) -> str:
    return "bfloat16" if element.get_type_name() == "bf16" else element.to_dtype().name


def _qonnx(model: onnx.ModelProto) -> Run:
    from qonnx.custom_op.registry import getCustomOp

    node = model.graph.node[0]
    opset = next(each.version for each in model.opset_import if each.domain == node.domain)
    context = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    with np.errstate(all="ignore"):
        getCustomOp(node, opset).execute_node(context, model.graph)
    arrays = tuple(np.asarray(context[name]) for name in node.output)
    return Run("ran", tuple(Tensor(dtypes.canonical(each.dtype.name), each.shape) for each in arrays), arrays=arrays)


OPENVINO = OtherRuntime("OpenVINO", "openvino", "org.openvinotoolkit", _openvino)
QONNX = OtherRuntime("qonnx", "qonnx", "qonnx.custom_op.general", _qonnx)
