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

# qonnx runs these in ONNX Runtime, and declares the shape of an output that is there already.
_READ_THEIR_OUTPUT = ("BatchNormalization", "Conv", "MaxPool", "MaxPoolNHWC", "QuantAvgPool2d")


@dataclass(frozen=True)
class OtherRuntime:
    title: str
    package: str
    domain: str  # or the start of its domains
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


def _qonnx_shape(model: onnx.ModelProto) -> list[int]:
    """What qonnx's own inference gives the output."""
    from qonnx.core.modelwrapper import ModelWrapper
    from qonnx.transformation.infer_shapes import InferShapes

    node = model.graph.node[0]
    inputs = [helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in model.graph.initializer]
    output = helper.make_tensor_value_info(node.output[0], onnx.TensorProto.FLOAT, None)
    opsets = [*(each for each in model.opset_import if each.domain), helper.make_opsetid("", 13)]
    shapeless = helper.make_model(helper.make_graph([node], "g", inputs, [output]), opset_imports=opsets)
    return list(ModelWrapper(shapeless).transform(InferShapes()).get_tensor_shape(output.name))


def _qonnx(model: onnx.ModelProto) -> Run:
    from qonnx.custom_op.registry import getCustomOp

    node = model.graph.node[0]
    opset = next(each.version for each in model.opset_import if each.domain == node.domain)
    if node.domain.endswith("channels_last"):
        # qonnx runs the standard op at this opset, and ONNX Runtime lacks the oldest.
        opset = max(opset, 14)
    context = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    if node.op_type in _READ_THEIR_OUTPUT:
        context[node.output[0]] = np.zeros(_qonnx_shape(model), np.float32)
    if node.op_type == "Im2Col":  # It asks for its input's quantised type.
        annotation = model.graph.quantization_annotation.add(tensor_name=node.input[0])
        annotation.quant_parameter_tensor_names.add(key="finn_datatype", value="FLOAT32")
    with np.errstate(all="ignore"):
        getCustomOp(node, opset).execute_node(context, model.graph)
    arrays = tuple(np.asarray(context[name]) for name in node.output)
    return Run("ran", tuple(Tensor(dtypes.canonical(each.dtype.name), each.shape) for each in arrays), arrays=arrays)


OPENVINO = OtherRuntime("OpenVINO", "openvino", "org.openvinotoolkit", _openvino)
QONNX = OtherRuntime("qonnx", "qonnx", "qonnx.custom_op.", _qonnx)
