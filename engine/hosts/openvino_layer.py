"""The layer that stands for a node in OpenVINO: it has the sheet's shapes, and runs the kernel if there is one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import openvino as ov
from onnx import NodeProto
from openvino import opset15

from ...registry.diagnostics import OpsheetError, fault
from ...registry.language.values import Value
from ...registry.symbolic.facts import Facts
from ..kernels.runner import NodeRunner, runner_for
from ..lowering import nodes, run_body
from . import openvino_errors
from . import openvino_values as values
from .common import HostSizes, OpVersion, naming, outputs_of


def layer_class(version: OpVersion, since: int) -> type[SheetLayer]:
    """The class name is the layer type in IR."""
    name = re.sub(r"\W", "_", f"{version.op.domain}_{version.op.name}_v{since}", flags=re.ASCII)
    return type(name, (SheetLayer,), {"version": version})


class SheetLayer(ov.Op):
    """Its attributes are the ONNX node and, if it runs a kernel, the dtypes that the model has for its inputs.

    A plugin narrows the dtypes of all layers but ours. So one that runs declares its outputs narrow from the start, and
    a `Convert` after each gives the model's dtype, in a form that the plugin knows.
    """

    version: OpVersion

    def __init__(self, inputs: Sequence[ov.Output] | None = None, node: str = "", dtypes: str = "") -> None:
        self.attributes = {"node": node, "dtypes": dtypes}
        super().__init__(self, inputs)

    @classmethod
    def outputs_for(cls, node: NodeProto, inputs: Sequence[ov.Output]) -> list[ov.Output]:
        """Makes a layer for the node. `inputs` has those that are present."""
        text = node.SerializeToString().hex()
        if cls.version.op.kernels.of(cls.version.rule_for(node)) is None:
            return cls(inputs, text).outputs()
        for position, each in enumerate(inputs):
            values.check_constant(each, position)
        names = [values.dtype_name(each.get_element_type()) or "?" for each in inputs]
        layer = cls(inputs, text, f"[{' '.join(names)}]")
        outputs = layer.outputs()
        for index, value in enumerate(layer._output_values(Facts())):
            if value.dtype != values.narrowed(value.dtype):
                outputs[index] = opset15.convert(outputs[index], values.element_type(value.dtype)).output(0)
        return outputs

    @cached_property
    def _node(self) -> NodeProto:
        return NodeProto.FromString(bytes.fromhex(self.attributes["node"]))

    @property
    def _runs(self) -> bool:
        return bool(self.attributes["dtypes"])

    @cached_property
    def _dtypes(self) -> list[str | None]:
        """None stands for one that the model leaves open."""
        return [None if name == "?" else name for name in self.attributes["dtypes"].strip("[]").split()]

    @cached_property
    def _runner(self) -> NodeRunner:
        rule = self.version.rule_for(self._node)
        kernel = self.version.op.kernels.of(rule)
        if self._runs:
            openvino_errors.watch_requests()
            return runner_for(rule, self._node, kernel)
        error = run_body.no_body(rule)
        if kernel:
            help = "This IR was saved with no kernel registered. Read the ONNX model again."
            error = OpsheetError(error.diagnostics[0].with_help(help))
        raise error

    def _output_values(self, facts: Facts) -> list[Value]:
        sizes = HostSizes[ov.Dimension]()
        given = [values.value_of(each, sizes, facts) for each in self.input_values()]
        if self._runs:
            given = [replace(value, dtype=dtype or value.dtype) for value, dtype in zip(given, self._dtypes)]
        with naming(self.version.op):
            rule = self.version.rule_for(self._node)
            return outputs_of(rule, self._node, nodes.with_gaps(self._node.input, given), facts)

    def validate_and_infer_types(self) -> None:
        facts = Facts()
        outputs = self._output_values(facts)
        self.set_output_size(len(outputs))
        for index, value in enumerate(outputs):
            dtype, shape = value.dtype, ov.PartialShape.dynamic()
            if value.shape is not None:
                shape = ov.PartialShape([values.dimension(size, facts) for size in value.shape])
            if self._runs:
                dtype = values.narrowed(dtype)
                if not self._node.output[index]:  # The CPU plugin needs a type even for an absent output.
                    dtype, shape = "float32", ov.PartialShape([0])
            self.set_output_type(index, values.element_type(dtype), shape)

    def clone_with_new_inputs(self, inputs: Sequence[ov.Output]) -> Self:
        return type(self)(inputs, **self.attributes)

    def visit_attributes(self, visitor: ov.AttributeVisitor) -> bool:
        visitor.on_attributes(self.attributes)
        return True

    def has_evaluate(self) -> bool:
        """`compile_model` asks this, so a layer that can't run raises here, and not first when the model runs."""
        return self._runner is not None

    def evaluate(self, outputs: Sequence[ov.Tensor], inputs: Sequence[ov.Tensor]) -> bool:
        if openvino_errors.has_failed():
            self._blank(outputs)
            return True
        try:
            with naming(self.version.op):
                self._run(outputs, inputs)
        except OpsheetError as error:
            self._blank(outputs)
            openvino_errors.report(error)
        return True

    def _blank(self, outputs: Sequence[ov.Tensor]) -> None:
        for index, tensor in enumerate(outputs):
            values.blank_tensor(tensor, self.get_output_partial_shape(index))

    def _run(self, outputs: Sequence[ov.Tensor], inputs: Sequence[ov.Tensor]) -> None:
        arrays = nodes.with_gaps(self._node.input, map(values.read_tensor, inputs, self._dtypes))
        results = self._runner(arrays, are_copies=True, may_omit=True)
        for index, (tensor, result) in enumerate(zip(outputs, results)):
            if isinstance(result, np.ndarray):
                values.write_tensor(tensor, result, f"output {index}")
            elif self.output(index).get_target_inputs():
                cause = f"the model reads output {index}, which the kernel does not give for these inputs"
                raise fault("bad-result", cause, help="Return an array for it.", output=index)
            else:
                values.blank_tensor(tensor, self.get_output_partial_shape(index))
